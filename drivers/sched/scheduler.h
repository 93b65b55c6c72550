/* Places a group of events on counters, all at once or not at all. It allocates nothing, and
 * touches no register. drivers/sched/rotation.h shares the counters among several groups. */
#pragma once

#include "drivers/pmu/extra_registers.h"
#include "drivers/sched/constraint.h"
#include "drivers/sched/matching.h"
#include "lib/text.h"

#define GROUP_MAX_EVENTS MATCHING_MAX_EVENTS

#define PRECISE_SKIDLESS 3

/* Linux, AMD_MERGE_EVENT. It takes the enable bit and no other. */
#define AMD_MERGE_EVENT AMD_EVTSEL_EVENT(0xfff, 0)

struct event {
    const char *name;
    uint64_t selector;
    unsigned precise;    /* 0 counts; 1 to 3 sample with PEBS, as perf's p, pp and ppp */
    uint64_t extra;      /* Linux's config1; ignored if the event has no extra register */
    uint64_t pinned_to;  /* if not 0, it accepts only these counters */
    bool is_forced;      /* where the tables give it no counter, any general one will do */
    uint32_t forced_msr; /* unless 0, it takes `extra`, whatever the tables say of either */
};

struct counter_pool {
    const struct constraints *constraints;
    uint64_t present;
    uint64_t reserved; /* held by someone outside the group, such as a watchdog */
    /* Microcode uses these during a transaction, so whoever runs one reserves them. */
    uint64_t borrowed_by_tsx;
    uint64_t needing_os; /* these count nothing for an event that leaves ring 0 out */

    /* The `counters` and `exclusive` of the SMT sibling's schedule. */
    uint64_t sibling_counters, sibling_exclusive;

    const struct extra_registers *extra;
    uint64_t reference_event; /* ref-cycles for a general counter, or 0 if CPUID withdraws it */
    unsigned metrics;         /* how many fields PERF_METRICS has */
    bool pebs;
};

/* What to program for one event. */
struct setting {
    /* With the event's own ring and interrupt bits. It may name another event than was asked for:
     * the other offcore event, 0x013C for ref-cycles, a stand-in for precise cycles, or slots. */
    uint64_t selector;
    uint64_t extra_value;
    uint32_t extra_msr; /* 0 if it has none */
    int metric;         /* the field of PERF_METRICS to read in place of the counter, or -1 */
};

enum refusal {
    REFUSAL_NONE,
    REFUSAL_TOO_MANY,
    REFUSAL_COUNTERS,
    REFUSAL_PAIRS,           /* it would fit if no event took two counters */
    REFUSAL_EXTRA_REGISTERS, /* more values than registers */
    REFUSAL_EXTRA_VALUE,     /* a value has bits that its register lacks */
};

struct schedule {
    /* If the group fits. Metrics share the slots counter, and no other events share one. */
    uint8_t counter_of[GROUP_MAX_EVENTS];
    struct setting setting_of[GROUP_MAX_EVENTS];
    uint64_t counters;
    uint64_t merged;    /* further counters, which must be enabled with AMD_MERGE_EVENT */
    uint64_t exclusive; /* of `counters`, those that the sibling must leave unused */

    /* If it does not. For extra registers, shortage.counters is a set of enum extra_register. */
    const struct extra_registers *extra;
    enum refusal refusal;
    struct shortage shortage;
    uint64_t withheld; /* reserved counters that would have served the events in the shortage */
    uint64_t excluded; /* and those that the sibling rules out */
};

/* All of this CPU's counters, with nothing reserved and an idle sibling. */
struct counter_pool counter_pool_of(const struct pmu *pmu);

/* The counters that could take the event, whatever is reserved and the sibling does. */
uint64_t event_counters(const struct counter_pool *pool, const struct event *event);

/* The register that the event names, before any swap, or EXTRA_REGISTER_COUNT if it has none. */
enum extra_register event_extra_register(const struct counter_pool *pool, uint64_t selector);
uint32_t extra_register_msr(const struct extra_registers *extra, enum extra_register which);

typedef bool group_scheduler(const struct counter_pool *pool, const struct event *events,
                             size_t count, struct schedule *schedule);

/* Succeeds whenever an assignment exists. Events that can take a fixed counter get it first. */
group_scheduler schedule_group;

/* The baseline, which differs only in placing events with match_greedily(). */
group_scheduler schedule_greedily;

/* Appends why the group did not fit, such as "a, b compete for pmc1; reserved: pmc0". */
void schedule_explain(struct text *text, const struct event *events,
                      const struct schedule *schedule);
