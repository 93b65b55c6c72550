/* Everything that differs between core designs. Drivers and cases read a field of the CPU's
 * struct core, and never ask which design it is. A field that an entry leaves out is zero, which
 * means that the core lacks the facility or that nothing is known of it. */
#pragma once

#include "drivers/cores/errata.h"
#include "drivers/cores/perf_events.h"
#include "drivers/lbr/design.h"
#include "drivers/pebs/design.h"
#include "drivers/pmu/extra_registers.h"
#include "drivers/pmu/pmi.h"
#include "drivers/sched/constraint.h"

struct core_model {
    enum vendor vendor;
    uint8_t family, first, last;
    /* From leaf 0x1A. Zero matches any, and the row that names more of them wins. */
    uint8_t core_type, native_model;
    uint8_t first_stepping;
};

enum core_trait {
    TRAIT_ATOM = 1 << 0,
    TRAIT_UNLISTED_FIXED_COUNTERS = 1 << 1, /* leaf 0xA may list fewer than its three */
    TRAIT_WITHDRAWS_BRANCH_MISSES = 1 << 2, /* leaf 0xA may, for erratum AAJ80 */
    TRAIT_STALE_EVENTS = 1 << 3,            /* see counters_forget_events() */
    TRAIT_IGNORES_ANY_THREAD = 1 << 4,      /* from before CPUID could say so: SDM 3B 18.6, 18.7 */
    TRAIT_UNCORE_PMI = 1 << 5,              /* the manual gives it bit 13 of IA32_DEBUGCTL */
    TRAIT_COALESCED_COUNTERS = 1 << 6,      /* with SMT on, the global bits of PMC4-7 raise #GP */
    TRAIT_FAST_REFERENCE_CYCLES = 1 << 7,   /* W145: at its highest ratio, and not the TSC's */
    TRAIT_LEVEL_2_METRICS = 1 << 8,         /* PERF_METRICS has eight fields */
    TRAIT_UNLISTED_METRICS = 1 << 9,        /* Linux uses them whatever the capability bit says */
    TRAIT_TRUSTED_METRICS_BIT = 1 << 10,    /* Linux goes by that bit alone */
    TRAIT_AMD_REFERENCE_CYCLES = 1 << 11,   /* event 0x120 */
    TRAIT_AMD_MICROCODE_OPS = 1 << 12,      /* event 0x1C2 is listed, and differs from 0x0C2 */
    TRAIT_BUS_REFERENCE_CYCLES = 1 << 13,   /* fixed counter 2 has the bus's rate, not the TSC's */
    TRAIT_ENABLED_ACKNOWLEDGE = 1 << 14,    /* see counters_try_acknowledge() */
    TRAIT_UNASSIGNED_IBS_LVT = 1 << 15, /* the platform firmware need not give IBS an LVT entry */
};

/* What an event counts of the workload that counter.event.unit-masks runs. */
enum counted_kind {
    COUNTS_TAKEN,
    COUNTS_CONDITIONAL,
    COUNTS_TAKEN_CONDITIONAL,
    COUNTS_TAKEN_BACKWARD,
    COUNTS_TAKEN_FORWARD,
    COUNTS_NOT_TAKEN,
    COUNTS_CALLS,
    COUNTS_RETURNS,
    COUNTS_INDIRECT,
    COUNTS_FAR,
    COUNTS_STORES,
    COUNTS_DISPATCHED_LOADS, /* these two include the speculative ones */
    COUNTS_DISPATCHED_STORES,
};

struct unit_mask_event {
    uint64_t event;
    enum counted_kind counts;
};

struct named_event {
    uint64_t event;
    const char *name;
};

/* Events that are not architectural, as unit mask and event. The codes are from Intel's event lists
 * and Linux's pmu-events, and for Core 2 and Nehalem from SDM 3B chapter 19. */
struct core_events {
    const uint64_t *own_codes; /* unless NULL, in place of the architectural ones */

    /* These are counted at retirement. */
    uint64_t uops;                 /* on Intel's big cores from Nehalem on, a fused pair is one */
    uint64_t precise_instructions; /* INST_RETIRED.PREC_DIST, where a general counter has it */
    uint64_t loads, stores, locked_loads;
    uint64_t memory_counters; /* unless 0, the only ones that may count those three */
    uint64_t cycle_counters;  /* likewise for core cycles */

    uint64_t cache_references, cache_misses; /* perf's, where they are not architectural */
    uint64_t speculated_locks;               /* check_for_zen_speclockmap() in rr */

    /* Between them, these set every bit of the unit mask that the core has such an event for. */
    const struct unit_mask_event *unit_masks;
    /* Events that sched_medley provokes, and that some core keeps to a few counters. */
    const struct named_event *restricted;
};

#define TOPDOWN_EVENTS 6

/* Level 1 of topdown, for a core without PERF_METRICS: Linux's topdown- events without SMT. */
struct topdown {
    uint64_t selectors[TOPDOWN_EVENTS]; /* the first is the clock that the others are divided by */
    bool is_direct; /* the next four count the categories, in the order of PERF_METRICS */
};

/* Each list ends with a row of zeros, and may be NULL. */
struct core {
    const char *name; /* empty if the design is unknown */
    const struct core_model *models;
    unsigned traits;
    enum pmi_order pmi_order; /* Linux's late_ack and mid_ack, in intel_pmu_init() */

    /* On a hybrid part without leaf 0x23: what this core has, and what leaf 0xA lists for all. */
    uint64_t own_counters, hybrid_counters;

    struct core_events events;
    const struct perf_events *perf_events; /* read it through core_perf_events() */
    struct topdown topdown;
    struct constraints constraints;
    const struct dispute *disputes;
    struct extra_registers extra;
    struct lbr_design lbr; /* one that CPUID does not describe */
    struct pebs_design pebs;
    const struct listed_erratum *errata;
};

/* Never NULL. A CPU of unknown design gets what CPUID enumerates, and nothing model-specific. */
const struct core *core_of(const struct cpu_identity *cpu);

/* Every entry, starting with the unknown design. NULL after the last. */
const struct core *core_at(size_t index);

/* Never NULL. The entry of the core's perf_events that is for this CPU's model. */
const struct perf_events *core_perf_events(const struct pmu *pmu);

/* The general counters that may count one of the CPU's core_events. */
uint64_t core_event_counters(const struct pmu *pmu, uint64_t event);

/* The counters that may count nothing with USR alone. */
static inline uint64_t counters_needing_os(const struct pmu *pmu)
{
    return has_erratum(pmu, ERRATUM_UPPER_PMCS_NEED_OS) ? BITS(7, 4) : 0;
}

static inline bool core_is_known(const struct core *core)
{
    return core->name[0];
}
