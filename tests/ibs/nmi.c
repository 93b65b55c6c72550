/* Each sample raises one NMI, through the extended LVT. */
#include "arch/msr.h"
#include "tests/framework/case.h"
#include "tests/ibs/shot.h"
#include "tests/support/ibs_nmi.h"

#define SAMPLES 128

/* The handler takes the sample and stops the engine, as Linux's does before it starts it again. */
struct taker {
    struct trial *t;
    enum ibs_engine engine;
    unsigned samples;
};

/* This many NMIs without a sample are a storm, which only the mask can end. */
#define STORM 16

static void take_sample(void *context, uint64_t status, const struct interrupt_frame *frame)
{
    struct taker *taker = context;
    const struct ibs_engine_layout *engine = &ibs_engines[taker->engine];

    (void)status;
    (void)frame;
    if (rdmsr(engine->control_msr) & engine->valid) {
        taker->samples++;
        ibs_stop(taker->t->pmu, taker->engine);
    }
    if (taker->t->pmi->count >= taker->samples + STORM)
        ibs_mask_nmi(taker->t);
}

static struct ibs_plan short_plan(const struct trial *t, enum ibs_engine engine, unsigned number)
{
    return engine == IBS_OP ? op_plan(t, IBS_LEAST_OP_PERIOD, number)
                            : (struct ibs_plan){IBS_FETCH, .period = 2 * IBS_PERIOD_UNIT};
}

/* The wait for the NMI is also the workload. */
static void check_engine(struct trial *t, enum ibs_engine engine)
{
    struct about about = {.control = AMD_IBS_CTL, .facilities = FACILITY_IBS};
    struct taker *taker = TRIAL_NEW(t, struct taker);
    unsigned runs = 0;

    need_working_engine(t, engine);
    *taker = (struct taker){t, engine, 0};
    count_ibs_nmis(t, take_sample, taker);
    for (bool came = true; came && runs < SAMPLES; runs++) {
        struct ibs_plan plan = short_plan(t, engine, runs);
        unsigned before = t->pmi->count;

        ibs_start(&plan);
        came = pmi_await(t->pmi, before + 1);
    }
    ibs_stop(t->pmu, engine);
    pmi_stop(t->pmi);
    expect_equal(t, about, runs, taker->samples, "%s samples that came with an NMI",
                 ibs_engines[engine].name);
    expect_equal(t, about, taker->samples, t->pmi->count, "NMIs for them");

    pmi_start(t->pmi, NULL, NULL);
    ibs_mask_nmi(t);
    need_working_engine(t, engine);
    pmi_stop(t->pmi);
    expect_equal(t, about, 0, t->pmi->count, "NMIs through the masked entry");
}

static void op_sample_interrupts_once(struct trial *t)
{
    check_engine(t, IBS_OP);
}
CASE("ibs.nmi.op", op_sample_interrupts_once, .needs = NEEDS_IBS | NEEDS_PMI,
     .summary = "Each op sample raises exactly one NMI, and none while its LVT entry is masked",
     .source = IBS_SOURCE);

static void fetch_sample_interrupts_once(struct trial *t)
{
    check_engine(t, IBS_FETCH);
}
CASE("ibs.nmi.fetch", fetch_sample_interrupts_once, .needs = NEEDS_IBS | NEEDS_PMI,
     .summary = "Each fetch sample raises exactly one NMI, and none while its LVT entry is masked",
     .source = IBS_SOURCE);

#define STOP_PERIOD 256
#define STOP_STEPS  320

/* The gate starts the engine and stops it. */
static void run_and_stop(struct trial *t, struct taker *taker, uint32_t period, size_t steps,
                         bool in_one_write)
{
    struct ibs_plan plan = op_plan(t, period, 0);
    struct sled sled = SLED(ibs_plain, steps, RING_0);
    struct call call = sled_call(&sled);

    t->pmi->count = taker->samples = 0;
    call.gate = (struct gate){AMD_IBS_OP_CTL, ibs_control_of(&plan) | IBS_OP_ENABLE,
                              in_one_write ? 0 : IBS_OP_ENABLE};
    require_fault(t, NO_FAULT, call_workload(&call));
    ibs_stop(t->pmu, IBS_OP);
    if (t->pmi->count > taker->samples)
        pmi_await(t->pmi, taker->samples + STORM / 2);
}

/* The two writes count too, and may take hundreds of cycles. */
static uint32_t period_beyond_one_step(struct trial *t, struct taker *taker)
{
    for (uint32_t period = STOP_PERIOD; period <= 4 * MOST_LEAD_IN; period += RANDOM_START) {
        run_and_stop(t, taker, period, 1, true);
        if (!taker->samples)
            return period;
    }
    skip(t, CAUSE_BLOCKED, "one instruction outlasts every period: see ibs.period.cycles");
}

/* The stop moves across the end of the period, a step at a time. Returns the most NMIs that one run
 * had beyond its samples. Starting the engine again may end a storm, so one gets time to show. */
static int64_t race_the_stop(struct trial *t, struct taker *taker, bool in_one_write)
{
    count_ibs_nmis(t, take_sample, taker);

    /* Clearing the period alone may tag at once, which hides whether the stop came first. */
    uint32_t period = in_one_write ? period_beyond_one_step(t, taker) : STOP_PERIOD;
    unsigned most = t->pmi->count, nmis = t->pmi->count;

    for (size_t steps = 1; steps <= STOP_STEPS && most < STORM / 2; steps++) {
        run_and_stop(t, taker, period, steps, in_one_write);
        most = MAX(most, t->pmi->count - taker->samples);
        nmis += t->pmi->count;
    }
    pmi_stop(t->pmi);
    if (!nmis)
        skip(t, CAUSE_BLOCKED, "not even a sample raised an NMI: see ibs.nmi.op");
    return MAX(most, t->pmi->count - taker->samples);
}

/* Linux allows for one late NMI without a sample. That of the run before may fall into this one. */
static void stopped_engine_falls_silent(struct trial *t)
{
    struct taker *taker = TRIAL_NEW(t, struct taker);

    need_working_engine(t, IBS_OP);
    *taker = (struct taker){t, IBS_OP, 0};
    if (has_erratum(t->pmu, ERRATUM_IBS_ENDLESS_NMI))
        require(t, expect_between(t, OF_ENGINE(IBS_OP), 0, 2, race_the_stop(t, taker, false),
                                  "NMIs after clearing the period and then the enable"));

    int64_t late = race_the_stop(t, taker, true);

    if (!expect_between(t, OF_ENGINE(IBS_OP), 0, 2, late, "NMIs after clearing the enable"))
        blame(t, ERRATUM_IBS_ENDLESS_NMI);

    /* A sample that is taken in the usual way ends what the erratum began. */
    ibs_mask_nmi(t);
    need_working_engine(t, IBS_OP);
}
CASE("ibs.nmi.stop", stopped_engine_falls_silent, .needs = NEEDS_IBS | NEEDS_PMI,
     .risk = RISK_UNDEFINED,
     .summary = "An op engine that is stopped just as it tags does not go on interrupting",
     .source = "AMD erratum 420; Linux, perf_ibs_disable_event");
