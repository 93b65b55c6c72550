/* Which results a run still owes, given those of its earlier boots. run_plan() sets this up. */
#pragma once

#include "boot/run.h"

/* `number` is the case's in the matrix. */
bool plan_is_due(const struct run *run, const struct cpu_inventory *cpu, size_t number);
struct crash_site plan_crash_site(const struct run *run, uint32_t cpu, size_t number);

/* Adds a result after the report's, folded if it repeats one of its type. Without memory it is left
 * out, and the report is incomplete. */
void plan_keep(struct run *run, const struct result *result, size_t number);

/* What that case gave first on a CPU of the same type. */
const struct stored_result *plan_first_of_type(const struct run *run,
                                               const struct stored_result *result);

void plan_release(struct run *run);
