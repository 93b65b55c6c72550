/* The user's groups and probes, as cases of the matrix. */
#pragma once

#include "boot/run.h"

/* Before run_list(). Loads the groups' code, and gives them room. The options must outlive the run.
 * False if memory runs out. */
bool user_cases_add(struct options *options);

/* After run_probe(). Refuses each selected one that no CPU under test can take, and says which are
 * risky. */
void user_cases_check(struct options *options, const struct run *run);

void user_cases_release(void);
