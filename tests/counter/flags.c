/* CMASK, INV, EDGE and EQ, on all general counters at once. Two events have a known shape on any
 * core: cycles occur exactly once in each cycle, and instructions retire in bursts, with a stall
 * for each dependent divide. A flag that works makes a count several times larger or smaller. */
#include "tests/framework/case.h"
#include "tests/support/counters.h"
#include "tests/support/workloads.h"

#define ROUNDS       16
#define DIVIDES      ((int64_t)ROUNDS * TIMED_ROUND_DIVIDES)
#define INSTRUCTIONS ((int64_t)ROUNDS * TIMED_ROUND_INSTRUCTIONS)
#define LOOP_ROUNDS  512

struct bench {
    struct trial *t;
    uint64_t counters;
    int64_t cycles; /* of the divides, with no flag */
};

static struct counts count(const struct bench *bench, enum arch_event event, uint64_t flags,
                           struct call call)
{
    struct counter_set set =
        counter_set_of(bench->counters, in_all_rings(bench->t->pmu, event) | flags);

    return measure_rounds(bench->t, &set, call);
}

static struct counts count_divides(const struct bench *bench, enum arch_event event, uint64_t flags)
{
    return count(bench, event, flags, rounds_of(workload_timed_divides, ROUNDS));
}

static struct bench set_up(struct trial *t, uint64_t flags)
{
    need_selector_bits(t, flags);

    uint64_t counters = counters_for(t->pmu, EVENT_CORE_CYCLES) & GENERAL_COUNTERS;
    struct bench bench = {.t = t, .counters = working_counters(t, counters)};
    struct counts plain = count_divides(&bench, EVENT_CORE_CYCLES, 0);

    bench.cycles = median_count(bench.counters, &plain);
    if (bench.cycles < 4 * INSTRUCTIONS)
        skip(t, CAUSE_BLOCKED, "%ld divides took only %ld cycles", DIVIDES, bench.cycles);
    return bench;
}

static void expect_count(const struct bench *bench, enum arch_event event, uint64_t flags,
                         int64_t low, int64_t high)
{
    struct counts counts = count_divides(bench, event, flags);
    char what[64];

    FORMAT(what, "for %s with CMASK=%lu%s%s%s",
           event == EVENT_INSTRUCTIONS ? "instructions" : "cycles", flags / EVTSEL_CMASK(1) & 0xff,
           flags & EVTSEL_INV ? " INV" : "", flags & EVTSEL_EDGE ? " EDGE" : "",
           flags & EVTSEL_EQ ? " EQ" : "");
    expect_all_between(bench->t, bench->counters, &counts, low, high, what);
}

static void expect_every_cycle(const struct bench *bench, enum arch_event event, uint64_t flags)
{
    expect_count(bench, event, flags, bench->cycles / 2, bench->cycles * 2);
}

/* Starting and stopping may leave an edge or a few cycles. */
static void expect_no_cycle(const struct bench *bench, enum arch_event event, uint64_t flags)
{
    expect_count(bench, event, flags, -DIVIDES / 8, DIVIDES / 8);
}

/* One of AMD's counters adds at most 15 in a cycle, and on the older cores 3. No rule covers a
 * threshold beyond that, so those bits are left to counter.selectors.alike. */
static unsigned highest_threshold(const struct pmu *pmu)
{
    if (pmu->kind == PMU_ARCHITECTURAL)
        return (unsigned)((pmu->selector_mask & EVTSEL_CMASK(0xff)) / EVTSEL_CMASK(1));
    return pmu->kind == PMU_AMD_LEGACY ? 3 : 15;
}

