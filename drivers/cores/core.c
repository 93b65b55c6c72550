#include "drivers/cores/core.h"

#include "drivers/cores/notation.h"

static const struct constraint architectural_counting[] = {
    INSTRUCTIONS_AND_CYCLES,
    REF_CYCLES_FIXED_ONLY,
    PSEUDO_AND_OTHER_EVENTS,
};

static const struct core unknown_cores[] = {
    {.name = "", .constraints.counting = TABLE(architectural_counting)},
    {0},
};

static const struct core *const families[] = {
    unknown_cores, core2_to_westmere, sandy_bridge_to_skylake, cove_cores,
    atom_cores,    amd_cores,         zhaoxin_cores,
};

const struct core *core_at(size_t index)
{
    for (size_t family = 0; family < COUNT_OF(families); family++) {
        for (const struct core *core = families[family]; core->name; core++) {
            if (!index--)
                return core;
        }
    }
    return NULL;
}

/* 0 if the row is for another CPU, and more for each field of leaf 0x1A that it names. */
static unsigned closeness(const struct core_model *row, const struct cpu_identity *cpu)
{
    if (row->vendor != cpu->vendor || row->family != cpu->family || cpu->model < row->first ||
        cpu->model > row->last || cpu->stepping < row->first_stepping ||
        (row->core_type && row->core_type != cpu->core_type) ||
        (row->native_model && row->native_model != cpu->native_model))
        return 0;
    return 1U + !!row->core_type + !!row->native_model;
}

const struct core *core_of(const struct cpu_identity *cpu)
{
    const struct core *best = unknown_cores;
    unsigned closest = 0;

    for (size_t index = 0; core_at(index); index++) {
        const struct core *core = core_at(index);

        for (const struct core_model *row = core->models; row && row->family; row++) {
            if (closeness(row, cpu) > closest) {
                closest = closeness(row, cpu);
                best = core;
            }
        }
    }
    return best;
}

static bool is_for_model(const struct perf_events *entry, unsigned model)
{
    for (size_t i = 0; i < COUNT_OF(entry->models) && entry->models[i]; i++) {
        if (entry->models[i] == model)
            return true;
    }
    return !entry->models[0];
}

const struct perf_events *core_perf_events(const struct pmu *pmu)
{
    static const struct perf_events none;
    const struct perf_events *entry = pmu->core->perf_events ? pmu->core->perf_events : &none;

    while (!is_for_model(entry, pmu->cpu.model))
        entry++;
    return entry;
}

uint64_t core_event_counters(const struct pmu *pmu, uint64_t event)
{
    const struct core_events *events = &pmu->core->events;
    bool is_memory =
        event == events->loads || event == events->stores || event == events->locked_loads;

    if (event & ~pmu->selector_mask)
        return 0;
    if (is_memory && events->memory_counters)
        return pmu->counters & events->memory_counters;
    return pmu_general_counters(pmu);
}
