/* Whatever a flagged selector samples, it must leave other counters alone. The control is PEBS
 * without flags: a witness that is inexact beside that is for other cases to judge. */
#include "tests/framework/case.h"
#include "tests/pebs/flag_evidence.h"
#include "tests/pebs/flag_tally.h"
#include "tests/pebs/flag_workloads.h"
#include "tests/support/measure.h"
#include "tests/support/sampling.h"
#include "tests/support/witness.h"

#define ROUNDS         32
#define RECHECK_ROUNDS 2000

static const uint64_t flag_sets[] = {
    EVTSEL_CMASK(1),
    ALIAS_FLAGS,
    EVTSEL_CMASK(1) | EVTSEL_EDGE,
    EVTSEL_ANY,
};

/* Precise instructions come last, because they may want the other counters quiet. */
static struct pebs_sampler plain_sampler(struct trial *t)
{
    static const enum flag_event events[] = {FLAG_UOPS, FLAG_PLAIN_INSTRUCTIONS, FLAG_BRANCHES,
                                             FLAG_INSTRUCTIONS};

    for (size_t i = 0; i < COUNT_OF(events); i++) {
        uint64_t counters = flag_counters(t->pmu, events[i]);
        uint64_t selector = flag_selector(t->pmu, events[i]);

        if (counters && plain_pebs_works(t, lowest_bit(counters), selector))
            return flag_sampler(t->pmu, lowest_bit(counters), selector, SHORT_PERIOD);
    }
    skip(t, CAUSE_BLOCKED,
         "even without flags, PEBS does not give the records that counting predicts");
}

/* A sampler, and the other counters, which count branches while it runs. */
struct isolation {
    struct pebs_sampler sampler;
    struct counter_set witnesses;
    struct counts overhead; /* of starting and stopping */
    struct counts strays;   /* of the last run */
};

static struct counts run_with_flags(struct trial *t, const struct isolation *set_up, uint64_t flags,
                                    uint64_t rounds)
{
    struct pebs_sampler sampler = flag_sampler(
        t->pmu, set_up->sampler.counter, set_up->sampler.selector | flags, flag_period(flags));
    struct pebs_plan plan = pebs_plan_of(&sampler);
    struct call call = user_rounds_of(flag_mostly_stalled, rounds);
    struct counts counts = {0};

    call.gate = counter_set_start(t->pmu, &set_up->witnesses, &counts);
    call.gate.open |= BIT(sampler.counter);
    pebs_start(t->pebs, &plan);
    require_fault(t, NO_FAULT, call_workload(&call));
    pebs_stop(t->pebs);
    counter_set_stop(t->pmu, &set_up->witnesses, &counts);
    return counts;
}

/* Returns the witnesses that counted more or less than the workload and the overhead. */
static uint64_t find_strays(struct trial *t, struct isolation *set_up, uint64_t flags,
                            uint64_t rounds)
{
    uint64_t off = 0;

    SAMPLE (t)
        set_up->strays = run_with_flags(t, set_up, flags, rounds);
    FOR_EACH_BIT (counter, set_up->witnesses.counters) {
        int64_t per_round =
            counter_is_fixed(counter) ? STALLED_ROUND_INSTRUCTIONS : STALLED_ROUND_BRANCHES;

        set_up->strays.of[counter] -= (int64_t)rounds * per_round + set_up->overhead.of[counter];
        off |= set_up->strays.of[counter] ? BIT(counter) : 0;
    }
    return off;
}

struct disturbance {
    uint64_t selector;
    uint64_t counters; /* the one that was off, or else all that were exact */
    int64_t strays;    /* 0 if there was none */
};

static struct disturbance find_disturbance(struct trial *t)
{
    /* Set up: the witnesses are the counters that stay exact while PEBS runs without flags. */
    struct isolation set_up = {.sampler = plain_sampler(t)};
    uint64_t *witnesses = &set_up.witnesses.counters;

    set_up.witnesses = witness_counters(t->pmu, EVENT_BRANCHES, EVTSEL_USR);
    *witnesses &= ~BIT(set_up.sampler.counter);
    find_strays(t, &set_up, 0, ROUNDS / 2);
    set_up.overhead = set_up.strays;
    *witnesses &= ~find_strays(t, &set_up, 0, ROUNDS);

