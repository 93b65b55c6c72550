/* Which defects of a register's bit the calm model hides. A defect is visible unless a rule here
 * says why not. selftest/model/test_population.c holds the rules to the model's behaviour. */
#include "tools/pmusim/population.h"

#include "tools/pmusim/cpuid/leaves.h"
#include "tools/pmusim/pmu/ibs.h"

#define CAPABILITY_FIELDS                                                                          \
    (CAPABILITY_LBR_FORMAT | CAPABILITY_PEBS_TRAP | CAPABILITY_PEBS_ARCH_REGS |                    \
     CAPABILITY_PEBS_FORMAT | CAPABILITY_SMM_FREEZE | CAPABILITY_FW_WRITE |                        \
     CAPABILITY_PEBS_BASELINE | CAPABILITY_PERF_METRICS | CAPABILITY_PEBS_TIMING_INFO)

#define NOT_MODELLED(what) "would matter on silicon, but is not modelled: " what

static const char only_value[] = "the bit has that value on a healthy CPU, whatever is written";

uint64_t defined_bits(const struct pmu_config *config, struct register_id id)
{
    uint64_t depths = 0;

    switch (id.kind) {
    case REG_STATUS:
        return config->registers[REG_STATUS_RESET].writable[0];
    case REG_INUSE:
        return config->counters | INUSE_PMI;
    case REG_CAPABILITIES:
        return CAPABILITY_FIELDS;
    case REG_MISC_ENABLE:
    case REG_IBS_CTL:
        return config->registers[id.kind].read_only;
    case REG_LAST_BRANCH:
    case REG_LER:
        /* Zen 5 reserves the rest: kvm-unit-tests, AMD_LBR_RECORD_IP_BITS. */
        return config->registers[id.kind].writable[id.index] &
               (config->identity.is_amd ? BITS(56, 0) : UINT64_MAX);
    case REG_LBR_DEPTH:
        FOR_EACH_BIT (index, config->lbr_depths)
            depths |= (uint64_t)(index + 1) * LBR_DEPTH_UNIT;
        return depths;
    default:
        return config->registers[id.kind].writable[id.index];
    }
}

/* The codes and flags of all the events that a general counter has in the model's tables. */
static struct event_row union_of_events(const struct pmu_config *config, unsigned counter)
{
    struct event_row all = {0};

    for (size_t i = 0; i < MAX_EVENT_TABLES && config->design->events[i]; i++) {
        for (const struct event_row *event = config->design->events[i]; event->code; event++) {
            if (event->counters & BIT(counter)) {
                all.code |= event->code;
                all.flags |= event->flags;
            }
        }
    }
    return all;
}

static bool some_event_sets(const struct pmu_config *config, unsigned counter, uint64_t bit)
{
    if (union_of_events(config, counter).code & bit)
        return true;
    /* The architectural events are in no design's table. */
    for (uint64_t code = bit; code <= EVTSEL_CODE; code = (code + 1) | bit) {
        if (config_find_event(config, counter, code))
            return true;
    }
    return false;
}

static bool can_sample(const struct pmu_config *config, unsigned counter)
{
    return config->pebs_counters & BIT(counter);
}

static const char *no_effect_of_any_thread(const struct population *population, unsigned counter)
{
    const struct pmu_config *config = population->config;

    if (!config->has_any_thread)
        return "this CPU gives AnyThread no function";
    /* On a counter without skid, the bit at least brings the skid back. */
    if (can_sample(config, counter) && config->no_skid_counters & BIT(counter))
        return NULL;
    if (!population->has_sibling)
        return "AnyThread needs a sibling, and this CPU has none";
    if (counter == FIRST_FIXED_COUNTER + 1 || counter == REFERENCE_COUNTER)
        return NOT_MODELLED("AnyThread on a clock");
    return NULL;
}

static const char *no_effect_of_adaptive(const struct pmu_config *config, unsigned counter)
{
    return can_sample(config, counter) ? NULL : "this counter writes no PEBS records";
}

