/* The layout of pmucheck.events, which tools/pmucheck/events.py writes: the header, the CPUs, the
 * lists, the events and the text, with no gaps. A string is an offset into the text. */
#pragma once

#include "drivers/events/event_list.h"

#define EVENT_TABLE_MAGIC   "pmuevent"
#define EVENT_TABLE_VERSION 2
/* That version has the same layout, and only Intel's CPUs. */
#define EVENT_TABLE_OLDEST_VERSION 1

#define EVENT_TABLE_CPUS   4096
#define EVENT_TABLE_LISTS  256
#define EVENT_TABLE_EVENTS 100000

struct __attribute__((packed)) stored_header {
    char magic[sizeof EVENT_TABLE_MAGIC - 1];
    uint32_t version;
    uint32_t checksum; /* Adler-32 of all that follows the header */
    uint32_t cpu_count, list_count, event_count, text_size;
};

enum stored_vendor {
    STORED_INTEL,
    STORED_AMD,
    STORED_VENDORS,
};

/* The first that matches a CPU gives its list. */
struct __attribute__((packed)) stored_cpu {
    uint16_t family, model;
    uint16_t steppings; /* a bit for each */
    uint8_t core_type;  /* 0 unless the part is hybrid */
    uint8_t vendor;
    uint32_t native_model; /* 0 matches any */
    uint32_t list;
};

/* Each list's events follow those of the list before it. */
struct __attribute__((packed)) stored_list {
    uint32_t name, version;
    uint32_t first, count;
};

struct __attribute__((packed)) stored_event {
    uint32_t name, errata;
    uint64_t modifiers; /* the selector, without its low 16 bits */
    uint64_t extra_value;
    uint64_t counters, counters_smt_off, pebs_counters;
    uint16_t flags, way_count;
    uint16_t codes[EVENT_WAYS]; /* event and umask */
    uint32_t extra_msrs[EVENT_WAYS];
};
