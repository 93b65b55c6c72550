/* The PMU of one CPU: its core design, narrowed by its CPUID to the registers and bits that exist.
 */
#pragma once

#include "tools/pmusim/designs/design.h"
#include "tools/pmusim/designs/records.h"

#define MAX_PER_KIND 32
#define MAX_FIXED    7
#define MAX_COUNTERS (FIRST_FIXED_COUNTER + MAX_FIXED)

#define PEBS_MAX_WORDS                                                                             \
    (ARCH_SNAPSHOT + SNAPSHOT_HEADER_WORDS + MAX_COUNTERS + SNAPSHOT_METRICS_WORDS)

/* Registers that differ only by their index. Most kinds have a single register. */
enum register_kind {
    REG_PMC,
    REG_EVTSEL,
    REG_FIXED_CTR,
    REG_FIXED_CTRL,
    REG_PMC_CFG_B,
    REG_FIXED_CFG_B,
    REG_PMC_CFG_C,
    REG_FIXED_CFG_C,
    REG_GLOBAL_CTRL,
    REG_STATUS,
    REG_STATUS_RESET,
    REG_STATUS_SET,
    REG_INUSE,
    REG_METRICS,
    REG_CAPABILITIES,
    REG_DEBUGCTL,
    REG_LBR_CTL, /* on AMD, DBG_EXTN_CFG */
    REG_LBR_DEPTH,
    REG_LBR_SELECT,
    REG_LBR_TOS,
    REG_LBR_FROM,
    REG_LBR_TO,
    REG_LBR_INFO,
    REG_LAST_BRANCH, /* AMD's single record, in the order of the next */
    REG_LER,         /* the source, then the target */
    REG_LER_INFO,
    REG_BRS_CTL,
    REG_BRS_FROM,
    REG_BRS_TO,
    REG_IBS_CTL,
    REG_IBS_FETCH_CTL,
    REG_IBS_OP_CTL,
    REG_IBS_FETCH_LINEAR, /* from here to the branch target, they hold a sample */
    REG_IBS_FETCH_PHYSICAL,
    REG_IBS_FETCH_EXTENDED,
    REG_IBS_OP_RIP,
    REG_IBS_OP_DATA,
    REG_IBS_OP_DATA2,
    REG_IBS_OP_DATA3,
    REG_IBS_OP_DATA4,
    REG_IBS_DATA_LINEAR,
    REG_IBS_DATA_PHYSICAL,
    REG_IBS_BRANCH_TARGET,
    REG_DS_AREA,
    REG_PEBS_ENABLE,
    REG_PEBS_DATA_CFG,
    REG_PEBS_BASE,
    REG_PEBS_INDEX,
    REG_LOAD_LATENCY,
    REG_FRONTEND,
    REG_OFFCORE,
    REG_OFF_MODULE,
    REG_SNOOP,
    REG_TSX_FORCE_ABORT,
    REG_MISC_ENABLE,
    REG_SMI_COUNT,
    REG_MICROCODE,
    REG_LS_CFG,
    REGISTER_KINDS,
};

/* A register, under whichever address it is reached. */
struct register_id {
    enum register_kind kind;
    unsigned index;
};

enum write_rule {
    WRITE_PLAIN,
    WRITE_SIGN_EXTENDED,  /* from bit 31; the high half is ignored */
    WRITE_MASKED,         /* reserved bits are dropped */
    WRITE_CANONICAL,      /* apart from the register's flags */
    WRITE_MADE_CANONICAL, /* what the architectural LBR does is a guess */
    WRITE_NEVER,
};

/* Where a kind of register lies in the MSR space. Two rows for one kind are aliases. */
struct register_row {
    enum address_set set;
    uint32_t address, count, stride;
    enum register_kind kind;
    enum write_rule rule;
};

struct cost {
    uint16_t uops;
    uint16_t latency; /* cycles from the previous retirement; 0 if the two can share a cycle */
};

struct core_timing {
    unsigned width;  /* uops retired in a cycle */
    unsigned window; /* uops that can start while the first of them waits */
    struct cost costs[COST_CLASS_COUNT];
    unsigned load_latency[LEVEL_COUNT];
    unsigned misprediction_latency;
    unsigned interrupt_latency;
};