static const char *no_effect_in_selector(const struct population *population, unsigned counter,
                                         uint64_t bit)
{
    const struct pmu_config *config = population->config;

    if (bit & config->event_bits)
        return some_event_sets(config, counter, bit) ? NULL
                                                     : NOT_MODELLED("any event that sets this bit");
    if (bit == EVTSEL_PC)
        return NOT_MODELLED("pin control");
    if (bit == EVTSEL_IN_TXCP)
        return NOT_MODELLED("counts inside a transaction");
    if (bit == EVTSEL_ANY)
        return no_effect_of_any_thread(population, counter);
    return bit == EVTSEL_ADAPTIVE ? no_effect_of_adaptive(config, counter) : NULL;
}

static const char *no_effect_in_fixed_control(const struct population *population, uint64_t bit)
{
    FOR_EACH_BIT (index, population->config->registers[REG_FIXED_CTR].present) {
        if (bit == FIXED_CTRL_ANY << index * FIXED_CTRL_WIDTH)
            return no_effect_of_any_thread(population, FIRST_FIXED_COUNTER + index);
        if (bit == FIXED_CTRL_ADAPTIVE << index * FIXED_CTRL_WIDTH)
            return no_effect_of_adaptive(population->config, FIRST_FIXED_COUNTER + index);
    }
    return NULL;
}

static const char *no_effect_in_debugctl(const struct pmu_config *config, uint64_t bit)
{
    if (bit == DEBUGCTL_LBR)
        return config_has(config, REG_LBR_TOS) || config_has(config, REG_LAST_BRANCH)
                   ? NULL
                   : "this CPU has no record that the bit turns on";
    if (bit & (DEBUGCTL_FREEZE_LBRS_ON_PMI | DEBUGCTL_FREEZE_PERFMON_ON_PMI))
        return NULL;
    if (bit == DEBUGCTL_FREEZE_WHILE_SMM)
        return "it acts only during an SMI, and the calm model has none";
    if (bit & DEBUGCTL_BRANCH_TRACE)
        return config->has_bts ? NULL : "this CPU has no branch trace store";
    return NOT_MODELLED("debug traps, pins and uncore PMIs");
}

static const char *no_effect_in_pebs_enable(const struct pmu_config *config, uint64_t bit)
{
    unsigned counter = lowest_bit(bit) - PEBS_ENABLE_LL_SHIFT;

    if (!(bit & config->design->pebs.facility_bits) || bit == PEBS_ENABLE_PS ||
        union_of_events(config, counter).flags & EVENT_LOAD_LATENCY)
        return NULL;
    return NOT_MODELLED("load latency on this counter");
}

/* Whether clearing the bit can take a value of the field from the limit or above to below it. */
static bool decides(uint64_t field, uint64_t bit, uint64_t limit)
{
    uint64_t weight = bit >> lowest_bit(field), largest = field >> lowest_bit(field);

    for (uint64_t value = limit; value < limit + weight && value <= largest; value++) {
        if (value & weight)
            return true;
    }
    return false;
}

static const char *no_effect_in_threshold(const struct pmu_config *config, uint64_t bit)
{
    struct core_timing timing = config_timing(config);

    for (enum cache_level level = 0; level < LEVEL_COUNT; level++) {
        if (decides(LD_LAT_THRESHOLD, bit, timing.load_latency[level]))
            return NULL;
    }
    return NOT_MODELLED("a load whose latency this bit would decide on");
}

static const char *no_effect_in_frontend(const struct pmu_config *config, uint64_t bit)
{
    struct core_timing timing = config_timing(config);

    if (bit & FRONTEND_EVTSEL)
        return bit & FRONTEND_IDQ_READ_BUBBLES ? NULL
                                               : NOT_MODELLED("FRONTEND_RETIRED's other forms");
    if (bit & FRONTEND_BUBBLE_LENGTH
            ? decides(FRONTEND_BUBBLE_LENGTH, bit, timing.misprediction_latency)
            : decides(FRONTEND_BUBBLE_WIDTH, bit, timing.width + 1))
        return NULL;
    return NOT_MODELLED("a gap whose length or width this bit would decide on");
}

