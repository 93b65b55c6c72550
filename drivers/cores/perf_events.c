/* From Linux 7.3's events/intel/core.c, amd/core.c and zhaoxin/core.c: the hw_cache tables, the
 * stalled cycles of the event maps, and the names in sysfs. The point is to count what perf would,
 * so a code stands as Linux has it even where the core's event list does not have that code. */
#include "drivers/cores/perf_events.h"

#include "drivers/pmu/perfmon.h"

/* clang-format off */
#define L1D(...)    .caches[CACHE_L1D] = {__VA_ARGS__}
#define L1I(...)    .caches[CACHE_L1I] = {__VA_ARGS__}
#define LLC(...)    .caches[CACHE_LLC] = {__VA_ARGS__}
#define DTLB(...)   .caches[CACHE_DTLB] = {__VA_ARGS__}
#define ITLB(...)   .caches[CACHE_ITLB] = {__VA_ARGS__}
#define BRANCH(...) .caches[CACHE_BRANCH] = {__VA_ARGS__}
#define NODE(...)   .caches[CACHE_NODE] = {__VA_ARGS__}

/* An offcore value is a request and its responses. Most tables ask for the same responses to each
 * operation, and differ only in which operations they have, and in the requests' bits. */
#define DEMAND(access, miss)    (access) | 0x1, (miss) | 0x1, (access) | 0x2, (miss) | 0x2
#define REQUESTS(load, store, access, miss) \
    (access) | (load), (miss) | (load), (access) | (store), (miss) | (store), \
    (access) | 0x30, (miss) | 0x30
#define ANY_RESPONSE        0x10000
#define ANY_OFF_MODULE      BIT(62)
#define OFFCORE_LLC(...)    .llc_responses = {__VA_ARGS__}
#define OFFCORE_NODE(...)   .node_responses = {__VA_ARGS__}
#define DEMAND_LLC(miss)    OFFCORE_LLC(DEMAND(ANY_RESPONSE, miss))

#define WORD(word, event)   .words[WORD_##word] = (event)
#define STALLS(front, back) WORD(STALLED_FRONTEND, front), WORD(STALLED_BACKEND, back)
#define CYCLES_WITHOUT(uevent) ((uevent) | EVTSEL_INV | EVTSEL_CMASK(1))
#define MEMORY(loads, stores)  WORD(MEM_LOADS, loads), WORD(MEM_STORES, stores)
#define AUXILIARY              WORD(MEM_LOADS_AUX, 0x8203)

#define RTM \
    WORD(TX_START, 0x01c9), WORD(TX_COMMIT, 0x02c9), WORD(TX_ABORT, 0x04c9), \
    WORD(TX_CONFLICT, 0x0154), WORD(CYCLES_T, 0x003c | EVTSEL_IN_TX), \
    WORD(CYCLES_CT, 0x003c | EVTSEL_IN_TX | EVTSEL_IN_TXCP)
#define HLE \
    WORD(EL_START, 0x01c8), WORD(EL_COMMIT, 0x02c8), WORD(EL_ABORT, 0x04c8), \
    WORD(EL_CONFLICT, 0x0154)
#define CAPACITIES(kind) WORD(kind##_CAPACITY_READ, 0x8054), WORD(kind##_CAPACITY_WRITE, 0x0254)
#define HASWELL_TSX      RTM, HLE, WORD(TX_CAPACITY, 0x0254), WORD(EL_CAPACITY, 0x0254)

#define RETIRED_BRANCHES BRANCH(0x00c4, 0x00c5)
#define L2_AS_LLC        LLC(0x4f29, 0x4129, 0x4f2a, 0x412a)

const struct perf_events core2_perf[] = {{
    L1D(0x0f40, 0x0140, 0x0f41, 0x0141, 0x104e), L1I(0x0080, 0x0081), L2_AS_LLC,
    DTLB(0x0f40, 0x0208, 0x0f41, 0x0808), ITLB(0x00c0, 0x1282), RETIRED_BRANCHES}};

#define NEHALEM \
    L1D(0x010b, 0x0151, 0x020b, 0x0251, 0x014e, 0x024e), L1I(0x0380, 0x0280), \
    BRANCH(0x00c4, 0x03e8), OFFCORE_LLC(REQUESTS(0x1, 0xa, 0xf700, 0xf000)), \
    OFFCORE_NODE(REQUESTS(0x1, 0xa, 0x7000, 0x2000)), \
    STALLS(CYCLES_WITHOUT(0x010e), CYCLES_WITHOUT(0x3fb1)), MEMORY(0x100b, 0)

const struct perf_events nehalem_perf[] = {
    {NEHALEM, DTLB(0x0f40, 0x0108, 0x0f41, 0x010c), ITLB(0x01c0, 0x20c8)}};
