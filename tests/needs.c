#include "tests/needs.h"

#include "drivers/constraint.h"
#include "drivers/core_events.h"
#include "drivers/errata.h"
#include "drivers/lbr.h"
#include "drivers/pebs.h"

const char *needs_unmet(unsigned needs, const struct pmu *pmu, const struct apic *apic)
{
    const struct {
        unsigned needs;
        bool met;
        const char *reason;
    } rules[] = {
        {~(unsigned)NEEDS_APIC, !pmu->absence, pmu->absence},
        {NEEDS_APIC | NEEDS_PMI, apic->mode != APIC_ABSENT, "the local APIC is disabled"},
        {NEEDS_INSTRUCTIONS, pmu->events[EVENT_INSTRUCTIONS], "CPUID offers no instructions event"},
        {NEEDS_BRANCHES, pmu->events[EVENT_BRANCHES], "CPUID offers no branches event"},
        {NEEDS_CORE_CYCLES, pmu->events[EVENT_CORE_CYCLES], "CPUID offers no core cycles event"},
        {NEEDS_FIXED_COUNTERS, (pmu->counters & THREE_FIXED_COUNTERS) == THREE_FIXED_COUNTERS,
         "CPUID lists fewer than three fixed counters"},
        {NEEDS_KNOWN_CORE, pmu->design != CORE_UNKNOWN, "no tables for this core's design"},
        {NEEDS_GLOBAL_CONTROL, msr_exists(pmu->msr.global_ctrl), "the PMU has no global control"},
        {NEEDS_ANY_THREAD, pmu->selector_mask & EVTSEL_ANY, "CPUID does not offer AnyThread"},
        {NEEDS_METRICS, pmu->metrics, "the CPU offers no topdown metrics"},
        {NEEDS_CORE_EVENTS, core_events_of(pmu->design), "no event table for this core's design"},
        {NEEDS_PEBS, !(pmu->features & FEATURE_ARCH_PEBS), "no driver for architectural PEBS"},
        {NEEDS_PEBS, pmu->pebs_format >= 0, "the CPU offers no PEBS"},
        {NEEDS_PEBS, pebs_design_of(pmu), "no driver for this CPU's PEBS"},
        {NEEDS_PEBS, !has_erratum(pmu, ERRATUM_PEBS_OLD_MICROCODE),
         "Sandy Bridge's PEBS needs newer microcode"},
        {NEEDS_LBR, lbr_design_of(pmu), "the CPU has no LBR that the driver knows"},
        {NEEDS_CORE_TABLES, core_events_of(pmu->design), "no event tables for this core's design"},
    };

    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (needs & rules[i].needs && !rules[i].met)
            return rules[i].reason;
    }
    return NULL;
}
