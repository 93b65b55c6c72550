#include "tests/user/group_ibs.h"

#include "tests/support/ibs_nmi.h"

#define FOR_EACH_ENGINE(engine, ibs)                                                               \
    for (enum ibs_engine engine = 0; (ibs)->events && (engine) < IBS_ENGINES; (engine)++)          \
        if ((ibs)->events[engine].name)

bool group_uses_ibs(const struct group_ibs *ibs)
{
    return ibs->events && (ibs->events[IBS_FETCH].name || ibs->events[IBS_OP].name);
}

void group_ibs_start(struct group_ibs *ibs)
{
    if (!group_uses_ibs(ibs))
        return;
    ibs_unmask_nmi(ibs->t);
    ibs->is_running = true;
    FOR_EACH_ENGINE (engine, ibs) {
        ibs->taken[engine] = 0;
        ibs_start(&ibs->events[engine].plan);
    }
}

void group_ibs_take(struct group_ibs *ibs, bool goes_on)
{
    const struct pmu *pmu = ibs->t->pmu;

    FOR_EACH_ENGINE (engine, ibs) {
        struct ibs_sample sample;

        if (!ibs_read(pmu, engine, &sample))
            continue;
        if (ibs->taken[engine] < MOST_PMIS)
            ibs->samples[engine][ibs->taken[engine]++] = sample;
        if (ibs->is_running && goes_on)
            ibs_start(&ibs->events[engine].plan);
        else
            ibs_stop(pmu, engine);
    }
    if (!goes_on && group_uses_ibs(ibs))
        ibs_mask_nmi(ibs->t);
}

void group_ibs_stop(struct group_ibs *ibs)
{
    /* First, or a late NMI would start the engine again. */
    *(volatile bool *)&ibs->is_running = false;
    FOR_EACH_ENGINE (engine, ibs)
        ibs_stop(ibs->t->pmu, engine);
}

static void report_engine(const struct group_ibs *ibs, enum ibs_engine engine, struct lists *lists)
{
    const struct ibs_event *event = &ibs->events[engine];
    struct tally_of_event tally = {event->name, .sampling = "ibs", .period = event->plan.period};

    FORMAT(tally.counter, "%s", ibs_engines[engine].name);
    for (size_t i = 0; i < ibs->taken[engine]; i++) {
        const struct ibs_sample *sample = &ibs->samples[engine][i];

        if (ibs_has_address(ibs->t->pmu, engine, sample) &&
            (workload_is_user(lists->workload, sample->address) ? event->user : event->kernel))
            list_ibs_sample(lists, &tally, engine, sample);
    }

    /* As in perf, each sample stands for one period. */
    int64_t count = (int64_t)tally.samples * tally.period;

    tally.is_throttled = ibs->t->pmi->count >= MOST_PMIS;
    tally.count = (struct spread){count, count, count};
    list_count(lists, &tally);
    note(ibs->t, "%s@%s ibs=%u period=%u", tally.name, tally.counter, tally.samples, tally.period);
    note_landings(ibs->t, &tally);
}

/* Each round of pmucheck's loops has a cycle, an op and a fetch. The user's code may have less. */
static bool is_sure_to_sample(const struct user_group *group, const struct ibs_plan *plan)
{
    uint64_t least = group_has_code(group) ? group->rounds / MOST_COPIES : group->rounds;

    return least > 2 * (uint64_t)plan->period;
}

void group_ibs_report(const struct group_ibs *ibs, struct lists *lists)
{
    FOR_EACH_ENGINE (engine, ibs)
        report_engine(ibs, engine, lists);
    FOR_EACH_ENGINE (engine, ibs) {
        const struct ibs_plan *plan = &ibs->events[engine].plan;

        if (ibs->taken[engine] || plan->l3_misses_only)
            continue;
        if (is_sure_to_sample(lists->workload->group, plan))
            skip(ibs->t, CAUSE_BLOCKED, "%s took no sample", ibs_engines[engine].name);
        note(ibs->t,
             "a period of %u may be too long for this workload to give a "
             "sample; " LONG_PERIOD_ADVICE,
             plan->period);
    }
}