const struct perf_events westmere_perf[] = {
    {NEHALEM, DTLB(0x010b, 0x0108, 0x020b, 0x010c), ITLB(0x01c0, 0x0185)}};

#define BRIDGE(load_walks, backend_stalls) \
    L1D(0xf1d0, 0x0151, 0xf2d0, 0x0851, 0, 0x024e), L1I(0, 0x0280), \
    DTLB(0x81d0, load_walks, 0x82d0, 0x0149), ITLB(0x1085, 0x0185), RETIRED_BRANCHES, \
    OFFCORE_LLC(REQUESTS(0x81, 0x102, ANY_RESPONSE, 0x3fffc00000)), \
    OFFCORE_NODE(REQUESTS(0x81, 0x102, 0x1fffc00000, 0x1fff800000)), \
    STALLS(CYCLES_WITHOUT(0x010e), backend_stalls), MEMORY(0x01cd, 0x02cd)

const struct perf_events sandy_bridge_perf[] = {{BRIDGE(0x0108, CYCLES_WITHOUT(0x01b1))}};
const struct perf_events ivy_bridge_perf[] = {{BRIDGE(0x8108, 0)}};

#define HASWELL_TO_ICE_LAKE L1D(0x81d0, 0x0151, 0x82d0), RETIRED_BRANCHES, MEMORY(0x01cd, 0x82d0)
#define HASWELL(llc_miss, local) \
    HASWELL_TO_ICE_LAKE, L1I(0, 0x0280), DTLB(0x81d0, 0x0108, 0x82d0, 0x0149), \
    ITLB(0x6085, 0x0185), DEMAND_LLC(llc_miss), OFFCORE_NODE(DEMAND(local, 0x1fb8000000)), \
    HASWELL_TSX

const struct perf_events haswell_perf[] = {{HASWELL(0x3fb8400000, 0x1f80400000)}};
const struct perf_events broadwell_perf[] = {{HASWELL(0x1fbc000000, 0x1f84000000)}};

#define SKYLAKE(itlb_loads) \
    HASWELL_TO_ICE_LAKE, L1I(0, 0x0283), DTLB(0x81d0, 0x0e08, 0x82d0, 0x0e49), \
    ITLB(itlb_loads, 0x0e85)
#define SKYLAKE_OFFCORE \
    OFFCORE_LLC(DEMAND(0x3fc0010000, 0x3ffc020000)), \
    OFFCORE_NODE(DEMAND(0x1fc4000000, 0x1ff8000000))
#define ICE_LAKE   SKYLAKE(0), RTM, HLE, CAPACITIES(TX), CAPACITIES(EL)
#define SERVER_LLC OFFCORE_LLC(0x10001, 0x3fbfc00001, 0x3f3ffc0002, 0x3f3fc00002)

const struct perf_events skylake_perf[] = {{SKYLAKE(0x2085), SKYLAKE_OFFCORE, HASWELL_TSX}};
const struct perf_events ice_lake_perf[] = {
    {.models = {0x6a, 0x6c}, ICE_LAKE, SERVER_LLC, OFFCORE_NODE(DEMAND(0x104000000, 0x730000000))},
    {ICE_LAKE, SKYLAKE_OFFCORE}};

#define COVE \
    L1D(0x81d0, 0xe124, 0x82d0), L1I(0, 0xe424), DTLB(0x81d0, 0x0e12, 0x82d0, 0x0e13), \
    ITLB(0, 0x0e11), BRANCH(0x04c4, 0x04c5), MEMORY(0x01cd, 0x02cd), RTM, CAPACITIES(TX)
#define COVE_SERVER COVE, AUXILIARY, SERVER_LLC, OFFCORE_NODE(0x104000001, 0x730000001)

const struct perf_events golden_cove_perf[] = {
    {.models = {0x8f, 0xcf}, COVE_SERVER}, {COVE, AUXILIARY, DEMAND_LLC(0x3fbfc00000)}};
const struct perf_events redwood_cove_perf[] = {
    {.models = {0xad, 0xae}, COVE_SERVER}, {COVE, DEMAND_LLC(0x3fbfc00000)}};
const struct perf_events lion_cove_perf[] = {
    {.models = {0xc5, 0xc6}, COVE, DEMAND_LLC(0xfe7f8000000)}, {COVE, DEMAND_LLC(0x9e7fa000000)}};
const struct perf_events panther_cove_perf[] = {
    {COVE, AUXILIARY, OFFCORE_LLC(DEMAND(ANY_OFF_MODULE, 0xfffff000000000))}};
