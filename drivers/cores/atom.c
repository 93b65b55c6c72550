/* Atoms and E-cores, whose general counters are all alike. */
#include "drivers/cores/notation.h"

static const struct constraint bonnell_counting[] = {
    INSTRUCTIONS_AND_CYCLES,
    REF_CYCLES_FIXED_ONLY,
    PSEUDO_AND_OTHER_EVENTS,
};

static const struct constraint gracemont_counting[] = {
    INSTRUCTIONS_AND_CYCLES,
    REF_CYCLES_ANYWHERE,
    PSEUDO_AND_OTHER_EVENTS,
};

static const struct constraint skymont_counting[] = {
    INSTRUCTIONS_AND_CYCLES, REF_CYCLES_ANYWHERE,
    ALSO_FIXED(0x0073, 4), /* topdown: bad speculation */
    ALSO_FIXED(0x019c, 5), /* front-end bound */
    ALSO_FIXED(0x02c2, 6), /* retiring */
    PSEUDO_AND_OTHER_EVENTS,
};

/* Linux ties each off-module event to the counter of its register's number. The scheduler does
 * the same, by choosing the register after the counter. */
static const struct constraint arctic_wolf_counting[] = {
    INSTRUCTIONS_AND_CYCLES, REF_CYCLES_ANYWHERE,     ALSO_FIXED(0x0073, 4),
    ALSO_FIXED(0x019c, 5),   ALSO_FIXED(0x02c2, 6),   EVENT(0xb7, PMCS(0, 3)),
    UEVENT(0x0175, PMC(0)),  UEVENT(0x0275, PMC(1)),  UEVENT(0x21d3, PMC(0)),
    UEVENT(0x22d3, PMC(0)),  PSEUDO_AND_OTHER_EVENTS,
};

static const struct constraint bonnell_pebs[] = {
    PEBS_UEVENT(AS_CYCLES(0x00c0), PMC(0), 0),
    PEBS_OTHER_EVENTS(PMC(0)),
};

static const struct constraint goldmont_pebs[] = {PEBS_OTHER_EVENTS(PMC(0))};

static const struct constraint gracemont_pebs[] = {
    PEBS_UEVENT(0x05d0, PMCS(0, 1), CONSTRAINT_LOAD_LATENCY),
    PEBS_UEVENT(0x06d0, PMCS(0, 5), CONSTRAINT_DATA_ADDRESS),
};

static const struct constraint crestmont_pebs[] = {
    PEBS_UEVENT(0x05d0, PMCS(0, 1), CONSTRAINT_LOAD_LATENCY),
    PEBS_UEVENT(0x06d0, ANY_PMC, CONSTRAINT_DATA_ADDRESS),
};

static const struct constraint darkmont_pebs[] = {
    PEBS_UEVENT(0x05d0, ANY_PMC, CONSTRAINT_LOAD_LATENCY),
    PEBS_UEVENT(0x06d0, ANY_PMC, CONSTRAINT_DATA_ADDRESS),
};

/* clang-format off */
#define BRANCHES \
    UNIT_MASKS({0x7ec4, COUNTS_CONDITIONAL}, {0xfec4, COUNTS_TAKEN_CONDITIONAL}, \
               {0xf9c4, COUNTS_CALLS}, {0xf7c4, COUNTS_RETURNS})
#define SILVERMONT_EVENTS .uops = 0x10c2, .loads = 0x4004, .stores = 0x8004
#define GOLDMONT_EVENTS   .events = {.uops = 0x00c2, MEM_INST_RETIRED, BRANCHES}
#define GOLDMONT_TOPDOWN  .topdown.selectors = {CORE_CYCLES, 0x000e, 0x00c2, 0x009c, 0x02ca}
#define TOPDOWN(...)      .topdown = {{CORE_CYCLES, __VA_ARGS__}, .is_direct = true}

#define OFFCORE_EVENTS {0x01b7, EXTRA_OFFCORE_0}, {0x02b7, EXTRA_OFFCORE_1}
#define BONNELL_TABLES \
    TABLE(bonnell_counting), TABLE(bonnell_pebs), .precise_cycles = AS_CYCLES(0x00c0)
#define LATER_CONSTRAINTS(counting_rows, pebs_rows, offcore_events) \
    .constraints = {TABLE(counting_rows), TABLE(pebs_rows), .extended_pebs = true, \
                    .skidless = PMCS(0, 1) | FIXED(0), \
                    EXTRA_EVENTS(offcore_events, {0x05d0, EXTRA_LOAD_LATENCY}, \
                                 {0x0127, EXTRA_SNOOP_0}, {0x0227, EXTRA_SNOOP_1})}
