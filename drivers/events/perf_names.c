#include "drivers/events/perf_names.h"

#include "drivers/cores/core.h"
#include "drivers/events/perf_caches.h"
#include "drivers/sched/constraint.h"
#include "lib/match.h"

#define TOPDOWN_CATEGORIES 4

/* The ldlat that mem-loads has in sysfs, on every core. */
#define USUAL_LOAD_LATENCY 3

enum generic {
    CYCLES,
    CPU_CYCLES,
    INSTRUCTIONS,
    BRANCHES,
    BRANCH_INSTRUCTIONS,
    BRANCH_MISSES,
    CACHE_REFERENCES,
    CACHE_MISSES,
    BUS_CYCLES,
    REF_CYCLES,
    SLOTS,
    IDLE_CYCLES_FRONTEND,
    IDLE_CYCLES_BACKEND,
    FIRST_WORD,
    FIRST_TOPDOWN = FIRST_WORD + CORE_WORDS,
};

static const char *const names[] = {
    [CYCLES] = "cycles",
    [CPU_CYCLES] = "cpu-cycles",
    [INSTRUCTIONS] = "instructions",
    [BRANCHES] = "branches",
    [BRANCH_INSTRUCTIONS] = "branch-instructions",
    [BRANCH_MISSES] = "branch-misses",
    [CACHE_REFERENCES] = "cache-references",
    [CACHE_MISSES] = "cache-misses",
    [BUS_CYCLES] = "bus-cycles",
    [REF_CYCLES] = "ref-cycles",
    [SLOTS] = "slots",
    [IDLE_CYCLES_FRONTEND] = "idle-cycles-frontend",
    [IDLE_CYCLES_BACKEND] = "idle-cycles-backend",
    [FIRST_WORD + WORD_STALLED_FRONTEND] = "stalled-cycles-frontend",
    [FIRST_WORD + WORD_STALLED_BACKEND] = "stalled-cycles-backend",
    [FIRST_WORD + WORD_MEM_LOADS] = "mem-loads",
    [FIRST_WORD + WORD_MEM_STORES] = "mem-stores",
    [FIRST_WORD + WORD_MEM_LOADS_AUX] = "mem-loads-aux",
    [FIRST_WORD + WORD_TX_START] = "tx-start",
    [FIRST_WORD + WORD_TX_COMMIT] = "tx-commit",
    [FIRST_WORD + WORD_TX_ABORT] = "tx-abort",
    [FIRST_WORD + WORD_TX_CONFLICT] = "tx-conflict",
    [FIRST_WORD + WORD_TX_CAPACITY] = "tx-capacity",
    [FIRST_WORD + WORD_TX_CAPACITY_READ] = "tx-capacity-read",
    [FIRST_WORD + WORD_TX_CAPACITY_WRITE] = "tx-capacity-write",
    [FIRST_WORD + WORD_EL_START] = "el-start",
    [FIRST_WORD + WORD_EL_COMMIT] = "el-commit",
    [FIRST_WORD + WORD_EL_ABORT] = "el-abort",
    [FIRST_WORD + WORD_EL_CONFLICT] = "el-conflict",
    [FIRST_WORD + WORD_EL_CAPACITY] = "el-capacity",
    [FIRST_WORD + WORD_EL_CAPACITY_READ] = "el-capacity-read",
    [FIRST_WORD + WORD_EL_CAPACITY_WRITE] = "el-capacity-write",
    [FIRST_WORD + WORD_CYCLES_T] = "cycles-t",
    [FIRST_WORD + WORD_CYCLES_CT] = "cycles-ct",
    /* In the order of the fields of PERF_METRICS. */
    [FIRST_TOPDOWN] = "topdown-retiring",
    "topdown-bad-spec",
    "topdown-fe-bound",
    "topdown-be-bound",
    "topdown-heavy-ops",
    "topdown-br-mispredict",
    "topdown-fetch-lat",
    "topdown-mem-bound",
};

static uint64_t either(uint64_t preferred, uint64_t otherwise)
{
    return preferred ? preferred : otherwise;
}

static uint64_t ref_cycles(const struct pmu *pmu)
{
    if (pmu->kind != PMU_ARCHITECTURAL)
        return pmu->events[EVENT_REFERENCE_CYCLES];
    return pmu->counters & BIT(FIXED_REFERENCE_CYCLES) ? PSEUDO_EVENT_REF_CYCLES : 0;
}

