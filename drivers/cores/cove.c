/* Ice Lake and the P-cores after it. */
#include "drivers/cores/notation.h"

/* All eight fields at once: the pool knows how many this CPU has. */
#define METRICS                                                                                    \
    ROW(PSEUDO_EVENT_METRIC(0), PSEUDO_EVENT_METRIC(0), EVTSEL_EVENT(0xff, 0xf8), FIXED(3),        \
        CONSTRAINT_METRIC)

#define DISTRIBUTED(selector) PEBS_UEVENT(selector, FIXED(0), CONSTRAINT_PRECISE_DISTRIBUTION)

static const struct constraint ice_lake_counting[] = {
    INSTRUCTIONS_AND_CYCLES,
    REF_CYCLES_FIXED_ONLY,
    ALSO_FIXED(0x01c0, 0), /* precise instructions, by their older code */
    METRICS,
    RANGE(0x03, 0x0a, PMCS(0, 3)),
    RANGE(0x1f, 0x28, PMCS(0, 3)),
    EVENT(0x32, PMCS(0, 3)),
    RANGE(0x48, 0x56, PMCS(0, 3)),
    RANGE(0x60, 0x8b, PMCS(0, 3)),
    UEVENT(0x04a3, ANY_PMC), /* the stalls that name no cache level */
    UEVENT(0x10a3, ANY_PMC),
    UEVENT(0x14a3, ANY_PMC),
    EVENT(0xa3, PMCS(0, 3)),
    RANGE(0xa8, 0xb0, PMCS(0, 3)),
    RANGE(0xb7, 0xbd, PMCS(0, 3)),
    RANGE(0xd0, 0xe6, PMCS(0, 3)),
    RANGE(0xef, 0xf4, PMCS(0, 3)),
    PSEUDO_AND_OTHER_EVENTS,
};

static const struct constraint ice_lake_pebs[] = {
    DISTRIBUTED(PSEUDO_EVENT_FIXED(0)),
    DISTRIBUTED(0x01c0),
    PEBS_UEVENT(0x01cd, ANY_PMC, CONSTRAINT_LOAD_LATENCY),
    PEBS_RANGE(0xd0, 0xd4, PMCS(0, 3), CONSTRAINT_DATA_ADDRESS),
};

static const struct constraint golden_cove_counting[] = {
    INSTRUCTIONS_AND_CYCLES,
    REF_CYCLES_ANYWHERE,
    METRICS,
    EVENT(0x2e, ANY_PMC), /* the architectural events are spared from the next range */
    EVENT(0x3c, ANY_PMC),
    RANGE(0x01, 0x8f, PMCS(0, 3)),
    UEVENT(0x01a3, PMCS(0, 3)), /* cycles with a miss outstanding */
    UEVENT(0x02a3, PMCS(0, 3)),
    UEVENT(0x08a3, PMCS(0, 3)),
    UEVENT(0x04a4, PMC(0)), /* slots lost to speculation */
    UEVENT(0x08a4, PMC(0)),
    UEVENT(0x02cd, PMC(0)), /* store sampling */
    EVENT(0xce, PMC(0)),
    RANGE(0xd0, 0xdf, PMCS(0, 3)),
    PSEUDO_AND_OTHER_EVENTS,
};

static const struct constraint golden_cove_pebs[] = {
    DISTRIBUTED(PSEUDO_EVENT_FIXED(0)),
    PEBS_EVENT(0xc0, PMCS(1, 7)),
    PEBS_UEVENT(0x01cd, PMCS(1, 7), CONSTRAINT_LOAD_LATENCY),
    PEBS_UEVENT(0x02cd, PMC(0), CONSTRAINT_DATA_ADDRESS),
    PEBS_RANGE(0xd0, 0xd4, PMCS(0, 3), CONSTRAINT_DATA_ADDRESS),
};

static const struct constraint lion_cove_counting[] = {
    INSTRUCTIONS_AND_CYCLES,       REF_CYCLES_ANYWHERE,        METRICS,
    EVENT(0x20, PMCS(0, 3)),       UEVENT(0x0148, PMC(2)),     UEVENT(0x0175, PMC(2)),
    UEVENT(0x08a3, PMC(2)),        UEVENT(0x0ca3, PMC(2)),     UEVENT(0x04a4, PMC(0)),
    UEVENT(0x08a4, PMC(0)),        UEVENT(0x10a4, PMC(3)),     UEVENT(0x01b1, PMC(3)),
    UEVENT(0x01cd, PMCS(2, 9)),    UEVENT(0x02cd, PMCS(0, 1)), UEVENT(0x87d0, ANY_PMC),
    RANGE(0xd0, 0xdf, PMCS(0, 3)), PSEUDO_AND_OTHER_EVENTS,
};

