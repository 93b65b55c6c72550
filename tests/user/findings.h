/* Writing a group's `counts`, `samples` and `branches`: see docs/report.schema.json. */
#pragma once

#include "drivers/ibs/ibs.h"
#include "drivers/lbr/branch_class.h"
#include "drivers/pebs/record.h"
#include "tests/user/workload.h"

#define MOST_LISTED_SAMPLES 512

#define LONG_PERIOD_ADVICE "raise rounds, or shorten the period"

struct lists {
    const struct workload *workload;
    struct text counts, samples, branches, fault;
    unsigned listed_samples;
    unsigned omitted; /* for want of room */
};

struct lists lists_in(struct group_findings *findings, const struct workload *workload);

/* What an event counted in the runs. */
struct spread {
    int64_t usual, least, most;
};

/* One event on one counter or engine. */
struct tally_of_event {
    const char *name;
    char counter[sizeof "ibs_fetch"];
    uint64_t selector; /* 0 if it has none */
    struct spread count;
    const char *sampling; /* "pebs", "pmi", "ibs", or NULL if it only counts */
    uint32_t period;
    bool is_throttled;         /* the NMIs ran out before the workload did */
    unsigned samples, outside; /* all of them, and those that are not in the workload's code */
    size_t place_count;
    struct landing {
        uint32_t offset, samples;
    } places[64];
};

void list_count(struct lists *lists, const struct tally_of_event *event);

/* These also add the sample to the tally. */
void list_pmi(struct lists *lists, struct tally_of_event *event, uint64_t address);
void list_pebs_record(struct lists *lists, struct tally_of_event *event,
                      const struct pebs_record *record);
void list_ibs_sample(struct lists *lists, struct tally_of_event *event, enum ibs_engine engine,
                     const struct ibs_sample *sample);

void list_branch(struct lists *lists, struct branch branch, struct branch_info info,
                 enum branch_class kind);

/* Adds where most of the event's samples landed to `measured`. It spoils the tally's places. */
void note_landings(struct trial *t, struct tally_of_event *event);
