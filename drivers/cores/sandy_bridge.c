/* Sandy Bridge to Skylake. */
#include "drivers/cores/notation.h"

#define PRECISE_INSTRUCTIONS 0x01c0
#define INSTRUCTION_CYCLES   AS_CYCLES(0x00c0)
#define UOP_CYCLES           AS_CYCLES(0x01c2)
#define SKIDLESS_CYCLES      AS_CYCLES(PRECISE_INSTRUCTIONS)

#define DISTRIBUTED(selector) PEBS_UEVENT(selector, PMC(1), CONSTRAINT_PRECISE_DISTRIBUTION)
/* The memory events of errata BJ122, BV98 and HSD29. */
#define LEAKING_EVENTS ROW(0xd0, 0xd3, EVENT_BITS, PMCS(0, 3), CONSTRAINT_EXCLUSIVE)

/* A core without Hyper-Threading has eight counters, so PMCS(0, 3) restricts. Event
 * 0x48 counts pending L1 misses, 0xA3 stalls, and 0xCD samples loads and stores. */
static const struct constraint sandy_bridge_counting[] = {
    INSTRUCTIONS_AND_CYCLES,    REF_CYCLES_FIXED_ONLY,
    EVENT(0x48, PMC(2)),        UEVENT(0x02a3, PMC(2)),
    UEVENT(0x06a3, PMC(2)),     UEVENT(0x04a3, PMCS(0, 3)),
    UEVENT(0x05a3, PMCS(0, 3)), UEVENT(PRECISE_INSTRUCTIONS, PMC(1)),
    EVENT(0xcd, PMC(3)),        LEAKING_EVENTS,
    PSEUDO_AND_OTHER_EVENTS,
};

static const struct constraint ivy_bridge_counting[] = {
    INSTRUCTIONS_AND_CYCLES,
    REF_CYCLES_FIXED_ONLY,
    UEVENT(0x0148, PMC(2)),
    UEVENT(0x0279, PMCS(0, 3)),
    UEVENT(0x019c, PMCS(0, 3)),
    UEVENT(0x02a3, PMCS(0, 3)),
    UEVENT(0x04a3, PMCS(0, 3)),
    UEVENT(0x05a3, PMCS(0, 3)),
    UEVENT(0x06a3, PMCS(0, 3)),
    UEVENT(0x08a3, PMC(2)),
    UEVENT(0x0ca3, PMC(2)),
    UEVENT(PRECISE_INSTRUCTIONS, PMC(1)),
    LEAKING_EVENTS,
    PSEUDO_AND_OTHER_EVENTS,
};

static const struct constraint haswell_counting[] = {
    INSTRUCTIONS_AND_CYCLES,
    REF_CYCLES_FIXED_ONLY,
    UEVENT(0x0148, PMC(2)),
    UEVENT(0x04a3, PMCS(0, 3)),
    UEVENT(0x08a3, PMC(2)),
    UEVENT(0x0ca3, PMC(2)),
    UEVENT(PRECISE_INSTRUCTIONS, PMC(1)),
    EVENT(0xcd, PMC(3)),
    LEAKING_EVENTS,
    PSEUDO_AND_OTHER_EVENTS,
};

static const struct constraint broadwell_counting[] = {
    INSTRUCTIONS_AND_CYCLES,
    REF_CYCLES_FIXED_ONLY,
    UEVENT(0x0148, PMC(2)),
    ROW(0x08a3, 0x08a3, EVTSEL_EVENT(0xff, 0x08), PMC(2), 0), /* any umask with the L1 miss bit */
    EVENT(0xcd, PMCS(0, 3)),
    RANGE(0xd0, 0xd2, PMCS(0, 3)),
    PSEUDO_AND_OTHER_EVENTS,
};

static const struct constraint skylake_counting[] = {
    INSTRUCTIONS_AND_CYCLES, REF_CYCLES_FIXED_ONLY,         UEVENT(PRECISE_INSTRUCTIONS, PMC(1)),
    EVENT(0xc6, PMCS(0, 3)), /* front-end events */
    EVENT(0xcd, PMCS(0, 3)), RANGE(0xd0, 0xd2, PMCS(0, 3)), PSEUDO_AND_OTHER_EVENTS,
};

