#include "selftest/firmware/sample_group.h"

#include "drivers/events/event_list.h"
#include "lib/match.h"
#include "lib/string.h"
#include "selftest/firmware/sample_groups.h"

static const struct {
    const char *design;
    unsigned general, fixed, metrics;
    int pebs_format;
    uint64_t optional_bits;
} intel[] = {
    {"Core 2", 2, 3, 0, 0, 0},
    {"Nehalem", 4, 3, 0, 1, EVTSEL_ANY},
    {"Sandy Bridge", 4, 3, 0, 1, EVTSEL_ANY},
    {"Ivy Bridge", 4, 3, 0, 1, EVTSEL_ANY},
    {"Haswell", 4, 3, 0, 2, EVTSEL_ANY | EVTSEL_IN_TX},
    {"Skylake", 4, 3, 0, 3, EVTSEL_ANY | EVTSEL_IN_TX},
    {"Ice Lake", 8, 4, 4, 4, EVTSEL_IN_TX},
    {"Golden Cove", 8, 4, 8, 4, EVTSEL_IN_TX},
    {"Lion Cove", 10, 4, 8, 6, EVTSEL_EQ | EVTSEL_UMASK2(0xff)},
    {"Coyote Cove", 8, 4, 8, 6, EVTSEL_EQ | EVTSEL_UMASK2(0xff)},
    {"Arctic Wolf", 8, 3, 0, 6, EVTSEL_EQ | EVTSEL_UMASK2(0xff)},
    {"Silvermont", 2, 3, 0, 2, EVTSEL_ANY},
    {"Goldmont", 4, 3, 0, 3, 0},
    {"Gracemont", 6, 3, 0, 4, 0},
};

struct pmu sample_pmu(const char *design)
{
    struct pmu pmu = {.core = core_named(design), .pebs_format = -1};

    if (pmu.core->constraints.counting.split_event) {
        pmu.cpu = (struct cpu_identity){.vendor = VENDOR_AMD, .family = 0x10};
        pmu.claims.amd_features.ecx = strcmp(design, "K10") ? CPUID_80000001_ECX_PERFCTR_CORE : 0;
        if (!strcmp(design, "K10") || !strcmp(design, "Zen 5")) {
            pmu.claims.amd_features.ecx |= CPUID_80000001_ECX_IBS;
            pmu.claims.amd_ibs.eax = strcmp(design, "K10") ? 0x81bff : 0;
        }
        pmu_describe_amd(&pmu);
        return pmu;
    }
    size_t row = 0;

    while (strcmp(intel[row].design, design) != 0)
        assert_true(++row < COUNT_OF(intel));
    pmu.cpu.vendor = VENDOR_INTEL;
    pmu.cpu.core_type = strcmp(design, "Gracemont") ? 0 : CORE_TYPE_ATOM;
    pmu.kind = PMU_ARCHITECTURAL;
    pmu.version = 2;
    pmu.counters = low_bits(intel[row].general) | low_bits(intel[row].fixed) << 32;
    pmu.metrics = intel[row].metrics;
    pmu.pebs_format = intel[row].pebs_format;
    pmu.msr.pebs_data_cfg = msr_at(pmu.pebs_format >= 4 ? MSR_PEBS_DATA_CFG : 0);
    pmu.selector_mask = EVTSEL_BASIC_BITS | intel[row].optional_bits;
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
    struct user_group group = {.is_forced = glob_matches(span_of("* force"), text)};

    FORMAT(group.text, "%s", text);

    bool planned = user_group_plan(&group, pmu, &(struct event_table){0}, plan, &error);

    assert_int_equal(planned, !error.length);
    return buffer;
}
