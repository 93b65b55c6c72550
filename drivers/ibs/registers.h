/* The registers of AMD's instruction-based sampling, from Linux 7.3's msr-index.h, perf_event.h and
 * amd/ibs.h. Nothing here touches the hardware. */
#pragma once

#include "lib/base.h"

#define AMD_IBS_FETCH_CTL      0xc0011030U
#define AMD_IBS_FETCH_LINADDR  0xc0011031U
#define AMD_IBS_FETCH_PHYSADDR 0xc0011032U
#define AMD_IBS_OP_CTL         0xc0011033U
#define AMD_IBS_OP_RIP         0xc0011034U
#define AMD_IBS_OP_DATA        0xc0011035U
#define AMD_IBS_OP_DATA2       0xc0011036U
#define AMD_IBS_OP_DATA3       0xc0011037U
#define AMD_IBS_DC_LINADDR     0xc0011038U
#define AMD_IBS_DC_PHYSADDR    0xc0011039U
#define AMD_IBS_CTL            0xc001103aU
#define AMD_IBS_BR_TARGET      0xc001103bU
#define AMD_IBS_FETCH_EXTENDED 0xc001103cU
#define AMD_IBS_OP_DATA4       0xc001103dU

/* EAX of leaf 0x8000001B. */
enum ibs_feature {
    IBS_HAS_FEATURES = 1 << 0, /* the other bits are valid */
    IBS_HAS_FETCH = 1 << 1,
    IBS_HAS_OP = 1 << 2,
    IBS_HAS_CURRENT_COUNT = 1 << 3, /* software can read and write it */
    IBS_HAS_OP_COUNTING = 1 << 4,
    IBS_HAS_BRANCH_TARGET = 1 << 5,
    IBS_HAS_LONG_PERIODS = 1 << 6,
    IBS_HAS_RIP_CHECK = 1 << 7,
    IBS_HAS_FETCH_EXTENDED = 1 << 9,
    IBS_HAS_OP_DATA4 = 1 << 10,
    IBS_HAS_L3_FILTER = 1 << 11, /* and Zen 4's data sources */
    IBS_HAS_LATENCY_FILTER = 1 << 12,
};
/* Those of Zen 5. The others among them only describe fields. */
#define IBS_KNOWN_FEATURES (BITS(12, 0) | BIT(19))

#define IBS_CTL_LVT_OFFSET BITS(3, 0)
#define IBS_CTL_LVT_VALID  BIT(8)

/* Both engines take a period in units of 16. */
#define IBS_PERIOD_UNIT 16
#define IBS_MAX_COUNT   BITS(15, 0)

#define IBS_FETCH_COUNT            BITS(31, 16)
#define IBS_FETCH_LATENCY(control) bit_field(control, 47, 32)
#define IBS_FETCH_ENABLE           BIT(48)
#define IBS_FETCH_VALID            BIT(49)
#define IBS_FETCH_COMPLETE         BIT(50)
#define IBS_FETCH_PHYSICAL_VALID   BIT(52)
#define IBS_FETCH_TLB_MISS         BIT(55)
#define IBS_FETCH_RANDOM           BIT(57)
#define IBS_FETCH_L3_MISS_ONLY     BIT(59)

#define IBS_REFILL_LATENCY(extended) bit_field(extended, 15, 0)

#define IBS_OP_L3_MISS_ONLY      BIT(16)
#define IBS_OP_ENABLE            BIT(17)
#define IBS_OP_VALID             BIT(18)
#define IBS_OP_COUNT_OPS         BIT(19)
#define IBS_OP_LONG_PERIOD       BITS(26, 20) /* those bits of the period, in place */
#define IBS_OP_CURRENT_COUNT     BITS(58, 32)
#define IBS_OP_LATENCY_THRESHOLD BITS(62, 59)
#define IBS_OP_LATENCY_ONLY      BIT(63)

/* A threshold of N keeps the loads that take more than N + 1 of these many cycles. */
#define IBS_LATENCY_UNIT    128
#define IBS_LONGEST_LATENCY 2048

/* IBS_OP_DATA. */
#define IBS_TAG_TO_RETIRE(data) bit_field(data, 31, 16)
#define IBS_RETURN              BIT(34)
#define IBS_TAKEN               BIT(35)
#define IBS_MISPREDICTED        BIT(36)
#define IBS_BRANCH              BIT(37)
#define IBS_RIP_INVALID         BIT(38)

/* IBS_OP_DATA2. Every family has the same code for DRAM. */
#define IBS_SOURCE_LOW  BITS(2, 0)
#define IBS_SOURCE_HIGH BITS(7, 6)
#define IBS_SOURCE_DRAM 3

/* IBS_OP_DATA3. */
#define IBS_LOAD                 BIT(0)
#define IBS_STORE                BIT(1)
#define IBS_CACHE_MISS           BIT(7)
#define IBS_MISALIGNED           BIT(8)
#define IBS_WRITE_COMBINING      BIT(13)
#define IBS_UNCACHED             BIT(14)
#define IBS_LOCKED               BIT(15)
#define IBS_MISS_JOINED          BIT(16) /* DcMissNoMabAlloc: the line was on its way already */
#define IBS_LINEAR_VALID         BIT(17)
#define IBS_PHYSICAL_VALID       BIT(18)
#define IBS_L2_MISS              BIT(20)
#define IBS_PREFETCH             BIT(21)
#define IBS_MISS_LATENCY(access) bit_field(access, 47, 32)