static const struct constraint lion_cove_pebs[] = {
    DISTRIBUTED(PSEUDO_EVENT_FIXED(0)),
    ROW(0x012a, 0x012b, UEVENT_BITS | FLAG_BITS, PMC(0), 0),
    PEBS_UEVENT(0x01cd, PMCS(2, 9), CONSTRAINT_LOAD_LATENCY),
    PEBS_UEVENT(0x02cd, PMCS(0, 1), CONSTRAINT_DATA_ADDRESS),
};

static const struct constraint panther_cove_counting[] = {
    INSTRUCTIONS_AND_CYCLES,    REF_CYCLES_ANYWHERE,           METRICS,
    EVENT(0x20, PMCS(0, 3)),    UEVENT(0x0446, PMCS(0, 3)),    UEVENT(0x0846, PMCS(0, 3)),
    UEVENT(0x0847, PMCS(0, 3)), UEVENT(0x0148, PMCS(0, 3)),    UEVENT(0x0275, PMCS(0, 3)),
    UEVENT(0x0176, PMCS(0, 3)), EVENT(0x79, PMCS(0, 3)),       UEVENT(0x04a4, PMC(0)),
    UEVENT(0x08a4, PMC(0)),     UEVENT(0x01b1, PMC(3)),        UEVENT(0x01b2, PMCS(0, 3)),
    UEVENT(0x02b2, PMCS(0, 3)), UEVENT(0x01cd, PMCS(2, 7)),    UEVENT(0x02cd, PMCS(0, 1)),
    EVENT(0xce, PMC(0)),        RANGE(0xd0, 0xd1, PMCS(0, 3)), EVENT(0xd4, PMCS(0, 3)),
    EVENT(0xd6, PMCS(0, 3)),    EVENT(0xdf, PMCS(0, 3)),       PSEUDO_AND_OTHER_EVENTS,
};

static const struct constraint panther_cove_pebs[] = {
    DISTRIBUTED(PSEUDO_EVENT_FIXED(0)),
    PEBS_UEVENT(0x01cd, PMCS(2, 7), CONSTRAINT_LOAD_LATENCY),
    PEBS_UEVENT(0x02cd, PMCS(0, 1), CONSTRAINT_DATA_ADDRESS),
};

/* clang-format off */
#define EVENTS      .uops = 0x02c2, MEM_INST_RETIRED, .memory_counters = PMCS(0, 3)
#define BRANCHES    BIG_CORE_BRANCHES, {0x80c4, COUNTS_INDIRECT}
#define LOST_SLOTS  {0x04a4, "bad-spec-slots"}, {0x08a4, "mispredict-slots"}
#define GOLDEN_COVE_EVENTS \
    .events = {EVENTS, UNIT_MASKS({0x01c4, COUNTS_TAKEN_CONDITIONAL}, BRANCHES), \
               RESTRICTED(L1_EVENTS, LOST_SLOTS, L2_STALLS)}

#define CONSTRAINTS(counting_rows, pebs_rows, ...) \
    .constraints = {TABLE(counting_rows), TABLE(pebs_rows), .extended_pebs = true, \
                    .skidless = PMC(0) | FIXED(0), .skidless_instructions = FIXED(0), \
                    EXTRA_EVENTS(__VA_ARGS__, {0x01cd, EXTRA_LOAD_LATENCY}, \
                                 {0x40ad, EXTRA_FRONTEND}, {0x04c2, EXTRA_FRONTEND})}
#define OFFCORE_EVENTS        {0x012a, EXTRA_OFFCORE_0}, {0x012b, EXTRA_OFFCORE_1}
#define LATER_FRONTEND_EVENTS {0x02c6, EXTRA_FRONTEND}, {0x03c6, EXTRA_FRONTEND}

#define GOLDEN_COVE_EXTRA \
    .extra = {OFFCORE(0x3fffffffff, 0x3fffffffff), THRESHOLD, FRONTEND(0x7fff1f, 0x73ff1f)}
#define LION_COVE_TABLES \
    CONSTRAINTS(lion_cove_counting, lion_cove_pebs, OFFCORE_EVENTS, LATER_FRONTEND_EVENTS), \
    .extra = {OFFCORE(0xfffffffffff, 0xfffffffffff), THRESHOLD, FRONTEND(0x7fff1f, 0x73fe1f)}

#define PEBS_WITH(calls, without_skid, instructions_on) \
    .counters = ANY_PMC | THREE_FIXED_COUNTERS | FIXED(3), .no_skid = (without_skid), \
    .load_addresses = true, \
    .events = {{0x00c0, instructions_on}, {0x02c2, ANY_PMC}, {0x00c4, ANY_PMC}, \
               {0x81d0, PMCS(0, 3)}, {calls, ANY_PMC}}
