/* A group of events as perf's -e option takes it. Nothing here depends on the CPU. */
#pragma once

#include "lib/span.h"
#include "lib/text.h"

#define PERF_MAX_EVENTS  24
#define PERF_MAX_LABEL   180 /* bytes */
#define PERF_MAX_PRECISE 3
/* Without full-width writes a counter takes 32 bits, of which one is the sign. */
#define PERF_MAX_PERIOD INT32_MAX

enum perf_unit {
    UNIT_CPU, /* also where none is named */
    UNIT_CORE,
    UNIT_ATOM,
    UNIT_IBS_OP,
    UNIT_IBS_FETCH,
    UNIT_MSR, /* of which only the TSC is on offer */
    UNIT_COUNT,
};

/* In the order in which they apply, so that a field changes its part of `config`. */
enum perf_term {
    TERM_CONFIG,
    TERM_EVENT,
    TERM_UMASK,
    TERM_EDGE,
    TERM_PC,
    TERM_ANY,
    TERM_INV,
    TERM_CMASK,
    TERM_IN_TX,
    TERM_IN_TX_CP,
    TERM_EQ,
    TERM_CONFIG1,
    TERM_OFFCORE_RSP,
    TERM_OFFMODULE_RSP,
    TERM_LDLAT,
    TERM_FRONTEND,
    TERM_PERIOD,
    TERM_NAME,
    TERM_COUNTER,
    TERM_FREQ,
    TERM_PERCORE,
    TERM_CNT_CTL,
    TERM_L3MISSONLY,
    TERM_RAND_EN,
    TERM_SWFILT,
    TERM_COUNT,
};

/* The switches that only IBS has. */
#define IBS_TERMS BITS(TERM_SWFILT, TERM_CNT_CTL)

/* The terms and the modifiers that ask something of an operating system, and so change nothing. */
#define IDLE_TERMS     (BIT(TERM_FREQ) | BIT(TERM_PERCORE))
#define IDLE_MODIFIERS "DSeGHIbh"

/* The value of `counter=each`. Any other is a counter's number, as in drivers/pmu/pmu.h. */
#define PERF_EACH_COUNTER 64

/* The one setting after a group that has no value. */
#define PERF_FORCE "force"

extern const char *const perf_unit_names[UNIT_COUNT];
extern const char *const perf_term_names[TERM_COUNT];

/* The spans point into the text that was parsed. */
struct perf_event {
    struct span label;  /* its `name` term, or else the event as it was typed */
    struct span symbol; /* a generic name or one from an event list; empty if it has none */
    enum perf_unit unit;
    uint32_t given; /* a bit for each term. A raw event, such as r01c2, gives TERM_CONFIG. */
    uint64_t values[TERM_COUNT];
    unsigned precise; /* how many p */
    bool user, kernel, most_precise;
    bool is_weak;
    unsigned idle_modifiers; /* a bit for each letter of IDLE_MODIFIERS */
    bool is_forced;          /* the caller's to set: no table or mask is to refuse it */
};

struct perf_group {
    size_t count;
    bool has_braces;
    struct perf_event events[PERF_MAX_EVENTS];
};

/* Takes one group off the front of `rest`, and leaves nothing or the settings that follow it.
 * Otherwise it returns false, and appends what is wrong. */
bool perf_parse_group(struct span *rest, struct perf_group *group, struct text *error);

static inline bool perf_event_has(const struct perf_event *event, enum perf_term term)
{
    return event->given & BIT(term);
}

/* Appends the event's label and what is wrong with it, and returns false. */
bool perf_refuse(struct text *error, const struct perf_event *event, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The two arguments of "%.*s" for a piece of the group in a message. */
#define PERF_EXCERPT(span) (int)MIN((span).length, 64), (span).start