static uint64_t topdown(const struct pmu *pmu, size_t field)
{
    if (field < pmu->metrics)
        return PSEUDO_EVENT_METRIC(field);
    return field < TOPDOWN_CATEGORIES && pmu->core->topdown.is_direct
               ? pmu->core->topdown.selectors[1 + field]
               : 0;
}

static uint64_t core_word(const struct pmu *pmu, size_t word)
{
    bool has_transactions = pmu->kind == PMU_ARCHITECTURAL && pmu->selector_mask & EVTSEL_IN_TX;

    return word < WORD_TX_START || has_transactions ? core_perf_events(pmu)->words[word] : 0;
}

static uint64_t config_of(const struct pmu *pmu, size_t generic)
{
    switch (generic) {
    case CYCLES:
    case CPU_CYCLES:
        return pmu->events[EVENT_CORE_CYCLES];
    case INSTRUCTIONS:
        return pmu->events[EVENT_INSTRUCTIONS];
    case BRANCHES:
    case BRANCH_INSTRUCTIONS:
        return pmu->events[EVENT_BRANCHES];
    case BRANCH_MISSES:
        return pmu->events[EVENT_BRANCH_MISSES];
    case CACHE_REFERENCES:
        return either(pmu->core->events.cache_references, pmu->events[EVENT_LLC_REFERENCES]);
    case CACHE_MISSES:
        return either(pmu->core->events.cache_misses, pmu->events[EVENT_LLC_MISSES]);
    case BUS_CYCLES:
        return pmu->kind == PMU_ARCHITECTURAL ? pmu->events[EVENT_REFERENCE_CYCLES] : 0;
    case REF_CYCLES:
        return ref_cycles(pmu);
    case SLOTS:
        return pmu->counters & BIT(FIXED_TOPDOWN_SLOTS)
                   ? PSEUDO_EVENT_FIXED(FIXED_TOPDOWN_SLOTS - FIRST_FIXED_COUNTER)
                   : 0;
    case IDLE_CYCLES_FRONTEND:
        return core_word(pmu, WORD_STALLED_FRONTEND);
    case IDLE_CYCLES_BACKEND:
        return core_word(pmu, WORD_STALLED_BACKEND);
    default:
        return generic < FIRST_TOPDOWN ? core_word(pmu, generic - FIRST_WORD)
                                       : topdown(pmu, generic - FIRST_TOPDOWN);
    }
}

static uint64_t offcore_event(const struct core *core)
{
    const struct extra_event *row = core->constraints.extra_events;

    while (row->uevent && row->source != EXTRA_OFFCORE_0)
        row++;
    return row->uevent;
}

/* A client shares its table with a server whose offcore register has more bits. Linux's
 * x86_pmu_extra_regs() refuses the events that need those. */
static struct generic_event cache_config(const struct pmu *pmu, struct cache_event event)
{
    const struct perf_events *table = core_perf_events(pmu);
    uint64_t response = event.cache == CACHE_LLC    ? table->llc_responses[event.column]
                        : event.cache == CACHE_NODE ? table->node_responses[event.column]
                                                    : 0;

    if (!response || response & ~pmu->core->extra.offcore[0])
        return (struct generic_event){table->caches[event.cache][event.column], 0};
    return (struct generic_event){offcore_event(pmu->core), response};
}

static size_t index_of(struct span name)
{
    size_t index = 0;

    while (index < COUNT_OF(names) && !name_matches(name, names[index]))
        index++;
    return index;
}

bool perf_is_generic(struct span name)
{
    return index_of(name) < COUNT_OF(names) ||
           perf_parse_cache_event(name, &(struct cache_event){0});
}

/* `branches` and `branch-misses` also spell cache events. As in perf, those come second. */
bool perf_generic_config(const struct pmu *pmu, struct span name, struct generic_event *event)
{
    size_t generic = index_of(name);
    struct cache_event cache;

    if (generic < COUNT_OF(names)) {
        event->selector = config_of(pmu, generic);
        event->extra = generic == FIRST_WORD + WORD_MEM_LOADS ? USUAL_LOAD_LATENCY : 0;
        return true;
    }
    if (!perf_parse_cache_event(name, &cache))
        return false;
    *event = cache_config(pmu, cache);
    return true;
}

const char *perf_nearest_generic(struct span name)
{
    const char *pair[] = {names[nearest_name(name, names, COUNT_OF(names))],
                          perf_nearest_cache_event(name)};

    return pair[nearest_name(name, pair, COUNT_OF(pair))];
}