static void cmask_is_a_threshold(struct trial *t)
{
    struct bench bench = set_up(t, EVTSEL_CMASK(highest_threshold(t->pmu)));

    expect_every_cycle(&bench, EVENT_CORE_CYCLES, EVTSEL_CMASK(1));
    for (unsigned threshold = 2; threshold <= highest_threshold(t->pmu); threshold *= 2)
        expect_no_cycle(&bench, EVENT_CORE_CYCLES, EVTSEL_CMASK(threshold));

    /* Any core retires this loop at well over one instruction in each cycle that retires any. */
    struct counts busy =
        count(&bench, EVENT_INSTRUCTIONS, EVTSEL_CMASK(1), rounds_of(workload_loop, LOOP_ROUNDS));
    int64_t instructions = (int64_t)LOOP_ROUNDS * LOOP_ROUND_INSTRUCTIONS;

    expect_all_between(t, bench.counters, &busy, instructions / 32, instructions * 7 / 8,
                       "for instructions with CMASK=1");
}
CASE("counter.flags.cmask", cmask_is_a_threshold, .needs = NEEDS_INSTRUCTIONS | NEEDS_CORE_CYCLES,
     .summary =
         "With CMASK, every general counter counts the cycles that have at least so many events",
     .source = "Intel SDM 3B 18.2.1.1");

static void inv_inverts_the_threshold(struct trial *t)
{
    struct bench bench = set_up(t, EVTSEL_INV | EVTSEL_CMASK(3));

    expect_no_cycle(&bench, EVENT_CORE_CYCLES, EVTSEL_INV | EVTSEL_CMASK(1));
    expect_every_cycle(&bench, EVENT_CORE_CYCLES, EVTSEL_INV | EVTSEL_CMASK(2));
    expect_every_cycle(&bench, EVENT_INSTRUCTIONS, EVTSEL_INV | EVTSEL_CMASK(1));
}
CASE("counter.flags.inv", inv_inverts_the_threshold,
     .needs = NEEDS_INSTRUCTIONS | NEEDS_CORE_CYCLES,
     .summary =
         "With INV, every general counter counts the cycles that have fewer events than CMASK",
     .source = "Intel SDM 3B 18.2.1.1");

static void edge_counts_beginnings(struct trial *t)
{
    struct bench bench = set_up(t, EVTSEL_EDGE | EVTSEL_CMASK(1));

    expect_no_cycle(&bench, EVENT_CORE_CYCLES, EVTSEL_EDGE | EVTSEL_CMASK(1));
    expect_count(&bench, EVENT_INSTRUCTIONS, EVTSEL_EDGE | EVTSEL_CMASK(1), DIVIDES / 2,
                 INSTRUCTIONS + INSTRUCTIONS / 8);
}
CASE("counter.flags.edge", edge_counts_beginnings, .needs = NEEDS_INSTRUCTIONS | NEEDS_CORE_CYCLES,
     .summary = "With EDGE, every general counter counts how often its condition becomes true",
     .source = "Intel SDM 3B 18.2.1.1");

static void eq_wants_the_very_count(struct trial *t)
{
    need_selector_bits(t, EVTSEL_EQ);

    struct bench bench = set_up(t, EVTSEL_CMASK(3));
    struct call loop = rounds_of(workload_loop, LOOP_ROUNDS);
    struct counts any = count(&bench, EVENT_INSTRUCTIONS, EVTSEL_CMASK(1), loop);
    struct counts several = count(&bench, EVENT_INSTRUCTIONS, EVTSEL_CMASK(2), loop);
    struct counts one = count(&bench, EVENT_INSTRUCTIONS, EVTSEL_CMASK(1) | EVTSEL_EQ, loop);
    int64_t excluded = median_count(bench.counters, &several);
    int64_t left = median_count(bench.counters, &any) - excluded;

    if (excluded < LOOP_ROUNDS / 8)
        skip(t, CAUSE_BLOCKED, "only %ld cycles retired several instructions", excluded);
    expect_all_between(t, bench.counters, &one, left - excluded / 2, left + excluded / 2,
                       "for instructions with CMASK=1 EQ");
    expect_every_cycle(&bench, EVENT_CORE_CYCLES, EVTSEL_EQ | EVTSEL_CMASK(1));
}
CASE("counter.flags.eq", eq_wants_the_very_count, .needs = NEEDS_INSTRUCTIONS | NEEDS_CORE_CYCLES,
     .summary = "With EQ, every general counter counts the cycles that have exactly CMASK events",
     .source = "Linux, ARCH_PERFMON_EVENTSEL_EQ");