#define PEBS(without_skid, instructions_on) PEBS_WITH(0x02c4, without_skid, instructions_on)
/* Intel's lists give PMC1 precise distribution too. */
#define LATER_PEBS(calls) \
    PEBS_WITH(calls, FIXED(0) | PMCS(0, 1), ANY_PMC), .frontend = {0x03c6, .width = 6}
#define GOLDEN_COVE_LATENCY \
    BIG_CORE_LATENCY, PMCS(1, 7), .split_latency = true, DATA_SOURCE(BITS(3, 0), BIT(4) | BITS(7, 6))

#define LION_COVE_LATENCY \
    .load_latency = {BIG_CORE_LATENCY, PMCS(2, 9), .split_latency = true, \
                     .source = {BITS(7, 0), BIT(10) | BITS(13, 12), .first_level = BITS(2, 1), \
                                .beyond_caches = BIT(0) | BITS(0x11, 0xf)}}

#define LATER_BRANCHES UNIT_MASKS(COMMON_BRANCHES, {0x00c4 | EVTSEL_UMASK2(0x01), COUNTS_FAR})

/* Any response is that of Linux's pnc_hw_cache_extra_regs. */
#define PANTHER_COVE_TABLES \
    .traits = TRAIT_LEVEL_2_METRICS, .pmi_order = PMI_UNMASK_LAST, \
    CONSTRAINTS(panther_cove_counting, panther_cove_pebs, OFF_MODULE_EVENTS(0x2a), \
                OFF_MODULE_EVENTS(0x4f), OFF_MODULE_EVENTS(0xd6), LATER_FRONTEND_EVENTS)
#define PANTHER_COVE_EXTRA OFF_MODULE(0x40ffffff0000ffff, BIT(62)), THRESHOLD
#define PANTHER_COVE_PEBS \
    LATER_PEBS(COMMON_CALLS), \
    .load_latency = {BIG_CORE_LATENCY, PMCS(2, 7), .split_latency = true, \
                     OFF_MODULE_DATA_SOURCE(BITS(2, 1))}

