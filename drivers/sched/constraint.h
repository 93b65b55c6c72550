/* Which counters can count an event, and which can sample it with PEBS. */
#pragma once

#include "drivers/pmu/pmu.h"

/* The event and umask of a selector, on Intel. */
#define UEVENT_BITS EVTSEL_EVENT(0xff, 0xff)

/* What neither a fixed counter nor plain PEBS can do, and all that makes an event another one. */
#define FILTER_BITS (EVTSEL_EDGE | EVTSEL_INV | EVTSEL_CMASK(0xff) | EVTSEL_IN_TX | EVTSEL_IN_TXCP)
#define FIXED_BITS  (UEVENT_BITS | FILTER_BITS | EVTSEL_EQ | EVTSEL_UMASK2(0xff))

/* Event 0 is no event. With umask N+1 it names fixed counter N (Intel's lists), and with umask
 * 0x80+N field N of PERF_METRICS (Linux, asm/perf_event.h). */
#define PSEUDO_EVENT_FIXED(index)  EVTSEL_EVENT(0, (index) + 1)
#define PSEUDO_EVENT_METRIC(field) EVTSEL_EVENT(0, 0x80 + (field))
#define PSEUDO_EVENT_REF_CYCLES    PSEUDO_EVENT_FIXED(2)

enum constraint_flag {
    /* What a PEBS record of the event holds beyond the registers, or how it is aimed. */
    CONSTRAINT_PRECISE_DISTRIBUTION = 1 << 0,
    CONSTRAINT_LOAD_LATENCY = 1 << 1,
    CONSTRAINT_DATA_ADDRESS = 1 << 2,

    CONSTRAINT_EXCLUSIVE = 1 << 3,  /* corrupts the SMT sibling's counter of the same number */
    CONSTRAINT_PAIR = 1 << 4,       /* also takes the next counter, for AMD's merge event */
    CONSTRAINT_METRIC = 1 << 5,     /* a field of PERF_METRICS, which rides on the slots counter */
    CONSTRAINT_REF_CYCLES = 1 << 6, /* a general counter counts it as the architectural event */
};

/* `code` and `mask` are keys: see constraint_key(). */
struct constraint {
    uint64_t code;     /* the first key of the range, under `mask` */
    uint64_t mask;     /* the bits that matter */
    uint64_t counters; /* laid out as in IA32_PERF_GLOBAL_CTRL */
    uint32_t size;     /* how many further event codes the range covers */
    uint32_t flags;
};

/* The first row that matches decides. An event that matches none has no counter. */
struct constraint_table {
    const struct constraint *rows;
    size_t count;
    bool split_event; /* AMD's layout, with bits 11:8 of the event at 35:32 */
};

#define FOR_EACH_CONSTRAINT(row, table)                                                            \
    for (const struct constraint *row = (table)->rows;                                             \
         (table)->count && (row) < (table)->rows + (table)->count; (row)++)

enum extra_register {
    EXTRA_OFFCORE_0,
    EXTRA_OFFCORE_1,
    EXTRA_OFFCORE_2,
    EXTRA_OFFCORE_3,
    EXTRA_LOAD_LATENCY,
    EXTRA_FRONTEND,
    EXTRA_SNOOP_0,
    EXTRA_SNOOP_1,
    EXTRA_REGISTER_COUNT,
};

#define EXTRA_OFFCORE BITS(EXTRA_OFFCORE_3, EXTRA_OFFCORE_0)

/* An event and umask that take a second value from a register. */
struct extra_event {
    uint16_t uevent;
    enum extra_register source;
};

struct constraints {
    struct constraint_table counting;
    struct constraint_table pebs;
    bool extended_pebs; /* an event without a PEBS row samples wherever it counts */

    /* At precise level 3, the only counters without skid, and those that replace the row's for
     * retired instructions. Zero where the level changes nothing. */
    uint64_t skidless, skidless_instructions;
    /* What is sampled in place of core cycles, below level 3 and at it. Zero for cycles proper. */
    uint64_t precise_cycles, skidless_cycles;

    const struct extra_event *extra_events; /* ends with a zero uevent; NULL if there are none */
};

/* General counters that only one of Linux's tables and Intel's event list allows these events. */
struct dispute {
    bool precise;
    uint64_t counters;
    const uint32_t *selectors; /* whole, with their filters; ends with 0 */
};

/* For AMD's counters where nothing restricts them, and for a Zen that has no description. */
extern const struct constraints amd_plain_constraints, amd_zen_constraints;

/* Zero where the sources agree, and for an event or a core that they were not compared for. */
uint64_t constraint_disputed(const struct core *core, uint64_t selector, bool precise);

/* A key is a selector whose event number is contiguous and lowest, so that a range of events is a
 * range of keys. Intel's selectors are keys already. For AMD's, bits 35:32 and 11:8 trade places,
 * so the same call turns a key back into a selector. */
static inline uint64_t constraint_key(const struct constraint_table *table, uint64_t selector)
{
    uint64_t differing = table->split_event ? (selector ^ selector >> 24) & BITS(11, 8) : 0;

    return selector ^ differing ^ differing << 24;
}

/* The selector of a row's event number `index`, from 0 to row->size. Bits outside the row's mask,
 * often the umask, are zero. */
static inline uint64_t constraint_selector(const struct constraint_table *table,
                                           const struct constraint *row, unsigned index)
{
    return constraint_key(table, row->code + index);
}

/* A code below the range wraps around to a huge difference, so one comparison tests both ends.
 * Peter Zijlstra, "perf/x86: Support constraint ranges", LKML, 19 March 2019. */
static inline bool constraint_matches(const struct constraint *constraint, uint64_t key)
{
    return (key & constraint->mask) - constraint->code <= constraint->size;
}

/* Never NULL. */
const struct constraint *constraint_find(const struct constraint_table *table, uint64_t selector);

/* The same in the table that applies, going on to the counting table with extended PEBS. */
const struct constraint *constraint_of(const struct constraints *tables, uint64_t selector,
                                       bool precise);