#define CRESTMONT_TABLES(counting_rows, pebs_rows) \
    LATER_CONSTRAINTS(counting_rows, pebs_rows, OFFCORE_EVENTS), \
    .extra = {OFFCORE(0x800ff3ffffffffff, 0xff3ffffffffff), THRESHOLD, .snoop = true}
#define CRESTMONT_DISPUTES DISPUTES(COUNTING(PMCS(2, 7), 0x05d0))

#define SILVERMONT_PEBS \
    .counters = PMC(0), .lacks_tx_abort = true, \
    .events = {{0x00c0, PMC(0)}, [PEBS_BRANCHES] = {0x00c4, PMC(0)}, \
               [PEBS_CALLS] = {0xf9c4, PMC(0)}}
#define PEBS(on, without_skid) \
    .counters = (on), .no_skid = (without_skid), .load_addresses = true, .lacks_tx_abort = true, \
    .events = {{0x00c0, ANY_PMC}, {0x00c2, ANY_PMC}, {0x00c4, ANY_PMC}, {0x81d0, ANY_PMC}, \
               {0xf9c4, ANY_PMC}}
#define ALL_COUNTERS (ANY_PMC | THREE_FIXED_COUNTERS)
/* MEM_UOPS_RETIRED.LOAD_LATENCY, on counters that both Intel's list and Linux allow. */
#define LATENCY(bits, flags) \
    .load_latency = {.selector = 0x05d0, .counter = 1, .other_counters = PMC(0), \
                     .split_latency = true, DATA_SOURCE(bits, flags)}

/* Not every list of these cores has an event for all uops, so they use that of retiring slots. */
#define DARKMONT_PEBS(calls) \
    .counters = ALL_COUNTERS | FIXED(4) | FIXED(5) | FIXED(6), .no_skid = PMCS(0, 1) | FIXED(0), \
    .load_addresses = true, .lacks_tx_abort = true, \
    .events = {{0x00c0, ANY_PMC}, {0x02c2, ANY_PMC}, {0x00c4, ANY_PMC}, {0x81d0, ANY_PMC}, \
               {calls, ANY_PMC}}
#define DARKMONT_LATENCY \
    .selector = 0x05d0, .counter = 2, .other_counters = ANY_PMC, .split_latency = true

/* kvm-unit-tests, lib/x86/pmu.c: every Atom core up to Sierra Forest's. Darkmont still has the
 * second, so Skymont, which lies between them, may well have both. */
#define FAR_TRANSFERS ERRATUM(FAR_BRANCHES, "SRF7", ON_ALL), ERRATUM(FAR_INSTRUCTIONS, "SRF7", ON_ALL)

