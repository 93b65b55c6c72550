/* Runs a user's group. Each turn is counted first, and then sampled. The branch stack comes last.
 */
#include "tests/user/group_run.h"

#include "arch/cpu.h"
#include "drivers/pebs/facilities.h"
#include "tests/framework/needs.h"
#include "tests/support/counters.h"
#include "tests/support/guest.h"
#include "tests/support/schedule.h"

/* No turn starts after so many ticks of the TSC, so that the case ends before its CPU is given up.
 */
#define TURNS_TICKS (16 * OWN_TICKS_LIMIT)

/* The plan goes by the core's tables, which promise more than a guest is given. */
static void need_what_the_host_gives(const struct group_run *run, size_t place)
{
    const struct turn *turn = &run->plan.turn;
    unsigned counter = turn->schedule.counter_of[place];

    if (turn->schedule.setting_of[place].extra_msr)
        need_extra_registers(run->t);
    if (turn->events[place].precise && pebs_is_basic_only(run->t->pmu) && counter_is_fixed(counter))
        skip(run->t, CAUSE_ABSENT, "%s was placed on %s, which cannot sample without adaptive PEBS",
             turn->events[place].name, counter_name(counter).text);
}

static void prepare_turn(struct group_run *run)
{
    struct trial *t = run->t;
    const struct turn *turn = &run->plan.turn;

    for (size_t place = 0; place < turn->count && !run->group->is_forced; place++)
        need_what_the_host_gives(run, place);
    run->set = program_prepare(t, &turn->schedule, turn->count);
    run->precise = run->interrupting = run->pebs_enables = 0;
    run->harvest = (struct pebs_harvest){0};
    run->pmi_count = 0;
    run->ibs.events = run->plan.turns_taken == 1 ? run->plan.ibs : NULL;
    FOR_EACH_BIT (event, turn->groups) {
        size_t place = place_in_turn(&run->plan, event);
        unsigned counter = turn->schedule.counter_of[place];

        run->periods[counter] = run->plan.periods[event];
        if (turn->events[place].precise) {
            run->precise |= BIT(counter);
            run->pebs_enables |=
                pebs_facility_enables(t->pmu, counter, run->set.selectors[counter]);
        } else if (run->periods[counter]) {
            run->interrupting |= BIT(counter);
        }
    }

    struct unmet_need unmet =
        needs_unmet((group_takes_nmis(run) ? NEEDS_PMI : NEEDS_NOTHING) |
                        (run->precise && !run->group->is_forced ? NEEDS_PEBS : NEEDS_NOTHING),
                    t->pmu, t->apic);

    if (unmet.reason)
        skip(t, unmet.cause, "%s", unmet.reason);
}

static void note_tally(struct trial *t, struct tally_of_event *tally)
{
    const struct spread *count = &tally->count;

    if (tally->sampling)
        note(t, "%s@%s=%ld %s=%u period=%u", tally->name, tally->counter, count->usual,
             tally->sampling, tally->samples, tally->period);
    else
        note(t, "%s@%s=%ld", tally->name, tally->counter, count->usual);
    if (count->least != count->most)
        note(t, "from %ld to %ld", count->least, count->most);
    note_landings(t, tally);
    if (tally->sampling && !tally->samples && count->usual <= tally->period)
        note(t, "a period of %u is too long for %ld events to give a sample; " LONG_PERIOD_ADVICE,
             tally->period, count->usual);
}

/* The user's events have no expected counts. But a counter that the probe found dead has measured
 * nothing, nor has one that went through two periods without a PMI. That an event gives no record
 * is an answer only where PEBS is seen to work. */
