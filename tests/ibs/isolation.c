/* IBS has counts, a status and an interrupt of its own, and each thread has its own IBS. */
#include "arch/msr.h"
#include "tests/framework/case.h"
#include "tests/framework/pair.h"
#include "tests/ibs/shot.h"
#include "tests/support/counters.h"
#include "tests/support/ibs_nmi.h"
#include "tests/support/workloads.h"

/* They outlast the period also where that is in cycles. */
#define ROUNDS (4 * MOST_LEAD_IN)

/* No NMI is let through, because its handler would count. */
static void counters_ignore_ibs(struct trial *t)
{
    const struct pmu *pmu = t->pmu;
    struct call loop = user_rounds_of(workload_loop, ROUNDS);
    struct counter_set set =
        counter_set_of(pmu_general_counters(pmu), pmu->events[EVENT_INSTRUCTIONS] | EVTSEL_USR);
    struct ibs_plan plan = op_plan(t, 2 * MOST_LEAD_IN, 0);
    struct ibs_sample sample;
    struct counts sampled = {0};
    bool is_valid = false;

    need_working_engine(t, IBS_OP);

    uint64_t exact = exact_counters(t, &set, loop, LOOP_ROUND_INSTRUCTIONS);
    struct counts alone = measure_set(t, &set, loop);

    loop.gate = counters_gate(pmu, set.counters);
    SAMPLE_UNTIL (t, is_valid && is_user_code(sample.address)) {
        FOR_EACH_BIT (counter, set.counters)
            counter_program(pmu, counter, set.selectors[counter], 0);
        is_valid = shoot_call(t, &plan, loop, &sample);
        FOR_EACH_BIT (counter, set.counters)
            sampled.of[counter] = (int64_t)counter_read(pmu, counter);
    }
    require(t, expect_that(t, OF_ENGINE(IBS_OP), is_valid, "a sample beside running counters", "%s",
                           is_valid ? "it came" : "none came"));
    /* Starting a counter costs a few events, and an op that ran again would cost a window of them.
     */
    FOR_EACH_BIT (counter, exact)
        expect_between(t, ON_COUNTER(counter), alone.of[counter] - LOOP_ROUND_INSTRUCTIONS,
                       alone.of[counter] + LOOP_ROUND_INSTRUCTIONS, sampled.of[counter],
                       "instructions around a sample");
    if (msr_exists(pmu->msr.global_status))
        expect_hex(t, IN_MSR(msr_address(pmu->msr.global_status)), 0,
                   counters_status(pmu) & pmu->counters, "after the sample");
    if (exact != set.counters)
        observe(t, "inexact");
}
CASE("ibs.isolation.counters", counters_ignore_ibs, .needs = NEEDS_IBS | NEEDS_INSTRUCTIONS,
     .summary = "An op sample neither changes what the counters count nor shows as an overflow",
     .source = "Linux, tools/perf/Documentation/perf-amd-ibs.txt");

/* Its entry is unmasked, so that an NMI that goes astray has somewhere to come from. Only the mask
 * ends a storm. */
static void stop_at_sample(void *context, uint64_t status, const struct interrupt_frame *frame)
{
    struct trial *t = context;

    (void)status;
    (void)frame;
    ibs_stop(t->pmu, IBS_OP);
    if (t->pmi->count > SHOTS)
        ibs_mask_nmi(t);
}

static void sibling_samples(struct trial *t)
{
    unsigned *nmis = pair_mailbox(t);

    need_working_engine(t, IBS_OP);
    pair_meet(t);
    count_ibs_nmis(t, stop_at_sample, t);
    witnessed_begin(t);
    for (unsigned number = 0; number < SHOTS / 4; number++) {
        struct ibs_plan plan = op_plan(t, IBS_LEAST_OP_PERIOD, number);

        ibs_start(&plan);
        pmi_await(t->pmi, number + 1);
    }
    ibs_stop(t->pmu, IBS_OP);
    witnessed_end(t);
    pmi_stop(t->pmi);
    *nmis = t->pmi->count;
    pair_meet(t);
}

/* This thread's engine is stopped, and holds a period that the sibling does not use. */
static void sibling_has_its_own(struct trial *t)
{
    const uint64_t planted = IBS_MAX_COUNT & 0xa5a5;
    const unsigned *siblings = pair_mailbox(t);

    need_working_engine(t, IBS_OP);
    pair_meet(t);
    msr_write(AMD_IBS_OP_CTL, planted);

    uint64_t alone = msr_read(AMD_IBS_OP_CTL) & ~IBS_OP_CURRENT_COUNT;

    count_ibs_nmis(t, stop_at_sample, t);

    struct call spin = witness_prepare(t);

    require_fault(t, NO_FAULT, call_workload(&spin));
    witness_conclude(t, spin.result);
    pmi_stop(t->pmi);
    pair_meet(t);
    expect_equal(t, OF_ENGINE(IBS_OP), 0, t->pmi->count, "NMIs from the sibling's samples");
    expect_hex(t, IN_MSR(AMD_IBS_OP_CTL), alone, msr_read(AMD_IBS_OP_CTL) & ~IBS_OP_CURRENT_COUNT,
               "to stay");
    if (!*siblings)
        skip(t, CAUSE_BLOCKED, "the sibling's samples raised no NMI there: see ibs.nmi.op");
}
CASE("ibs.isolation.sibling", sibling_has_its_own, .needs = NEEDS_IBS | NEEDS_PMI,
     .run_on_sibling = sibling_samples,
     .summary = "The sibling's op samples neither interrupt this thread nor change its control",
     .source = "Linux, tools/perf/Documentation/perf-amd-ibs.txt");
