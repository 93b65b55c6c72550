#include "tests/ibs/shot.h"

#include "tests/support/ibs_nmi.h"
#include "tests/support/measure.h"

#define FEW_SHOTS 5

void need_ibs_features(struct trial *t, unsigned features, const char *what)
{
    if (features & ~t->pmu->ibs)
        skip(t, CAUSE_ABSENT, "leaf 0x8000001B does not offer %s", what);
}

struct ibs_plan op_plan(const struct trial *t, uint32_t period, unsigned number)
{
    return (struct ibs_plan){
        .engine = IBS_OP,
        .period = period + number % 8 * IBS_PERIOD_UNIT,
        .start = t->pmu->ibs & IBS_HAS_CURRENT_COUNT ? number * 7 % 61 : 0,
        .counts_ops = t->pmu->ibs & IBS_HAS_OP_COUNTING,
    };
}

struct call sled_call(const struct sled *sled)
{
    uint64_t *page = call_data();

    page[0] = sled->destination ? sled->destination : hops_address(hops_return, sled->ring);
    page[1] = sled->operand;
    return (struct call){.workload =
                             sled->ring == RING_0 ? in_upper_half(sled->workload) : sled->workload,
                         .argument = sled->steps,
                         .ring = sled->ring};
}

uint64_t sled_step_address(const struct sled *sled, int64_t step)
{
    return hops_address(sled->end, sled->ring) - (sled->steps - (uint64_t)step) * STEP_SIZE;
}

static bool take_sample(struct trial *t, const struct ibs_plan *plan, struct call call, bool faults,
                        struct ibs_sample *sample)
{
    ibs_start(plan);

    fault_t fault = call_workload(&call);
    bool is_valid = ibs_read(t->pmu, plan->engine, sample);

    ibs_stop(t->pmu, plan->engine);
    if (!faults || fault_vector(fault) != VECTOR_PF)
        require_fault(t, faults ? fault_of_fetch(PF_PRESENT | PF_USER) : NO_FAULT, fault);
    return is_valid;
}

bool shoot_call(struct trial *t, const struct ibs_plan *plan, struct call call,
                struct ibs_sample *sample)
{
    return take_sample(t, plan, call, false, sample);
}

struct shot shoot(struct trial *t, const struct ibs_plan *plan, const struct sled *sled)
{
    struct shot shot = {.step = NO_SAMPLE};
    uint64_t first = sled_step_address(sled, 0);

    if (!take_sample(t, plan, sled_call(sled), sled->destination, &shot.sample))
        return shot;

    uint64_t step = (shot.sample.address - first) / STEP_SIZE;

    shot.step = step < sled->steps && ibs_has_address(t->pmu, plan->engine, &shot.sample)
                    ? (int64_t)step
                    : OFF_SLED;
    return shot;
}

/* A sample that admits to having no address says nothing of where it came. */
static int64_t located_step(struct trial *t, const struct ibs_plan *plan, const struct sled *sled)
{
    struct shot shot;
    unsigned tries = 0;

    do {
        shot = shoot(t, plan, sled);
    } while (shot.step == OFF_SLED && !ibs_has_address(t->pmu, plan->engine, &shot.sample) &&
             ++tries < FEW_SHOTS);
    return shot.step;
}

int64_t median_step(struct trial *t, const struct ibs_plan *plan, const struct sled *sled)
{
    int64_t steps[FEW_SHOTS];

    for (size_t number = 0; number < FEW_SHOTS; number++) {
        int64_t step = located_step(t, plan, sled);

        steps[number] = step == NO_SAMPLE ? (int64_t)sled->steps : MAX(step, 0);
    }
    return nth_lowest(steps, FEW_SHOTS, FEW_SHOTS / 2);
}

void need_working_engine(struct trial *t, enum ibs_engine engine)
{
    struct ibs_plan plan = engine == IBS_OP ? op_plan(t, MOST_LEAD_IN, 0)
                                            : (struct ibs_plan){IBS_FETCH, .period = 128};
    struct sled sled = SLED(ibs_plain, SHORT_STEPS + MOST_LEAD_IN, RING_3);

    need_ibs_features(t, ibs_engines[engine].feature, ibs_engines[engine].name);
    for (unsigned number = 0; number < FEW_SHOTS; number++) {
        if (shoot(t, &plan, &sled).step >= 0)
            return;
    }
    skip(t, CAUSE_BLOCKED, "plain instructions give no sample: see ibs.%s.address",
         engine == IBS_OP ? "op" : "fetch");
}

void count_ibs_nmis(struct trial *t, pmi_hook *hook, void *context)
{
    pmi_start(t->pmi, hook, context);
    ibs_unmask_nmi(t);
}
