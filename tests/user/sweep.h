/* The sweep of Intel's event lists: a case for each event, and one that names the list. */
#pragma once

#include "drivers/events/event_list.h"
#include "tests/framework/trial.h"

#define SWEEP_PREFIX  "sched.events."
#define SWEEP_LIST_ID SWEEP_PREFIX "list-used" /* no event's name has a hyphen */

/* With `constraints=discover` each event has two more cases, whose ids end in these. */
#define SWEEP_COUNTING_SUFFIX "-counters"
#define SWEEP_PEBS_SUFFIX     "-pebs"

/* What the sweep needs for the lists of this CPU's model, whichever core types it has. */
size_t sweep_memory_size(const struct event_table *table, const struct cpu_identity *cpu,
                         bool discovers);

/* Adds the cases of the table to the matrix. It and the memory must outlive the run. */
void sweep_add_cases(void *memory, const struct event_table *table, const struct cpu_identity *cpu,
                     bool discovers);

/* The general counters that only one of the list and our tables allows the event. */
uint64_t sweep_disputed(const struct listed_event *event, const struct pmu *pmu);

/* One attempt of an event's case. */
void sweep_event(struct trial *t, const struct listed_event *event);

/* One attempt to discover the counters that count it, or if `precise` that sample it. */
void sweep_discover(struct trial *t, const struct listed_event *event, bool precise);
