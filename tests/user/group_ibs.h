/* The IBS events of a group. They take no counter, and sample while the others do. */
#pragma once

#include "drivers/events/perf_ibs.h"
#include "tests/user/findings.h"

/* After this many NMIs the handler stops whatever interrupts. */
#define MOST_PMIS 256

struct group_ibs {
    struct trial *t;
    const struct ibs_event *events; /* by engine; NULL in a turn without them */
    bool is_running;
    size_t taken[IBS_ENGINES];
    struct ibs_sample samples[IBS_ENGINES][MOST_PMIS];
};

bool group_uses_ibs(const struct group_ibs *ibs);

/* The PMI handler must be installed, with a hook that calls group_ibs_take() in each NMI. */
void group_ibs_start(struct group_ibs *ibs);
void group_ibs_take(struct group_ibs *ibs, bool goes_on);
void group_ibs_stop(struct group_ibs *ibs);

/* Notes and lists each event. Skips the case if an engine that was sure to take a sample did not.
 */
void group_ibs_report(const struct group_ibs *ibs, struct lists *lists);
