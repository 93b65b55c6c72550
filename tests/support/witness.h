/* Counters whose count is known exactly, so that anything the sibling does to them shows. */
#pragma once

#include "drivers/pmu/counter.h"
#include "tests/framework/pair.h"
#include "tests/support/measure.h"

/* One sample of a spin that encloses the other thread's work, and the other thread's side of it. */
struct counts count_as_witness(struct trial *t, const struct counter_set *set);
struct counts count_witnessed(struct trial *t, const struct counter_set *set, struct call call);

/* Every general counter and fixed counter 0. The spin's counts are known for branches. */
struct counter_set witness_counters(const struct pmu *pmu, enum arch_event event, uint64_t flags);

/* Calibrates counters of branches alone, and then finds what they count beyond their own spin while
 * the other thread works. Counters that are wrong alone too are dropped from the set, because other
 * cases judge those. Skips if none is left, unless the CPU is known to overcount. Then all stay,
 * and only a large excess is returned. */
struct counts measure_excess(struct trial *t, struct counter_set *set);
