/* One listed event on all its counters. Most events differ from one run to the next, so the
 * counters count the same run wherever the list allows it. */
#include "tests/user/sweep.h"

#include "arch/msr.h"
#include "drivers/pmu/extra_registers.h"
#include "drivers/pmu/registers.h"
#include "lib/text.h"
#include "tests/support/counters.h"
#include "tests/support/measure.h"
#include "tests/user/sweep_run.h"

struct sweep {
    const struct listed_event *event;
    uint64_t judged; /* the counters that both the list and our tables allow */
    uint64_t tried;  /* those that either does */
    uint64_t moved;
    bool agrees;
};

uint64_t sweep_disputed(const struct listed_event *event, const struct pmu *pmu)
{
    uint64_t tables = sweep_table_counters(event, pmu, false) & pmu_general_counters(pmu);
    uint64_t listed = listed_counters(event, pmu) & GENERAL_COUNTERS;

    return listed && !(event->flags & LISTED_WITHOUT_COUNTERS) ? listed ^ tables : 0;
}

/* False if the CPU sides with Linux, and refuses bits that only the list sets. */
static bool load_extra_register(struct trial *t, uint32_t msr, uint64_t value)
{
    uint64_t known = register_bits(t->pmu, msr);

    preserve_msr(t, msr);

    fault_t fault = msr_try_write(msr, value);

    if (fault && known && value & ~known && !msr_try_write(msr, value & known)) {
        observe(t, "refused");
        note(t, "MSR %#x refuses bits %#lx, which Linux does not allow either", msr,
             value & ~known);
        return false;
    }
    if (fault)
        require(t, expect_fault(t, IN_MSR(msr), NO_FAULT, fault, "writing %#lx", value));
    return true;
}

/* The counters take the event's encodings in turn, so one run also compares the two offcore
 * registers. */
static struct counts count(struct trial *t, const struct sweep *sweep, unsigned turn)
{
    bool alone = sweep->event->flags & LISTED_TAKEN_ALONE;
    struct counter_set set = {.counters = sweep->tried};
    unsigned way = turn;

    FOR_EACH_BIT (counter, set.counters)
        set.selectors[counter] =
            sweep_selector(sweep->event, t->pmu, counter, alone ? turn : way++);
    return sweep_count(t, &set, alone, 1);
}

/* No source says how far an event may differ from one run to the next. */
static bool is_alone_in_silence(uint64_t counters, const struct counts *counts, unsigned counter)
{
    uint64_t others = counters & ~BIT(counter);

    FOR_EACH_BIT (other, others) {
        if (counts->of[other] < COMMON_EVENT)
            return false;
    }
    return others && !counts->of[counter];
}

static void compare(struct trial *t, struct sweep *sweep, const struct counts *counts)
{
    int64_t usual = median_count(sweep->judged, counts);

    FOR_EACH_BIT (counter, sweep->judged) {
        int64_t own = counts->of[counter];

        if (sweep->event->flags & LISTED_TAKEN_ALONE
                ? !is_alone_in_silence(sweep->judged, counts, counter)
                : counts_agree(own, usual, AGREEING_PERCENT))
            continue;
        sweep->agrees = false;
        if (sweep->event->flags & LISTED_PEBS_ONLY)
            continue;

        char expected[80];

        FORMAT(expected, "about %ld, like its peers,", usual);
        expect_that(t, ON_COUNTER(counter), false, expected, "%ld", own);
        /* Intel's errata are about wrong counts. A silent counter is something else. */
        if (own && sweep->event->errata[0])
            blame_by_name(t, sweep->event->errata, "see Intel's specification update");
    }
}

static void note_counts(struct trial *t, uint64_t counters, const struct counts *counts)
{
    char buffer[200];
    struct text text = TEXT_IN(buffer);

    FOR_EACH_BIT (counter, counters) {
        text_append(&text, "%s%s=%ld", text.length ? " " : "", counter_name(counter).text,
                    counts->of[counter]);
    }
    note(t, "%s", buffer);
}

