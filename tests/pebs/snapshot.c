/* Counter snapshots: a record can hold other counters as they stood at its event. Linux takes a
 * group's counts from there, so it relies on the order, the values and the moment. */
#include "arch/msr.h"
#include "tests/framework/case.h"
#include "tests/pebs/clock.h"
#include "tests/pebs/fields.h"
#include "tests/pebs/sled.h"
#include "tests/pebs/workloads.h"
#include "tests/support/counters.h"
#include "tests/support/sampling.h"
#include "tests/support/topdown.h"

#define SOURCE "Linux, __setup_pebs_counter_group"

#define PERIOD  16
#define RECORDS 4
#define CALLS   (RECORDS * PERIOD + PERIOD / 2)

#define ALTERNATE_BITS UINT64_C(0x5555555555555555)

/* Returns the counters that a snapshot can hold. */
static uint64_t need_snapshots(struct trial *t)
{
    uint64_t counters = pebs_sampling_counters(t->pmu) & PEBS_SNAPSHOT_COUNTERS;

    if (!pebs_offers(t->pmu, pebs_snapshot_group(counters)))
        skip(t, CAUSE_ABSENT, "the CPU offers no counter snapshots");
    return counters;
}

/* Linux drops the bits beyond the counter's width, so they may be zeros or copies of the sign. */
static uint64_t value_of(const struct record_check *check, unsigned counter)
{
    const struct pebs_snapshot *snapshot = &check->record.snapshot;
    uint64_t value = snapshot->values[bit_count(snapshot->counters & low_bits(counter))];
    uint64_t mask = counter_value_mask(check->t->pmu, counter);
    uint64_t from_the_sign_up = ~(mask >> 1);

    if ((value & from_the_sign_up) != from_the_sign_up)
        require_field(check, counter_name(counter).text, value & mask, value);
    return value & mask;
}

static void load_snapshot(struct record_check *check, size_t number, uint64_t counters,
                          bool has_metrics)
{
    check_record(check, number);
    require_field(check, "the counters in the snapshot", counters, check->record.snapshot.counters);
    require_field(check, "the flag of the metrics", has_metrics,
                  check->record.snapshot.has_metrics);
}

static uint64_t planted_value(const struct trial *t, unsigned counter, uint64_t pattern)
{
    return (pattern ^ counter) & counter_value_mask(t->pmu, counter);
}

static bool offers_metrics(const struct pmu *pmu, uint64_t counters)
{
    return pmu->metrics && counters & BIT(FIXED_TOPDOWN_SLOTS) &&
           pebs_offers(pmu, pebs_snapshot_group(counters) | PEBS_GROUP_METRICS);
}

static size_t sample_with(struct trial *t, unsigned sampler, uint64_t groups)
{
    if (clock_samplers(t->pmu) & BIT(sampler))
        return clock_sample(t, sampler, groups);

    struct sled_run run = sled_run_on(t, sampler);

    run.plan.groups = groups;
    run.steps = 2 * SLED_PERIOD + SLED_PERIOD * 7 / 8;
    sled_sample(t, &run);
    return sled_verify(t, &run);
}

static void check_values(struct trial *t, unsigned sampler, uint64_t chosen, uint64_t pattern,
                         bool with_metrics)
{
    struct record_check check = {.t = t, .counter = sampler};
    /* A record of the metrics may clear the slots. */
    uint64_t stopped = chosen & ~BIT(sampler) & ~(with_metrics ? BIT(FIXED_TOPDOWN_SLOTS) : 0);

    FOR_EACH_BIT (counter, stopped)
        counter_write(t->pmu, counter, (int64_t)planted_value(t, counter, pattern));

    size_t records = sample_with(t, sampler,
                                 PEBS_USUAL_GROUPS | pebs_snapshot_group(chosen) |
                                     (with_metrics ? PEBS_GROUP_METRICS : 0));

    for (size_t number = 0; number < records; number++) {
        load_snapshot(&check, number, chosen, with_metrics);
        FOR_EACH_BIT (counter, stopped)
            require_field(&check, counter_name(counter).text, planted_value(t, counter, pattern),
                          value_of(&check, counter));
    }
}

