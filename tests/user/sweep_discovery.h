/* `constraints=discover`: what every counter does with a listed event, allowed or not. Nothing
 * here is judged, because that is the job of the event's own case. */
#pragma once

#include "tests/user/sweep_run.h"

/* How often the workload is repeated at most, to make a rare event a common one. */
#define MOST_PASSES 64

enum behaviour {
    SERVES,     /* it counts like the allowed counters, and with PEBS it writes records */
    SILENT,     /* it reads zero, or next to it */
    OTHER,      /* it counts something else */
    UNRECORDED, /* it overflows and writes no record */
    REFUSED,    /* enabling PEBS for it raises #GP */
    UNFIT,      /* it fails a control, so what it does says nothing about the event */
    BEHAVIOUR_COUNT,
};

/* The counters that behave in each way, with one encoding. */
struct behaviours {
    uint64_t of[BEHAVIOUR_COUNT];
};

struct discovery {
    struct trial *t;
    const struct listed_event *event;
    bool precise;
    uint64_t candidates; /* all general counters, or the event's own fixed one */
    uint64_t fit;        /* those of them that work */
    uint64_t agreed,
        allowed; /* those of these that both sources let count it, and that either does */
    struct behaviours found[EVENT_WAYS];
};

/* These skip the case if the event is too rare to tell. */
struct behaviours discover_by_counting(const struct discovery *discovery, unsigned way);
struct behaviours discover_by_sampling(const struct discovery *discovery, unsigned way);
