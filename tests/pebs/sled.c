#include "tests/pebs/sled.h"

#include "arch/cpu.h"
#include "arch/msr.h"
#include "drivers/pmu/counter.h"
#include "tests/pebs/workloads.h"
#include "tests/support/sampling.h"
#include "tests/support/vectors.h"

/* The SDM gives no bound (3B 18.9.4.4). Under a period, so that a lost record is not skid. */
#define MOST_SKID (SLED_PERIOD * 3 / 4)

unsigned sled_counter(struct trial *t)
{
    uint64_t counters = pebs_event_of(t->pmu, PEBS_INSTRUCTIONS).counters;

    if (!counters)
        skip(t, CAUSE_ABSENT, "no counter can sample retired instructions");
    need_instruction_records(t);
    return lowest_bit(counters);
}

uint64_t sled_counters(struct trial *t)
{
    return BIT(sled_counter(t)) | pebs_event_of(t->pmu, PEBS_INSTRUCTIONS).counters |
           (pebs_fixed_counters(t->pmu) & BIT(FIXED_INSTRUCTIONS));
}

struct sled_run sled_run_on(struct trial *t, unsigned counter)
{
    uint64_t selector = pebs_event_of(t->pmu, PEBS_INSTRUCTIONS).selector | EVTSEL_USR;

    return (struct sled_run){
        .plan = pebs_plan_of(&(struct pebs_sampler){counter, selector, SLED_PERIOD}),
        .workload = pebs_sled,
        .ring = RING_3,
        .steps = 8 * (int64_t)SLED_PERIOD,
    };
}

/* The LBR runs for just the call, and only if the records are to have it. It takes jumps alone, so
 * that it still holds the same afterwards. */
static void call_sled(struct trial *t, const struct sled_run *run, struct call *call)
{
    const unsigned filter = LBR_JUMPS | LBR_RING_3;

    if (!(run->plan.groups & PEBS_GROUP_LBR)) {
        require_fault(t, NO_FAULT, call_workload(call));
        return;
    }

    struct gate gate = lbr_gate(t->pmu, filter);

    lbr_prepare(&t->pmu->lbr, filter);
    msr_write(gate.msr, gate.open);
    require_fault(t, NO_FAULT, call_workload(call));
    msr_write(gate.msr, gate.closed);
}

static void sample_once(struct trial *t, struct sled_run *run)
{
    const struct pmu *pmu = t->pmu;
    unsigned counter = run->plan.samplers[0].counter;
    struct call call = {.workload = run->workload,
                        .argument = (uint64_t)run->steps,
                        .ring = run->ring,
                        .gate = counters_gate(pmu, BIT(counter))};

    pebs_start(t->pebs, &run->plan);
    if (run->plan.threshold)
        pmi_start_plan(t->pmi,
                       (struct pmi_plan){.frozen_counters = run->freezes ? BIT(counter) : 0});
    run->tsc_before = rdtsc();
    call_sled(t, run, &call);
    run->tsc_after = rdtsc();
    run->rsp = call.result;
    run->status = 0;
    if (run->plan.threshold) {
        pmi_await(t->pmi, pebs_inspect(t->pebs).records >= run->plan.threshold);
        counters_enable(pmu, 0);
        pmi_stop(t->pmi);
        run->status = t->pmi->status;
    }
    run->status |= counters_status(pmu);
    run->harvest = pebs_stop(t->pebs);
}

void sled_sample(struct trial *t, struct sled_run *run)
{
    /* It takes the vector registers as XSAVE does, and few platform firmwares turn that on. */
    if (pebs_is_architectural(t->pmu) && run->plan.groups & PEBS_GROUP_XMM)
        enable_vector_state(t, XCR0_SSE | XCR0_AVX);
    SAMPLE (t)
        sample_once(t, run);
}

/* In bytes from the first step to the instruction after the sampled one. */
static uint64_t offset_of(const struct sled_run *run, const struct pebs_record *record)
{
    uint64_t next =
        record->fields & PEBS_HAS_REGISTERS ? record->rip : record->eventing_ip + SLED_STEP_SIZE;

    return next - code_address(pebs_sled_steps, run->ring);
}