/* With architectural PEBS each sampler asks for the snapshot itself, so each is tried. The slots
 * cannot sample beside the metrics (Linux, intel_pmu_hw_config). */
static void stopped_counters_are_copied(struct trial *t)
{
    uint64_t counters = counters_that_read_back(t, need_snapshots(t));
    uint64_t samplers = sled_counters(t) | clock_samplers(t->pmu);

    FOR_EACH_BIT (sampler, samplers) {
        uint64_t some = counters & ~BIT(sampler) & ALTERNATE_BITS << sampler % 2;
        bool with_metrics = offers_metrics(t->pmu, counters) && sampler != FIXED_TOPDOWN_SLOTS;

        check_values(t, sampler, counters | BIT(sampler),
                     sampler % 2 ? ALTERNATE_BITS : ~ALTERNATE_BITS, false);
        check_values(t, sampler, some | (with_metrics ? BIT(FIXED_TOPDOWN_SLOTS) : 0),
                     ALTERNATE_BITS << 1, with_metrics);
    }
}
CASE("pebs.snapshot.values", stopped_counters_are_copied, .needs = NEEDS_PEBS,
     .summary = "A snapshot has the chosen counters, in order and with every bit, and no others",
     .source = SOURCE);

/* Each field of the second level is a part of the one that lies four below it. */
static uint64_t planted_metrics(const struct pmu *pmu)
{
    return UINT64_C(0x2a15330c5a2b4733) & low_bits(8 * pmu->metrics);
}

/* The plan's samplers and the `others` are programmed anew for each sample. */
static size_t sample_calls(struct trial *t, const struct pebs_plan *plan, uint64_t others,
                           uint64_t selector)
{
    struct call call = user_rounds_of(pebs_spaced_calls, CALLS);
    struct pebs_harvest harvest = {0};

    call.gate = counters_gate(t->pmu, pebs_plan_counters(plan) | others);
    SAMPLE (t) {
        FOR_EACH_BIT (counter, others & t->pmu->counters)
            counter_program(t->pmu, counter, selector, 0);
        if (others & GLOBAL_PERF_METRICS) {
            counter_write(t->pmu, FIXED_TOPDOWN_SLOTS, MANY_SLOTS);
            msr_write(msr_address(t->pmu->msr.metrics), planted_metrics(t->pmu));
        }
        pebs_start(t->pebs, plan);
        require_fault(t, NO_FAULT, call_workload(&call));
        harvest = pebs_stop(t->pebs);
    }
    require_sound_buffer(t, plan->samplers[0].counter, harvest);
    if (harvest.records != RECORDS)
        skip(t, CAUSE_BLOCKED, "%zu records instead of %d: see pebs.records.exact", harvest.records,
             RECORDS);
    return harvest.records;
}

/* RAX says which call a record is of. That call may be in the snapshot or not. The sampler's own
 * value is from before its reload. */
static void running_counters_are_caught(struct trial *t)
{
    uint64_t offered = need_snapshots(t), able = pebs_call_counters(t);
    struct pebs_sampler sampler = pebs_call_sampler(t, lowest_bit(able), PERIOD);
    uint64_t others = working_counters(t, offered & GENERAL_COUNTERS & ~BIT(sampler.counter));
    struct pebs_plan plan = pebs_plan_of(&sampler);
    struct record_check check = {.t = t, .counter = sampler.counter};

    plan.groups |= pebs_snapshot_group(others | BIT(sampler.counter));

    size_t records = sample_calls(t, &plan, others, sampler.selector);

    for (size_t number = 0; number < records; number++) {
        load_snapshot(&check, number, others | BIT(sampler.counter), false);

        int64_t calls = (int64_t)(check.record.registers[PEBS_RAX] - PLANTED_BASE);

        FOR_EACH_BIT (counter, others)
            expect_between(t, RECORDS_OF(counter), calls - 1, calls,
                           (int64_t)value_of(&check, counter), "calls in snapshot %zu", number);
        expect_between(
            t, RECORDS_OF(sampler.counter), -1, 1,
            (int64_t)sign_extend(value_of(&check, sampler.counter), t->pmu->general_width),
            "as the sampler's own value");
    }
}
CASE("pebs.snapshot.moment", running_counters_are_caught, .needs = NEEDS_PEBS,
     .summary = "A snapshot has each running counter as it stood at the record's event",
     .source = SOURCE);

