/* An overflow arms PEBS, the next event triggers it, and the record shows the machine just after
 * that event's instruction (SDM 3B 18.8.1.1). Events that come while it is still arming may be
 * passed over (18.9.4.4), so the calls and loads sampled here are two divides apart. */
#include "drivers/pmu/counter.h"
#include "tests/framework/case.h"
#include "tests/pebs/clock.h"
#include "tests/pebs/sled.h"
#include "tests/pebs/workloads.h"
#include "tests/support/guest.h"
#include "tests/support/measure.h"
#include "tests/support/sampling.h"
#include "tests/support/workloads.h"

#define CALL_PERIOD 10
#define CALLS       137 /* 12 records, or 13 where the overflow itself is recorded */

#define LOAD_RECORDS 3
#define STORE_HIT    BIT(0) /* SDM 3B table 18-46 */

static void check_calls(struct trial *t, const struct pebs_sampler *sampler)
{
    struct call call = user_rounds_of(pebs_spaced_calls, CALLS);
    struct pebs_harvest harvest = pebs_sample(t, sampler, &call);
    struct record_check check = {.t = t, .counter = sampler->counter, .ring = RING_3};
    uint64_t interval =
        pebs_interval_after(t, sampler, pebs_read(t->pebs, 0).registers[PEBS_RAX] - PLANTED_BASE);
    bool is_before_call = pebs_design_of(t->pmu)->untaken_for_calls;
    const char *site = is_before_call ? pebs_untaken_site : pebs_call_site;
    const char *next = is_before_call ? pebs_call_site : pebs_callee;

    require_sound_buffer(t, check.counter, harvest);
    require(t, expect_equal(t, RECORDS_OF(check.counter), (int64_t)(CALLS / interval),
                            (int64_t)harvest.records, "records, %lu calls apart,", interval));
    for (size_t number = 0; number < harvest.records; number++) {
        uint64_t rax = PLANTED_BASE + (number + 1) * interval;

        check_record(&check, number);
        if (check.record.fields & PEBS_HAS_EVENTING_IP)
            require_field(&check, "the eventing IP", code_address(site, RING_3),
                          check.record.eventing_ip);
        require_field(&check, "RIP", code_address(next, RING_3), check.record.rip);
        require_common_fields(&check);
        require_planted(&check, rax, rax, call.result + (is_before_call ? sizeof(uint64_t) : 0));
    }
}

static void records_are_exact(struct trial *t)
{
    uint64_t counters = pebs_call_counters(t);

    if (!pebs_is_trap(t->pmu))
        skip(t, CAUSE_ABSENT, "this CPU records the state before an instruction, not after it");
    FOR_EACH_BIT (counter, counters) {
        struct pebs_sampler sampler = pebs_call_sampler(t, counter, CALL_PERIOD);

        check_calls(t, &sampler);
    }
    /* Without this bit a record would hold only RIP and RFLAGS. */
    if (!pebs_is_architectural(t->pmu))
        expect_hex(t, IN_MSR(IA32_PERF_CAPABILITIES), PERF_CAP_PEBS_ARCH_REGS,
                   t->pmu->capabilities & PERF_CAP_PEBS_ARCH_REGS,
                   "for the registers that the records hold,");
}
CASE("pebs.records.exact", records_are_exact, .needs = NEEDS_PEBS,
     .summary = "PEBS records have the right number, spacing, registers and eventing IP",
     .source = "Intel SDM 3B 18.8.1.1, 18.13.1.1");

static void check_instructions(struct trial *t, unsigned counter)
{
    struct sled_run run = sled_run_on(t, counter);

    run.steps = SLED_STEPS;
    sled_sample(t, &run);
    sled_draw_skid(t, &run);
    sled_verify(t, &run);
}

static void instruction_records_are_right(struct trial *t)
{
    uint64_t counters = sled_counters(t) & GENERAL_COUNTERS;

    FOR_EACH_BIT (counter, counters)
        check_instructions(t, counter);
}
CASE(
    "pebs.records.instructions", instruction_records_are_right, .needs = NEEDS_PEBS,
    .summary = "Records of instructions come a period apart, with the right state and a rising TSC",
    .source = "Intel SDM 3B 18.4.4, 18.8.1.1, 18.13.1.1");

static void unlisted_instructions_sample(struct trial *t)
{
    if (!pebs_design_of(t->pmu)->doubts_instructions)
        skip(t, CAUSE_ABSENT, "the sources agree on what this core samples");

    struct pebs_sampler calls =
        pebs_call_sampler(t, lowest_bit(pebs_call_counters(t)), CALL_PERIOD);
    struct call call = user_rounds_of(pebs_spaced_calls, CALLS);

    if (!pebs_sample(t, &calls, &call).records)
        skip(t, CAUSE_BLOCKED, "calls give no records either: see pebs.records.exact");
    observe_yes_no(t, !lacks_instruction_records(t));
}
CASE("pebs.records.unlisted", unlisted_instructions_sample, .needs = NEEDS_PEBS,
     .summary = "Does PEBS sample instructions where Linux uses them and Intel does not list them?",
     .source = "Intel SDM 3B table 18-12; Linux, intel_slm_pebs_event_constraints");

