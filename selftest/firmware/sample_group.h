/* What the tests of the user's groups share: a PMU of any design, and planning a group on it. */
#pragma once

#include "selftest/firmware/capture.h"

#include "tests/user/group_plan.h"

/* With all that the design's most capable part has. */
struct pmu sample_pmu(const char *design);

/* Returns why the group is refused, or "" with the plan filled in. */
const char *sample_plan(const struct pmu *pmu, const char *text, struct group_plan *plan);
