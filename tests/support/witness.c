#include "tests/support/witness.h"

#define CALIBRATION_ROUNDS 50
#define RECHECK_ROUNDS     2000

/* Its result is the spin's rounds. */
static struct counts witness_once(struct trial *t, const struct counter_set *set)
{
    struct counts counts = count_once(t, set, witness_prepare(t));

    witness_conclude(t, (uint64_t)counts.result);
    return counts;
}

struct counts count_as_witness(struct trial *t, const struct counter_set *set)
{
    struct counts counts = {0};

    SAMPLE_TOGETHER (t)
        counts = witness_once(t, set);
    return counts;
}

struct counts count_witnessed(struct trial *t, const struct counter_set *set, struct call call)
{
    struct counts counts = {0};

    SAMPLE_TOGETHER (t) {
        witnessed_begin(t);
        counts = count_once(t, set, call);
        witnessed_end(t);
    }
    return counts;
}

struct counter_set witness_counters(const struct pmu *pmu, enum arch_event event, uint64_t flags)
{
    return counter_set_of(pmu->counters & (GENERAL_COUNTERS | BIT(FIXED_INSTRUCTIONS)),
                          pmu->events[event] | flags);
}

/* Takes away the spin's own counts and the overhead. Returns the counters that have any left. */
static uint64_t subtract_known(const struct counter_set *set, const struct counts *overhead,
                               struct counts *counts)
{
    uint64_t left = 0;

    FOR_EACH_BIT (counter, set->counters) {
        int64_t per_round =
            counter_is_fixed(counter) ? WITNESS_ROUND_INSTRUCTIONS : WITNESS_ROUND_BRANCHES;

        counts->of[counter] -= overhead->of[counter];
        if (!(set->globally_off & BIT(counter)))
            counts->of[counter] -= counts->result * per_round;
        left |= counts->of[counter] ? BIT(counter) : 0;
    }
    return left;
}

/* The counters that give another overhead at this length, with the other thread's PMU idle. */
static uint64_t inexact_alone(struct trial *t, const struct counter_set *set, uint64_t rounds,
                              const struct counts *overhead)
{
    struct counts counts = {0};

    SAMPLE (t)
        counts = count_once(t, set, witness_alone(t, rounds));
    return subtract_known(set, overhead, &counts);
}

/* An eighth, as in ROUGHLY(). The calibration may have overcounted too, so the excess can be of
 * either sign. */
static void forgive_overcount(struct trial *t, uint64_t counters, struct counts *excess)
{
    int64_t slack = (excess->result + CALIBRATION_ROUNDS) * WITNESS_ROUND_BRANCHES / 8;

    FOR_EACH_BIT (counter, counters) {
        if (excess->of[counter] >= -slack && excess->of[counter] <= slack)
            excess->of[counter] = 0;
    }
    note(t, "this CPU is known to overcount, so up to %ld stray counts went unjudged", slack);
}

struct counts measure_excess(struct trial *t, struct counter_set *set)
{
    struct counts overhead = {0}, excess = {0};
    uint64_t suspects = 0;

    SAMPLE (t)
        overhead = count_once(t, set, witness_alone(t, CALIBRATION_ROUNDS));
    subtract_known(set, &(struct counts){0}, &overhead);

    uint64_t inexact = inexact_alone(t, set, 2UL * CALIBRATION_ROUNDS, &overhead);

    /* The spin lasts as long as the other thread makes it, and an SMI in it looks like a leak. */
    SAMPLE_TOGETHER_PLAUSIBLY (t, !suspects) {
        excess = witness_once(t, set);
        suspects = subtract_known(set, &overhead, &excess) & ~inexact;
    }
    /* A counter that rarely miscounts may have passed the short calibration. */
    if (suspects)
        inexact |= inexact_alone(t, set, (uint64_t)excess.result + RECHECK_ROUNDS, &overhead);

    if (inexact == set->counters && has_erratum(t->pmu, ERRATUM_RETIRE_OVERCOUNT)) {
        forgive_overcount(t, set->counters, &excess);
        return excess;
    }
    set->counters &= ~inexact;
    if (!set->counters)
        skip(t, CAUSE_BLOCKED, "no counter is exact even while the other thread is idle");
    FOR_EACH_BIT (counter, inexact)
        note(t, "%s is inexact alone", counter_name(counter).text);
    return excess;
}
