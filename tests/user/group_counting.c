/* Counting a group, with no handler and no assist in the counts. */
#include "tests/user/group_run.h"

#include "tests/support/schedule.h"

#define RUNS 5

struct counting {
    const struct group_run *run;
    struct counts counts;
};

static struct gate start(void *context)
{
    struct counting *counting = context;

    return counter_set_start(counting->run->t->pmu, &counting->run->set, &counting->counts);
}

static void stop(void *context)
{
    struct counting *counting = context;

    counter_set_stop(counting->run->t->pmu, &counting->run->set, &counting->counts);
}

/* Each event of the turn has a row, and the TSC has the one after them. */
struct readings {
    int64_t of[PERF_MAX_EVENTS + 1][RUNS];
};

static void take_run(struct group_run *run, enum run_kind kind, unsigned number,
                     struct readings *readings)
{
    const struct turn *turn = &run->plan.turn;
    struct counting counting = {.run = run};

    if (run->workload.fault)
        return;
    readings->of[turn->count][number] =
        workload_run(&run->workload, kind, &(struct watcher){start, stop, &counting});
    for (size_t place = 0; place < turn->count; place++)
        readings->of[place][number] = program_reading(&turn->schedule, place, &counting.counts);
}

/* An SMI that the CPU does not count only adds. pmucheck's loops are the same in every run, so
 * there the lowest count is the one without it. A rare event may be in the idle runs alone. */
static struct spread net_of(const struct group_run *run, const int64_t *full, const int64_t *idle)
{
    bool takes_lowest = !group_has_code(run->group) && !msr_exists(run->t->pmu->msr.smi_count);
    size_t usual = takes_lowest ? 0 : RUNS / 2;
    int64_t overhead = nth_lowest(idle, RUNS, usual);

    return (struct spread){
        .usual = MAX(nth_lowest(full, RUNS, usual) - overhead, 0),
        .least = MAX(nth_lowest(full, RUNS, 0) - overhead, 0),
        .most = MAX(nth_lowest(full, RUNS, RUNS - 1) - overhead, 0),
    };
}

void group_count(struct group_run *run)
{
    const struct turn *turn = &run->plan.turn;
    struct readings idle = {0}, full = {0}, empty = {0};

    /* Some events count only with PEBS on. */
    if (run->precise)
        group_start_pebs(run, false);
    for (unsigned number = 0; number < RUNS; number++)
        take_run(run, RUN_IDLE, number, &idle);
    for (unsigned number = 0; number < RUNS; number++)
        take_run(run, RUN_FULL, number, &full);
    if (run->precise) {
        take_run(run, RUN_EMPTY, 0, &empty);
        pebs_stop(run->t->pebs);
    }

    run->ticks = net_of(run, full.of[turn->count], idle.of[turn->count]);
    FOR_EACH_BIT (event, turn->groups) {
        size_t place = place_in_turn(&run->plan, event);

        run->spreads[event] = net_of(run, full.of[place], idle.of[place]);
        run->with_loop[event] = nth_lowest(full.of[place], RUNS, RUNS / 2) - empty.of[place][0];
    }
}
