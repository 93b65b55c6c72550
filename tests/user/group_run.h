/* What the steps of running a group share. */
#pragma once

#include "drivers/pebs/pebs.h"
#include "drivers/pmu/counter_set.h"
#include "tests/user/findings.h"
#include "tests/user/group_ibs.h"
#include "tests/user/group_plan.h"

/* Arrays and masks go by counter, and are about the current turn. */
struct group_run {
    struct trial *t;
    const struct user_group *group;
    struct group_plan plan;
    struct workload workload;
    struct lists lists;
    bool drops_bits, was_refused;

    struct counter_set set;
    uint64_t precise, interrupting;
    uint64_t pebs_enables; /* beside those of the counters */
    uint32_t periods[COUNTER_NUMBERS];

    struct spread spreads[PERF_MAX_EVENTS], ticks; /* by event */
    int64_t with_loop[PERF_MAX_EVENTS]; /* a precise event's count, and what the loop adds to it */

    bool pebs_works;
    struct pebs_harvest harvest;
    size_t pmi_count;
    struct pmi_sample {
        uint64_t counters, address;
    } pmis[MOST_PMIS];
    struct group_ibs ibs;
};

/* group_counting.c. Sets the counts, unless the user's code faults. */
void group_count(struct group_run *run);

/* group_sampling.c. The first arms PEBS with periods of 0, which never get as far as a record,
 * unless it `samples`. The second takes one run, and the third adds a counter's share of it. */
void group_start_pebs(const struct group_run *run, bool samples);
void group_sample(struct group_run *run);
void group_list_samples(struct group_run *run, unsigned counter, struct tally_of_event *event);

/* The control: samples an event that is known to be precise, on one of the turn's precise
 * counters if one can take it. */
bool group_pebs_works(const struct group_run *run);

static inline bool group_takes_nmis(const struct group_run *run)
{
    return run->interrupting || group_uses_ibs(&run->ibs);
}

/* group_branches.c. Takes one run, and lists the branch stack at its end or at its fault. */
void group_record_branches(struct group_run *run);

/* group_force.c. The first lets the drivers reach whatever the group forces. The second notes the
 * bits of a turn that do not read back. The third notes an access that faulted. */
void group_widen_pmu(struct group_run *run);
void group_read_back(struct group_run *run);
void group_note_refusal(struct group_run *run, const struct fault_site *site);
