/* Describing a PMU that leaf 0xA enumerates. */
#include "drivers/cores/core.h"
#include "drivers/pmu/pmu.h"

/* The addresses that follow these blocks belong to other registers. Arrow Lake, at version 5, fills
 * the first two. IA32_FIXED_CTR_CTRL has fields for eight counters. */
#define GENERAL_BLOCK_LENGTH  10
#define FIXED_BLOCK_LENGTH    7
#define FIXED_V6_BLOCK_LENGTH 8

#define LEVEL_1_METRICS 4
#define LEVEL_2_METRICS 8

/* SDM 3B table 18-1, and the KVM selftests' pmu.h. */
static const uint64_t arch_events[ARCH_EVENT_COUNT] = {
    [EVENT_CORE_CYCLES] = EVTSEL_EVENT(0x3c, 0x00),
    [EVENT_INSTRUCTIONS] = EVTSEL_EVENT(0xc0, 0x00),
    [EVENT_REFERENCE_CYCLES] = EVTSEL_EVENT(0x3c, 0x01),
    [EVENT_LLC_REFERENCES] = EVTSEL_EVENT(0x2e, 0x4f),
    [EVENT_LLC_MISSES] = EVTSEL_EVENT(0x2e, 0x41),
    [EVENT_BRANCHES] = EVTSEL_EVENT(0xc4, 0x00),
    [EVENT_BRANCH_MISSES] = EVTSEL_EVENT(0xc5, 0x00),
    [EVENT_TOPDOWN_SLOTS] = EVTSEL_EVENT(0xa4, 0x01),
    [EVENT_TOPDOWN_BACKEND_BOUND] = EVTSEL_EVENT(0xa4, 0x02),
    [EVENT_TOPDOWN_BAD_SPECULATION] = EVTSEL_EVENT(0x73, 0x00),
    [EVENT_TOPDOWN_FRONTEND_BOUND] = EVTSEL_EVENT(0x9c, 0x01),
    [EVENT_TOPDOWN_RETIRING] = EVTSEL_EVENT(0xc2, 0x02),
    [EVENT_LBR_INSERTS] = EVTSEL_EVENT(0xe4, 0x01),
};

uint64_t pmu_addressable_counters(unsigned version)
{
    if (version >= 6)
        return GENERAL_COUNTERS | low_bits(FIXED_V6_BLOCK_LENGTH) << FIRST_FIXED_COUNTER;
    return low_bits(GENERAL_BLOCK_LENGTH) | low_bits(version >= 2 ? FIXED_BLOCK_LENGTH : 0)
                                                << FIRST_FIXED_COUNTER;
}

/* Both corrections are those of Linux's intel_pmu_init(). A hypervisor may really have taken the
 * counters away. */
static void add_unlisted_counters(struct pmu *pmu)
{
    const struct core *core = pmu->core;

    if (core->traits & TRAIT_UNLISTED_FIXED_COUNTERS && pmu->version >= 2 &&
        ~pmu->counters & THREE_FIXED_COUNTERS && !pmu->claims.fixed_counters_withheld) {
        pmu->counters |= THREE_FIXED_COUNTERS;
        pmu->quirks |= QUIRK_UNLISTED_FIXED_COUNTERS;
    }
    if (!core->own_counters || !claims_hybrid(&pmu->claims))
        return;
    if (pmu->counters == core->own_counters) {
        pmu->quirks |= QUIRK_HYBRID_BIT_ALONE;
    } else if (pmu->counters == core->hybrid_counters && !pmu->claims.hybrid_counters_withheld) {
        pmu->counters = core->own_counters;
        pmu->quirks |= QUIRK_HYBRID_SUBSET;
    }
}

/* Leaf 0xA has what all of a hybrid part's cores share, and leaf 0x23 what this one has. */
static void describe_counters(struct pmu *pmu)
{
    struct cpuid leaf = pmu->claims.perfmon;

    pmu->counters = claimed_by_leaf_23(&pmu->claims);
    if (!pmu_general_counters(pmu)) {
        pmu->counters = claimed_by_leaf_a(&pmu->claims);
        add_unlisted_counters(pmu);
    }
    pmu->counters &= pmu_addressable_counters(pmu->version);
    pmu->general_width = bit_field(leaf.eax, 23, 16);
    if (!(pmu->counters & ~GENERAL_COUNTERS))
        return;
    pmu->fixed_width = bit_field(leaf.edx, 12, 5);
    if (!pmu->fixed_width)
        pmu->fixed_width = pmu->general_width;
    if (pmu->version >= 5 && !leaf.ecx)
        pmu->quirks |= QUIRK_EMPTY_FIXED_BITMAP;
}

