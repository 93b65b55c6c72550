/* A name is a cache, and perhaps an operation and a result in either order, with hyphens between
 * them. The words are those of parse_events__decode_legacy_cache() in Linux's tools/perf. */
#include "drivers/events/perf_caches.h"

#include "lib/match.h"
#include "lib/string.h"

#define SPELLINGS 5

typedef const char *const spellings_t[SPELLINGS];

static spellings_t caches[CACHE_COUNT] = {
    [CACHE_L1D] = {"L1-dcache", "l1-d", "l1d", "L1-data"},
    [CACHE_L1I] = {"L1-icache", "l1-i", "l1i", "L1-instruction"},
    [CACHE_LLC] = {"LLC", "L2"},
    [CACHE_DTLB] = {"dTLB", "d-tlb", "Data-TLB"},
    [CACHE_ITLB] = {"iTLB", "i-tlb", "Instruction-TLB"},
    [CACHE_BRANCH] = {"branch", "branches", "bpu", "btb", "bpc"},
    [CACHE_NODE] = {"node"},
};

static spellings_t operations[CACHE_OPERATIONS] = {
    [CACHE_LOAD] = {"load", "loads", "read"},
    [CACHE_STORE] = {"store", "stores", "write"},
    [CACHE_PREFETCH] = {"prefetch", "prefetches", "speculative-read", "speculative-load"},
};

static spellings_t results[] = {
    [false] = {"refs", "Reference", "ops", "access"},
    [true] = {"misses", "miss"},
};

static const unsigned senseless_operations[CACHE_COUNT] = {
    [CACHE_L1I] = BIT(CACHE_STORE),
    [CACHE_ITLB] = BIT(CACHE_STORE) | BIT(CACHE_PREFETCH),
    [CACHE_BRANCH] = BIT(CACHE_STORE) | BIT(CACHE_PREFETCH),
};

/* Takes a whole word, and a hyphen that has something after it. Sets `found` to the word's row. */
static bool take_word(struct span *rest, spellings_t *rows, unsigned count, unsigned *found)
{
    for (unsigned row = 0; row < count; row++) {
        for (size_t i = 0; i < SPELLINGS && rows[row][i]; i++) {
            size_t length = MIN(strlen(rows[row][i]), rest->length);
            struct span after = {rest->start + length, rest->length - length};

            if (name_matches((struct span){rest->start, length}, rows[row][i]) &&
                (!after.length || (span_take(&after, "-") && after.length))) {
                *rest = after;
                *found = row;
                return true;
            }
        }
    }
    return false;
}

bool perf_parse_cache_event(struct span name, struct cache_event *event)
{
    unsigned cache, operation = CACHE_LOAD, is_miss = false;

    if (!take_word(&name, caches, CACHE_COUNT, &cache))
        return false;

    bool leads_with_result = take_word(&name, results, COUNT_OF(results), &is_miss);

    take_word(&name, operations, CACHE_OPERATIONS, &operation);
    if (!leads_with_result)
        take_word(&name, results, COUNT_OF(results), &is_miss);
    *event = (struct cache_event){(enum cache)cache, CACHE_COLUMN(operation, is_miss)};
    return !name.length && !(senseless_operations[cache] & BIT(operation));
}

#define LOADS(cache)      cache "-loads", cache "-load-misses"
#define STORES(cache)     cache "-stores", cache "-store-misses"
#define PREFETCHES(cache) cache "-prefetches", cache "-prefetch-misses"
#define ALL_THREE(cache)  LOADS(cache), STORES(cache), PREFETCHES(cache)

const char *perf_nearest_cache_event(struct span name)
{
    static const char *const names[] = {
        ALL_THREE("L1-dcache"), LOADS("L1-icache"), PREFETCHES("L1-icache"), ALL_THREE("LLC"),
        ALL_THREE("dTLB"),      LOADS("iTLB"),      LOADS("branch"),         ALL_THREE("node"),
    };

    return names[nearest_name(name, names, COUNT_OF(names))];
}
