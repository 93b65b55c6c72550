/* Which counters sample an event. They take turns, so a record needs no field that names one. */
#include "tests/user/sweep_discovery.h"

#include "arch/window.h"
#include "drivers/pebs/facilities.h"

/* The least that suits every precise event (Linux, bdw_limit_period and glc_limit_period). */
#define PERIOD 128

/* A counter that has not moved in so many passes would not overflow in MOST_PASSES. */
#define SILENT_PASSES 2

/* Every counter gets this many times the passes that were enough for the first. */
#define PASSES_TO_SPARE 4

struct shot {
    struct trial *t;
    struct pebs_sampler sampler;
    unsigned most_passes;
    bool is_impatient; /* it gives up on a counter that stands still */

    unsigned passes;
    uint64_t events; /* unless there is a record, which reloads the counter */
    struct pebs_harvest harvest;
    bool was_refused;
};

/* An overflow only arms PEBS, so the counter has to go well beyond it. */
static bool is_decided(const struct shot *shot)
{
    return shot->harvest.records || shot->events >= PERIOD + COMMON_EVENT;
}

static bool goes_on(const struct shot *shot)
{
    if (shot->is_impatient && shot->passes >= SILENT_PASSES && !shot->events)
        return false;
    return shot->passes < shot->most_passes && !is_decided(shot) && !shot->harvest.defect;
}

static void sample(void *context)
{
    struct shot *shot = context;
    struct trial *t = shot->t;
    unsigned counter = shot->sampler.counter;
    struct pebs_plan plan = pebs_plan_of(&shot->sampler);

    plan.basic = true;
    plan.extra_enables = pebs_facility_enables(t->pmu, counter, shot->sampler.selector);
    SAMPLE (t) {
        pebs_start(t->pebs, &plan);
        shot->passes = 0;
        do {
            sweep_run_workload(t, BIT(counter));
            shot->passes++;
            shot->harvest = pebs_inspect(t->pebs);
            shot->events =
                (counter_read(t->pmu, counter) + PERIOD) & counter_value_mask(t->pmu, counter);
        } while (goes_on(shot));
        pebs_stop(t->pebs);
    }
}

static bool enables_pebs(const struct pmu *pmu, unsigned counter, uint32_t msr)
{
    return msr == (pebs_is_architectural(pmu) ? counter_cfg_c_msr(pmu, counter)
                                              : msr_address(pmu->msr.pebs_enable));
}

static struct shot take(struct shot shot)
{
    struct trial *t = shot.t;

    shot.sampler.selector |= sweep_rings(t->pmu);

    fault_t fault = window_try(sample, &shot);

    if (fault && window_last_fault()->msr.refused) {
        uint32_t msr = window_last_fault()->msr.index;

        if (!enables_pebs(t->pmu, shot.sampler.counter, msr))
            skip(t, CAUSE_BLOCKED, "an access to MSR %#x raises #GP", msr);
        pmu_silence(t->pmu);
        forgive_smis(t);
        shot.was_refused = true;
    } else if (fault) {
        require_fault(t, NO_FAULT, fault);
    } else if (trial_has_ended(t)) {
        window_abandon();
    }
    if (shot.harvest.defect)
        skip(t, CAUSE_BLOCKED, "%s", shot.harvest.defect);
    return shot;
}

static struct shot shot_on(const struct discovery *discovery, unsigned counter, unsigned way,
                           unsigned most_passes)
{
    return (struct shot){
        .t = discovery->t,
        .sampler = {counter, sweep_selector(discovery->event, discovery->t->pmu, counter, way),
                    PERIOD},
        .most_passes = most_passes,
    };
}

/* The control: a counter that should sample, and cannot sample anything, is broken. */
static bool samples_nothing(struct trial *t, unsigned counter)
{
    static const enum pebs_event_kind provoked[] = {PEBS_BRANCHES, PEBS_LOADS, PEBS_UOPS};

    for (size_t i = 0; i < COUNT_OF(provoked); i++) {
        struct pebs_event event = pebs_event_of(t->pmu, provoked[i]);
        struct shot shot = {t, {counter, event.selector, PERIOD}, .most_passes = MOST_PASSES};

        if (event.selector && event.counters & BIT(counter))
            return !take(shot).harvest.records;
    }
    return false;
}

static unsigned passes_needed(const struct discovery *discovery, uint64_t counters, unsigned way)
{
    uint64_t refused = 0, moved = 0;

    FOR_EACH_BIT (counter, counters) {
        struct shot shot = shot_on(discovery, counter, way, MOST_PASSES);

        shot.is_impatient = true;
        shot = take(shot);
        if (is_decided(&shot))
            return shot.passes * PASSES_TO_SPARE;
        refused |= shot.was_refused ? BIT(counter) : 0;
        moved |= shot.events ? BIT(counter) : 0;
    }
    if (refused != counters)
        skip(discovery->t, CAUSE_UNEXERCISED, moved ? "too rare to tell" : "not exercised");
    return MOST_PASSES;
}

static bool is_silent(const struct shot *shot)
{
    return !shot->was_refused && !shot->harvest.records && shot->events <= AGREEING_SLACK;
}

static enum behaviour behaviour_of(const struct shot *shot)
{
    if (shot->was_refused)
        return REFUSED;
    if (shot->harvest.records)
        return SERVES;
    if (samples_nothing(shot->t, shot->sampler.counter))
        return UNFIT;
    if (!is_silent(shot) && !is_decided(shot))
        skip(shot->t, CAUSE_UNEXERCISED, "too rare to tell");
    return is_silent(shot) ? SILENT : UNRECORDED;
}

/* A record is of this event only if its counter counts this event. That cannot be asked where the
 * count means nothing without PEBS. */
struct behaviours discover_by_sampling(const struct discovery *discovery, unsigned way)
{
    struct behaviours found = {.of[SERVES] = discovery->fit};

    if (!(discovery->event->flags & LISTED_PEBS_ONLY))
        found = discover_by_counting(discovery, way);
    FOR_EACH_BIT (counter, discovery->fit)
        counter_stop(discovery->t->pmu, counter);

    uint64_t counting = found.of[SERVES];
    unsigned passes = passes_needed(discovery, counting & discovery->allowed, way);

    FOR_EACH_BIT (counter, discovery->fit) {
        bool counts_it = counting & BIT(counter);
        struct shot shot = take(shot_on(discovery, counter, way, counts_it ? passes : 1));

        if (!counts_it && !shot.was_refused)
            continue;
        /* The passes were measured on one run, which may have been the coldest. */
        if (is_silent(&shot))
            shot = take(shot_on(discovery, counter, way, MAX(passes, MOST_PASSES)));
        for (enum behaviour each = 0; each < BEHAVIOUR_COUNT; each++)
            found.of[each] &= ~BIT(counter);
        found.of[behaviour_of(&shot)] |= BIT(counter);
    }
    return found;
}