const struct perf_events coyote_cove_perf[] = {
    {COVE, OFFCORE_LLC(DEMAND(ANY_OFF_MODULE, 0xff03f000000000))}};

#define ATOM L1I(0x0380, 0x0280), RETIRED_BRANCHES
#define SILVERMONT(miss) \
    ATOM, L1D(0, 0x0104), DTLB(0, 0x0804), ITLB(0x00c0, 0x0205 | EVTSEL_EDGE), \
    OFFCORE_LLC(0x10001, 0, 0x10002, (miss) | 0x2, 0x10030, (miss) | 0x30)
#define GOLDMONT_PLUS(itlb_loads) \
    ATOM, L1D(0x81d0, 0, 0x82d0), DTLB(0x81d0, 0x0e08, 0x82d0, 0x0e49), ITLB(itlb_loads, 0x0481)
#define GRACEMONT GOLDMONT_PLUS(0), MEMORY(0x05d0, 0x06d0)

const struct perf_events bonnell_perf[] = {{
    ATOM, L1D(0x2140, 0, 0x2240), L2_AS_LLC, DTLB(0x2140, 0x0508, 0x2240, 0x0608),
    ITLB(0x00c0, 0x0282)}};
const struct perf_events silvermont_perf[] = {{SILVERMONT(0x3680000000)}};
const struct perf_events knights_landing_perf[] = {{SILVERMONT(0x3f81f80000)}};
const struct perf_events goldmont_perf[] = {{
    ATOM, L1D(0x81d0, 0, 0x82d0), DTLB(0x81d0, 0, 0x82d0), ITLB(0x00c0, 0x0481),
    OFFCORE_LLC(REQUESTS(0x1, 0x2, ANY_RESPONSE, 0x3600000000))}};
const struct perf_events goldmont_plus_perf[] = {{GOLDMONT_PLUS(0x00c0), DEMAND_LLC(0x3600000000)}};
const struct perf_events tremont_perf[] = {{GOLDMONT_PLUS(0), DEMAND_LLC(0x3f04000000)}};
const struct perf_events gracemont_perf[] = {{GRACEMONT, DEMAND_LLC(0x3f84400000)}};
const struct perf_events crestmont_perf[] = {{GRACEMONT, DEMAND_LLC(0x3fbfc00000)}};
const struct perf_events skymont_perf[] = {{GRACEMONT, DEMAND_LLC(0x13fbfc00000)}};
const struct perf_events darkmont_perf[] = {
    {.models = {0xdd}, GRACEMONT, DEMAND_LLC(0x33fbfc00000)},
    {GRACEMONT, DEMAND_LLC(0x13fbfc00000)}};
const struct perf_events arctic_wolf_perf[] = {
    {GRACEMONT, OFFCORE_LLC(DEMAND(ANY_OFF_MODULE | 0x8, 0xff03f000000008))}};

#define ZEN \
    L1D(0x0040, 0xc860, 0, 0, 0xff5a), L1I(0x0080, 0x0081), DTLB(0xff45, 0xf045), \
    ITLB(0x0084, 0xff85), BRANCH(0x00c2, 0x00c3)

const struct perf_events k10_perf[] = {{
    L1D(0x0040, 0x0141, 0, 0, 0x0267, 0x0167), L1I(0x0080, 0x0081, 0, 0, 0x014b),
    LLC(0x037d, 0x037e, 0x017f), DTLB(0x0040, 0x0746), ITLB(0x0080, 0x0385),
    BRANCH(0x00c2, 0x00c3), NODE(0xb8e9, 0x98e9), STALLS(0x00d0, 0x00d1)}};
const struct perf_events zen_perf[] = {{ZEN, STALLS(0x0287, 0x0187)}};
/* Linux has no event map for it, and K10's back-end stalls are conditional branches on a Zen. */
const struct perf_events hygon_perf[] = {{ZEN}};
const struct perf_events zen2_perf[] = {{ZEN, STALLS(0x00a9, 0)}};

#define ZHAOXIN(loads, load_misses, stores) \
    L1D(loads, load_misses, stores, 0x0562), L1I(0x0300, 0x0301, 0, 0, 0x030a, 0x030b), \
    DTLB(loads, 0x052c, stores, 0x0530, 0x0564, 0x0565), ITLB(0x00c0, 0x0534), \
    STALLS(CYCLES_WITHOUT(0x0101), 0x040f)

const struct perf_events zxd_perf[] = {{ZHAOXIN(0x0042, 0x0538, 0x0043), BRANCH(0x0700, 0x0709)}};
const struct perf_events zxe_perf[] = {{ZHAOXIN(0x0568, 0x054b, 0x0669), BRANCH(0x0028, 0x0029)}};
/* clang-format on */
