/* Core 2, Nehalem and Westmere. */
#include "drivers/cores/notation.h"

#define INSTRUCTION_CYCLES AS_CYCLES(0x00c0)

static const struct constraint core2_counting[] = {
    INSTRUCTIONS_AND_CYCLES,   REF_CYCLES_FIXED_ONLY,
    EVENT(0x10, PMC(0)),       /* floating-point operations */
    RANGE(0x11, 0x13, PMC(1)), /* assists, multiplies and divides */
    EVENT(0x14, PMC(0)),       /* the divider is busy */
    EVENT(0x18, PMC(0)),       /* and nothing else is */
    EVENT(0x19, PMC(1)),       /* bypass delays */
    EVENT(0xa1, PMC(0)),       /* dispatch, by port */
    EVENT(0xc9, PMC(0)),       /* retired ITLB misses */
    EVENT(0xcb, PMC(0)),       /* retired loads that missed */
    PSEUDO_AND_OTHER_EVENTS,
};

static const struct constraint core2_pebs[] = {
    PEBS_UEVENT(0x00c0, PMC(0), 0), PEBS_UEVENT(INSTRUCTION_CYCLES, PMC(0), 0),
    PEBS_UEVENT(0xfec1, PMC(0), 0), PEBS_UEVENT(0x00c5, PMC(0), 0),
    PEBS_UEVENT(0x1fc7, PMC(0), 0), PEBS_EVENT(0xcb, PMC(0)),
};

static const struct constraint nehalem_counting[] = {
    INSTRUCTIONS_AND_CYCLES,       REF_CYCLES_FIXED_ONLY,
    RANGE(0x40, 0x43, PMCS(0, 1)), /* these five rows are the L1 data cache's */
    EVENT(0x48, PMCS(0, 1)),       EVENT(0x4e, PMCS(0, 1)),
    EVENT(0x51, PMCS(0, 1)),       EVENT(0x63, PMCS(0, 1)),
    PSEUDO_AND_OTHER_EVENTS,
};

static const struct constraint westmere_counting[] = {
    INSTRUCTIONS_AND_CYCLES, REF_CYCLES_FIXED_ONLY, EVENT(0x51, PMCS(0, 1)), /* L1 data lines */
    EVENT(0x60, PMC(0)),     /* outstanding offcore requests */
    EVENT(0x63, PMCS(0, 1)), /* cache locks */
    EVENT(0xb3, PMC(0)),     /* outstanding snoops */
    PSEUDO_AND_OTHER_EVENTS,
};

#define NEHALEM_PEBS                                                                               \
    PEBS_UEVENT(0x100b, PMCS(0, 3), CONSTRAINT_LOAD_LATENCY), PEBS_UEVENT(0x010c, PMCS(0, 3), 0),  \
        PEBS_EVENT(0x0f, PMCS(0, 3)), PEBS_EVENT(0xc0, PMCS(0, 3)),                                \
        PEBS_UEVENT(INSTRUCTION_CYCLES, PMCS(0, 3), 0), EVENT(0xc2, PMCS(0, 3)),                   \
        PEBS_EVENT(0xc4, PMCS(0, 3)), PEBS_EVENT(0xc7, PMCS(0, 3)),                                \
        PEBS_UEVENT(0x20c8, PMCS(0, 3), 0), PEBS_EVENT(0xcb, PMCS(0, 3)),                          \
        PEBS_EVENT(0xf7, PMCS(0, 3))

/* Of the mispredicted branches, Nehalem samples only calls. */
static const struct constraint nehalem_pebs[] = {NEHALEM_PEBS, PEBS_UEVENT(0x02c5, PMCS(0, 3), 0)};
static const struct constraint westmere_pebs[] = {NEHALEM_PEBS, PEBS_EVENT(0xc5, PMCS(0, 3))};

/* clang-format off */
#define NEHALEM_DESIGN \
    .pmi_order = PMI_UNMASK_FIRST, \
    .lbr = {HIGH_STACK(16), FILTERS, .quirks = LBR_CALLS_NEED_JUMPS}, \
    .pebs = {.counters = PMCS(0, 3), \
             .events = {{0x00c0, PMCS(0, 3)}, {0x01c2, PMCS(0, 3)}, {0x04c4, PMCS(0, 3)}, \
                        {0x010b, PMCS(0, 3)}, {0x02c4, PMCS(0, 3)}}, \
             .load_latency = {.selector = 0x100b, .counter = 3, NEHALEM_DATA_SOURCE}}
#define NEHALEM_EVENTS \
    .uops = 0x02c2, .loads = 0x010b, .stores = 0x020b, \
    UNIT_MASKS({0x01c4, COUNTS_CONDITIONAL}, {0x02c4, COUNTS_CALLS})
#define WRONG_EVENT_ELSEWHERE \
    ERRATUM(WRONG_EVENT, UNNUMBERED("Linux's intel_pmu_nhm_workaround"), ON_ALL)