const struct core cove_cores[] = {
    {
        .name = "Ice Lake", /* and Tiger Lake and Rocket Lake */
        MODELS(INTEL(0x6a), INTEL(0x6c), INTEL(0x7d), INTEL(0x7e), INTEL(0x8a), INTEL(0x8c),
               INTEL(0x8d), INTEL(0x9d), INTEL(0xa7)),
        .perf_events = ice_lake_perf,
        .traits = TRAIT_TRUSTED_METRICS_BIT,
        .pmi_order = PMI_UNMASK_LAST,
        .events = {EVENTS, UNIT_MASKS({0x01c4, COUNTS_TAKEN_CONDITIONAL}, BRANCHES),
                   RESTRICTED(L1_EVENTS, L2_STALLS)},
        .constraints = {TABLE(ice_lake_counting), TABLE(ice_lake_pebs), .extended_pebs = true,
                        .skidless_instructions = FIXED(0),
                        EXTRA_EVENTS(OFFCORE_AND_LATENCY_EVENTS, {0x01c6, EXTRA_FRONTEND})},
        .extra = {OFFCORE(0x3fffffbfff, 0x3fffffbfff), THRESHOLD, FRONTEND(0x7fff17, 0x53ff17)},
        .lbr = {HIGH_STACK(32), CALL_STACK_FILTERS},
        .pebs = {PEBS(FIXED(0), ANY_PMC), .frontend = {0x01c6, .width = 5},
                 .load_latency = {BIG_CORE_LATENCY, PMCS(0, 7), NEHALEM_DATA_SOURCE}},
        ERRATA(CALL_STACK_DRIFT),
    },
    {
        .name = "Golden Cove", /* and Raptor Cove */
        MODELS(INTEL(0x8f), INTEL(0x97), INTEL(0x9a), INTEL(0xb7), INTEL(0xba), INTEL(0xbf),
               INTEL(0xcf), INTEL(0xd7)),
        .perf_events = golden_cove_perf,
        .traits = TRAIT_LEVEL_2_METRICS | TRAIT_UNLISTED_METRICS,
        .pmi_order = PMI_UNMASK_LAST,
        .own_counters = PMCS(0, 7) | THREE_FIXED_COUNTERS | FIXED(3),
        .hybrid_counters = PMCS(0, 5) | THREE_FIXED_COUNTERS,
        GOLDEN_COVE_EVENTS,
        CONSTRAINTS(golden_cove_counting, golden_cove_pebs, OFFCORE_EVENTS,
                    {0x01c6, EXTRA_FRONTEND}),
        DISPUTES(COUNTING(PMC(0), 0x01cd),
                 COUNTING(PMCS(4, 7), 0x050005a3, 0x060006a3, 0x0c000ca3)),
        GOLDEN_COVE_EXTRA,
        .pebs = {PEBS(FIXED(0) | PMC(0), ANY_PMC & ~PMC(0)), .frontend = {0x01c6, .width = 6},
                 .load_latency = {GOLDEN_COVE_LATENCY, .companion = 0x8203}},
    },
    {
        .name = "Redwood Cove",
        MODELS(INTEL(0xaa), INTEL(0xac), INTEL(0xad), INTEL(0xae), INTEL(0xb5)),
        .perf_events = redwood_cove_perf,
        .traits = TRAIT_LEVEL_2_METRICS | TRAIT_UNLISTED_METRICS,
        .pmi_order = PMI_UNMASK_LAST,
        GOLDEN_COVE_EVENTS,
        CONSTRAINTS(golden_cove_counting, golden_cove_pebs, OFFCORE_EVENTS, LATER_FRONTEND_EVENTS),
        /* From Linux's copy of the list, for the events that the cases run. */
        DISPUTES(COUNTING(PMCS(4, 7), 0x050005a3, 0x060006a3, 0x0c000ca3)),
        GOLDEN_COVE_EXTRA,
        .pebs = {PEBS(FIXED(0) | PMC(0), ANY_PMC & ~PMC(0)), .frontend = {0x03c6, .width = 6},
                 .load_latency = {GOLDEN_COVE_LATENCY}},
    },
    {
        .name = "Lion Cove",
        MODELS(INTEL(0xbd), INTEL(0xc5), INTEL(0xc6)),
        .perf_events = lion_cove_perf,
        .traits = TRAIT_LEVEL_2_METRICS | TRAIT_TRUSTED_METRICS_BIT,
        .pmi_order = PMI_UNMASK_LAST,
        .events = {EVENTS, RESTRICTED(L1_EVENTS, LOST_SLOTS),
                   UNIT_MASKS(BRANCHES, {0x01c4, COUNTS_TAKEN_BACKWARD},
                              {0x00c4 | EVTSEL_UMASK2(0x01), COUNTS_TAKEN_FORWARD})},
        LION_COVE_TABLES,
        .pebs = {LATER_PEBS(0x02c4), LION_COVE_LATENCY},
    },
    {
        /* Linux gives it Lion Cove's tables, but its branch events have other unit masks. */
        .name = "Cougar Cove",
        MODELS(INTEL(0xcc), INTEL(0xd5), INTEL(0xe5)),
        .perf_events = lion_cove_perf,
        .traits = TRAIT_LEVEL_2_METRICS,
        .pmi_order = PMI_UNMASK_LAST,
        .events = {EVENTS, RESTRICTED(L1_EVENTS, LOST_SLOTS), LATER_BRANCHES},
        LION_COVE_TABLES,
        .pebs = {LATER_PEBS(COMMON_CALLS), LION_COVE_LATENCY},
    },
    {
        /* Intel has published no list for it. */
        .name = "Panther Cove",
        MODELS({VENDOR_INTEL, 19, 0x01, .last = 0x01}),
        .perf_events = panther_cove_perf,
        PANTHER_COVE_TABLES,
        .events = {EVENTS, RESTRICTED(LOST_SLOTS)},
        .extra = {PANTHER_COVE_EXTRA, .frontend = 0x7fff1f},
        .pebs = {PANTHER_COVE_PEBS, .doubts_calls = true},
    },
    {
        .name = "Coyote Cove",
        MODELS(NOVA_LAKE(0)),
        .perf_events = coyote_cove_perf,
        PANTHER_COVE_TABLES,
        .events = {EVENTS, LATER_BRANCHES,
                   RESTRICTED({0x0148, "l1-pending"}, {0x06d1, "l1-hits"}, {0x10d1, "l1-misses"},
                              LOST_SLOTS)},
        DISPUTES(COUNTING(PMCS(4, 7), 0x0176, 0x0479, 0x0879, 0x2079, 0x01000479, 0x01000879,
                          0x01002079, 0x01042079, 0x08000479, 0x08000879, 0x01b2, 0x02b2, 0x87d0,
                          0x01df, 0x02df, 0x03df),
                 SAMPLING(PMCS(4, 7), 0x87d0),
                 COUNTING(PMCS(0, 2) | PMCS(4, 7), 0x10a4)),
        .extra = {PANTHER_COVE_EXTRA, FRONTEND(0x7fff1f, 0x73fe1f)},
        .pebs = {PANTHER_COVE_PEBS},
    },
    {0},
};
/* clang-format on */