/* Where the two registers end after a run whose records leave them alone. */
struct topdown_end {
    int64_t slots;
    uint64_t metrics;
};

/* The CPU rounds the shares anew, so each may move from what was written to what is read. */
static void require_planted_metrics(const struct record_check *check, struct topdown_end end)
{
    struct trial *t = check->t;
    const struct pebs_snapshot *snapshot = &check->record.snapshot;

    require(t,
            expect_between(t, RECORDS_OF(check->counter), 1, 2 * (end.slots - MANY_SLOTS),
                           (int64_t)snapshot->slots - MANY_SLOTS, "slots up to the first record"));
    for (unsigned field = 0; field < t->pmu->metrics; field++) {
        int64_t first = share(planted_metrics(t->pmu), field), last = share(end.metrics, field);
        int64_t caught = share(snapshot->metrics, field);

        if (caught < MIN(first, last) || caught > MAX(first, last))
            require(t, expect_between(t, RECORDS_OF(check->counter), MIN(first, last),
                                      MAX(first, last), caught, "as share %u of the first record",
                                      field));
    }
}

/* Returns whether the first record cleared the slots. Linux adds up those of all records, which
 * suggests that, but it also speaks of a mode for it (intel_update_topdown_event). */
static bool check_metrics(struct trial *t, unsigned counter, uint64_t counters)
{
    const uint64_t topdown = BIT(FIXED_TOPDOWN_SLOTS) | GLOBAL_PERF_METRICS;
    struct pebs_sampler sampler = pebs_call_sampler(t, counter, PERIOD);
    struct pebs_plan plan = pebs_plan_of(&sampler);
    struct record_check check = {.t = t, .counter = counter};
    const struct pebs_snapshot *snapshot = &check.record.snapshot;

    sample_calls(t, &plan, topdown, EVTSEL_USR);

    struct topdown_end end = {(int64_t)counter_read(t->pmu, FIXED_TOPDOWN_SLOTS),
                              msr_read(msr_address(t->pmu->msr.metrics))};

    plan.groups |= pebs_snapshot_group(counters) | PEBS_GROUP_METRICS;
    sample_calls(t, &plan, topdown, EVTSEL_USR);
    load_snapshot(&check, 0, counters, true);
    require_planted_metrics(&check, end);
    for (size_t number = 1; number < RECORDS; number++) {
        load_snapshot(&check, number, counters, true);
        expect_whole_of_slots(t, RECORDS_OF(counter), snapshot->metrics, "a snapshot");
    }
    return (int64_t)snapshot->slots < MANY_SLOTS;
}

static void metrics_are_caught(struct trial *t)
{
    uint64_t counters = need_snapshots(t), clearing = 0;

    if (!offers_metrics(t->pmu, counters))
        skip(t, CAUSE_ABSENT, "the CPU offers no snapshots of the metrics");
    working_counters(t, BIT(FIXED_TOPDOWN_SLOTS));

    uint64_t samplers = pebs_call_counters(t);

    FOR_EACH_BIT (counter, samplers)
        clearing |= check_metrics(t, counter, counters) ? BIT(counter) : 0;
    note(t, "samplers whose records clear the slots: %s", counter_names(clearing).text);
}
CASE("pebs.snapshot.metrics", metrics_are_caught, .needs = NEEDS_PEBS | NEEDS_METRICS,
     .summary = "A snapshot has the slots and the topdown shares of the registers",
     .source = SOURCE);