static void fixed_counters_sample(struct trial *t)
{
    if (!pebs_fixed_counters(t->pmu))
        skip(t, CAUSE_ABSENT, "no fixed counter can sample on this core");
    if (pebs_fixed_counters(t->pmu) & BIT(FIXED_INSTRUCTIONS))
        check_instructions(t, FIXED_INSTRUCTIONS);
    FOR_EACH_BIT (counter, clock_samplers(t->pmu))
        clock_sample(t, counter, PEBS_USUAL_GROUPS);
}
CASE("pebs.records.fixed", fixed_counters_sample, .needs = NEEDS_PEBS,
     .summary = "Fixed counters write PEBS records of their own",
     .source = "Linux, intel_pmu_pebs_enable");

static void check_ring(struct trial *t, uint64_t ring_bit, enum ring ring)
{
    struct sled_run run = sled_run_on(t, sled_counter(t));
    struct pebs_sampler *sampler = &run.plan.samplers[0];

    sampler->selector = (sampler->selector & ~EVTSEL_ALL_RINGS) | ring_bit;
    sampler->period = SLED_LONG_PERIOD;
    run.steps = SLED_STEPS_FOR(3);
    run.ring = ring;
    sled_sample(t, &run);
    require_sound_buffer(t, sampler->counter, run.harvest);
    if (ring_bit == (ring == RING_3 ? EVTSEL_USR : EVTSEL_OS))
        sled_verify(t, &run);
    else if (!expect_equal(t, RECORDS_OF(sampler->counter), 0, (int64_t)run.harvest.records,
                           "records of ring %d, which is excluded,", ring))
        blame(t, ERRATUM_PEBS_RING_LEAK);
}

static void rings_are_filtered(struct trial *t)
{
    check_ring(t, EVTSEL_USR, RING_3);
    check_ring(t, EVTSEL_OS, RING_0);
    check_ring(t, EVTSEL_USR, RING_0);
    check_ring(t, EVTSEL_OS, RING_3);
}
CASE("pebs.records.rings", rings_are_filtered, .needs = NEEDS_PEBS,
     .summary = "A PEBS counter samples the ring that it selects, and not the other",
     .source = "Intel SDM 3B 18.2.1.1, 18.4.4");

static void check_loads(struct trial *t, const struct pebs_sampler *sampler)
{
    struct call call =
        user_rounds_of(pebs_numbered_loads, LOAD_RECORDS * SLED_PERIOD + SLED_PERIOD / 2);
    struct pebs_harvest harvest = pebs_sample(t, sampler, &call);
    struct record_check check = {.t = t, .counter = sampler->counter};
    const struct pebs_record *record = &check.record;

    require_sound_buffer(t, check.counter, harvest);
    /* Any share of the loads may go to the sibling, which smt.leak.memory reports. */
    expect_between(t, RECORDS_OF(check.counter),
                   has_erratum(t->pmu, ERRATUM_SIBLING_LEAK) ? 1 : LOAD_RECORDS, LOAD_RECORDS,
                   (int64_t)harvest.records, "records of loads");
    for (size_t number = 0; number < harvest.records; number++) {
        check_record(&check, number);
        require_field(&check, "the eventing IP", code_address(pebs_numbered_load_site, RING_3),
                      record->eventing_ip);
        require_field(&check, "the data address",
                      target_address(TARGET_USER_DATA) + record->registers[PEBS_R8] * 8,
                      record->data_address);
        if (t->pmu->core->pebs.loads_leave_zeros) {
            require_field(&check, "the store status", 0, record->data_source & ~STORE_HIT);
            require_field(&check, "the unused latency", 0, record->latency);
        }
    }
}

static void loads_have_their_address(struct trial *t)
{
    struct pebs_event loads = pebs_event_of(t->pmu, PEBS_LOADS);

    if (!pebs_design_of(t->pmu)->load_addresses || !loads.counters || pebs_is_basic_only(t->pmu))
        skip(t, CAUSE_ABSENT, "this core records no address for a plain load");
    need_unfiltered(t, loads.selector);
    check_loads(t, &(struct pebs_sampler){lowest_bit(loads.counters), loads.selector | EVTSEL_USR,
                                          SLED_PERIOD});
}
CASE("pebs.records.address", loads_have_their_address, .needs = NEEDS_PEBS,
     .summary = "The record of a load has the address that it read",
     .source = "Intel SDM 3B 18.11.3");
