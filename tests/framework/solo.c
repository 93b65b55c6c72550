#include "tests/framework/solo.h"

#include "arch/window.h"
#include "drivers/cores/errata.h"
#include "drivers/pmu/counter_set.h"
#include "drivers/pmu/state.h"
#include "tests/framework/counting_probe.h"

#define ROUNDS             2000L
#define ROUND_INSTRUCTIONS 6 /* of workload_steady_branches */
#define TRIES              3 /* because an SMI or a host's interrupt may add to a count */

struct solo {
    const struct pmu *pmu;
    unsigned counter;
    bool is_exact;
};

/* Never inlined: without a global control this is counted too, and has to be the same each time. */
__attribute__((noinline)) static int64_t instructions_in(const struct solo *solo, uint64_t rounds)
{
    uint64_t selector = solo->pmu->events[EVENT_INSTRUCTIONS] | EVTSEL_ALL_RINGS;
    struct counter_set set = counter_set_of(BIT(solo->counter), selector);
    struct call call = {.workload = workload_steady_branches, .argument = rounds, .ring = RING_0};
    struct counts counts;

    call.gate = counter_set_start(solo->pmu, &set, &counts);
    call_workload(&call);
    counter_set_stop(solo->pmu, &set, &counts);
    return counts.of[solo->counter];
}

static void count_alone(void *context)
{
    struct solo *solo = context;

    for (unsigned tries = 0; tries < TRIES && !solo->is_exact; tries++) {
        int64_t once = instructions_in(solo, ROUNDS);

        solo->is_exact = instructions_in(solo, 2 * ROUNDS) - once == ROUNDS * ROUND_INSTRUCTIONS;
    }
}

bool miscounts_alone(const struct pmu *pmu, unsigned counter)
{
    struct solo solo = {pmu, counter, .is_exact = false};

    if (pmu->dead_counters & BIT(counter))
        return true;
    if (counter_is_fixed(counter) ? counter != FIXED_INSTRUCTIONS
                                  : !pmu->events[EVENT_INSTRUCTIONS])
        return false;
    if (has_erratum(pmu, ERRATUM_RETIRE_OVERCOUNT))
        return false;

    fault_t fault = window_try(count_alone, &solo);

    pmu_silence(pmu);
    return !fault && !solo.is_exact;
}