#define SANDY_BRIDGE_PEBS                                                                          \
    DISTRIBUTED(PRECISE_INSTRUCTIONS), PEBS_UEVENT(UOP_CYCLES, PMCS(0, 3), 0),                     \
        PEBS_UEVENT(0x01cd, PMC(3), CONSTRAINT_LOAD_LATENCY),                                      \
        PEBS_UEVENT(0x02cd, PMC(3), CONSTRAINT_DATA_ADDRESS), LEAKING_EVENTS,                      \
        PEBS_OTHER_EVENTS(PMCS(0, 3))

#define HASWELL_PEBS(cycles, memory_flags)                                                         \
    DISTRIBUTED(PRECISE_INSTRUCTIONS), DISTRIBUTED(SKIDLESS_CYCLES),                               \
        PEBS_UEVENT(cycles, PMCS(0, 3), 0),                                                        \
        PEBS_UEVENT(0x01cd, PMCS(0, 3), CONSTRAINT_LOAD_LATENCY),                                  \
        PEBS_RANGE(0xd0, 0xd3, PMCS(0, 3), CONSTRAINT_DATA_ADDRESS | (memory_flags)),              \
        PEBS_OTHER_EVENTS(PMCS(0, 3))

static const struct constraint sandy_bridge_pebs[] = {SANDY_BRIDGE_PEBS};
static const struct constraint ivy_bridge_pebs[] = {DISTRIBUTED(SKIDLESS_CYCLES),
                                                    SANDY_BRIDGE_PEBS};
static const struct constraint haswell_pebs[] = {HASWELL_PEBS(UOP_CYCLES, CONSTRAINT_EXCLUSIVE)};
static const struct constraint broadwell_pebs[] = {HASWELL_PEBS(UOP_CYCLES, 0)};
static const struct constraint skylake_pebs[] = {HASWELL_PEBS(INSTRUCTION_CYCLES, 0)};

/* Linux's cpufeatures.h. */
#define CPUID_7_EDX_TSX_FORCE_ABORT BIT(13)

static bool transactions_borrow_a_counter(const struct cpu_identity *cpu)
{
    const struct cpuid *leaf = &cpu->structured_features;

    return leaf->ebx & CPUID_7_EBX_RTM && leaf->edx & CPUID_7_EDX_TSX_FORCE_ABORT &&
           !(leaf->edx & CPUID_7_EDX_RTM_ALWAYS_ABORT);
}

/* clang-format off */
#define EVENTS \
    .uops = 0x02c2, .precise_instructions = PRECISE_INSTRUCTIONS, MEM_INST_RETIRED, \
    .memory_counters = PMCS(0, 3)
#define BRANCHES     {0x01c4, COUNTS_CONDITIONAL}, BIG_CORE_BRANCHES
#define ALL_BRANCHES {0x04c4, "all-branches"}
#define TOPDOWN(recovery) \
    .topdown.selectors = {CORE_CYCLES, 0x010e, 0x02c2, 0x019c, (recovery) | EVTSEL_CMASK(1)}

#define PEBS(uops) \
    .counters = PMCS(0, 3), .no_skid = PMC(1), .no_skid_event = PRECISE_INSTRUCTIONS, \
    .events = {{PRECISE_INSTRUCTIONS, PMC(1)}, {uops, PMCS(0, 3)}, {0x04c4, PMCS(0, 3)}, \
               {0x81d0, PMCS(0, 3)}, {0x02c4, PMCS(0, 3)}}
#define LOAD_ADDRESSES .load_addresses = true, .loads_leave_zeros = true
/* The figures of isolation_ucodes in Linux's events/intel/core.c. */
#define ISOLATION(...) .isolation = LIST(isolating_microcode, __VA_ARGS__)

/* Linux trusts no revision for a stepping that its table lacks. */
#define NO_MICROCODE(model, listed) \
    ERRATUM(PEBS_OLD_MICROCODE, UNNUMBERED("Linux's pebs_ucodes"), ON_MODEL(model), \
            .steppings = BITS(15, 0) & ~(listed))
