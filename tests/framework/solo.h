/* Tells a faulty counter from one that goes wrong only beside others. */
#pragma once

#include "drivers/pmu/pmu.h"

/* Whether it is dead, or miscounts instructions while no other counter runs. It needs a window and
 * a silent PMU, leaves the PMU silent, and spoils the counter's value. */
bool miscounts_alone(const struct pmu *pmu, unsigned counter);
