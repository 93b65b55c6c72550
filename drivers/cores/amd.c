/* AMD's cores. Constraints are written as keys: the 12-bit event number is lowest, and the umask's
 * low half stands at bits 35:32. */
#include "drivers/cores/notation.h"

#define NUMBER_BITS      BITS(11, 0)
#define UMASK_KEY(umask) ((uint64_t)((umask)&0x0f) << 32 | (uint64_t)((umask)&0xf0) << 8)

/* clang-format off */
#define AMD_TABLE(rows)          {(rows), COUNT_OF(rows), true}
#define NUMBERS(first, last, on) ROW(first, last, NUMBER_BITS, on, 0)
#define NUMBER(event, on)        NUMBERS(event, event, on)

/* The event, when its umask has no bit outside `bits`. */
#define WITHIN(event, bits, on) ROW(event, event, NUMBER_BITS | UMASK_KEY(~(bits)), on, 0)
#define AT_MOST_ONE_UMASK_BIT(event, on) \
    WITHIN(event, 0x01, on), WITHIN(event, 0x02, on), WITHIN(event, 0x04, on), \
    WITHIN(event, 0x08, on), WITHIN(event, 0x10, on), WITHIN(event, 0x20, on), \
    WITHIN(event, 0x40, on), WITHIN(event, 0x80, on)
/* clang-format on */

static const struct constraint plain[] = {OTHER_EVENTS(ANY_PMC)};

/* The low byte of the event names a unit, which is wired to some of the counters. The exceptions
 * come first. Northbridge events, from 0xE0, have counters of their own. */
static const struct constraint bulldozer[] = {
    WITHIN(0x000, 0x0f, PMCS(3, 5)),
    WITHIN(0x000, 0xf0, PMCS(3, 5)),
    NUMBER(0x000, PMC(3)),
    AT_MOST_ONE_UMASK_BIT(0x004, PMCS(3, 5)),
    NUMBERS(0x003, 0x004, PMC(3)),
    NUMBER(0x00b, PMC(3)),
    NUMBER(0x00d, PMC(3)),
    NUMBER(0x023, PMCS(0, 2)),
    NUMBER(0x02d, PMC(3)),
    NUMBER(0x02e, PMC(0) | PMC(3)),
    AT_MOST_ONE_UMASK_BIT(0x031, PMCS(0, 2)),
    NUMBER(0x031, 0),
    NUMBER(0x043, PMCS(0, 2)),
    NUMBERS(0x045, 0x046, PMCS(0, 2)),
    NUMBERS(0x054, 0x055, PMCS(0, 2)),
    NUMBER(0x08f, PMC(0)),
    NUMBERS(0x0db, 0x0df, ANY_PMC),
    NUMBERS(0x187, 0x188, PMC(0)),
    NUMBER(0x1c0, PMCS(3, 5)),
    NUMBER(0x1d6, ANY_PMC),
    NUMBER(0x1d8, ANY_PMC),
    RANGE(0x00, 0x1f, PMCS(3, 5)), /* floating point */
    RANGE(0x20, 0x5f, ANY_PMC),    /* loads, stores and the data cache */
    RANGE(0x60, 0x9f, PMCS(0, 2)), /* the L2 cache, and fetch */
    RANGE(0xc0, 0xcf, ANY_PMC),    /* retirement */
    RANGE(0xd0, 0xdf, PMCS(0, 2)), /* decode */
};

#define EVEN_PMCS (0x55555555 & ANY_PMC)

/* Retired FLOPs can rise by more than 15 a cycle, which is too much for one counter. */
static const struct constraint zen[] = {
    ROW(0x003, 0x003, NUMBER_BITS, EVEN_PMCS, CONSTRAINT_PAIR),
    OTHER_EVENTS(ANY_PMC),
};

const struct constraints amd_plain_constraints = {.counting = AMD_TABLE(plain)};
const struct constraints amd_zen_constraints = {.counting = AMD_TABLE(zen)};

static bool is_family_10h(const struct cpu_identity *cpu)
{
    return cpu->family == 0x10;
}

/* clang-format off */
/* AMD counts loads and stores when they are dispatched, so it has no events for retired ones. */
#define K10_EVENTS .uops = 0x00c1, .cache_references = 0x077d, .cache_misses = 0x077e
#define ZEN \
    .events = {.uops = 0x00c1, .cache_references = 0xff60, .cache_misses = 0x0964, \
               .speculated_locks = 0x0825, \
               UNIT_MASKS({0x0129, COUNTS_DISPATCHED_LOADS}, {0x0229, COUNTS_DISPATCHED_STORES}, \
                          {0x00d1, COUNTS_CONDITIONAL})}, \
    .constraints.counting = AMD_TABLE(zen)
