/* What a group runs: one of pmucheck's loops, or the user's code. */
#pragma once

#include "tests/user/own_code.h"

struct workload {
    struct trial *t;
    const struct user_group *group;
    enum ring ring;
    struct own_code own; /* if the group has code */

    /* What ended the latest run of the user's code early, if anything did. */
    fault_t fault;
    struct fault_site site;
    bool failed_in_setup;
    unsigned runs_with_smis;
};

/* Starts and stops whatever watches a run. Either may be called again after the other. */
struct watcher {
    struct gate (*start)(void *context);
    void (*stop)(void *context);
    void *context;
};

enum run_kind {
    RUN_FULL,
    RUN_IDLE,  /* all that a full run has but the rounds, to be subtracted */
    RUN_EMPTY, /* the same without the passes of the loop around the user's code */
};

/* Once the first has returned, the second must be called, however the attempt ends. */
void workload_open(struct workload *workload, struct trial *t, const struct user_group *group);
void workload_close(struct workload *workload);

/* For a run that a fault of pmucheck's own has cut short. */
void workload_recover(struct workload *workload);

/* One run, after the set-up code, and again if an SMI falls into it. The watcher may be NULL.
 * Returns the ticks of the TSC that it took, which mean nothing if it set `fault`. */
int64_t workload_run(struct workload *workload, enum run_kind kind, const struct watcher *watcher);

#define NO_OFFSET (-1)

/* The place of an address in the workload's code, whichever copy it is in, or NO_OFFSET. With
 * `is_next` it is that of an instruction still to run, so the end stands for the start. */
int64_t workload_offset(const struct workload *workload, uint64_t address, bool is_next);

/* The same for the workload's scratch memory. */
int64_t workload_scratch_offset(const struct workload *workload, uint64_t address);

/* Whether ring 3 runs the code at this address. */
bool workload_is_user(const struct workload *workload, uint64_t address);

/* Gives the answer for code that did not run to its end, and appends the result's `fault`. */
void workload_answer_fault(const struct workload *workload, struct text *json);
