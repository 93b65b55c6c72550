/* The vendors' event lists, from the table pmucheck.events. event_table_format.h has its format. */
#pragma once

#include "drivers/pmu/pmu.h"
#include "lib/span.h"

#define EVENT_TABLE_LIMIT (UINT64_C(16) << 20)
#define EVENT_NAME_LIMIT  114
#define EVENT_WAYS        4

enum listed_flag {
    LISTED_PRECISE = 1 << 0,
    LISTED_PEBS_ONLY = 1 << 1, /* its count means nothing without PEBS */
    LISTED_TAKEN_ALONE = 1 << 2,
    LISTED_DEPRECATED = 1 << 3,
    LISTED_WITHOUT_COUNTERS = 1 << 4, /* the list names none, so it has every general one */
    LISTED_WITHOUT_PEBS_COUNTERS = 1 << 5,
};

/* One encoding. An offcore event has one for each of the offcore registers. */
struct event_way {
    /* Event, umasks, edge, any, inv, cmask and eq. Intel's fixed counter N is event 0, umask N + 1.
     */
    uint64_t selector;
    uint32_t extra_msr; /* one of drivers/pmu/extra_registers.h, or 0 */
};

struct listed_event {
    const char *name;   /* lower case */
    const char *errata; /* as Intel lists them, or empty */
    struct event_way ways[EVENT_WAYS];
    unsigned way_count; /* at least 1 */
    uint64_t extra_value;
    /* An MSR that the list asks for and no driver knows, or 0. Such an event cannot be counted. */
    uint32_t unknown_msr;
    uint64_t counters, counters_smt_off, pebs_counters; /* numbered as in drivers/pmu/pmu.h */
    unsigned flags;
};

/* A view of the file's bytes. All zero is a table with no list. */
struct event_table {
    const struct stored_cpu *cpus;
    const struct stored_list *lists;
    const struct stored_event *events;
    const char *text;
    uint32_t cpu_count, list_count, event_count, text_size;
};

/* The events of one core type, in order of their names. */
struct event_list {
    const char *name;    /* such as "skylake_core"; NULL, with no events, if there is no list */
    const char *version; /* the list's own, or empty */
    size_t count;
    const struct event_table *table;
    size_t first; /* in the table, so it also tells lists apart */
};

/* Checks any bytes, which must outlive the table. Returns why they are refused, or NULL. */
const char *event_table_open(struct event_table *table, struct span bytes);

struct event_list event_table_list(const struct event_table *table, size_t index);
struct event_list event_table_pick(const struct event_table *table, const struct cpu_identity *cpu);

/* Whether the list is that of any stepping or core type of the CPU's model. */
bool event_table_serves_model(const struct event_table *table, size_t index,
                              const struct cpu_identity *cpu);

struct listed_event event_list_at(const struct event_list *list, size_t index);

/* The name may be in any letter case. */
bool event_list_find(const struct event_list *list, struct span name, struct listed_event *event);

/* The list's name that is nearest to what was typed, unless `rival` is as near. */
const char *event_list_nearest(const struct event_list *list, struct span typed, const char *rival);

/* The counters that the list claims and this CPU has, with SMT on or off as it is now. */
uint64_t listed_counters(const struct listed_event *event, const struct pmu *pmu);