static void describe_events(struct pmu *pmu)
{
    uint64_t offered = pmu->claims.perfmon_ext[SUBLEAF_EVENTS].eax;
    const uint64_t *own_codes = pmu->core->events.own_codes;

    if (!offered)
        offered = events_of_leaf_a(&pmu->claims);
    FOR_EACH_BIT (event, offered & low_bits(ARCH_EVENT_COUNT))
        pmu->events[event] = (own_codes ? own_codes : arch_events)[event];
    if (pmu->core->traits & TRAIT_WITHDRAWS_BRANCH_MISSES && !pmu->events[EVENT_BRANCH_MISSES])
        pmu->quirks |= QUIRK_NO_BRANCH_MISSES;
    if (pmu->core->traits & TRAIT_STALE_EVENTS && pmu->version >= 2)
        pmu->quirks |= QUIRK_STALE_EVENTS;
}

/* SDM 3B 18.2.1 to 18.2.5. Like Linux, the driver takes the version 6 addresses where it can. */
static void describe_registers(struct pmu *pmu)
{
    struct pmu_registers *msr = &pmu->msr;
    bool blocks = pmu->version >= 6;

    msr->selector = blocks ? IA32_PMC_GP0_CFG_A : IA32_PERFEVTSEL0;
    msr->general = pmu->capabilities & PERF_CAP_FW_WRITE ? IA32_A_PMC0 : IA32_PMC0;
    if (blocks)
        msr->general = IA32_PMC_GP0_CTR;
    msr->stride = blocks ? IA32_PMC_V6_STRIDE : 1;
    if (pmu->counters & ~GENERAL_COUNTERS) {
        msr->fixed = msr_at(blocks ? IA32_PMC_FX0_CTR : IA32_FIXED_CTR0);
        msr->fixed_ctrl = msr_at(IA32_FIXED_CTR_CTRL);
    }
    if (pmu->version >= 2) {
        msr->global_ctrl = msr_at(IA32_PERF_GLOBAL_CTRL);
        msr->global_status = msr_at(IA32_PERF_GLOBAL_STATUS);
        msr->global_ack = msr_at(IA32_PERF_GLOBAL_OVF_CTRL);
        if (pmu->core->traits & TRAIT_ENABLED_ACKNOWLEDGE)
            pmu->quirks |= QUIRK_ENABLED_ACKNOWLEDGE;
    }
    if (pmu->version >= 4) {
        msr->global_status_set = msr_at(IA32_PERF_GLOBAL_STATUS_SET);
        msr->global_inuse = msr_at(IA32_PERF_GLOBAL_INUSE);
    }
    msr->smi_count = msr_at(pmu->claims.has_smi_count ? MSR_SMI_COUNT : 0);
}

/* Linux gives the P-cores of Alder Lake and Meteor Lake the metrics whatever the capability says
 * (intel_pmu_broken_perf_cap). */
static void describe_metrics(struct pmu *pmu)
{
    if (!(pmu->counters & BIT(FIXED_TOPDOWN_SLOTS)))
        return;
    if (!(pmu->capabilities & PERF_CAP_PERF_METRICS)) {
        if (!(pmu->core->traits & TRAIT_UNLISTED_METRICS) || pmu->claims.metrics_withheld)
            return;
        pmu->quirks |= QUIRK_UNLISTED_METRICS;
    }
    pmu->msr.metrics = msr_at(MSR_PERF_METRICS);
    pmu->metrics = pmu->core->traits & TRAIT_LEVEL_2_METRICS ? LEVEL_2_METRICS : LEVEL_1_METRICS;
}

/* SDM 3B 17.4.1 and 17.4.7, and IA32_DEBUGCTL in table 35-2. */
static void describe_debug_control(struct pmu *pmu)
{
    pmu->msr.debugctl = msr_at(IA32_DEBUGCTL);
    if (pmu->claims.arch_lbr.eax & CPUID_1C_EAX_DEPTHS)
        pmu->msr.lbr_ctl = msr_at(IA32_LBR_CTL);
    if (pmu->capabilities & PERF_CAP_SMM_FREEZE)
        pmu->idle_debugctl = DEBUGCTL_FREEZE_WHILE_SMM;
    pmu->freeze_bits = pmu->idle_debugctl;
    if (pmu->version >= 2 && pmu->claims.has_capabilities)
        pmu->freeze_bits |= DEBUGCTL_FREEZE_LBRS_ON_PMI | DEBUGCTL_FREEZE_PERFMON_ON_PMI;
    if (pmu->version >= 4)
        pmu->features |= FEATURE_STATUS_FREEZE;
}

