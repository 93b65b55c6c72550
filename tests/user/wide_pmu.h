/* Reaching what a CPU does not announce. The drivers drop the bits, and refuse the counters, that
 * its description lacks, so for one attempt they get a description that has them. */
#pragma once

#include "tests/framework/trial.h"

struct widening {
    uint64_t counters, selector_bits;
    uint64_t samplers; /* counters that are to take PEBS */
};

/* Every register that this adds is put back when the attempt ends. */
void widen_pmu(struct trial *t, struct widening more);
