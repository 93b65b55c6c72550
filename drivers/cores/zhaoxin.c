/* Zhaoxin's cores, after Linux 7.3's events/zhaoxin/core.c. Their leaf 0xA offers the architectural
 * events, but Linux counts them by other codes. */
#include "drivers/cores/notation.h"

#define CYCLES     0x0082
#define BUS_CYCLES 0x0083

static const struct constraint zxc_counting[] = {ALSO_FIXED(CYCLES, 1), PSEUDO_AND_OTHER_EVENTS};

static const struct constraint counting[] = {
    ALSO_FIXED(0x00c0, 0), ALSO_FIXED(CYCLES, 1),   ALSO_FIXED(BUS_CYCLES, 2),
    ONLY_FIXED(2),         PSEUDO_AND_OTHER_EVENTS,
};

/* clang-format off */
#define ZHAOXIN(model, branches, branch_misses) \
    MODELS({VENDOR_ZHAOXIN, 7, model, .last = (model)}), \
    .traits = TRAIT_BUS_REFERENCE_CYCLES, .pmi_order = PMI_UNMASK_FIRST, \
    .constraints = {TABLE(counting)}, \
    .events.own_codes = (const uint64_t[ARCH_EVENT_COUNT]){ \
        [EVENT_CORE_CYCLES] = CYCLES, [EVENT_INSTRUCTIONS] = 0x00c0, \
        [EVENT_REFERENCE_CYCLES] = BUS_CYCLES, \
        [EVENT_LLC_REFERENCES] = 0x0515, [EVENT_LLC_MISSES] = 0x051a, \
        [EVENT_BRANCHES] = (branches), [EVENT_BRANCH_MISSES] = (branch_misses)}

const struct core zhaoxin_cores[] = {
    {
        /* Linux counts only cycles here. The earlier steppings are VIA's Nano. */
        .name = "ZX-C",
        MODELS({VENDOR_ZHAOXIN, 6, 0x0f, 0x0f, .first_stepping = 0xe},
               {VENDOR_ZHAOXIN, 6, 0x19, .last = 0x19}),
        .traits = TRAIT_BUS_REFERENCE_CYCLES | TRAIT_ENABLED_ACKNOWLEDGE,
        .pmi_order = PMI_UNMASK_FIRST,
        .constraints = {TABLE(zxc_counting)},
        .events.own_codes = (const uint64_t[ARCH_EVENT_COUNT]){[EVENT_CORE_CYCLES] = CYCLES},
    },
    {.name = "ZX-D", ZHAOXIN(0x1b, 0x0700, 0x0709), .perf_events = zxd_perf},
    {.name = "ZX-E", ZHAOXIN(0x3b, 0x0028, 0x0029), .perf_events = zxe_perf},
    {0},
};
/* clang-format on */