static bool is_on_sled(uint64_t offset)
{
    return offset <= (uint64_t)SLED_STEPS * SLED_STEP_SIZE && offset % SLED_STEP_SIZE == 0;
}

/* The first record is left out: its period began before the sled. */
void sled_draw_skid(struct trial *t, const struct sled_run *run)
{
    const struct pebs_sampler *sampler = &run->plan.samplers[0];
    int64_t skids[PEBS_MAX_RECORDS];
    uint64_t previous = UINT64_MAX;
    size_t count = 0;

    for (size_t number = 0; number < MIN(run->harvest.records, PEBS_MAX_RECORDS); number++) {
        struct pebs_record record = pebs_read(t->pebs, number);
        uint64_t offset = offset_of(run, &record);

        if (is_on_sled(previous) && is_on_sled(offset))
            skids[count++] = (int64_t)(offset - previous) / SLED_STEP_SIZE - sampler->period;
        previous = offset;
    }
    figure_histogram(&t->figure, "Instructions from the end of a period to its PEBS record",
                     "instructions", counter_name(sampler->counter).text, skids, count);
}

static void require_state(const struct record_check *check, const struct sled_run *run,
                          uint64_t step)
{
    const struct pebs_record *record = &check->record;

    require_common_fields(check);
    if (!(record->fields & PEBS_HAS_REGISTERS))
        return;
    if (record->fields & PEBS_HAS_EVENTING_IP) {
        bool trap = pebs_is_trap(check->t->pmu);

        require_field(check, "the eventing IP, going by RIP",
                      record->rip - (trap ? SLED_STEP_SIZE : 0), record->eventing_ip);
    }
    require_field(check, "RIP, going by RAX",
                  code_address(pebs_sled_steps, run->ring) +
                      (record->registers[PEBS_RAX] - PLANTED_BASE) * SLED_STEP_SIZE,
                  record->rip);
    require_planted(check, PLANTED_BASE + step, PLANTED_BASE, run->rsp);
}

static void require_gap(const struct record_check *check, int64_t least, int64_t period,
                        int64_t gap)
{
    if (gap < least || gap > period + MOST_SKID)
        require(check->t,
                expect_between(check->t, RECORDS_OF(check->counter), least, period + MOST_SKID, gap,
                               "instructions before record %zu", check->number));
}

size_t sled_verify(struct trial *t, const struct sled_run *run)
{
    const struct pebs_sampler *sampler = &run->plan.samplers[0];
    struct record_check check = {.t = t, .counter = sampler->counter, .ring = run->ring};
    int64_t previous = SLED_STEPS - run->steps;
    uint64_t tsc = run->tsc_before;
    size_t count = 0;

    require_sound_buffer(t, check.counter, run->harvest);
    for (; count < run->harvest.records; count++) {
        check_record(&check, count);

        uint64_t offset = offset_of(run, &check.record);
        int64_t step = (int64_t)(offset / SLED_STEP_SIZE);

        if (!is_on_sled(offset) && count && count + 1 == run->harvest.records)
            break;
        if (!is_on_sled(offset))
            require(t, expect_that(t, RECORDS_OF(check.counter), false,
                                   "an instruction pointer in the workload",
                                   "%#lx bytes from it in record %zu", offset, count));
        require_state(&check, run, (uint64_t)step);
        require_tsc(&check, tsc, run->tsc_after);
        require_gap(&check, count ? sampler->period : 0,
                    !count && run->plan.first_periods[0] ? run->plan.first_periods[0]
                                                         : sampler->period,
                    step - previous);
        previous = step;
        tsc = check.record.tsc;
    }
    if (!run->plan.capacity)
        require(t, expect_between(t, RECORDS_OF(check.counter), 0, sampler->period + MOST_SKID,
                                  SLED_STEPS - previous, "instructions after %zu records", count));
    return count;
}