static const char *no_effect_in_offcore(const struct pmu_config *config, uint64_t bit)
{
    if (bit & (OFFCORE_DMND_DATA_RD | OFFCORE_DMND_RFO | OFFCORE_ANY_RESPONSE |
               config->design->offcore_memory))
        return NULL;
    return NOT_MODELLED("this kind of offcore request or response");
}

static const char *no_effect_in_off_module(uint64_t bit)
{
    if (bit & (OFFCORE_DMND_DATA_RD | OFFCORE_DMND_RFO | OMR_SHARED_CACHE | OMR_MEMORY_REGION_1 |
               OMR_NO_SNOOP | OMR_ANY_RESPONSE))
        return NULL;
    return NOT_MODELLED("this kind of off-module request or response");
}

static const char *no_effect_in_data_cfg(uint64_t bit)
{
    if ((bit & DATA_CFG_LBR_ENTRIES) >> DATA_CFG_LBR_SHIFT < MAX_PER_KIND)
        return NULL;
    return "no legal value sets it: it asks for more entries than any LBR has";
}

/* The bits that the calm model can set in a latency of one of these levels. */
static uint64_t latency_bits(const struct pmu_config *config, uint64_t levels, uint64_t field)
{
    struct core_timing timing = config_timing(config);
    uint64_t bits = 0;

    FOR_EACH_BIT (level, levels)
        bits |= timing.load_latency[level];
    return in_field(bits, field);
}

static uint64_t retire_time_bits(const struct pmu_config *config)
{
    struct core_timing timing = config_timing(config);
    uint64_t bits = 0;

    FOR_EACH_BIT (level, BEYOND_L1)
        bits |= IBS_TAG_TO_RETIRE + timing.load_latency[level];
    for (enum cost_class cost = 0; cost < COST_CLASS_COUNT; cost++)
        bits |= IBS_TAG_TO_RETIRE + timing.costs[cost].latency;
    return in_field(bits, IBS_DATA_TAG_TO_RETIRE) | IBS_COMPLETION_TO_RETIRE;
}

/* The bits of a register that no sample of the calm model sets, and that control nothing. */
static uint64_t never_sampled(const struct pmu_config *config, enum register_kind kind)
{
    switch (kind) {
    case REG_IBS_FETCH_CTL:
        return IBS_FETCH_TLB |
               (IBS_FETCH_LATENCY &
                ~latency_bits(config, BIT(LEVEL_L1) | BIT(LEVEL_MEMORY), IBS_FETCH_LATENCY));
    case REG_IBS_FETCH_PHYSICAL:
        return ~low_bits(RAM_BITS);
    case REG_IBS_DATA_PHYSICAL:
        return ~low_bits(PHYSICAL_BITS);
    case REG_IBS_FETCH_EXTENDED:
    case REG_IBS_OP_DATA4:
        return UINT64_MAX;
    case REG_IBS_OP_DATA:
        return IBS_DATA_RIP_INVALID | ((IBS_DATA_TAG_TO_RETIRE | IBS_DATA_COMPLETION_TO_RETIRE) &
                                       ~retire_time_bits(config));
    case REG_IBS_OP_DATA2:
        return ~(uint64_t)IBS_SOURCE_DRAM; /* which has the bits of the other sources */
    case REG_IBS_OP_DATA3:
        return ~(IBS_DATA3_LOAD | IBS_DATA3_STORE | IBS_DATA3_MISS | IBS_DATA3_LOCKED |
                 IBS_DATA3_NO_MAB | IBS_DATA3_LINEAR_VALID | IBS_DATA3_PHYSICAL_VALID |
                 IBS_DATA3_L2_MISS | IBS_DATA3_PREFETCH |
                 latency_bits(config, BEYOND_L1, IBS_DATA3_LATENCY));
    case REG_BRS_TO:
        return BRS_TO_RESERVED;
    default:
        return 0;
    }
}

