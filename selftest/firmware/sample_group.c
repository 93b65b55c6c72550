#include "selftest/firmware/sample_group.h"

static const struct {
    unsigned general, fixed, metrics;
    int pebs_format;
    uint64_t optional_bits;
} intel[CORE_DESIGN_COUNT] = {
    [CORE_CORE2] = {2, 3, 0, 0, 0},
    [CORE_NEHALEM] = {4, 3, 0, 1, EVTSEL_ANY},
    [CORE_SANDY_BRIDGE] = {4, 3, 0, 1, EVTSEL_ANY},
    [CORE_IVY_BRIDGE] = {4, 3, 0, 1, EVTSEL_ANY},
    [CORE_HASWELL] = {4, 3, 0, 2, EVTSEL_ANY | EVTSEL_IN_TX},
    [CORE_SKYLAKE] = {4, 3, 0, 3, EVTSEL_ANY | EVTSEL_IN_TX},
    [CORE_ICE_LAKE] = {8, 4, 4, 4, EVTSEL_IN_TX},
    [CORE_GOLDEN_COVE] = {8, 4, 8, 4, EVTSEL_IN_TX},
    [CORE_LION_COVE] = {10, 4, 8, 6, EVTSEL_EQ | EVTSEL_UMASK2(0xff)},
    [CORE_SILVERMONT] = {2, 3, 0, 2, EVTSEL_ANY},
    [CORE_GOLDMONT] = {4, 3, 0, 3, 0},
    [CORE_GRACEMONT] = {6, 3, 0, 4, 0},
};

struct pmu sample_pmu(enum core_design design)
{
    struct pmu pmu = {.design = design, .pebs_format = -1};

    if (design >= CORE_K10) {
        pmu.cpu = (struct cpu_identity){.vendor = VENDOR_AMD, .family = 0x10};
        pmu.claims.amd_features.ecx = design == CORE_K10 ? 0 : CPUID_80000001_ECX_PERFCTR_CORE;
        pmu_describe_amd(&pmu);
        return pmu;
    }
    assert_true(intel[design].general);
    pmu.cpu.vendor = VENDOR_INTEL;
    pmu.cpu.core_type = design == CORE_GRACEMONT ? 0x20 : 0;
    pmu.kind = PMU_ARCHITECTURAL;
    pmu.counters = low_bits(intel[design].general) | low_bits(intel[design].fixed) << 32;
    pmu.metrics = intel[design].metrics;
    pmu.pebs_format = intel[design].pebs_format;
    pmu.msr.pebs_data_cfg = msr_at(pmu.pebs_format >= 4 ? MSR_PEBS_DATA_CFG : 0);
    pmu.selector_mask = EVTSEL_BASIC_BITS | intel[design].optional_bits;
    pmu.events[EVENT_CORE_CYCLES] = 0x003c;
    pmu.events[EVENT_INSTRUCTIONS] = 0x00c0;
    pmu.events[EVENT_REFERENCE_CYCLES] = 0x013c;
    pmu.events[EVENT_BRANCHES] = 0x00c4;
    return pmu;
}

const char *sample_plan(const struct pmu *pmu, const char *text, struct group_plan *plan)
{
    static char buffer[SINK_PRINT_LIMIT];
    struct text error = TEXT_IN(buffer);
    struct user_group group = {0};

    FORMAT(group.text, "%s", text);

    bool planned = user_group_plan(&group, pmu, plan, &error);

    assert_int_equal(planned, !error.length);
    return buffer;
}