/* Linux, update_pmu_cap_from_perfmonext(). */
static void describe_architectural_pebs(struct pmu *pmu)
{
    struct cpuid counters = pmu->claims.perfmon_ext[SUBLEAF_PEBS_COUNTERS];

    pmu->pebs_format = PEBS_FORMAT_ARCHITECTURAL;
    pmu->pebs_status = GLOBAL_STATUS_PEBS_THRESHOLD;
    pmu->msr.pebs_base = msr_at(IA32_PEBS_BASE);
    pmu->msr.pebs_index = msr_at(IA32_PEBS_INDEX);
    pmu->arch_pebs = (struct arch_pebs){
        .counters = counters_of_masks(counters.eax, counters.ecx) & pmu->counters,
        .no_skid = counters_of_masks(counters.ebx, counters.edx),
        .groups = (uint64_t)pmu->claims.perfmon_ext[SUBLEAF_PEBS_FEATURES].ebx << 32,
    };
}

/* SDM 3B 17.4.9. */
static void describe_pebs(struct pmu *pmu)
{
    const struct pmu_claims *claims = &pmu->claims;
    int format = (int)PERF_CAP_PEBS_FORMAT(pmu->capabilities);

    if (claims->features.edx & CPUID_1_EDX_DS)
        pmu->msr.ds_area = msr_at(IA32_DS_AREA);
    if (format == PEBS_FORMAT_ARCHITECTURAL) {
        if (claims_architectural_pebs(claims))
            describe_architectural_pebs(pmu);
        return;
    }
    if (!msr_exists(pmu->msr.ds_area))
        return;
    pmu->pebs_status = GLOBAL_STATUS_OVF_BUFFER;
    if (!claims->has_capabilities || claims->misc_enable & MISC_ENABLE_PEBS_UNAVAILABLE)
        return;
    pmu->msr.pebs_enable = msr_at(IA32_PEBS_ENABLE);
    pmu->pebs_format = format;
    if (pmu->capabilities & PERF_CAP_PEBS_BASELINE)
        pmu->msr.pebs_data_cfg = msr_at(MSR_PEBS_DATA_CFG);
}

static void describe_auto_reload(struct pmu *pmu)
{
    struct cpuid leaf = pmu->claims.perfmon_ext[SUBLEAF_AUTO_RELOAD];

    pmu->reload.targets = counters_of_masks(leaf.eax, leaf.ebx) & pmu->counters;
    pmu->reload.causes = counters_of_masks(leaf.ecx, leaf.edx) & pmu->counters;
}

static bool offers_any_thread(const struct pmu *pmu)
{
    return pmu->version >= 3 && !(pmu->claims.perfmon.edx & CPUID_A_EDX_ANYTHREAD_DEPRECATED) &&
           !(pmu->core->traits & TRAIT_IGNORES_ANY_THREAD);
}

static uint64_t promised_selector_bits(const struct pmu *pmu)
{
    uint32_t extensions = pmu->claims.perfmon_ext[SUBLEAF_FEATURES].ebx;
    bool transactions =
        pmu->claims.cpu.structured_features.ebx & (CPUID_7_EBX_HLE | CPUID_7_EBX_RTM);
    /* VirtualBox's profile of a VIA QuadCore has only three bits of CMASK. */
    bool is_via = pmu->cpu.vendor == VENDOR_ZHAOXIN && pmu->cpu.family == 6;

    return (EVTSEL_BASIC_BITS & ~(is_via ? EVTSEL_CMASK(0xf8) : 0)) |
           (offers_any_thread(pmu) ? EVTSEL_ANY : 0) | (transactions ? EVTSEL_IN_TX : 0) |
           (msr_exists(pmu->msr.pebs_data_cfg) ? EVTSEL_ADAPTIVE : 0) |
           (extensions & CPUID_23_EBX_EQ ? EVTSEL_EQ : 0) |
           (extensions & CPUID_23_EBX_NO_USER_RDPMC ? EVTSEL_NO_USER_RDPMC : 0) |
           (extensions & CPUID_23_EBX_UMASK2 ? EVTSEL_UMASK2(0xff) : 0);
}

void pmu_describe_architectural(struct pmu *pmu)
{
    const struct pmu_claims *claims = &pmu->claims;

    if (!bit_field(claims->perfmon.eax, 7, 0) || !bit_field(claims->perfmon.eax, 15, 8)) {
        pmu->is_hidden = claims->misc_enable & MISC_ENABLE_LIMIT_CPUID;
        pmu->absence = pmu->is_hidden
                           ? "the PMU is hidden: turn off \"Limit CPUID MaxVal\" in the BIOS setup"
                           : "no PMU: CPUID leaf 0xA lists no counters";
        return;
    }
    pmu->kind = PMU_ARCHITECTURAL;
    pmu->version = bit_field(claims->perfmon.eax, 7, 0);
    pmu->capabilities = claims->capabilities;
    describe_counters(pmu);
    describe_events(pmu);
    describe_registers(pmu);
    describe_metrics(pmu);
    describe_debug_control(pmu);
    describe_pebs(pmu);
    describe_auto_reload(pmu);
    pmu->selector_mask = promised_selector_bits(pmu);
}
