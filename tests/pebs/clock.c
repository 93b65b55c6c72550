#include "tests/pebs/clock.h"

#include "drivers/pmu/counter.h"
#include "tests/pebs/sled.h"
#include "tests/support/measure.h"
#include "tests/support/sampling.h"
#include "tests/support/workloads.h"

#define ROUNDS  512
#define RECORDS 8

uint64_t clock_samplers(const struct pmu *pmu)
{
    return pebs_fixed_counters(pmu) & ~BIT(FIXED_INSTRUCTIONS);
}

/* Mispredictions feed every one of these counters, at a rate that has to be measured. */
size_t clock_sample(struct trial *t, unsigned counter, uint64_t groups)
{
    struct call call = user_rounds_of(workload_tossed_branches, ROUNDS);

    /* The first run is cold, and has far more cycles than those to come. */
    measure_count(t, counter, EVTSEL_USR, call);

    int64_t period = measure_count(t, counter, EVTSEL_USR, call) / RECORDS;

    if (period < SLED_PERIOD) {
        note(t, "%s counted too little to sample", counter_name(counter).text);
        return 0;
    }

    struct pebs_plan plan =
        pebs_plan_of(&(struct pebs_sampler){counter, EVTSEL_USR, (uint32_t)period});
    struct record_check check = {.t = t, .counter = counter};

    plan.groups = groups;

    struct pebs_harvest harvest = pebs_sample_plan(t, &plan, 0, &call);

    require_sound_buffer(t, counter, harvest);
    /* The second shows that the counter was reloaded. */
    expect_between(t, RECORDS_OF(counter), 2, INT64_MAX, (int64_t)harvest.records, "records");
    for (size_t number = 0; number < harvest.records; number++) {
        check_record(&check, number);
        require_common_fields(&check);
    }
    return harvest.records;
}
