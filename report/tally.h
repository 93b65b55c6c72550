/* What the results add up to. */
#pragma once

#include "report/report.h"

enum status {
    STATUS_VALIDATED,
    STATUS_FAILED,
    STATUS_ERROR,
    STATUS_REFUSED, /* before any case ran, so never the status of a report */
    STATUS_NOTHING_VALIDATED,
    STATUS_PARTIAL,
};

struct tally {
    size_t verdicts[VERDICT_COUNT];
    enum status status;
    const char *explanation; /* of the status, in a few words */
};

struct tally tally_of(const struct report *report);
const char *status_name(enum status status);
