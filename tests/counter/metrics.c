/* PERF_METRICS: the shares of the slots that topdown's categories had. */
#include "arch/msr.h"
#include "tests/counter/rdpmc.h"
#include "tests/counter/workloads.h"
#include "tests/framework/case.h"
#include "tests/support/counters.h"
#include "tests/support/topdown.h"
#include "tests/support/workloads.h"

#define DIVIDE_ROUNDS 128
#define ROUNDS        1024

#define IN_METRICS IN_MSR(MSR_PERF_METRICS)

/* The slots have to be written first (Linux, intel_update_topdown_event). */
static uint64_t go_on_from(struct trial *t, int64_t slots, uint64_t metrics, struct call call)
{
    call.gate = counters_gate(t->pmu, BIT(FIXED_TOPDOWN_SLOTS) | GLOBAL_PERF_METRICS);
    SAMPLE (t) {
        counter_program(t->pmu, FIXED_TOPDOWN_SLOTS, EVTSEL_ALL_RINGS, slots);
        msr_write(msr_address(t->pmu->msr.metrics), metrics);
        require_fault(t, NO_FAULT, call_workload(&call));
        counter_stop(t->pmu, FIXED_TOPDOWN_SLOTS);
    }
    return msr_read(msr_address(t->pmu->msr.metrics));
}

static uint64_t expect_whole(struct trial *t, const void *workload, uint64_t rounds,
                             const char *name)
{
    uint64_t metrics = go_on_from(t, 0, 0, rounds_of(workload, rounds));

    expect_whole_of_slots(t, IN_METRICS, metrics, name);
    return metrics;
}

static void metrics_divide_the_slots(struct trial *t)
{
    working_counters(t, BIT(FIXED_TOPDOWN_SLOTS));

    uint64_t loop = expect_whole(t, workload_loop, 2 * ROUNDS, "a loop");
    uint64_t random = expect_whole(t, workload_random_branches, ROUNDS, "random branches");
    uint64_t divides = expect_whole(t, workload_timed_divides, DIVIDE_ROUNDS, "divides");
    struct call read = rounds_of(workload_rdpmc, RDPMC_METRICS);

    expect_between(t, IN_METRICS, share(divides, RETIRING) + 1, ALL_SLOTS, share(loop, RETIRING),
                   "retiring in the loop");
    expect_between(t, IN_METRICS, share(divides, BAD_SPECULATION) + 1, ALL_SLOTS,
                   share(random, BAD_SPECULATION), "badly speculated in the branches");
    expect_between(t, IN_METRICS, share(random, BACKEND_BOUND) + 1, ALL_SLOTS,
                   share(divides, BACKEND_BOUND), "backend-bound in the divides");
    if (expect_fault(t, IN_METRICS, NO_FAULT, call_workload(&read), "from RDPMC of the shares"))
        expect_hex(t, IN_METRICS, divides, read.result, "from RDPMC, as");
}
CASE("counter.topdown.metrics", metrics_divide_the_slots,
     .needs = NEEDS_INSTRUCTIONS | NEEDS_METRICS,
     .summary = "The shares in PERF_METRICS add up to the whole, and follow the workload",
     .source = "Linux, icl_get_metrics_event_value");

/* Each is tried in the lower and in the upper pair of fields. */
static const uint8_t parts[] = {0x55, 0xaa, 0x33, 0xcc, 0x0f, 0xf0};

#define VALUES         (2 * COUNT_OF(parts))
#define MOST_RESTORES  (6 * VALUES)
#define RESTORE_ROUNDS 128

/* Two neighbouring fields split the whole. A field of the second level is a part of the one that
 * lies four below it, and here all of it. */
static uint64_t split(const struct pmu *pmu, enum metric first, uint64_t part)
{
    uint64_t level = (part | (ALL_SLOTS - part) << 8) << 8 * first;

    return pmu->metrics > METRIC_COUNT ? level | level << 8 * METRIC_COUNT : level;
}

static bool is_near(uint64_t one, uint64_t other)
{
    for (unsigned field = 0; field < sizeof one; field++) {
        int64_t difference = share(one, field) - share(other, field);

        if (difference < -ROUNDING || difference > ROUNDING)
            return false;
    }
    return true;
}

/* The hardware keeps counts and rounds the shares anew, so a low bit need not come back as it was
 * written. Over many values it still has to show as 0 and as 1, and to change with the workload. */
static void metrics_can_be_restored(struct trial *t)
{
    uint32_t msr = msr_address(t->pmu->msr.metrics);
    uint64_t fields = low_bits(8 * t->pmu->metrics), ones = 0, zeros = 0, moved = 0;
    /* Nothing enumerates the second level, so a core without tables may or may not fill it in. */
    uint64_t judged = core_is_known(t->pmu->core) ? UINT64_MAX : fields;

    working_counters(t, BIT(FIXED_TOPDOWN_SLOTS));
    /* A share may equal what was written in some bit by chance, so this goes on until none has. */
    for (unsigned run = 0; run < VALUES || (moved != fields && run < MOST_RESTORES); run++) {
        enum metric first = run % 2 ? FRONTEND_BOUND : RETIRING;
        uint64_t value = split(t->pmu, first, parts[run % VALUES / 2]);
        uint64_t kept = go_on_from(t, MANY_SLOTS, value, rounds_of(workload_loop, 1)) & judged;

        if (!is_near(value, kept)) {
            single_out(t, msr, value);
            require(t, expect_hex(t, IN_METRICS, value, kept, "or near it"));
        }
        ones |= kept;
        zeros |= ~kept;
        moved |= judged & (value ^ go_on_from(t, FEW_SLOTS, value,
                                              rounds_of(workload_random_branches, RESTORE_ROUNDS)));
    }
    expect_hex(t, IN_METRICS, fields, ones & zeros, "seen as 0 and as 1");
    expect_hex(t, IN_METRICS, fields, moved, "changed by counting");
}
CASE("counter.topdown.restore", metrics_can_be_restored,
     .needs = NEEDS_INSTRUCTIONS | NEEDS_METRICS,
     .summary = "PERF_METRICS goes on from the shares that are written to it after the slots",
     .source = "Linux, icl_set_topdown_event_period");