    for (size_t i = 0; i < COUNT_OF(flag_sets); i++) {
        if (flag_sets[i] & ~t->pmu->selector_mask)
            continue;

        /* Run with the flags, and compare. */
        uint64_t off = find_strays(t, &set_up, flag_sets[i], ROUNDS);
        struct counts strays = set_up.strays;

        /* A counter that rarely miscounts may have passed the short control. */
        if (off)
            *witnesses &= ~find_strays(t, &set_up, 0, RECHECK_ROUNDS);
        off &= *witnesses;
        if (off)
            return (struct disturbance){set_up.sampler.selector | flag_sets[i], off & -off,
                                        strays.of[lowest_bit(off)]};
    }
    if (!*witnesses)
        skip(t, CAUSE_BLOCKED, "no other counter is exact even beside PEBS without flags");
    return (struct disturbance){.counters = *witnesses};
}

bool flags_are_isolated(struct trial *t)
{
    int64_t strays = 0;

    SAMPLE_PLAUSIBLY (t, !strays)
        strays = find_disturbance(t).strays;
    return !strays;
}

static void own_counters_are_left_alone(struct trial *t)
{
    struct disturbance found = find_disturbance(t);
    struct about about = {found.counters, .facilities = FACILITY_PEBS};
    char expected[128];

    FORMAT(expected, "no stray count on %s", counter_names(found.counters).text);
    if (found.strays)
        expect_equal(t, about, 0, found.strays, "stray counts while PEBS samples %s",
                     selector_in_words("an event", found.selector).text);
    else
        expect_that(t, about, true, expected,
                    "they counted exactly while another counter sampled with each set of flags");
    FOR_EACH_BIT (counter, found.counters)
        FIGURE_ROW(&t->figure, "Counts beside a PEBS selector with flags",
                   {"counter", .text = counter_name(counter).text}, {"rounds", .number = ROUNDS},
                   {"stray_counts", .number = found.strays});
}
CASE("pebs.flags.isolation", own_counters_are_left_alone, .needs = NEEDS_PEBS | NEEDS_BRANCHES,
     .risk = RISK_UNDEFINED,
     .summary = "Does a PEBS selector with flags leave the thread's other counters exact?",
     .source = FLAGS_SOURCE, .question = {10, "other counters left alone?"});

/* First without flags, which is the control, and then with each set of them. */
static void sibling_samples(struct trial *t)
{
    struct isolation set_up = {.sampler = plain_sampler(t)};

    SAMPLE_TOGETHER (t) {
        witnessed_begin(t);
        run_with_flags(t, &set_up, 0, ROUNDS);
        witnessed_end(t);
    }
    SAMPLE_TOGETHER (t) {
        witnessed_begin(t);
        for (size_t i = 0; i < COUNT_OF(flag_sets); i++)
            run_with_flags(t, &set_up, flag_sets[i] & t->pmu->selector_mask, ROUNDS);
        witnessed_end(t);
    }
}

static void siblings_counters_are_left_alone(struct trial *t)
{
    struct counter_set witnesses = witness_counters(t->pmu, EVENT_BRANCHES, EVTSEL_ALL_RINGS);
    struct counts strays = measure_excess(t, &witnesses);

    FOR_EACH_BIT (counter, witnesses.counters)
        witnesses.counters &= strays.of[counter] ? ~BIT(counter) : UINT64_MAX;
    if (!witnesses.counters)
        skip(t, CAUSE_BLOCKED, "no counter is exact even while the sibling samples without flags");

    strays = measure_excess(t, &witnesses);
    FOR_EACH_BIT (counter, witnesses.counters)
        expect_equal(t, ON_COUNTER(counter), 0, strays.of[counter], "stray counts");
}
CASE("pebs.flags.isolation-sibling", siblings_counters_are_left_alone,
     .needs = NEEDS_PEBS | NEEDS_BRANCHES, .run_on_sibling = sibling_samples,
     .risk = RISK_UNDEFINED,
     .summary = "A PEBS selector with flags leaves the sibling's counters exact",
     .source = FLAGS_SOURCE);
