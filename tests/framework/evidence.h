/* A result's `checked`, `registers`, `workload` and `suspects`: see docs/report.schema.json. */
#pragma once

#include "tests/framework/checks.h"
#include "tests/framework/suspects.h"

struct evidence {
    struct msr_log *log;
    /* At the first mismatch, and at the first that no erratum explains. */
    struct setup first, unexplained;
    struct setup *shown;
    struct suspects named;
    bool is_paired;
    unsigned lone_counter; /* the one that every mismatch was about, or NO_COUNTER */
};

/* Call it before the checks hear of the mismatch. It touches no register, since the case may go
 * on measuring. */
void evidence_note_mismatch(struct evidence *evidence, const struct pmu *pmu,
                            const struct checks *checks, struct about about);

/* Gives an answer the registers of the latest measurement, if there was one. A mismatch keeps its
 * own. It touches no register either. */
void evidence_note_answer(struct evidence *evidence, const struct pmu *pmu, struct checks *checks);

/* These end an attempt that mismatched. The first needs the PMU as the case left it. The second
 * needs it silent, with its PMI masked, and spoils the counters' values. */
void evidence_name_suspects(struct evidence *evidence, const struct pmu *pmu,
                            struct checks *checks);
void evidence_conclude(struct evidence *evidence, const struct pmu *pmu, struct result *result);

/* Ends any attempt. */
void evidence_list_checked(const struct pmu *pmu, struct checks *checks);