static void check_controls(const struct group_run *run, unsigned counter,
                           const struct tally_of_event *tally)
{
    struct trial *t = run->t;
    int64_t count = tally->count.usual;
    bool is_crowded =
        bit_count(run->set.counters & GENERAL_COUNTERS) >
        bit_count(pmu_counters_at_once(t->pmu, run->set.counters | pmu_general_counters(t->pmu)) &
                  GENERAL_COUNTERS);

    need_live_counters(t, count ? 0 : BIT(counter));
    if (!count && is_crowded)
        skip(t, CAUSE_BLOCKED,
             "%s read 0, and the host holds a counter: see sched.counters.available",
             tally->counter);
    if (!tally->sampling || tally->samples || count <= 2 * ((int64_t)tally->period + 1))
        return;
    if (run->precise & BIT(counter) ? !run->harvest.records && !run->pebs_works
                                    : t->pmi->count < MOST_PMIS)
        skip(t, CAUSE_BLOCKED, "%s counted %ld events, but took no sample", tally->counter, count);
}

static void report_event(struct group_run *run, unsigned event)
{
    const struct schedule *schedule = &run->plan.turn.schedule;
    size_t place = place_in_turn(&run->plan, event);
    unsigned counter = schedule->counter_of[place];
    int metric = schedule->setting_of[place].metric;
    struct tally_of_event tally = {run->plan.events[event].name, .count = run->spreads[event]};

    if (metric >= 0) {
        FORMAT(tally.counter, "metric%d", metric);
    } else {
        FORMAT(tally.counter, "%s", counter_name(counter).text);
        tally.selector = schedule->setting_of[place].selector;
    }
    if (BIT(counter) & (run->precise | run->interrupting))
        group_list_samples(run, counter, &tally);
    list_count(&run->lists, &tally);
    note_tally(run->t, &tally);
    if (!(run->plan.events[event].selector &
          (run->workload.ring == RING_3 ? EVTSEL_USR : EVTSEL_OS)))
        note(run->t, "it leaves out ring %d, where the workload runs", run->workload.ring);
    figure_placement(&run->t->figure, run->t->pmu, "The group on the counters",
                     (struct placement){
                         .name = tally.name,
                         .allowed = event_counters(&run->plan.pool, &run->plan.events[event]),
                         .placed = BIT(counter),
                         .counted = tally.count.usual ? BIT(counter) : 0,
                     });
    check_controls(run, counter, &tally);
}

static void take_turn(void *context)
{
    struct group_run *run = context;

    prepare_turn(run);
    run->pebs_works = run->precise && group_pebs_works(run);
    if (run->group->is_forced)
        group_read_back(run);
    group_count(run);
    if (!run->workload.fault && (run->precise || group_takes_nmis(run)))
        group_sample(run);
    if (run->workload.fault)
        return;
    FOR_EACH_BIT (event, run->plan.reported)
        report_event(run, event);
    group_ibs_report(&run->ibs, &run->lists);
    if (run->plan.tsc_name && run->plan.turns_taken == 1) {
        struct tally_of_event tally = {run->plan.tsc_name, "tsc", .count = run->ticks};

        list_count(&run->lists, &tally);
        note_tally(run->t, &tally);
    }
}

/* A turn that ends early costs no other. A skip in it is the verdict in the end, and a forced
 * access that faults is its answer. */
static void try_turn(struct group_run *run)
{
    struct trial *t = run->t;
    fault_t fault = window_try(take_turn, run);

    if (fault && run->group->is_forced && window_last_fault()->msr.refused)
        group_note_refusal(run, window_last_fault());
    else
        require_fault(t, NO_FAULT, fault);
    if (fault || trial_has_ended(t)) {
        pmu_silence(t->pmu);
        pmi_stop(t->pmi);
        workload_recover(&run->workload);
    }
}

static void take_turns(struct group_run *run)
{
    uint64_t start = rdtsc();

    do {
        if (rdtsc() - start > TURNS_TICKS)
            skip(run->t, CAUSE_WITHHELD, "there was time for %u of %u turns; lower rounds",
                 run->plan.turns_taken - 1, run->plan.turn_count);
        try_turn(run);
    } while (!run->workload.fault && group_plan_advance(&run->plan));
}

