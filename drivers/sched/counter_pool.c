/* Fits a design's tables to one CPU, and to what an event asks beyond its code. */
#include "drivers/cores/core.h"
#include "drivers/cores/errata.h"
#include "drivers/pmu/tsx.h"
#include "drivers/sched/parts.h"

/* The bits that tell one event from another, as opposed to saying when it counts. */
#define IDENTITY_BITS (UEVENT_BITS | FILTER_BITS)

/* SDM 3B table 18-1. */
#define CORE_CYCLES  EVTSEL_EVENT(0x3c, 0)
#define INSTRUCTIONS EVTSEL_EVENT(0xc0, 0)

#define FIRST_ZEN_FAMILY 0x17

/* AMD's restrictions and pairs come with the six extended counters (Linux, amd_core_pmu_init). */
static const struct constraints *tables_for(const struct pmu *pmu)
{
    const struct constraints *tables = &pmu->core->constraints;

    if (pmu->kind == PMU_ARCHITECTURAL || pmu->kind == PMU_NONE)
        return tables;
    if (pmu->kind == PMU_AMD_LEGACY)
        return &amd_plain_constraints;
    if (tables->counting.split_event)
        return tables;
    return pmu->cpu.family >= FIRST_ZEN_FAMILY ? &amd_zen_constraints : &amd_plain_constraints;
}

struct counter_pool counter_pool_of(const struct pmu *pmu)
{
    return (struct counter_pool){
        .constraints = tables_for(pmu),
        .present = pmu->counters,
        .borrowed_by_tsx = has_erratum(pmu, ERRATUM_TSX_TAKES_PMC3) ? BIT(TSX_BORROWED_COUNTER) : 0,
        .needing_os = counters_needing_os(pmu),
        .extra = &pmu->core->extra,
        .reference_event = pmu->events[EVENT_REFERENCE_CYCLES],
        .metrics = pmu->metrics,
        .pebs = pmu->pebs_format >= 0,
    };
}

static uint64_t sampled_selector(const struct constraints *tables, const struct event *event)
{
    bool skidless = event->precise >= PRECISE_SKIDLESS && tables->skidless_cycles;
    uint64_t stand_in = skidless ? tables->skidless_cycles : tables->precise_cycles;

    if (!stand_in || (event->selector & IDENTITY_BITS) != CORE_CYCLES)
        return event->selector;
    return with_uevent(event->selector, stand_in);
}

static uint64_t without_skid(const struct constraints *tables, struct demand demand)
{
    if (tables->skidless_instructions && (demand.selector & IDENTITY_BITS) == INSTRUCTIONS)
        return tables->skidless_instructions;
    return tables->skidless ? demand.counters & tables->skidless : demand.counters;
}

static uint64_t accepted(const struct counter_pool *pool, const struct event *event)
{
    return event->pinned_to ? pool->present & event->pinned_to : pool->present;
}

static struct demand by_the_tables(const struct counter_pool *pool, const struct event *event)
{
    const struct constraints *tables = pool->constraints;
    uint64_t selector = event->precise ? sampled_selector(tables, event) : event->selector;
    const struct constraint *row = constraint_of(tables, selector, event->precise);
    struct demand demand = {selector, row->counters, row->flags};

    if (event->precise >= PRECISE_SKIDLESS)
        demand.counters = without_skid(tables, demand);
    if (event->precise && !pool->pebs)
        demand.counters = 0;
    if (selector & EVTSEL_IN_TXCP && !tables->counting.split_event)
        demand.counters &= BIT(IN_TXCP_COUNTER);
    if (row->flags & CONSTRAINT_REF_CYCLES && !pool->reference_event)
        demand.counters &= ~GENERAL_COUNTERS;
    if (row->flags & CONSTRAINT_METRIC &&
        (event->precise || metric_field(selector) >= pool->metrics))
        demand.counters = 0;
    if ((selector & EVTSEL_ALL_RINGS) == EVTSEL_USR)
        demand.counters &= ~pool->needing_os;
    if (row->flags & CONSTRAINT_PAIR)
        demand.counters &= pool->present >> 1;
    demand.counters &= accepted(pool, event);
    return demand;
}

/* No force makes a fixed counter count another event, nor a general one count a pseudo-event. */
static uint64_t forced_counters(const struct counter_pool *pool, const struct event *event)
{
    const struct constraint_table *table = &pool->constraints->counting;
    uint64_t selector = event->selector;
    uint64_t fixed = constraint_find(table, selector)->counters & ~GENERAL_COUNTERS;
    uint64_t number = bit_field(selector - PSEUDO_EVENT_FIXED(0), 15, 8);

    if (table->split_event || selector & EVTSEL_EVENT(0xff, 0))
        return GENERAL_COUNTERS |
               (event->pinned_to & GENERAL_COUNTERS ? 0 : fixed & event->pinned_to);
    return number < FIRST_FIXED_COUNTER && !(selector & FILTER_BITS) ? BIT(FIXED_COUNTER(number))
                                                                     : 0;
}

struct demand event_demand(const struct counter_pool *pool, const struct event *event)
{
    struct demand demand = by_the_tables(pool, event);

    if (!demand.counters && event->is_forced) {
        demand.counters = forced_counters(pool, event) & accepted(pool, event);
        demand.flags = 0;
    }
    return demand;
}

uint64_t event_counters(const struct counter_pool *pool, const struct event *event)
{
    return event_demand(pool, event).counters;
}
