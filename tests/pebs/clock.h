/* Sampling with a fixed counter that counts cycles or slots, and so has no place on the sled. */
#pragma once

#include "tests/framework/trial.h"

uint64_t clock_samplers(const struct pmu *pmu);

/* Checks what all records have in common, and returns their number. That is 0, with a note, if the
 * counter finds too little to count. */
size_t clock_sample(struct trial *t, unsigned counter, uint64_t groups);
