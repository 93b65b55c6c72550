/* What the trace store and PEBS write to memory. Figures and tables are those of SDM volume 3B. The
 * adaptive and architectural records are from Linux's perf_event.h. */
#pragma once

#include "lib/base.h"

/* A record of the branch trace store: figure 17-9. This bit is in its third quadword. */
#define BTS_PREDICTED BIT(4)

/* The DS buffer management area: figure 18-22. Each buffer has its base, index, absolute maximum
 * and interrupt threshold there. */
#define DS_BTS_BUFFER              0x0
#define DS_PEBS_BUFFER             0x20
#define DS_PEBS_RESET_0            0x40
#define DS_GENERAL_RESETS_FORMAT_4 8 /* the fixed counters' follow */

/* The quadwords of a PEBS record: table 18-55. Older formats stop earlier. */
enum pebs_field {
    PEBS_FLAGS,
    PEBS_IP,
    PEBS_GENERAL_REGISTERS,
    PEBS_COUNTERS = PEBS_GENERAL_REGISTERS + 16,
    PEBS_DATA_ADDRESS,
    PEBS_DATA_SOURCE,
    PEBS_LATENCY,
    PEBS_EVENTING_IP,
    PEBS_TX_ABORT,
    PEBS_TSC,
    PEBS_FIELD_COUNT,
};

/* An adaptive record: the quadwords of each group, and the fields that share one. */
#define ADAPTIVE_BASIC_WORDS  4
#define ADAPTIVE_MEMORY_WORDS 4
#define ADAPTIVE_GPR_WORDS    18
#define ADAPTIVE_XMM_WORDS    32
#define ADAPTIVE_LBR_WORDS    (3 * 32)
#define ADAPTIVE_SNAPSHOT_WORD                                                                     \
    (ADAPTIVE_BASIC_WORDS + ADAPTIVE_MEMORY_WORDS + ADAPTIVE_GPR_WORDS + ADAPTIVE_XMM_WORDS +      \
     ADAPTIVE_LBR_WORDS)
#define ADAPTIVE_DATA_SOURCE_WORD     (ADAPTIVE_BASIC_WORDS + 1)
#define ADAPTIVE_RETIRE_LATENCY_SHIFT 32
#define ADAPTIVE_SIZE_SHIFT           48
#define ADAPTIVE_CACHE_LATENCY_SHIFT  32

/* Where each part of an architectural record starts, if it has every group and one fragment. */
enum arch_pebs_word {
    ARCH_HEADER,
    ARCH_BASIC = ARCH_HEADER + 2,
    ARCH_RETIRE_LATENCY = ARCH_BASIC + 3,
    ARCH_AUX = ARCH_BASIC + 6,
    ARCH_DATA_SOURCE = ARCH_AUX + 5,
    ARCH_LATENCY,
    ARCH_GPR = ARCH_AUX + 8,
    ARCH_XSTATE = ARCH_GPR + 20,
    ARCH_XMM = ARCH_XSTATE + 2,
    ARCH_YMMH = ARCH_XMM + ADAPTIVE_XMM_WORDS,
    ARCH_LBR = ARCH_YMMH + ADAPTIVE_XMM_WORDS,
    ARCH_LBR_ENTRIES = ARCH_LBR + 6,
    ARCH_SNAPSHOT = ARCH_LBR_ENTRIES + ADAPTIVE_LBR_WORDS,
};

#define ARCH_HEADER_SIZE   BITS(15, 0)
#define ARCH_HEADER_64_BIT BIT(30)
#define ARCH_HEADER_CONT   BIT(31)
#define ARCH_HEADER_BASIC  BIT(63)
#define ARCH_RETIRE_CYCLES BITS(15, 0)
#define ARCH_RETIRE_VALID  BIT(16)
#define ARCH_LATENCIES     (BITS(15, 0) | BITS(47, 32))
#define ARCH_XSTATE_SSE    BIT(1)
#define ARCH_XSTATE_YMM    BIT(2)

/* A snapshot of the counters, in either kind of record. Its header has the set of counters as in
 * IA32_PERF_GLOBAL_CTRL, and then whether fixed counter 3 and the metrics follow them. */
#define SNAPSHOT_HEADER_WORDS  2
#define SNAPSHOT_METRICS_WORDS 2
#define SNAPSHOT_HAS_METRICS   0x3
#define SNAPSHOT_RESERVED      BITS(63, 32) /* of the second quadword */

/* PEBS_DATA_SOURCE of a store: table 18-57. */
#define STORE_STATUS_L1_HIT BIT(0)