/* Why the model does the same whether a control bit is set or clear. */
static const char *why_no_effect(const struct population *population, struct register_id id,
                                 uint64_t bit)
{
    const struct pmu_config *config = population->config;

    switch (id.kind) {
    case REG_EVTSEL:
        return no_effect_in_selector(population, id.index, bit);
    case REG_FIXED_CTRL:
        return no_effect_in_fixed_control(population, bit);
    case REG_PMC_CFG_C:
    case REG_FIXED_CFG_C:
        return bit & CFG_C_OTHER_STATE ? NOT_MODELLED("registers beyond those of AVX") : NULL;
    case REG_DEBUGCTL:
        return no_effect_in_debugctl(config, bit);
    case REG_PEBS_ENABLE:
        return no_effect_in_pebs_enable(config, bit);
    case REG_PEBS_BASE:
        return bit >> RAM_BITS ? NOT_MODELLED("memory at such an address") : NULL;
    case REG_PEBS_DATA_CFG:
        return no_effect_in_data_cfg(bit);
    case REG_LOAD_LATENCY:
        return no_effect_in_threshold(config, bit);
    case REG_FRONTEND:
        return no_effect_in_frontend(config, bit);
    case REG_OFFCORE:
        return no_effect_in_offcore(config, bit);
    case REG_OFF_MODULE:
        return no_effect_in_off_module(bit);
    case REG_SNOOP:
        return NOT_MODELLED("snoop events");
    case REG_TSX_FORCE_ABORT:
        return NOT_MODELLED("transactions that commit");
    default:
        return NULL;
    }
}

static bool is_ever_in_status(const struct pmu_config *config, uint64_t bit)
{
    return bit & (config->counters | config->registers[REG_STATUS_SET].writable[0]) ||
           (bit == STATUS_OVF_DS_BUFFER && config_has(config, REG_PEBS_ENABLE));
}

static bool is_in_every_depth(const struct pmu_config *config, uint64_t bit)
{
    FOR_EACH_BIT (index, config->lbr_depths) {
        if (!((uint64_t)(index + 1) * LBR_DEPTH_UNIT & bit))
            return false;
    }
    return true;
}

static bool refuses_writes(const struct pmu_config *config, enum register_kind kind)
{
    switch (kind) {
    case REG_STATUS:
    case REG_INUSE:
    case REG_CAPABILITIES:
    case REG_LAST_BRANCH:
    case REG_IBS_CTL:
    case REG_IBS_FETCH_LINEAR ... REG_IBS_FETCH_EXTENDED:
        return true;
    default:
        return kind == REG_LER && config->identity.is_amd;
    }
}

const char *why_invisible(const struct population *population, struct register_id id,
                          enum bit_defect defect, uint64_t bit)
{
    const struct pmu_config *config = population->config;
    const struct register_config *registers = &config->registers[id.kind];
    bool is_constant = id.kind == REG_CAPABILITIES || registers->read_only & bit;

    if (defect == BIT_REJECTED)
        return refuses_writes(config, id.kind) ? "every write to this register raises #GP anyway"
                                               : NULL;
    /* A bit that only reports has nothing to read back, so ignoring it is sticking it at 0. */
    if (is_constant)
        return (defect == BIT_STUCK1) == ((registers->at_reset & bit) != 0) ? only_value : NULL;
    if (defect == BIT_STUCK1)
        return id.kind == REG_LBR_DEPTH && is_in_every_depth(config, bit) ? only_value : NULL;
    if ((id.kind == REG_STATUS || id.kind == REG_STATUS_RESET) && !is_ever_in_status(config, bit))
        return NOT_MODELLED("anything that sets this status bit");
    /* Where a write is taken, reading it back shows a bit that is stuck. */
    if (never_sampled(config, id.kind) & bit &&
        (defect == BIT_IGNORED || refuses_writes(config, id.kind)))
        return NOT_MODELLED("a sample that sets this bit");
    return defect == BIT_IGNORED ? why_no_effect(population, id, bit) : NULL;
}
