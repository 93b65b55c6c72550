/* Sampling a group, in a run of its own: by PEBS, by the PMI and by IBS at once. */
#include "tests/user/group_run.h"

#include "tests/support/measure.h"
#include "tests/support/sampling.h"
#include "tests/support/workloads.h"

/* A precise event without a period gets one that gives about this many records, if they fit. */
#define USUAL_SAMPLES        48
#define SAMPLES_OF_ALL_TURNS 256 /* with their registers, more might not fit the list */
#define LEAST_PERIOD         128 /* that Linux allows some precise events */

#define PRIMES_TRIED   8
#define WHOLE_ROUND    1024
#define GOLDEN_SECTION 633

static bool is_prime(uint64_t number)
{
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor++) {
        if (number % divisor == 0)
            return false;
    }
    return true;
}

/* How far so many events are from a whole number of rounds and a golden section of one, by which
 * steps spread over a circle most evenly. */
static uint64_t unevenness(uint64_t interval, uint64_t rounds, int64_t events)
{
    uint64_t part = interval * rounds * WHOLE_ROUND / (uint64_t)MAX(events, 1) % WHOLE_ROUND;

    part = MAX(part, WHOLE_ROUND - part);
    return MAX(part, GOLDEN_SECTION) - MIN(part, GOLDEN_SECTION);
}

/* The samples must not keep meeting the same instruction. A prime number of events from one record
 * to the next sees to that in the end, and the most even of a few does within the samples. */
static uint32_t usual_period(const struct group_run *run, unsigned counter, unsigned event)
{
    const struct pmu *pmu = run->t->pmu;
    size_t room = MIN(pebs_capacity(pmu), SAMPLES_OF_ALL_TURNS / run->plan.turn_count) * 3 / 4;
    int64_t samples = (int64_t)MAX(MIN(room / bit_count(run->precise), USUAL_SAMPLES), 1);
    int64_t events = run->with_loop[event];
    struct pebs_sampler sampler = {
        counter, run->set.selectors[counter],
        (uint32_t)MIN(MAX(events / samples, LEAST_PERIOD), PERF_MAX_PERIOD / 2)};
    uint64_t least = UINT64_MAX;
    uint32_t best = 0;

    for (unsigned primes = 0; primes < PRIMES_TRIED; sampler.period++) {
        uint64_t interval = pebs_sampler_interval(pmu, &sampler);

        if (!is_prime(interval))
            continue;
        primes++;
        if (unevenness(interval, run->group->rounds, events) < least) {
            least = unevenness(interval, run->group->rounds, events);
            best = sampler.period;
        }
    }
    return best;
}

void group_start_pebs(const struct group_run *run, bool samples)
{
    struct pebs_plan plan = {
        .groups = PEBS_USUAL_GROUPS,
        .basic = !samples || !pebs_offers(run->t->pmu, PEBS_USUAL_GROUPS),
        .extra_enables = run->pebs_enables,
    };

    if (bit_count(run->precise) > PEBS_MAX_SAMPLERS)
        skip(run->t, CAUSE_UNSUPPORTED, "the driver samples at most %d events with PEBS",
             PEBS_MAX_SAMPLERS);
    FOR_EACH_BIT (counter, run->precise) {
        plan.samplers[plan.count++] = (struct pebs_sampler){counter, run->set.selectors[counter],
                                                            samples ? run->periods[counter] : 0};
    }
    pebs_start(run->t->pebs, &plan);
}

/* A merged counter's partner holds its upper 16 bits (Linux, x86_perf_event_set_period). */
static void reload(const struct group_run *run, unsigned counter)
{
    counter_write(run->t->pmu, counter, -(int64_t)run->periods[counter]);
    if (run->plan.turn.schedule.merged & BIT(counter + 1))
        counter_write(run->t->pmu, counter + 1, UINT16_MAX);
}

static void take_pmi(void *context, uint64_t status, const struct interrupt_frame *frame)
{
    struct group_run *run = context;
    uint64_t overflowed = status & run->interrupting;

    if (overflowed && run->pmi_count < MOST_PMIS)
        run->pmis[run->pmi_count++] = (struct pmi_sample){overflowed, frame->rip};
    FOR_EACH_BIT (counter, overflowed)
        reload(run, counter);
    group_ibs_take(&run->ibs, run->t->pmi->count < MOST_PMIS);
    if (run->t->pmi->count >= MOST_PMIS) {
        FOR_EACH_BIT (counter, run->interrupting)
            counter_stop(run->t->pmu, counter);
    }
}