/* Topdown is PipelineL1 in Linux's pmu-events. Its lbr.c allows for erratum 1452 on any LBR v2. */
#define ZEN_4 \
    ZEN, .traits = TRAIT_AMD_REFERENCE_CYCLES | TRAIT_AMD_MICROCODE_OPS, \
    .topdown.selectors = {0x0076, 0x00c1, 0x07aa, AMD_EVTSEL_EVENT(0x1a0, 0x01), \
                          AMD_EVTSEL_EVENT(0x1a0, 0x1e), AMD_EVTSEL_EVENT(0x1a0, 0x60)}, \
    ERRATA(ERRATUM(LBR_BAD_RECORD, "AMD 1452", ON_ALL), \
           ERRATUM(RESERVED_STATUS, UNNUMBERED("Linux's amd_pmu_v2_handle_irq"), ON_ALL))

/* The other errata are from AMD's revision guides, and most of IBS from Linux's events/amd/ibs.c. */
const struct core amd_cores[] = {
    {
        .name = "K10",
        MODELS(AMD(0x10, 0x00, 0xff), AMD(0x12, 0x00, 0xff)),
        .perf_events = k10_perf,
        .traits = TRAIT_UNASSIGNED_IBS_LVT,
        .events = {K10_EVENTS},
        .constraints.counting = AMD_TABLE(plain),
        ERRATA(ERRATUM(IBS_ENDLESS_NMI, "AMD 420", .applies = is_family_10h)),
    },
    {
        .name = "Bulldozer",
        MODELS(AMD(0x15, 0x00, 0xff)),
        .perf_events = k10_perf,
        .events = {K10_EVENTS, .cycle_counters = PMCS(0, 2)},
        .constraints.counting = AMD_TABLE(bulldozer),
        ERRATA(ERRATUM(IBS_BRANCH_TARGET, "AMD 717", ON_MODELS(0x00, 0x0f))),
    },
    {
        .name = "Jaguar", /* and Bobcat before it */
        MODELS(AMD(0x14, 0x00, 0xff), AMD(0x16, 0x00, 0xff)),
        .perf_events = k10_perf,
        .events = {K10_EVENTS},
        .constraints.counting = AMD_TABLE(plain),
    },
    {
        .name = "Zen",
        MODELS(AMD(0x17, 0x00, 0x2f), AMD(0x17, 0x50, 0x5f)),
        .perf_events = zen_perf,
        ZEN,
        ERRATA(ERRATUM(RETIRE_OVERCOUNT, "AMD 990", ON_MODELS(0x00, 0x0f))),
    },
    {
        /* Linux pairs its counters as Zen's, but has no list of its events. */
        .name = "Hygon",
        MODELS(AMD(0x18, 0x00, 0xff)),
        .perf_events = hygon_perf,
        .events = {.uops = 0x00c1},
        .constraints.counting = AMD_TABLE(zen),
    },
    {
        .name = "Zen 2",
        MODELS(AMD(0x17, 0x30, 0x4f), AMD(0x17, 0x60, 0x7f), AMD(0x17, 0x90, 0x91),
               AMD(0x17, 0xa0, 0xaf)),
        .perf_events = zen2_perf,
        ZEN,
    },
    {
        .name = "Zen 3",
        MODELS(AMD(0x19, 0x00, 0x0f), AMD(0x19, 0x20, 0x5f)),
        .perf_events = zen2_perf,
        ZEN,
        ERRATA(ERRATUM(RETIRE_OVERCOUNT, "AMD 1292", ON_MODELS(0x00, 0x0f)),
               ERRATUM(IBS_ZERO_FETCH, "AMD 1197", ON_MODELS(0x00, 0x0f)),
               ERRATUM(IBS_PREFETCH_SOURCE, "AMD 1293", ON_MODELS(0x00, 0x0f))),
    },
    {
        .name = "Zen 4",
        MODELS(AMD(0x19, 0x10, 0x1f), AMD(0x19, 0x60, 0xaf)),
        .perf_events = zen2_perf,
        ZEN_4,
    },
    {
        .name = "Zen 5",
        MODELS(AMD(0x1a, 0x00, 0x2f), AMD(0x1a, 0x40, 0x4f), AMD(0x1a, 0x60, 0x7f),
               AMD(0x1a, 0xd0, 0xd7)),
        .perf_events = zen2_perf,
        ZEN_4,
    },
    {0},
};
/* clang-format on */
