#include "tests/support/counters.h"

#include "arch/msr.h"
#include "tests/support/workloads.h"

#define CONTROL_ROUNDS 64

/* Notes the counters that are left out, and returns the rest. */
static uint64_t leave_out(struct trial *t, uint64_t counters, uint64_t unfit, const char *why)
{
    if (!counters)
        skip(t, CAUSE_ABSENT, "the CPU has no counter for this");
    if (unfit == counters)
        skip(t, CAUSE_BLOCKED, "%s %s",
             bit_count(unfit) > 1 ? "every counter" : counter_name(lowest_bit(unfit)).text, why);
    FOR_EACH_BIT (counter, unfit)
        note(t, "left out %s, which %s", counter_name(counter).text, why);
    return counters & ~unfit;
}

/* A register that faults is not this function's business. */
static bool reads_zero(const struct pmu *pmu, unsigned counter)
{
    uint32_t msr = counter_msr(pmu, counter);
    uint64_t value = 1;

    return !msr_try_write(msr, BITS(15, 0)) && !msr_try_read(msr, &value) && !value;
}

uint64_t counters_that_read_back(struct trial *t, uint64_t wanted)
{
    uint64_t counters = wanted & t->pmu->counters;
    uint64_t unfit = 0;

    FOR_EACH_BIT (counter, counters)
        unfit |= reads_zero(t->pmu, counter) ? BIT(counter) : 0;
    return leave_out(t, counters, unfit, "holds no value: see counter.write.holds");
}

static bool accepts(uint32_t msr, uint64_t value)
{
    return !msr_try_write(msr, value) && !msr_try_write(msr, 0);
}

static bool can_be_started(const struct pmu *pmu, unsigned counter)
{
    uint64_t selector = in_all_rings(pmu, EVENT_INSTRUCTIONS) | EVTSEL_EN;

    if (!accepts(counter_msr(pmu, counter), 0))
        return false;
    if (msr_exists(pmu->msr.global_ctrl) &&
        !accepts(msr_address(pmu->msr.global_ctrl), BIT(counter)))
        return false;
    if (!counter_is_fixed(counter))
        return accepts(counter_selector_msr(pmu, counter), selector);
    return accepts(msr_address(pmu->msr.fixed_ctrl),
                   counter_fixed_control(selector)
                       << (counter - FIRST_FIXED_COUNTER) * FIXED_CTRL_WIDTH);
}

static uint64_t miscounting(struct trial *t, uint64_t counters)
{
    struct counter_set set = counter_set_of(counters, in_all_rings(t->pmu, EVENT_INSTRUCTIONS));
    struct call call = rounds_of(workload_random_branches, CONTROL_ROUNDS);
    struct counts whole = measure_set(t, &set, call);
    struct counts net = measure_rounds(t, &set, call);
    const int64_t bounds[] = {ROUGHLY((int64_t)CONTROL_ROUNDS * RANDOM_ROUND_INSTRUCTIONS)};
    uint64_t unfit = 0;

    FOR_EACH_BIT (counter, counters) {
        bool known = counters_for(t->pmu, EVENT_INSTRUCTIONS) & BIT(counter);

        if (known ? net.of[counter] < bounds[0] || net.of[counter] > bounds[1] : !whole.of[counter])
            unfit |= BIT(counter);
    }
    return unfit;
}

uint64_t working_counters(struct trial *t, uint64_t wanted)
{
    uint64_t counters = pmu_counters_at_once(t->pmu, counters_that_read_back(t, wanted));
    uint64_t unfit = 0;

    FOR_EACH_BIT (counter, counters)
        unfit |= can_be_started(t->pmu, counter) ? 0 : BIT(counter);
    unfit |= miscounting(t, counters & ~unfit);
    return leave_out(t, counters, unfit, "does not work: see counter.each.counts");
}

uint64_t exact_counters(struct trial *t, const struct counter_set *set, struct call call,
                        int64_t in_a_round)
{
    uint64_t exact = 0;

    if (!has_erratum(t->pmu, ERRATUM_RETIRE_OVERCOUNT)) {
        struct counts counts = measure_rounds(t, set, call);

        FOR_EACH_BIT (counter, set->counters)
            exact |= counts.of[counter] == (int64_t)call.argument * in_a_round ? BIT(counter) : 0;
    }
    if (exact != set->counters)
        note(t, "even a plain loop may not count exactly on %s",
             counter_names(set->counters & ~exact).text);
    return exact;
}

uint64_t counters_for(const struct pmu *pmu, enum arch_event event)
{
    /* Fixed counter 2 is not here: event 0x013C often runs at another rate. */
    static const uint64_t fixed[ARCH_EVENT_COUNT] = {
        [EVENT_INSTRUCTIONS] = BIT(FIXED_INSTRUCTIONS),
        [EVENT_CORE_CYCLES] = BIT(FIXED_CORE_CYCLES),
        [EVENT_TOPDOWN_SLOTS] = BIT(FIXED_TOPDOWN_SLOTS),
        [EVENT_TOPDOWN_BAD_SPECULATION] = BIT(FIXED_TOPDOWN_BAD_SPECULATION),
        [EVENT_TOPDOWN_FRONTEND_BOUND] = BIT(FIXED_TOPDOWN_FRONTEND_BOUND),
        [EVENT_TOPDOWN_RETIRING] = BIT(FIXED_TOPDOWN_RETIRING),
    };

    if (pmu->core->events.cycle_counters && event == EVENT_CORE_CYCLES)
        return pmu->counters & pmu->core->events.cycle_counters;
    return pmu->counters & ((pmu->events[event] ? GENERAL_COUNTERS : 0) | fixed[event]);
}

void expect_all_between(struct trial *t, uint64_t counters, const struct counts *counts,
                        int64_t low, int64_t high, const char *what)
{
    FOR_EACH_BIT (counter, counters)
        expect_between(t, ON_COUNTER(counter), low, high, counts->of[counter], "%s", what);
}

int64_t expect_alike(struct trial *t, uint64_t counters, const struct counts *counts, int64_t slack,
                     const char *what)
{
    int64_t median = median_count(counters, counts);

    /* Without a global control they start and stop one by one, and WRMSR's latency varies. */
    if (!msr_exists(t->pmu->msr.global_ctrl))
        slack += median / 32;
    if (bit_count(counters) < 2)
        return median;
    FOR_EACH_BIT (counter, counters)
        expect_between(t, ON_COUNTER(counter), median - slack, median + slack, counts->of[counter],
                       "%s, like the others,", what);
    return median;
}

void need_live_counters(struct trial *t, uint64_t counters)
{
    uint64_t dead = counters & t->pmu->dead_counters;

    if (dead)
        skip(t, CAUSE_BLOCKED, "%s counted nothing in the probe either", counter_names(dead).text);
}
