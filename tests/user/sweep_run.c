#include "tests/user/sweep_run.h"

#include "arch/cpu.h"
#include "drivers/sched/scheduler.h"
#include "tests/support/guest.h"

uint64_t counters_above(uint64_t counters, const struct counts *counts, int64_t count)
{
    uint64_t above = 0;

    FOR_EACH_BIT (counter, counters)
        above |= counts->of[counter] > count ? BIT(counter) : 0;
    return above;
}

static const struct constraint *row_of(const struct listed_event *event, const struct pmu *pmu,
                                       bool precise)
{
    return constraint_of(counter_pool_of(pmu).constraints, event->ways[0].selector, precise);
}

uint64_t sweep_table_counters(const struct listed_event *event, const struct pmu *pmu, bool precise)
{
    return row_of(event, pmu, precise)->counters;
}

void sweep_skip_if_impossible(struct trial *t, const struct listed_event *event)
{
    if (event->unknown_msr)
        skip(t, CAUSE_UNSUPPORTED, "it needs MSR %#x, which pmucheck does not know",
             event->unknown_msr);
    if (!listed_counters(event, t->pmu))
        skip(t, CAUSE_ABSENT, "this CPU has none of its counters");
    if (row_of(event, t->pmu, false)->flags & CONSTRAINT_PAIR)
        skip(t, CAUSE_UNEXERCISED, "it needs a merged pair of counters, which only a group gets");
    need_selector_bits(t, event->ways[0].selector);
    /* Where other model-specific events count, a silent one is what the sweep is to find. */
    if (!pmu_unfiltered(t->pmu, event->ways[0].selector))
        skip(t, CAUSE_ABSENT, "the hypervisor lets only architectural events count");
    if (event->ways[0].extra_msr)
        need_extra_registers(t);
}

/* With no value of its own, each encoding would count what its register happens to hold. */
unsigned sweep_way_count(const struct listed_event *event)
{
    return event->ways[0].extra_msr ? event->way_count : 1;
}

unsigned sweep_turn_count(const struct listed_event *event, const struct pmu *pmu)
{
    return pmu->core->extra.offcore_per_counter ? 1 : sweep_way_count(event);
}

uint64_t sweep_selector(const struct listed_event *event, const struct pmu *pmu, unsigned counter,
                        unsigned way)
{
    unsigned wanted = pmu->core->extra.offcore_per_counter ? counter : way;

    return event->ways[wanted % sweep_way_count(event)].selector;
}

/* Without a global control the counters start one by one, so they are kept to ring 3, which they
 * all enter together. Elsewhere ring 0 is added, because some of Broadwell's need it. */
uint64_t sweep_rings(const struct pmu *pmu)
{
    return msr_exists(pmu->msr.global_ctrl) ? EVTSEL_ALL_RINGS : EVTSEL_USR;
}

static bool can_use_sse(void)
{
    return read_cr4() & CR4_OSFXSR && !(read_cr0() & (CR0_EM | CR0_TS));
}

void sweep_run_workload(struct trial *t, uint64_t counters)
{
    struct call call = {
        .workload = sweep_workload,
        .argument = can_use_sse(),
        .ring = RING_3,
        .gate = counters_gate(t->pmu, counters),
    };

    require_fault(t, NO_FAULT, call_workload(&call));
}

/* This spends far fewer MSR accesses than measure_set(). */
static void count(struct trial *t, const struct counter_set *set, uint64_t counters,
                  unsigned passes, struct counts *counts)
{
    SAMPLE (t) {
        FOR_EACH_BIT (counter, counters)
            counter_program_plainly(t->pmu, counter, set->selectors[counter] | sweep_rings(t->pmu),
                                    0);
        counters_forget_events(t->pmu);
        for (unsigned pass = 0; pass < passes; pass++)
            sweep_run_workload(t, counters);
        FOR_EACH_BIT (counter, counters)
            counts->of[counter] = (int64_t)counter_read(t->pmu, counter);
    }
}

struct counts sweep_count(struct trial *t, const struct counter_set *set, bool apart,
                          unsigned passes)
{
    struct counts counts = {0};

    if (!apart) {
        count(t, set, set->counters, passes, &counts);
        return counts;
    }
    sweep_run_workload(t, 0); /* or the first counter alone would see cold caches */
    FOR_EACH_BIT (counter, set->counters) {
        count(t, set, BIT(counter), passes, &counts);
        counter_stop(t->pmu, counter);
    }
    return counts;
}