#define OLD_MICROCODE(model, stepping, fixed) \
    ERRATUM(PEBS_OLD_MICROCODE, UNNUMBERED("Linux's pebs_ucodes"), ON_MODEL(model), \
            .steppings = BIT(stepping), .fixed_in_microcode = (fixed))

/* The servers' offcore registers name more suppliers, as Haswell's all do. */
#define CLIENT_OFFCORE OFFCORE(0x3f807f8fff, 0x3f807f8fff)
#define SERVER_OFFCORE OFFCORE(0x3fffff8fff, 0x3fffff8fff)

#define BRIDGE \
    .traits = TRAIT_UNCORE_PMI | TRAIT_COALESCED_COUNTERS, .pmi_order = PMI_UNMASK_FIRST, \
    .events = {EVENTS, UNIT_MASKS(BRANCHES), RESTRICTED(L1_EVENTS, ALL_BRANCHES)}, \
    TOPDOWN(0x030d), .lbr = {HIGH_STACK(16), FILTERS}, \
    .pebs = {PEBS(0x01c2), .precise_store = 0x02cd, \
             .load_latency = {BIG_CORE_LATENCY, NEHALEM_DATA_SOURCE}}

/* Most disputes concern PMC4 to PMC7, which exist only without Hyper-Threading. */
#define SANDY_BRIDGE \
    .name = "Sandy Bridge", BRIDGE, .perf_events = sandy_bridge_perf, \
    .constraints = {TABLE(sandy_bridge_counting), TABLE(sandy_bridge_pebs), \
                    .precise_cycles = UOP_CYCLES, EXTRA_EVENTS(OFFCORE_AND_LATENCY_EVENTS)}, \
    DISPUTES(COUNTING(PMCS(4, 7), 0x0180010e, 0x01a0010e, 0x023c, 0x0279, 0x019c, 0x0100019c, \
                      0x0180019c, 0x0200019c, 0x0300019c, 0x0400019c, 0x0480019c, 0x01b7, 0x01bb, \
                      0x018001c2, 0x0a8001c2, 0x04c4, 0x04c5, 0x01001eca, 0x02d4), \
             COUNTING(PMCS(0, 1) | PMCS(3, 7), 0x01000248)), \
    ERRATA(ERRATUM(SIBLING_LEAK, "BJ122", ON_ALL), OLD_MICROCODE(0x2a, 7, 0x28), \
           OLD_MICROCODE(0x2d, 6, 0x618), OLD_MICROCODE(0x2d, 7, 0x70c), \
           NO_MICROCODE(0x2a, BIT(7)), NO_MICROCODE(0x2d, BITS(7, 6)), \
           STUCK_AT_ZERO(0x2a), COPIED_STATUS)

#define IVY_BRIDGE \
    .name = "Ivy Bridge", BRIDGE, .perf_events = ivy_bridge_perf, \
    .constraints = {TABLE(ivy_bridge_counting), TABLE(ivy_bridge_pebs), \
                    .precise_cycles = UOP_CYCLES, .skidless_cycles = SKIDLESS_CYCLES, \
                    EXTRA_EVENTS(OFFCORE_AND_LATENCY_EVENTS)}, \
    DISPUTES(COUNTING(PMCS(4, 7), 0x0180010e, 0x01a0010e, 0x023c, 0x018001b1, 0x01b7, 0x01bb, \
                      0x018001c2, 0x01a001c2, 0x0a8001c2, 0x04c4, 0x04c5, 0x01001eca), \
             COUNTING(PMCS(0, 2) | PMCS(4, 7), 0x01cd, 0x02cd)), \
    ERRATA(ERRATUM(SIBLING_LEAK, "BV98", ON_ALL), COPIED_STATUS)

