/* The fields of PERF_METRICS. */
#pragma once

#include "tests/framework/trial.h"

/* Its first four bytes, in 255ths of the slots (Linux, perf_event.h). */
enum metric {
    RETIRING,
    BAD_SPECULATION,
    FRONTEND_BOUND,
    BACKEND_BOUND,
    METRIC_COUNT
};
#define ALL_SLOTS 0xff
/* Each share is rounded on its own. */
#define ROUNDING METRIC_COUNT

/* Beside so many slots a short run changes no share, and beside so few it decides them all. */
#define MANY_SLOTS ((int64_t)ALL_SLOTS << 24)
#define FEW_SLOTS  ALL_SLOTS

static inline int64_t share(uint64_t metrics, unsigned field)
{
    return (int64_t)(metrics >> 8 * field & ALL_SLOTS);
}

static inline void expect_whole_of_slots(struct trial *t, struct about about, uint64_t metrics,
                                         const char *name)
{
    int64_t sum = 0;

    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        sum += share(metrics, metric);
    expect_between(t, about, ALL_SLOTS - ROUNDING, ALL_SLOTS + ROUNDING, sum,
                   "as the sum of the shares for %s", name);
}
