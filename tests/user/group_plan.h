/* A group as one core takes it. Nothing here touches a register. */
#pragma once

#include "drivers/events/perf_ibs.h"
#include "drivers/sched/rotation.h"
#include "tests/user/group.h"

/* The events point to the names, so it must not be copied. Masks have a bit for each event. */
struct group_plan {
    struct counter_pool pool; /* also with the counters that only `force` reaches */
    size_t count;
    struct event events[PERF_MAX_EVENTS];
    uint32_t periods[PERF_MAX_EVENTS]; /* 0 where the user gave none */
    uint64_t lifted[PERF_MAX_EVENTS];  /* flags that the scheduler must not see */
    uint64_t roaming;                  /* those with `counter=each` */
    /* These two take no counter, and are not among the events. */
    struct ibs_event ibs[IBS_ENGINES];
    const char *tsc_name;
    char names[GROUP_TEXT_LIMIT + 1];
    unsigned idle_modifiers;
    uint32_t idle_terms;

    bool rotates;
    bool fits_greedily;
    bool bends_tables; /* it has a precise event whose flags Linux's tables do not admit */
    bool is_undefined; /* it samples with flags that the manual leaves undefined for PEBS */
    unsigned turn_count;

    /* The events that run together now. Each turn is a whole run of the workload. */
    struct turn turn;
    uint64_t reported; /* those that it is run for; the others only keep them company */
    unsigned turns_taken;
    uint64_t pending, counters_left[PERF_MAX_EVENTS];
    uint64_t
        crowded_out[PERF_MAX_EVENTS]; /* counters that the others left a roaming one no room on */
};

struct event_table;

/* Plans the first turn too. Appends why, if this core cannot take the group. */
bool user_group_plan(const struct user_group *group, const struct pmu *pmu,
                     const struct event_table *lists, struct group_plan *plan, struct text *error);

/* False if every event has had its turns. */
bool group_plan_advance(struct group_plan *plan);

/* Where an event of this turn stands in its schedule. */
static inline size_t place_in_turn(const struct group_plan *plan, unsigned event)
{
    return plan->turn.first_event[event];
}