static void take_turn(struct trial *t, struct sweep *sweep, unsigned turn)
{
    struct counts counts = count(t, sweep, turn);
    uint64_t moved = counters_above(sweep->tried, &counts, 0);

    if (moved)
        note_counts(t, sweep->tried, &counts);
    sweep->moved |= moved;
    compare(t, sweep, &counts);
}

/* Whether sweep_workload is sure to provoke it. An event with a threshold or another flag is not.
 */
static bool must_count(const struct pmu *pmu, const struct listed_event *event)
{
    const struct core_events *core = &pmu->core->events;
    const uint64_t provoked[] = {
        pmu->events[EVENT_CORE_CYCLES],
        pmu->events[EVENT_INSTRUCTIONS],
        pmu->events[EVENT_REFERENCE_CYCLES],
        pmu->events[EVENT_LLC_REFERENCES],
        pmu->events[EVENT_LLC_MISSES],
        pmu->events[EVENT_BRANCHES],
        pmu->events[EVENT_BRANCH_MISSES],
        pmu->events[EVENT_TOPDOWN_SLOTS],
        core->uops,
        core->loads,
        core->stores,
        core->locked_loads,
    };
    uint64_t selector = event->ways[0].selector;

    if (!selector || event->flags & LISTED_PEBS_ONLY || event->ways[0].extra_msr)
        return false;
    if (selector == pmu->events[EVENT_BRANCH_MISSES] && has_erratum(pmu, ERRATUM_BRANCH_MISSES))
        return false;
    for (size_t i = 0; i < COUNT_OF(provoked); i++) {
        if (selector == provoked[i])
            return true;
    }
    for (const struct unit_mask_event *row = core->unit_masks; row && row->event; row++) {
        if (selector == row->event)
            return row->counts != COUNTS_FAR && row->counts != COUNTS_INDIRECT;
    }
    return false;
}

static void conclude(struct trial *t, const struct sweep *sweep, uint64_t listed, uint64_t disputed)
{
    static const char not_exercised[] = "not exercised: it read zero on every counter";

    need_live_counters(t, sweep->tried & ~sweep->moved);
    if (!sweep->moved && must_count(t->pmu, sweep->event))
        require(t, expect_that(t, OF_THE_RUN, false, "a count of what the workload provokes",
                               "0 on every counter"));
    /* The answer must not depend on whether a rare event happened to occur. */
    if (disputed) {
        observe(t, "list=%#lx tables=%#lx", listed, listed ^ disputed);
        if (!sweep->moved)
            note(t, "%s", not_exercised);
        return;
    }
    if (!sweep->moved)
        skip(t, CAUSE_UNEXERCISED, "%s", not_exercised);
    if (!sweep->agrees)
        skip(t, CAUSE_UNEXERCISED,
             "the counters differ, but Intel defines this event only with PEBS");
    if (listed & ~sweep->moved)
        skip(t, CAUSE_UNEXERCISED, "too rare to compare: it read zero on %s",
             counter_names(listed & ~sweep->moved).text);

    bool compared = bit_count(listed) > 1 && !(sweep->event->flags & LISTED_TAKEN_ALONE);

    expect_that(t, OF_THE_RUN, true, compared ? "like counts on its counters" : "a count",
                "counted");
}

void sweep_event(struct trial *t, const struct listed_event *event)
{
    uint64_t listed = listed_counters(event, t->pmu), disputed = sweep_disputed(event, t->pmu);
    struct sweep sweep = {
        .event = event,
        .judged = listed & ~disputed,
        .tried = listed | disputed,
        .agrees = true,
    };

    sweep_skip_if_impossible(t, event);
    /* KVM's host places events by Linux's tables, so more counters would only crowd some out. */
    if (t->pmu->claims.is_kvm_guest && sweep.judged)
        sweep.tried = sweep.judged;
    for (unsigned way = 0; way < sweep_way_count(event); way++) {
        uint32_t msr = event->ways[way].extra_msr;

        if (msr && !load_extra_register(t, msr, event->extra_value))
            return;
    }
    for (unsigned turn = 0; turn < sweep_turn_count(event, t->pmu); turn++)
        take_turn(t, &sweep, turn);
    conclude(t, &sweep, listed, disputed);
}
