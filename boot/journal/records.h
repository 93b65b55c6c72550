/* The run as records on the serial console, from which `pmucheck report` rebuilds report.json.
 * docs/recovery.md describes each record. */
#pragma once

#include "boot/journal/frames.h"

/* Starts with only `frames` set. */
struct records {
    struct frames frames;
    size_t results_sent;
};

/* The run, its CPUs and the results that it has already. `folder` may be NULL. */
void records_begin(struct records *records, const struct report *report, const char *folder);
void records_case(struct records *records, const char *id, uint32_t cpu);
void records_batch(struct records *records, uint32_t cpu);

/* Those that were not sent yet. */
void records_results(struct records *records, const struct report *report);
void records_end(struct records *records, const struct report *report);
