/* What perf's everyday names stand for on each core. An event of 0 is one that the core lacks. */
#pragma once

#include "lib/base.h"

enum cache {
    CACHE_L1D,
    CACHE_L1I,
    CACHE_LLC,
    CACHE_DTLB,
    CACHE_ITLB,
    CACHE_BRANCH,
    CACHE_NODE,
    CACHE_COUNT,
};

enum cache_operation {
    CACHE_LOAD,
    CACHE_STORE,
    CACHE_PREFETCH,
    CACHE_OPERATIONS,
};

/* A cache's row has the accesses and then the misses of each operation. */
#define CACHE_COLUMNS                    (2 * CACHE_OPERATIONS)
#define CACHE_COLUMN(operation, is_miss) (2 * (operation) + (is_miss))

enum core_word {
    WORD_STALLED_FRONTEND,
    WORD_STALLED_BACKEND,
    WORD_MEM_LOADS,
    WORD_MEM_STORES,
    WORD_MEM_LOADS_AUX,
    /* The rest exist only while the CPU offers transactions. */
    WORD_TX_START,
    WORD_TX_COMMIT,
    WORD_TX_ABORT,
    WORD_TX_CONFLICT,
    WORD_TX_CAPACITY,
    WORD_TX_CAPACITY_READ,
    WORD_TX_CAPACITY_WRITE,
    WORD_EL_START,
    WORD_EL_COMMIT,
    WORD_EL_ABORT,
    WORD_EL_CONFLICT,
    WORD_EL_CAPACITY,
    WORD_EL_CAPACITY_READ,
    WORD_EL_CAPACITY_WRITE,
    WORD_CYCLES_T,
    WORD_CYCLES_CT,
    CORE_WORDS,
};

struct perf_events {
    uint8_t models[2]; /* unless 0, this entry is for these alone, and another one follows it */
    uint32_t caches[CACHE_COUNT][CACHE_COLUMNS];
    /* Where one of these is given, the event is the core's offcore event with that value. */
    uint64_t llc_responses[CACHE_COLUMNS], node_responses[CACHE_COLUMNS];
    uint64_t words[CORE_WORDS];
};

extern const struct perf_events core2_perf[], nehalem_perf[], westmere_perf[], sandy_bridge_perf[],
    ivy_bridge_perf[], haswell_perf[], broadwell_perf[], skylake_perf[], ice_lake_perf[],
    golden_cove_perf[], redwood_cove_perf[], lion_cove_perf[], panther_cove_perf[],
    coyote_cove_perf[], bonnell_perf[], silvermont_perf[], knights_landing_perf[], goldmont_perf[],
    goldmont_plus_perf[], tremont_perf[], gracemont_perf[], crestmont_perf[], skymont_perf[],
    darkmont_perf[], arctic_wolf_perf[], k10_perf[], zen_perf[], hygon_perf[], zen2_perf[],
    zxd_perf[], zxe_perf[];