static struct gate start(void *context)
{
    struct group_run *run = context;
    struct trial *t = run->t;

    run->pmi_count = 0;
    FOR_EACH_BIT (counter, run->set.counters & ~run->precise & ~run->interrupting)
        counter_program(t->pmu, counter, run->set.selectors[counter], 0);
    if (run->precise)
        group_start_pebs(run, true);
    /* If LVTPC were unmasked last, a short period would end inside the handler and lose its PMI. */
    if (group_takes_nmis(run))
        pmi_start_plan(
            t->pmi,
            (struct pmi_plan){.hook = take_pmi, .context = run, .order = PMI_UNMASK_BEFORE_ENABLE});
    FOR_EACH_BIT (counter, run->interrupting) {
        reload(run, counter);
        /* Without a global control it counts from here on, and may use up the PMIs by itself. */
        if (t->pmi->count < MOST_PMIS)
            counter_program(t->pmu, counter, run->set.selectors[counter] | EVTSEL_INT,
                            -(int64_t)run->periods[counter]);
    }
    group_ibs_start(&run->ibs);
    return counters_gate(t->pmu, run->set.counters);
}

static void stop(void *context)
{
    struct group_run *run = context;
    struct trial *t = run->t;

    group_ibs_stop(&run->ibs);
    FOR_EACH_BIT (counter, run->set.counters)
        counter_stop(t->pmu, counter);
    pmi_stop(t->pmi);
    if (run->precise)
        run->harvest = pebs_stop(t->pebs);
}

/* Before format 3 a record has the global status, which may also name counters that are only
 * armed. Format 0 has neither, and only one counter that samples. */
static uint64_t counters_of(const struct group_run *run, const struct pebs_record *record)
{
    return bit_count(run->precise) > 1 ? run->precise & record->applicable_counters : run->precise;
}

static void note_harvest(const struct group_run *run)
{
    unsigned doubtful = 0;

    for (size_t i = 0; i < run->harvest.records; i++) {
        struct pebs_record record = pebs_read(run->t->pebs, i);

        doubtful +=
            bit_count(counters_of(run, &record)) != 1 && !(record.fields & PEBS_HAS_COUNTERS);
    }
    if (doubtful)
        note(run->t, "%u records name no single counter", doubtful);
    if (run->harvest.defect)
        note(run->t, "%s", run->harvest.defect);
    if (run->harvest.is_full)
        note(run->t, "the PEBS buffer filled");
}

void group_sample(struct group_run *run)
{
    FOR_EACH_BIT (event, run->plan.turn.groups) {
        unsigned counter = run->plan.turn.schedule.counter_of[place_in_turn(&run->plan, event)];

        if (run->precise & BIT(counter) && !run->periods[counter])
            run->periods[counter] = usual_period(run, counter, event);
    }
    workload_run(&run->workload, RUN_FULL, &(struct watcher){start, stop, run});
    note_harvest(run);
    if (group_takes_nmis(run) && run->t->pmi->count >= MOST_PMIS)
        note(run->t, "throttled after %d PMIs", MOST_PMIS);
}

void group_list_samples(struct group_run *run, unsigned counter, struct tally_of_event *event)
{
    event->sampling = run->precise & BIT(counter) ? "pebs" : "pmi";
    event->period = run->periods[counter];
    event->is_throttled = run->interrupting & BIT(counter) && run->t->pmi->count >= MOST_PMIS;
    for (size_t i = 0; i < run->pmi_count; i++) {
        if (run->pmis[i].counters & BIT(counter))
            list_pmi(&run->lists, event, run->pmis[i].address);
    }
    for (size_t i = 0; i < run->harvest.records; i++) {
        struct pebs_record record = pebs_read(run->t->pebs, i);

        if (counters_of(run, &record) & BIT(counter))
            list_pebs_record(&run->lists, event, &record);
    }
}

bool group_pebs_works(const struct group_run *run)
{
    struct pebs_event event = pebs_event_of(run->t->pmu, PEBS_BRANCHES);

    if (!event.counters)
        event = pebs_event_of(run->t->pmu, PEBS_INSTRUCTIONS);

    uint64_t own = event.counters & run->precise;
    struct pebs_sampler sampler = {lowest_bit(own ? own : event.counters),
                                   event.selector | EVTSEL_USR, LEAST_PERIOD};
    struct call call = user_rounds_of(workload_loop, UINT64_C(4) * LEAST_PERIOD);

    return event.counters && pebs_sample(run->t, &sampler, &call).records;
}
