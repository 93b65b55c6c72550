/* The names of perf's cache events, such as L1-dcache-load-misses. */
#pragma once

#include "drivers/cores/perf_events.h"
#include "lib/span.h"

struct cache_event {
    enum cache cache;
    unsigned column;
};

/* Takes each of perf's spellings. False if the name is none of them. */
bool perf_parse_cache_event(struct span name, struct cache_event *event);

/* Of the spellings that `perf list` shows. */
const char *perf_nearest_cache_event(struct span name);
