#include "drivers/events/event_list.h"

#include "drivers/events/event_table_format.h"
#include "drivers/pmu/extra_registers.h"
#include "lib/match.h"

/* From Sandy Bridge to Skylake, a thread gets its sibling's counters too if SMT is off. */
#define COUNTERS_WITH_SMT 4

struct event_list event_table_list(const struct event_table *table, size_t index)
{
    const struct stored_list *list = &table->lists[index];

    return (struct event_list){
        .name = table->text + list->name,
        .version = table->text + list->version,
        .count = list->count,
        .table = table,
        .first = list->first,
    };
}

static bool has_model(const struct stored_cpu *row, const struct cpu_identity *cpu)
{
    enum vendor vendor = row->vendor == STORED_AMD ? VENDOR_AMD : VENDOR_INTEL;

    return row->model == cpu->model && row->family == cpu->family && vendor == cpu->vendor;
}

bool event_table_serves_model(const struct event_table *table, size_t index,
                              const struct cpu_identity *cpu)
{
    for (size_t i = 0; i < table->cpu_count; i++) {
        if (table->cpus[i].list == index && has_model(&table->cpus[i], cpu))
            return true;
    }
    return false;
}

/* A hybrid model that is sold with P-cores alone may leave leaf 0x1A empty. */
static bool has_core_type(const struct stored_cpu *row, const struct cpu_identity *cpu)
{
    if (!row->core_type)
        return true;
    if (!cpu->core_type)
        return row->core_type == CORE_TYPE_CORE;
    return row->core_type == cpu->core_type &&
           (!row->native_model || row->native_model == cpu->native_model);
}

struct event_list event_table_pick(const struct event_table *table, const struct cpu_identity *cpu)
{
    for (size_t i = 0; i < table->cpu_count; i++) {
        const struct stored_cpu *row = &table->cpus[i];

        if (has_model(row, cpu) && row->steppings & BIT(cpu->stepping) && has_core_type(row, cpu))
            return event_table_list(table, row->list);
    }
    return (struct event_list){0};
}

/* A file must not be able to have any other MSR written. */
static bool is_extra_register(uint32_t msr)
{
    return msr == MSR_OFFCORE_RSP_0 || msr == MSR_OFFCORE_RSP_1 ||
           msr - MSR_OMR_0 < OFFCORE_REGISTERS || msr == MSR_PEBS_LD_LAT_THRESHOLD ||
           msr == MSR_PEBS_FRONTEND || msr == MSR_SNOOP_RSP_0 || msr == MSR_SNOOP_RSP_1;
}

struct listed_event event_list_at(const struct event_list *list, size_t index)
{
    const struct stored_event *stored = &list->table->events[list->first + index];
    struct listed_event event = {
        .name = list->table->text + stored->name,
        .errata = list->table->text + stored->errata,
        .way_count = stored->way_count,
        .extra_value = stored->extra_value,
        .counters = stored->counters,
        .counters_smt_off = stored->counters_smt_off,
        .pebs_counters = stored->pebs_counters,
        .flags = stored->flags,
    };

    for (size_t way = 0; way < event.way_count; way++) {
        uint32_t msr = stored->extra_msrs[way];

        event.ways[way].selector = stored->modifiers | stored->codes[way];
        if (is_extra_register(msr))
            event.ways[way].extra_msr = msr;
        else if (!event.unknown_msr)
            event.unknown_msr = msr;
    }
    return event;
}

static bool is_named(const char *name, struct span wanted)
{
    for (size_t i = 0; i < wanted.length; i++) {
        char letter = wanted.start[i];

        if (!name[i] || name[i] != (letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter))
            return false;
    }
    return !name[wanted.length];
}

bool event_list_find(const struct event_list *list, struct span name, struct listed_event *event)
{
    for (size_t i = 0; i < list->count; i++) {
        if (is_named(list->table->text + list->table->events[list->first + i].name, name)) {
            *event = event_list_at(list, i);
            return true;
        }
    }
    return false;
}

const char *event_list_nearest(const struct event_list *list, struct span typed, const char *rival)
{
    const char *pair[2] = {rival};

    for (size_t i = 0; i < list->count; i++) {
        pair[1] = event_list_at(list, i).name;
        pair[0] = pair[nearest_name(typed, pair, COUNT_OF(pair))];
    }
    return pair[0];
}

uint64_t listed_counters(const struct listed_event *event, const struct pmu *pmu)
{
    bool has_more = bit_count(pmu_general_counters(pmu)) > COUNTERS_WITH_SMT;

    return (has_more ? event->counters_smt_off : event->counters) & pmu->counters;
}
