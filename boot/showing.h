/* Takes results from the plan to the journal, and only after its flush to the console, so that a
 * result which has been on the screen is never lost. */
#pragma once

#include "boot/run.h"

/* Before the first case. */
void show_start(struct run *run);

/* Flushes the results that were kept since the last call, and shows them. The same flush carries
 * the start of the next step, unless that is STEP_NONE. `id` is NULL unless it is a case. */
void show_results(struct run *run, enum step next, uint32_t cpu, const char *id);

/* These name what runs next, so that a hang leaves it on the screen and in the log. */
void show_case(struct run *run, uint32_t cpu, size_t number);
void show_batch(struct run *run, uint32_t cpu);