struct ratio {
    uint32_t numerator, denominator;
};

/* A write that sets a bit which is neither writable nor read-only raises #GP. */
struct register_config {
    uint32_t present; /* a bit for each index */
    uint64_t writable[MAX_PER_KIND];
    uint64_t read_only;
    uint64_t flags; /* bits of an address register that are not part of the address */
    uint64_t at_reset;
};

struct pmu_config {
    struct identity identity;
    const struct core_design *design;
    unsigned version;              /* Intel's perfmon version, or 2 for AMD's PerfMonV2 */
    unsigned address_sets;         /* a bit for each address_set */
    uint64_t counters;             /* as in IA32_PERF_GLOBAL_CTRL */
    uint64_t event_bits;           /* those of a selector that name the event */
    uint32_t architectural_events; /* a bit for each, in CPUID's order */
    unsigned general_width, fixed_width, address_width;
    uint64_t capabilities; /* the design's and its formats, or the recorded register */
    unsigned pebs_format;
    uint64_t pebs_counters, no_skid_counters; /* as in struct pebs_design */
    uint64_t pebs_groups;                     /* of architectural records, as in CFG_C */
    uint64_t reloadable_counters;             /* by automatic counter reload */
    uint64_t selectors_at_reset[MAX_PER_KIND];
    uint64_t owned_counters; /* those that a replayed machine's firmware had enabled */
    enum lbr_format lbr_format;
    unsigned lbr_entries;
    bool lbr_names_comparison; /* as the source of the branch that it is fused with */
    unsigned lbr_depths;       /* bit N offers 8 * (N + 1) entries */
    uint64_t lbr_ctl_implied;  /* filters that the CPU lacks, and so lets everything through */
    uint64_t ibs_caps;         /* as in leaf 0x8000001B */
    bool has_bts;
    bool is_kvm_guest;
    bool has_any_thread;
    bool pmi_masks_lvtpc;
    bool freezes_by_status; /* otherwise a freeze on PMI clears the enable bits */
    struct ratio crystal_per_tsc;
    struct register_config registers[REGISTER_KINDS];
};

void config_from_cpuid(struct pmu_config *config, struct cpuid_table cpuid);

struct core_timing config_timing(const struct pmu_config *config);

/* NULL if the selector names nothing that this general counter can count. */
const struct event_row *config_find_event(const struct pmu_config *config, unsigned counter,
                                          uint64_t selector);

/* Whether CPUID offers this unit mask and event. */
bool config_is_architectural(const struct pmu_config *config, uint64_t code);

/* pebs_layout.c. The quadwords in this CPU's longest PEBS record, and the bits of one of them that
 * may hold anything. */
unsigned config_pebs_words(const struct pmu_config *config);
uint64_t config_pebs_reserved_bits(const struct pmu_config *config, unsigned word);

/* NULL if this CPU has no PMU register at the address. */
const struct register_row *config_find_register(const struct pmu_config *config, uint32_t address,
                                                struct register_id *id);

/* Whether the address belongs to the PMU on any CPU, so that it raises #GP on the others. */
bool is_pmu_address(uint32_t address);

static inline bool config_has(const struct pmu_config *config, enum register_kind kind)
{
    return config->registers[kind].present != 0;
}

static inline bool config_has_arch_pebs(const struct pmu_config *config)
{
    return config_has(config, REG_PEBS_BASE);
}

static inline struct register_id register_for(unsigned counter, enum register_kind general,
                                              enum register_kind fixed)
{
    if (counter < FIRST_FIXED_COUNTER)
        return (struct register_id){general, counter};
    return (struct register_id){fixed, counter - FIRST_FIXED_COUNTER};
}

static inline struct register_id counter_register(unsigned counter)
{
    return register_for(counter, REG_PMC, REG_FIXED_CTR);
}

static inline struct register_id cfg_b_register(unsigned counter)
{
    return register_for(counter, REG_PMC_CFG_B, REG_FIXED_CFG_B);
}

static inline struct register_id cfg_c_register(unsigned counter)
{
    return register_for(counter, REG_PMC_CFG_C, REG_FIXED_CFG_C);
}
