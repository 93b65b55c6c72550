/* What one case found on one CPU. */
#pragma once

#include "lib/base.h"

enum verdict {
    VERDICT_ERROR, /* first, so that a case that gives no verdict is an error */
    VERDICT_PASS,
    VERDICT_FAIL,
    VERDICT_ERRATUM,
    VERDICT_OBSERVED,
    VERDICT_SKIP,
    VERDICT_INCONCLUSIVE,
    VERDICT_CRASH,
    VERDICT_COUNT,
};

/* Why a case was not judged, the most telling first. Those before CAUSE_DECLINED keep a run from
 * being validated, and a skip that names none counts as the first. */
enum cause {
    CAUSE_UNSUPPORTED,  /* the CPU claims it, and pmucheck has no driver or table */
    CAUSE_WITHHELD,     /* no journal for a risky case, an earlier crash, or an untested CPU */
    CAUSE_BLOCKED,      /* the control failed, or the experiment never reached its state */
    CAUSE_INCONCLUSIVE, /* only of a gap: its results have that verdict */
    CAUSE_DECLINED,     /* the user said so */
    CAUSE_UNEXERCISED,  /* an event of a sweep that the workload does not provoke */
    CAUSE_ABSENT,       /* the CPU, or its hypervisor, does not claim the feature */
    CAUSE_COUNT,
};

/* What a user's group found, as JSON: see docs/report.schema.json. It is too large for every
 * result to have room for it. */
struct group_findings {
    char counts[48 << 10], samples[96 << 10], branches[8 << 10], fault[768];
};

/* Empty strings are left out of reports. */
struct result {
    char id[128];
    uint32_t cpu;
    enum verdict verdict;
    enum cause cause;    /* of a skip */
    char answer[96];     /* a word or mask that is the same in every run */
    char expected[256];  /* names the counter or register */
    char measured[2560]; /* figures that may vary between runs */
    char reason[256];    /* why it is a skip, inconclusive, a crash or an error; a workaround */
    char erratum[64];
    char source[128];
    /* Evidence, as JSON that json_is_embeddable() accepts: see docs/report.schema.json. */
    char registers[4096], suspects[288], checked[288], figure[6144], workload[704];
    const struct group_findings *findings; /* or NULL; they last until the case runs again */
    uint64_t microseconds;                 /* that it took; 0 if it did not run */
    bool excuses_a_mismatch;               /* one that did not repeat, which `measured` shows */
};
