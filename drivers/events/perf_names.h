/* The event names that perf knows without a list, and what Linux makes of them on each core. */
#pragma once

#include "drivers/pmu/pmu.h"
#include "lib/span.h"

struct generic_event {
    uint64_t selector; /* 0 if this core has no such event */
    uint64_t extra;
};

bool perf_is_generic(struct span name);

/* False if the name is not a generic one. */
bool perf_generic_config(const struct pmu *pmu, struct span name, struct generic_event *event);

const char *perf_nearest_generic(struct span name);
