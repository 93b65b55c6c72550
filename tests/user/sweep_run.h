/* Counting a listed event, for the sweep's verdicts and for its discovery of constraints. */
#pragma once

#include "drivers/events/event_list.h"
#include "drivers/pmu/counter_set.h"
#include "tests/framework/trial.h"

/* What some counter must see of an event, for another's silence to mean something. */
#define COMMON_EVENT 64

/* Two counts of one run agree if the larger is at most this percentage of the smaller, plus the
 * slack. */
#define AGREEING_PERCENT 125
#define AGREEING_SLACK   16

static inline bool counts_agree(int64_t own, int64_t usual, int64_t percent)
{
    return MAX(own, usual) <= MIN(own, usual) * percent / 100 + AGREEING_SLACK;
}

uint64_t counters_above(uint64_t counters, const struct counts *counts, int64_t count);

/* The counters that our tables give the event's first encoding, whether or not the CPU has them. */
uint64_t sweep_table_counters(const struct listed_event *event, const struct pmu *pmu,
                              bool precise);

void sweep_skip_if_impossible(struct trial *t, const struct listed_event *event);

/* The encodings whose extra registers are loaded, and how many of them one counter can use. */
unsigned sweep_way_count(const struct listed_event *event);
unsigned sweep_turn_count(const struct listed_event *event, const struct pmu *pmu);

/* The encoding for a counter: this one, unless each counter has an offcore register of its own. */
uint64_t sweep_selector(const struct listed_event *event, const struct pmu *pmu, unsigned counter,
                        unsigned way);

/* The EVTSEL_ bits of the rings to count in. */
uint64_t sweep_rings(const struct pmu *pmu);

/* One pass of the workload, during which these counters run. */
void sweep_run_workload(struct trial *t, uint64_t counters);

/* Counts some passes, in one run or else in a run for each counter. It takes only the counters and
 * the selectors from the set, and adds the rings. */
struct counts sweep_count(struct trial *t, const struct counter_set *set, bool apart,
                          unsigned passes);

/* A little of everything. With an argument other than 0 it also uses SSE2. */
extern const char sweep_workload[];