/* SDM 3B figure 18-24. There is no bit for any response, so a request gets them all. */
#define NEHALEM_OFFCORE(second) .offcore = {0xffff, second}, .any_response = BITS(15, 8)

const struct core core2_to_westmere[] = {
    {
        .name = "Core 2",
        MODELS(INTEL(0x0f), INTEL(0x16), INTEL(0x17), INTEL(0x1d)),
        .perf_events = core2_perf,
        .traits = TRAIT_UNLISTED_FIXED_COUNTERS | TRAIT_FAST_REFERENCE_CYCLES,
        .pmi_order = PMI_UNMASK_FIRST,
        .events = {.uops = 0x0fc2, .loads = 0x01c0, .stores = 0x02c0,
                   UNIT_MASKS({0x0cc4, COUNTS_TAKEN}),
                   RESTRICTED({0x0012, "multiplies"}, {0x0013, "divides"},
                              {0x0014, "divider-busy"}, {0x01cb, "l1-misses"})},
        .constraints = {TABLE(core2_counting), TABLE(core2_pebs),
                        .precise_cycles = INSTRUCTION_CYCLES},
        .lbr = {LOW_STACK(4)},
        .pebs = {.counters = PMC(0), .events = {{0x00c0, PMC(0)}}},
        ERRATA(ERRATUM(LBR_FREEZES_EARLY, "AJ106, AM94", ON_MODEL(0x0f)),
               ERRATUM(PEBS_RING_LEAK, "AJ67, W126", ON_MODEL(0x0f)),
               ERRATUM(PEBS_LATE_PMI, "AJ68, W127", ON_MODEL(0x0f)),
               ERRATUM(PEBS_STATUS_FREEZE, "AJ69, AG69", ON_MODEL(0x0f)),
               /* From a Celeron specification update. That its parts are these is unconfirmed. */
               ERRATUM(CPUID_IS_BRANCH, "W146", ON_MODELS(0x0f, 0x16))),
    },
    {
        .name = "Nehalem",
        MODELS(INTEL(0x1a), INTEL(0x1e), INTEL(0x1f), INTEL(0x2e)),
        .perf_events = nehalem_perf,
        NEHALEM_DESIGN,
        .traits = TRAIT_STALE_EVENTS | TRAIT_UNCORE_PMI | TRAIT_WITHDRAWS_BRANCH_MISSES,
        .events = {NEHALEM_EVENTS, RESTRICTED({0x0f40, "l1-loads"}, {0x0143, "l1-references"},
                                              {0x0151, "l1-fills"})},
        .constraints = {TABLE(nehalem_counting), TABLE(nehalem_pebs),
                        .precise_cycles = INSTRUCTION_CYCLES,
                        EXTRA_EVENTS({0x01b7, EXTRA_OFFCORE_0}, {0x100b, EXTRA_LOAD_LATENCY})},
        DISPUTES(COUNTING(PMCS(0, 2), 0x100b), COUNTING(PMCS(0, 1) | PMC(3), 0x01b7),
                 COUNTING(PMCS(2, 3), 0x014c, 0x0152, 0x0153), SAMPLING(PMCS(0, 2), 0x100b),
                 SAMPLING(PMCS(0, 3), 0x010b, 0x020b, 0x108001c0)),
        .extra = {NEHALEM_OFFCORE(0), THRESHOLD},
        ERRATA(ERRATUM(WRONG_EVENT, "AAK100", ON_MODEL(0x1a)),
               ERRATUM(WRONG_EVENT, "AAP53", ON_MODEL(0x1e)), WRONG_EVENT_ELSEWHERE,
               STUCK_AT_ZERO(0x1a), STUCK_AT_ZERO(0x2e), COPIED_STATUS,
               ERRATUM(BRANCH_MISSES, "AAJ80", ON_MODEL(0x1a)),
               ERRATUM(SHORT_PERIOD_STORM, UNNUMBERED("Linux's nhm_limit_period"), ON_ALL)),
    },
    {
        .name = "Westmere",
        MODELS(INTEL(0x25), INTEL(0x2c), INTEL(0x2f)),
        .perf_events = westmere_perf,
        NEHALEM_DESIGN,
        .traits = TRAIT_STALE_EVENTS | TRAIT_UNCORE_PMI,
        .events = {NEHALEM_EVENTS, RESTRICTED({0x0151, "l1-fills"})},
        .constraints = {TABLE(westmere_counting), TABLE(westmere_pebs),
                        .precise_cycles = INSTRUCTION_CYCLES,
                        EXTRA_EVENTS({0x01b7, EXTRA_OFFCORE_0}, {0x01bb, EXTRA_OFFCORE_1},
                                     {0x100b, EXTRA_LOAD_LATENCY})},
        .extra = {NEHALEM_OFFCORE(0xffff), THRESHOLD},
        ERRATA(ERRATUM(WRONG_EVENT, "BD53", ON_MODEL(0x2c)), WRONG_EVENT_ELSEWHERE,
               STUCK_AT_ZERO(0x2f), COPIED_STATUS),
    },
    {0},
};
/* clang-format on */