const struct core atom_cores[] = {
    {
        .name = "Bonnell", /* and Saltwell */
        MODELS(INTEL(0x1c), INTEL(0x26), INTEL(0x27), INTEL(0x35), INTEL(0x36)),
        .perf_events = bonnell_perf,
        .traits = TRAIT_ATOM | TRAIT_UNLISTED_FIXED_COUNTERS,
        .pmi_order = PMI_UNMASK_FIRST,
        .events = {.uops = 0x10c2},
        .constraints = {BONNELL_TABLES},
        /* Linux, intel_pmu_lbr_init_atom. */
        .lbr = {LOW_STACK(8), .broken_model = 0x1c, .first_good_stepping = 10},
        .pebs = {.counters = PMC(0), .events = {{0x00c0, PMC(0)}}},
        ERRATA(FAR_TRANSFERS),
    },
    {
        .name = "Silvermont", /* and Airmont */
        MODELS(INTEL(0x37), INTEL(0x4a), INTEL(0x4c), INTEL(0x4d), INTEL(0x5a), INTEL(0x5d),
               INTEL(0x75)),
        .perf_events = silvermont_perf,
        .traits = TRAIT_ATOM | TRAIT_IGNORES_ANY_THREAD,
        .pmi_order = PMI_UNMASK_FIRST,
        .events = {SILVERMONT_EVENTS, BRANCHES},
        .topdown.selectors = {CORE_CYCLES, 0x10c2, 0x50ca},
        .constraints = {BONNELL_TABLES, EXTRA_EVENTS(OFFCORE_EVENTS)},
        DISPUTES(SAMPLING(PMC(1), 0x80c4)),
        .extra = {OFFCORE(0x768005ffff, 0x368005ffff)},
        .lbr = {LOW_STACK(8), FILTERS, .quirks = LBR_CALLS_NEED_JUMPS},
        .pebs = {SILVERMONT_PEBS, .doubts_instructions = true},
        ERRATA(FAR_TRANSFERS, COPIED_STATUS),
    },
    {
        .name = "Knights Landing", /* and Knights Mill */
        MODELS(INTEL(0x57), INTEL(0x85)),
        .perf_events = knights_landing_perf,
        .traits = TRAIT_ATOM,
        .pmi_order = PMI_UNMASK_FIRST,
        .events = {SILVERMONT_EVENTS},
        .constraints = {BONNELL_TABLES, EXTRA_EVENTS(OFFCORE_EVENTS)},
        .extra = {OFFCORE(0x799ffbb6e7, 0x399ffbffe7)},
        /* It has the flag, but reports a format without one (Linux, intel_pmu_lbr_init_knl). */
        .lbr = {HIGH_STACK(8), FILTERS, .format = LBR_FORMAT_FLAGS},
        .pebs = {SILVERMONT_PEBS},
        ERRATA(COPIED_STATUS),
    },
    {
        .name = "Goldmont",
        MODELS(INTEL(0x5c), INTEL(0x5f)),
        .perf_events = goldmont_perf,
        .traits = TRAIT_ATOM | TRAIT_IGNORES_ANY_THREAD,
        .pmi_order = PMI_UNMASK_FIRST,
        GOLDMONT_EVENTS,
        GOLDMONT_TOPDOWN,
        .constraints = {TABLE(bonnell_counting), TABLE(goldmont_pebs),
                        EXTRA_EVENTS(OFFCORE_EVENTS)},
        .extra = {OFFCORE(0x760005ffbf, 0x360005ffbf)},
        .lbr = {HIGH_STACK(32), CALL_STACK_FILTERS},
        .pebs = {PEBS(PMC(0), PMC(0))},
        ERRATA(FAR_TRANSFERS),
    },
    {
        .name = "Goldmont Plus",
        MODELS(INTEL(0x7a)),
        .perf_events = goldmont_plus_perf,
        .traits = TRAIT_ATOM | TRAIT_IGNORES_ANY_THREAD,
        .pmi_order = PMI_UNMASK_FIRST,
        GOLDMONT_EVENTS,
        GOLDMONT_TOPDOWN,
        .constraints = {TABLE(bonnell_counting), .extended_pebs = true, .skidless = PMC(0),
                        EXTRA_EVENTS(OFFCORE_EVENTS)},
        .extra = {OFFCORE(0x760005ffbf, 0x360005ffbf)},
        .lbr = {HIGH_STACK(32), CALL_STACK_FILTERS},
        .pebs = {PEBS(ALL_COUNTERS, PMC(0))},
        ERRATA(FAR_TRANSFERS),
    },
    {
        .name = "Tremont",
        MODELS(INTEL(0x86), INTEL(0x96), INTEL(0x9c), E_CORE_OF(0x8a)),
        .perf_events = tremont_perf,
        .traits = TRAIT_ATOM,
        .pmi_order = PMI_UNMASK_LAST,
        GOLDMONT_EVENTS,
        TOPDOWN(0x00c2, 0x0673, 0x0071, 0x0074),
        .constraints = {TABLE(bonnell_counting), .extended_pebs = true,
                        .skidless = PMC(0) | FIXED(0), EXTRA_EVENTS(OFFCORE_EVENTS)},
        .extra = {OFFCORE(0x800ff0ffffff9fff, 0xff0ffffff9fff)},
        .lbr = {HIGH_STACK(32), CALL_STACK_FILTERS},
        .pebs = {PEBS(ALL_COUNTERS, PMC(0) | FIXED(0))},
        ERRATA(FAR_TRANSFERS),
    },
    {
        .name = "Gracemont",
        MODELS(INTEL(0xbe), E_CORE_OF(0x97), E_CORE_OF(0x9a), E_CORE_OF(0xb7), E_CORE_OF(0xba),
               E_CORE_OF(0xbf), E_CORE_OF(0xd7)),
        .perf_events = gracemont_perf,
        .traits = TRAIT_ATOM,
        GOLDMONT_EVENTS,
        TOPDOWN(0x00c2, 0x0073, 0x0071, 0x0074),
        .constraints = {TABLE(gracemont_counting), TABLE(gracemont_pebs), .extended_pebs = true,
                        .skidless = PMC(0) | FIXED(0),
                        EXTRA_EVENTS(OFFCORE_EVENTS, {0x05d0, EXTRA_LOAD_LATENCY})},
        DISPUTES(COUNTING(PMCS(2, 5), 0x05d0)),
        .extra = {OFFCORE(0x3fffffffff, 0x3fffffffff), THRESHOLD, .offcore_disputed = BITS(47, 46)},
        .pebs = {PEBS(ALL_COUNTERS, PMC(0) | FIXED(0)), LATENCY(BITS(3, 0), BITS(6, 5))},
        ERRATA(FAR_TRANSFERS,
               ERRATUM(PEBS_AT_THRESHOLD, UNNUMBERED("Intel's earlier event lists"), ON_ALL)),
    },
    {
        .name = "Crestmont",
        /* The last is the low-power island of Arrow Lake-H, whose other E-cores are Skymont. */
        MODELS(INTEL(0xaf), INTEL(0xb6), E_CORE_OF(0xaa), E_CORE_OF(0xac), E_CORE_OF(0xb5),
               {VENDOR_INTEL, 6, 0xc5, 0xc5, CORE_TYPE_ATOM, .native_model = 2}),
        .perf_events = crestmont_perf,
        .traits = TRAIT_ATOM,
        GOLDMONT_EVENTS,
        TOPDOWN(0x0072, 0x0073, 0x0071, 0x0074),
        CRESTMONT_TABLES(gracemont_counting, crestmont_pebs),
        CRESTMONT_DISPUTES,
        .pebs = {PEBS(ALL_COUNTERS, PMCS(0, 1) | FIXED(0)), LATENCY(BITS(4, 0), BITS(7, 6))},
        ERRATA(FAR_TRANSFERS),
    },
    {
        .name = "Skymont",
        MODELS(E_CORE_OF(0xbd), E_CORE_OF(0xc5), E_CORE_OF(0xc6)),
        .perf_events = skymont_perf,
        .traits = TRAIT_ATOM,
        GOLDMONT_EVENTS,
        TOPDOWN(0x02c2, 0x0073, 0x019c, 0x02a4),
        CRESTMONT_TABLES(skymont_counting, crestmont_pebs),
        CRESTMONT_DISPUTES,
        /* Intel's list lets the topdown counters sample. */
        .pebs = {PEBS(ALL_COUNTERS | FIXED(4) | FIXED(5) | FIXED(6), PMCS(0, 1) | FIXED(0)),
                 LATENCY(BITS(4, 0), BITS(7, 6))},
        ERRATA(FAR_TRANSFERS),
    },
    {
        .name = "Darkmont",
        MODELS(INTEL(0xdd), E_CORE_OF(0xcc), E_CORE_OF(0xd5), E_CORE_OF(0xe5)),
        .perf_events = darkmont_perf,
        .traits = TRAIT_ATOM,
        .events = {.uops = 0x02c2, MEM_INST_RETIRED, UNIT_MASKS(COMMON_BRANCHES)},
        TOPDOWN(0x02c2, 0x0073, 0x019c, 0x02a4),
        CRESTMONT_TABLES(skymont_counting, darkmont_pebs),
        .pebs = {DARKMONT_PEBS(COMMON_CALLS),
                 .load_latency = {DARKMONT_LATENCY, DATA_SOURCE(BITS(4, 0), BITS(7, 6))}},
        ERRATA(ERRATUM(FAR_INSTRUCTIONS, "SRF7", ON_ALL)),
    },
    {
        /* Intel's list is short, and has no calls. The loads, the stores and any response are those
         * of Linux's cache events. */
        .name = "Arctic Wolf",
        MODELS(NOVA_LAKE(CORE_TYPE_ATOM)),
        .perf_events = arctic_wolf_perf,
        .traits = TRAIT_ATOM,
        .events = {.uops = 0x02c2, .loads = 0x81d0, .stores = 0x82d0,
                   UNIT_MASKS({0x03c4, COUNTS_TAKEN_CONDITIONAL}, {0x04c4, COUNTS_NOT_TAKEN})},
        TOPDOWN(0x02c2, 0x0073, 0x019c, 0x02a4),
        LATER_CONSTRAINTS(arctic_wolf_counting, darkmont_pebs, OFF_MODULE_EVENTS(0xb7)),
        DISPUTES(COUNTING(PMCS(1, 7), 0x0175), COUNTING(PMC(0) | PMCS(2, 7), 0x0275)),
        .extra = {OFF_MODULE(0xc0ffffffffffffff, BIT(62) | BIT(3)), .offcore_per_counter = true,
                  THRESHOLD, .snoop = true},
        .pebs = {DARKMONT_PEBS(0x04c4), .untaken_for_calls = true,
                 .load_latency = {DARKMONT_LATENCY, OFF_MODULE_DATA_SOURCE(BIT(1))}},
    },
    {0},
};
/* clang-format on */
