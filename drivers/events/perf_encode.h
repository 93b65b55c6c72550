/* From an event in perf's syntax to what one core's registers take. */
#pragma once

#include "drivers/events/event_list.h"
#include "drivers/events/perf_syntax.h"
#include "drivers/sched/scheduler.h"

/* Ends a refusal that only a table or a mask stands behind. */
#define PERF_FORCE_HINT "; add " PERF_FORCE " after the group to try it"

/* Fills in all but the name. Appends why, if this core has no such event, field or value. */
bool perf_encode(const struct pmu *pmu, const struct event_list *list,
                 const struct perf_event *event, struct event *encoded, struct text *error);
