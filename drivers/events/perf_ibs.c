/* The rules are those of Linux's perf_ibs_init() and forward_event_to_ibs(). */
#include "drivers/events/perf_ibs.h"

#include "drivers/events/perf_encode.h"

#define CYCLES      AMD_EVTSEL_EVENT(0x076, 0)
#define RETIRED_OPS AMD_EVTSEL_EVENT(0x0c1, 0)

#define MOST_PRECISE 2

/* Some tens of samples from each of the workloads. */
#define USUAL_PERIOD 1024

static bool names_an_engine(const struct perf_event *event)
{
    return event->unit == UNIT_IBS_OP || event->unit == UNIT_IBS_FETCH;
}

/* The event as a counter would take it, or 0. */
static uint64_t counted_as(const struct pmu *pmu, const struct event_list *list,
                           struct perf_event event)
{
    char buffer[8];
    struct text unused = TEXT_IN(buffer);
    struct event encoded;

    event.precise = 0;
    event.most_precise = false;
    return perf_encode(pmu, list, &event, &encoded, &unused) ? encoded.selector & ~EVTSEL_ALL_RINGS
                                                             : 0;
}

bool perf_is_for_ibs(const struct pmu *pmu, const struct event_list *list,
                     const struct perf_event *event)
{
    if (names_an_engine(event))
        return true;
    if (!(pmu->ibs & IBS_HAS_OP) || (!event->precise && !event->most_precise))
        return false;

    uint64_t selector = counted_as(pmu, list, *event);

    return selector == CYCLES || selector == RETIRED_OPS;
}

/* The feature that each term needs of each engine. One that the engine never has is 0. */
static const unsigned features_for[TERM_COUNT][IBS_ENGINES] = {
    [TERM_PERIOD] = {IBS_HAS_FETCH, IBS_HAS_OP},
    [TERM_NAME] = {IBS_HAS_FETCH, IBS_HAS_OP},
    [TERM_SWFILT] = {IBS_HAS_FETCH, IBS_HAS_OP},
    [TERM_FREQ] = {IBS_HAS_FETCH, IBS_HAS_OP},
    [TERM_PERCORE] = {IBS_HAS_FETCH, IBS_HAS_OP},
    [TERM_L3MISSONLY] = {IBS_HAS_L3_FILTER, IBS_HAS_L3_FILTER},
    [TERM_RAND_EN] = {[IBS_FETCH] = IBS_HAS_FETCH},
    [TERM_CNT_CTL] = {[IBS_OP] = IBS_HAS_OP_COUNTING},
    [TERM_LDLAT] = {[IBS_OP] = IBS_HAS_LATENCY_FILTER},
};

static bool apply_terms(const struct pmu *pmu, const struct perf_event *event,
                        struct ibs_plan *plan, struct text *error)
{
    const uint64_t *values = event->values;

    FOR_EACH_BIT (term, event->given) {
        if (!(pmu->ibs & features_for[term][plan->engine]))
            return perf_refuse(error, event, "this core's %s has no %s",
                               ibs_engines[plan->engine].name, perf_term_names[term]);
        if (BIT(term) & IBS_TERMS && values[term] > 1)
            return perf_refuse(error, event, "%s is 0 or 1", perf_term_names[term]);
    }
    if (values[TERM_LDLAT] > IBS_LONGEST_LATENCY || values[TERM_LDLAT] % IBS_LATENCY_UNIT)
        return perf_refuse(error, event, "ldlat must be a multiple of %d, up to %d",
                           IBS_LATENCY_UNIT, IBS_LONGEST_LATENCY);
    plan->counts_ops = values[TERM_CNT_CTL];
    plan->is_random = values[TERM_RAND_EN];
    plan->least_latency = (uint32_t)values[TERM_LDLAT];
    plan->l3_misses_only = values[TERM_L3MISSONLY] || plan->least_latency;
    return true;
}

bool perf_encode_ibs(const struct pmu *pmu, const struct event_list *list,
                     const struct perf_event *event, struct ibs_event *encoded, struct text *error)
{
    enum ibs_engine engine = event->unit == UNIT_IBS_FETCH ? IBS_FETCH : IBS_OP;
    uint64_t period =
        perf_event_has(event, TERM_PERIOD) ? event->values[TERM_PERIOD] : USUAL_PERIOD;
    struct ibs_plan *plan = &encoded->plan;

    *encoded = (struct ibs_event){
        .plan = {engine, .period = (uint32_t)(period - period % IBS_PERIOD_UNIT)},
        .user = event->user || !event->kernel,
        .kernel = event->kernel || !event->user,
    };
    if (!(pmu->ibs & ibs_engines[engine].feature))
        return perf_refuse(error, event, "this core has no %s", ibs_engines[engine].name);
    if (event->precise > MOST_PRECISE)
        return perf_refuse(error, event, "pp is the most precise on this core");
    if (plan->period < ibs_engines[engine].least_period ||
        plan->period > ibs_longest_period(pmu, engine))
        return perf_refuse(error, event, "period must be from %u to %u",
                           ibs_engines[engine].least_period, ibs_longest_period(pmu, engine));
    if (names_an_engine(event))
        return apply_terms(pmu, event, plan, error);
    if (perf_event_has(event, TERM_COUNTER))
        return perf_refuse(error, event, "IBS samples it, and takes no counter");
    plan->counts_ops = counted_as(pmu, list, *event) == RETIRED_OPS;
    return !plan->counts_ops || pmu->ibs & IBS_HAS_OP_COUNTING ||
           perf_refuse(error, event, "this core's IBS counts only cycles");
}