const struct core sandy_bridge_to_skylake[] = {
    {SANDY_BRIDGE, MODELS(INTEL(0x2a)), .extra = {CLIENT_OFFCORE, THRESHOLD}},
    {SANDY_BRIDGE, MODELS(INTEL(0x2d)), .extra = {SERVER_OFFCORE, THRESHOLD}},
    {IVY_BRIDGE, MODELS(INTEL(0x3a)), .extra = {CLIENT_OFFCORE, THRESHOLD}},
    {IVY_BRIDGE, MODELS(INTEL(0x3e)), .extra = {SERVER_OFFCORE, THRESHOLD}},
    {
        .name = "Haswell",
        MODELS(INTEL(0x3c), INTEL(0x3f), INTEL(0x45), INTEL(0x46)),
        .perf_events = haswell_perf,
        .traits = TRAIT_UNCORE_PMI,
        .pmi_order = PMI_UNMASK_LAST,
        .events = {EVENTS, UNIT_MASKS(BRANCHES), RESTRICTED(L1_EVENTS, ALL_BRANCHES, L2_STALLS)},
        TOPDOWN(0x030d),
        .constraints = {TABLE(haswell_counting), TABLE(haswell_pebs), .precise_cycles = UOP_CYCLES,
                        .skidless_cycles = SKIDLESS_CYCLES,
                        EXTRA_EVENTS(OFFCORE_AND_LATENCY_EVENTS)},
        DISPUTES(COUNTING(PMCS(4, 7), 0x0180010e, 0x01a0010e, 0x023c, 0x0279, 0x019c, 0x0100019c,
                          0x0180019c, 0x0200019c, 0x0300019c, 0x0400019c, 0x020002a3, 0x050005a3,
                          0x060006a3, 0x010001b1, 0x018001b1, 0x020001b1, 0x030001b1, 0x040001b1,
                          0x01b7, 0x01bb, 0x11bc, 0x12bc, 0x14bc, 0x18bc, 0x21bc, 0x22bc, 0x24bc,
                          0x28bc, 0x41bc, 0x42bc, 0x44bc, 0x48bc, 0x81bc, 0x82bc, 0x84bc, 0x88bc,
                          0x018001c2, 0x01a001c2, 0x108001c2, 0x04c4, 0x04c5, 0x01c9, 0x02c9,
                          0x04c9, 0x08c9, 0x10c9, 0x20c9, 0x40c9, 0x80c9, 0x01001eca),
                 SAMPLING(PMCS(0, 2), 0x01cd)),
        .extra = {SERVER_OFFCORE, THRESHOLD},
        .lbr = {HIGH_STACK(16), CALL_STACK_FILTERS},
        .pebs = {PEBS(0x01c2), LOAD_ADDRESSES,
                 .load_latency = {BIG_CORE_LATENCY, NEHALEM_DATA_SOURCE},
                 ISOLATION({0x3c, BIT(3), 0x1f}, {0x3f, BIT(2), 0x37}, {0x3f, BIT(4), 0x0a},
                           {0x45, BIT(1), 0x1e}, {0x46, BIT(1), 0x15})},
        ERRATA(ERRATUM(SIBLING_LEAK, "HSD29", ON_ALL), ERRATUM(PEBS_SHORT_PERIOD, "HSD11", ON_ALL),
               /* Intel's list gives these numbers for fixed counter 0; the link is unconfirmed. */
               ERRATUM(SHORT_PERIOD_STORM, "HSD140, HSD143", ON_ALL),
               ERRATUM(LBR_DOUBLE_ABORT, UNNUMBERED("Linux's lbr_double_abort"), ON_ALL),
               CALL_STACK_DRIFT, COPIED_STATUS),
    },
    {
        .name = "Broadwell",
        MODELS(INTEL(0x3d), INTEL(0x47), INTEL(0x4f), INTEL(0x56)),
        .perf_events = broadwell_perf,
        .traits = TRAIT_UNCORE_PMI,
        .pmi_order = PMI_UNMASK_LAST,
        .events = {EVENTS, UNIT_MASKS(BRANCHES), RESTRICTED(L1_EVENTS, ALL_BRANCHES)},
        TOPDOWN(0x030d),
        .constraints = {TABLE(broadwell_counting), TABLE(broadwell_pebs),
                        .precise_cycles = UOP_CYCLES, .skidless_cycles = SKIDLESS_CYCLES,
                        EXTRA_EVENTS(OFFCORE_AND_LATENCY_EVENTS)},
        /* From Linux's copy of the list, for the events that the cases run. That copy has no
         * counters for Hyper-Threading off, so the second row follows Haswell and Skylake. */
        DISPUTES(COUNTING(PMC(0) | PMCS(2, 7), 0x01c0),
                 COUNTING(PMCS(4, 7), 0x01b7, 0x01bb, 0x04c4)),
        .extra = {SERVER_OFFCORE, THRESHOLD},
        .lbr = {HIGH_STACK(16), CALL_STACK_FILTERS},
        .pebs = {PEBS(0x01c2), LOAD_ADDRESSES,
                 .load_latency = {BIG_CORE_LATENCY, NEHALEM_DATA_SOURCE},
                 ISOLATION({0x3d, BIT(4), 0x23}, {0x47, BIT(1), 0x14}, {0x4f, BIT(1), 0x0b000014},
                           {0x56, BIT(2), 0x10}, {0x56, BIT(3), 0x07000009},
                           {0x56, BIT(4), 0x0f000009}, {0x56, BIT(5), 0x0e000002})},
        ERRATA(ERRATUM(PEBS_SHORT_PERIOD, "BDM11", ON_ALL),
               ERRATUM(PEBS_PERIOD_LOW_BITS, "BDM55", ON_ALL),
               ERRATUM(UPPER_PMCS_NEED_OS, UNNUMBERED("likwid's issue 59"), ON_ALL),
               CALL_STACK_DRIFT, COPIED_STATUS),
    },
    {
        /* To Comet Lake, and the servers to Cooper Lake. Linux has no tables for Cannon Lake,
         * model 0x66, and likwid drives it as this core. */
        .name = "Skylake",
        MODELS(INTEL(0x4e), INTEL(0x55), INTEL(0x5e), INTEL(0x66), INTEL(0x8e), INTEL(0x9e),
               INTEL(0xa5), INTEL(0xa6)),
        .perf_events = skylake_perf,
        .traits = TRAIT_UNCORE_PMI,
        .pmi_order = PMI_UNMASK_LAST,
        /* No branch event sets bit 7 of the unit mask. Earlier cores leak stores to the sibling. */
        .events = {EVENTS, UNIT_MASKS(BRANCHES, {0x82d0, COUNTS_STORES}),
                   RESTRICTED(L1_EVENTS, ALL_BRANCHES, L2_STALLS)},
        TOPDOWN(0x010d),
        .constraints = {TABLE(skylake_counting), TABLE(skylake_pebs),
                        .precise_cycles = INSTRUCTION_CYCLES, .skidless_cycles = SKIDLESS_CYCLES,
                        EXTRA_EVENTS(OFFCORE_AND_LATENCY_EVENTS, {0x01c6, EXTRA_FRONTEND})},
        DISPUTES(COUNTING(PMCS(0, 3), 0x0a8001c0),
                 COUNTING(PMCS(4, 7), 0x140014a3, 0x01b7, 0x01bb, 0x04c4, 0x04c5, 0x04d4),
                 SAMPLING(PMC(0) | PMCS(2, 3), 0x0a8001c0)),
        .extra = {SERVER_OFFCORE, THRESHOLD, FRONTEND(0x7fff17, 0x73ff17)},
        .lbr = {HIGH_STACK(32), CALL_STACK_FILTERS},
        .pebs = {PEBS(0), LOAD_ADDRESSES,
                 .load_latency = {BIG_CORE_LATENCY, PMCS(0, 2), NEHALEM_DATA_SOURCE},
                 .frontend = {0x01c6, .width = 4, .has_no_more_slots = true},
                 ISOLATION({0x4e, BIT(3), 0x7c}, {0x55, BIT(3), 0x21},
                           {0x55, BITS(7, 4) | BIT(11), 0}, {0x5e, BIT(3), 0x7c},
                           {0x8e, BITS(12, 9), 0x4e}, {0x9e, BITS(13, 9), 0x4e})},
        ERRATA(ERRATUM(TSX_TAKES_PMC3, "Intel document 604224",
                       .applies = transactions_borrow_a_counter),
               ERRATUM(LBR_STAYS_FROZEN, UNNUMBERED("Linux's commit af3bdb991a5c"), ON_ALL),
               CALL_STACK_DRIFT),
    },
    {0},
};
/* clang-format on */
