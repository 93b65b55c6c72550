/* The machine's clock, and the rate of its TSC. */
#pragma once

#include "report/inventory.h"

/* Empty if the machine has no clock. */
struct moment clock_now(void);

/* The first call takes some milliseconds to calibrate. */
uint64_t clock_microseconds(uint64_t tsc_ticks);
