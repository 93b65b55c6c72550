/* The option `probe`: which bits an MSR of the user's choice holds, ignores or refuses. */
#pragma once

#include "drivers/pmu/pmu.h"

struct user_probe {
    uint32_t msr;
    bool is_forced;
};

/* Whether it is one of the PMU's on this CPU, which a probe writes without being forced. */
bool probe_knows(const struct pmu *pmu, uint32_t msr);

struct trial;

/* The case. Its data is a struct user_probe. */
void user_probe_run(struct trial *t);