static void note_idle_words(const struct group_run *run)
{
    char buffer[64];
    struct text words = TEXT_IN(buffer);

    FOR_EACH_BIT (letter, run->plan.idle_modifiers)
        text_append(&words, "%s%c", words.length ? ", " : "", IDLE_MODIFIERS[letter]);
    FOR_EACH_BIT (term, run->plan.idle_terms)
        text_append(&words, "%s%s", words.length ? ", " : "", perf_term_names[term]);
    if (words.length)
        note(run->t, "ignored, since there is no OS: %s", buffer);
}

static void note_plan(const struct group_run *run)
{
    struct trial *t = run->t;
    const struct group_plan *plan = &run->plan;

    note(t, "workload=%s ring=%d rounds=%u", group_workload_name(run->group), run->workload.ring,
         run->group->rounds);
    if (group_has_code(run->group))
        note(t, "unroll=%lu", run->workload.own.parts[OWN_WORKLOAD].copies);
    note_idle_words(run);
    if (t->pmu->host.filters_events)
        note(t, "the hypervisor lets only architectural events count");
    if (plan->bends_tables)
        note(t, "Linux would refuse these PEBS flags");
    if (plan->rotates)
        note(t, "the events do not fit together, and took %u turns", plan->turn_count);
    else if (!plan->fits_greedily)
        note(t, "a weight-ordered greedy driver would refuse it");
    FOR_EACH_BIT (event, plan->roaming) {
        if (plan->crowded_out[event])
            note(t, "the other events leave %s no room on %s", plan->events[event].name,
                 counter_names(plan->crowded_out[event]).text);
    }
}

static const char *answer_of(const struct group_run *run)
{
    if (run->was_refused)
        return "refused";
    if (run->drops_bits)
        return "drops-bits";
    if (run->plan.rotates)
        return "rotated";
    return run->plan.fits_greedily ? "fits" : "fits-not-greedily";
}

/* The first run only warms the caches, and finds code that faults or never ends. */
static void experiment(void *context)
{
    struct group_run *run = context;
    struct trial *t = run->t;
    struct workload *workload = &run->workload;

    note_plan(run);
    workload_run(workload, RUN_FULL, NULL);
    if (!workload->fault)
        take_turns(run);
    if (!workload->fault)
        observe(t, "%s", answer_of(run));

    struct workload before = *workload;

    if (run->group->branch_wishes && workload->fault != FAULT_INTERRUPTED)
        group_record_branches(run);
    if (workload->runs_with_smis)
        note(t, "SMIs disturbed %u of the runs", workload->runs_with_smis);
    if (run->lists.omitted)
        note(t, "%u entries are left out of the lists", run->lists.omitted);
    if (before.fault || workload->fault)
        workload_answer_fault(before.fault ? &before : workload, &run->lists.fault);
}

void user_group_run(struct trial *t)
{
    struct group_run *run = TRIAL_NEW(t, struct group_run);
    char buffer[sizeof((struct result *)0)->reason];
    struct text obstacle = TEXT_IN(buffer);

    run->t = run->ibs.t = t;
    run->group = t->data;
    if (!user_group_plan(run->group, t->pmu, t->settings->events, &run->plan, &obstacle))
        skip(t, cause_of_no_entry(t->pmu), "%s", buffer);
    if (run->group->is_forced)
        group_widen_pmu(run);
    run->lists = lists_in(run->group->findings, &run->workload);
    name_workload(t, group_workload_name(run->group), run->group->in_ring_3 ? RING_3 : RING_0,
                  run->group->rounds);
    attach_findings(t, run->group->findings);
    workload_open(&run->workload, t, run->group);

    fault_t fault = window_try(experiment, run);

    if (fault)
        trial_end_by_fault(t, fault);
    workload_close(&run->workload);
    forgive_smis(t);
}
