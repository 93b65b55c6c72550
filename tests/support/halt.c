#include "tests/support/halt.h"

#include "tests/support/workloads.h"

void halt_prepare(struct trial *t)
{
    /* Trying the timer takes long, and an SMI meanwhile spoils no count. */
    sample_begin(t);

    const char *obstacle = apic_timer_stops_in_halt()
                               ? "C1E is on, which can stop the APIC timer in HLT"
                               : apic_timer_acquire(&t->timer, t->apic);

    sample_disturbed(t);
    if (obstacle)
        skip(t, CAUSE_BLOCKED, "cannot halt: %s", obstacle);
}

/* Returns the ticks of the TSC that passed. */
static int64_t halt_once(struct trial *t, struct gate gate)
{
    struct call call = {.workload = workload_halt, .ring = RING_0, .gate = gate};

    apic_timer_arm(&t->timer, 1);
    require_fault(t, NO_FAULT, call_workload(&call));
    if (!apic_timer_finish(&t->timer))
        retry(t, "the APIC timer's interrupt was lost");
    return (int64_t)call.result;
}

struct counts halt_counted(struct trial *t, const struct counter_set *set)
{
    struct counts counts = {0};

    SAMPLE_UNTIL (t, counts.result >= HALT_MIN_TICKS) {
        counts.result = halt_once(t, counter_set_start(t->pmu, set, &counts));
        counter_set_stop(t->pmu, set, &counts);
    }
    if (counts.result < HALT_MIN_TICKS)
        retry(t, "every halt was cut short");
    return counts;
}
