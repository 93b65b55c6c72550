/* The model's own register definitions. Unless a comment says otherwise they come from Intel SDM
 * volume 3 (2016): table 35-2 for addresses, and the section named for bits. */
#pragma once

#include "lib/base.h"

#define MSR_SMI_COUNT                 0x34
#define IA32_BIOS_SIGN_ID             0x8b
#define IA32_PMC0                     0xc1
#define IA32_PERFEVTSEL0              0x186
#define IA32_MISC_ENABLE              0x1a0
#define MSR_OFFCORE_RSP_0             0x1a6
#define MSR_LBR_SELECT                0x1c8
#define MSR_LASTBRANCH_TOS            0x1c9
#define IA32_DEBUGCTL                 0x1d9
#define MSR_LER_FROM_LIP              0x1dd /* MSR_LER_TO_LIP follows it */
#define IA32_FIXED_CTR0               0x309
#define IA32_PERF_CAPABILITIES        0x345
#define IA32_FIXED_CTR_CTRL           0x38d
#define IA32_PERF_GLOBAL_STATUS       0x38e
#define IA32_PERF_GLOBAL_CTRL         0x38f
#define IA32_PERF_GLOBAL_STATUS_RESET 0x390
#define IA32_PERF_GLOBAL_STATUS_SET   0x391
#define IA32_PERF_GLOBAL_INUSE        0x392
#define IA32_PEBS_ENABLE              0x3f1
#define MSR_PEBS_LD_LAT               0x3f6
#define MSR_PEBS_FRONTEND             0x3f7
#define IA32_A_PMC0                   0x4c1
#define IA32_DS_AREA                  0x600
#define MSR_LASTBRANCH_0_FROM_IP      0x680
#define MSR_LASTBRANCH_0_TO_IP        0x6c0
#define MSR_LBR_INFO_0                0xdc0

/* Other generations and AMD: Linux 6.12, arch/x86/include/asm/msr-index.h. Their bits below are
 * from that file, perf_event.h beside it, and the drivers in arch/x86/events/. */
#define MSR_LBR_CORE_FROM                     0x40
#define MSR_LBR_CORE_TO                       0x60
#define MSR_TSX_FORCE_ABORT                   0x10f
#define MSR_IA32_LASTBRANCHFROMIP             0x1db /* the target follows it */
#define MSR_PERF_METRICS                      0x329
#define MSR_PEBS_DATA_CFG                     0x3f2
#define MSR_ARCH_LBR_INFO_0                   0x1200
#define MSR_SNOOP_RSP_0                       0x1328
#define MSR_ARCH_LBR_CTL                      0x14ce
#define MSR_ARCH_LBR_DEPTH                    0x14cf
#define MSR_ARCH_LBR_FROM_0                   0x1500
#define MSR_ARCH_LBR_TO_0                     0x1600
#define MSR_IA32_PMC_V6_GP0_CTR               0x1900
#define MSR_IA32_PMC_V6_GP0_CFG_A             0x1901
#define MSR_IA32_PMC_V6_FX0_CTR               0x1980
#define MSR_IA32_PMC_V6_STEP                  4
#define MSR_AMD64_LBR_SELECT                  0xc000010e
#define MSR_AMD_DBG_EXTN_CFG                  0xc000010f
#define MSR_AMD64_PERF_CNTR_GLOBAL_STATUS     0xc0000300
#define MSR_AMD64_PERF_CNTR_GLOBAL_CTL        0xc0000301
#define MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR 0xc0000302
#define MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_SET 0xc0000303
#define MSR_K7_EVNTSEL0                       0xc0010000
#define MSR_K7_PERFCTR0                       0xc0010004
#define MSR_F15H_PERF_CTL                     0xc0010200
#define MSR_F15H_PERF_CTR                     0xc0010201
#define MSR_AMD_SAMP_BR_FROM                  0xc0010300
#define MSR_AMD_SAMP_BR_TO                    0xc0010301
#define MSR_AMD64_LS_CFG                      0xc0011020

/* Linux 7.3, in the same files. So are the bits of these registers. */
#define MSR_OMR_0                 0x3e0
#define MSR_IA32_PEBS_BASE        0x3f4
#define MSR_IA32_PEBS_INDEX       0x3f5
#define MSR_IA32_PMC_V6_GP0_CFG_B 0x1902
#define MSR_IA32_PMC_V6_GP0_CFG_C 0x1903
#define MSR_IA32_PMC_V6_FX0_CFG_B 0x1982
#define MSR_IA32_PMC_V6_FX0_CFG_C 0x1983

/* Ngoc Tu Dinh's patches for the architectural LBR in Xen, xen-devel, 18 November 2024. */
#define IA32_LER_INFO 0x1e0

/* How many counters each range of addresses has room for. Arrow Lake has ten without version 6. */
#define LEGACY_GENERAL_COUNTERS 10
#define AMD64_NUM_COUNTERS      4
#define AMD64_NUM_COUNTERS_CORE 6
#define MAX_AMD_COUNTERS        15
#define BRS_ENTRIES             16
#define EXTENDED_LVT_ENTRIES    4
#define AMD_LBR_ENTRIES         16
#define CORE_LBR_ENTRIES        8
#define OMR_REGISTERS           4

/* IA32_PERFEVTSELx: 18.2.1.1, 18.2.3 and 18.11.5. */
#define EVTSEL_EVENT         BITS(7, 0)
#define EVTSEL_UMASK_SHIFT   8
#define EVTSEL_CODE          BITS(15, 0) /* unit mask and event select */
#define EVTSEL_USR           BIT(16)
#define EVTSEL_OS            BIT(17)
#define EVTSEL_EDGE          BIT(18)
#define EVTSEL_PC            BIT(19)
#define EVTSEL_INT           BIT(20)
#define EVTSEL_ANY           BIT(21)
#define EVTSEL_EN            BIT(22)
#define EVTSEL_INV           BIT(23)
#define EVTSEL_CMASK_SHIFT   24
#define EVTSEL_CMASK         BITS(31, EVTSEL_CMASK_SHIFT)
#define EVTSEL_IN_TX         BIT(32)
#define EVTSEL_IN_TXCP       BIT(33)
#define IN_TXCP_COUNTER      2
#define EVTSEL_ADAPTIVE      BIT(34)
#define EVTSEL_BR_CNTR       BIT(35)
#define EVTSEL_EQ            BIT(36)
#define EVTSEL_NO_USER_RDPMC BIT(37)
#define EVTSEL_UMASK2_SHIFT  40
#define EVTSEL_UMASK2        BITS(47, EVTSEL_UMASK2_SHIFT)
#define EVTSEL_AMD_EVENT     BITS(35, 32) /* bits 11:8 of the event select */
#define EVTSEL_AMD_GUESTONLY BIT(40)
#define EVTSEL_AMD_HOSTONLY  BIT(41)
#define EVTSEL_COMMON                                                                              \
    (EVTSEL_CODE | EVTSEL_USR | EVTSEL_OS | EVTSEL_EDGE | EVTSEL_INT | EVTSEL_EN | EVTSEL_INV |    \
     EVTSEL_CMASK)

/* One counter's field of IA32_FIXED_CTR_CTRL: 18.2.2 and 18.2.3. */
#define FIXED_CTRL_WIDTH         4
#define FIXED_CTRL_OS            BIT(0)
#define FIXED_CTRL_USR           BIT(1)
#define FIXED_CTRL_ANY           BIT(2)
#define FIXED_CTRL_PMI           BIT(3)
#define FIXED_CTRL_ADAPTIVE      BIT(32)
#define FIXED_CTRL_NO_USER_RDPMC BIT(33)

/* The global registers: 18.2.4. A counter's bit there is its number throughout the model. */
#define FIRST_FIXED_COUNTER   32
#define REFERENCE_COUNTER     (FIRST_FIXED_COUNTER + 2)
#define SLOTS_COUNTER         (FIRST_FIXED_COUNTER + 3)
#define GLOBAL_PERF_METRICS   BIT(48)
#define STATUS_PEBS_THRESHOLD BIT(54)
#define STATUS_TRACE_TOPA_PMI BIT(55)
#define STATUS_LBR_FRZ        BIT(58)
#define STATUS_CTR_FRZ        BIT(59)
#define STATUS_ASCI           BIT(60)
#define STATUS_OVF_UNCORE     BIT(61)
#define STATUS_OVF_DS_BUFFER  BIT(62)
#define STATUS_COND_CHGD      BIT(63)
#define INUSE_PMI             BIT(63)

/* IA32_DEBUGCTL: 17.4.1. */
#define DEBUGCTL_LBR                   BIT(0)
#define DEBUGCTL_BTF                   BIT(1)
#define DEBUGCTL_BUS_LOCK_DETECT       BIT(2)
#define DEBUGCTL_AMD_PINS              BITS(5, 2)
#define DEBUGCTL_TR                    BIT(6)
#define DEBUGCTL_BTS                   BIT(7)
#define DEBUGCTL_BTINT                 BIT(8)
#define DEBUGCTL_BTS_OFF_OS            BIT(9)
#define DEBUGCTL_BTS_OFF_USR           BIT(10)
#define DEBUGCTL_BRANCH_TRACE          BITS(10, 6)
#define DEBUGCTL_FREEZE_LBRS_ON_PMI    BIT(11)
#define DEBUGCTL_FREEZE_PERFMON_ON_PMI BIT(12)
#define DEBUGCTL_ENABLE_UNCORE_PMI     BIT(13)
#define DEBUGCTL_FREEZE_WHILE_SMM      BIT(14)
#define DEBUGCTL_RTM                   BIT(15)

/* IA32_PERF_CAPABILITIES: 18.18. */
#define CAPABILITY_LBR_FORMAT        BITS(5, 0)
#define CAPABILITY_PEBS_FORMAT       BITS(11, 8)
#define CAPABILITY_PEBS_TRAP         BIT(6)
#define CAPABILITY_PEBS_ARCH_REGS    BIT(7)
#define CAPABILITY_PEBS_FORMAT_SHIFT 8
#define CAPABILITY_SMM_FREEZE        BIT(12)
#define CAPABILITY_FW_WRITE          BIT(13)
#define CAPABILITY_PEBS_BASELINE     BIT(14)
#define CAPABILITY_PERF_METRICS      BIT(15)
#define CAPABILITY_PEBS_TIMING_INFO  BIT(17)

/* The LBR formats of IA32_PERF_CAPABILITIES: 17.4.8.1. AMD's has no number. */
enum lbr_format {
    LBR_NONE,
    LBR_LIP,
    LBR_EIP,
    LBR_EIP_FLAGS,
    LBR_EIP_FLAGS_TSX,
    LBR_WITH_INFO,
    LBR_WITH_CYCLES,
    LBR_WITH_INFO_NO_TSX,
    LBR_ARCHITECTURAL = 0x3f,
    LBR_AMD_V2,
};

/* The PEBS formats that bring a change. */
#define PEBS_FORMAT_EVENTING_IP         2
#define PEBS_FORMAT_APPLICABLE_COUNTERS 3
#define PEBS_FORMAT_ADAPTIVE            4
#define PEBS_FORMAT_32_RESETS           5
#define PEBS_FORMAT_SNAPSHOTS           6
#define PEBS_FORMAT_ARCHITECTURAL       0xf

/* A field of MSR_PERF_METRICS. */
#define METRIC_WIDTH 8
#define METRIC_WHOLE 0xff

/* MSR_TSX_FORCE_ABORT. */
#define TFA_RTM_FORCE_ABORT BIT(0)
#define TFA_TSX_CPUID_CLEAR BIT(1)
#define TFA_SDV_ENABLE_RTM  BIT(2)

/* IA32_MISC_ENABLE: table 35-2. */
#define MISC_FAST_STRINGS      BIT(0)
#define MISC_THERMAL_CONTROL   BIT(3)
#define MISC_PERFMON_AVAILABLE BIT(7)
#define MISC_BTS_UNAVAILABLE   BIT(11)
#define MISC_PEBS_UNAVAILABLE  BIT(12)
#define MISC_SPEEDSTEP         BIT(16)
#define MISC_MONITOR           BIT(18)
#define MISC_LIMIT_CPUID       BIT(22)
#define MISC_XTPR_DISABLE      BIT(23)
#define MISC_XD_DISABLE        BIT(34)
#define MISC_TURBO_DISABLE     BIT(38)

/* MSR_AMD64_LS_CFG on Zen. No manual has the bit: github.com/rr-debugger/rr/issues/2034. */
#define LS_CFG_NO_SPEC_LOCK_MAP BIT(54)

/* EAX of CPUID leaf 0x80000022. */
#define AMD_HAS_PERFMON_V2 BIT(0)
#define AMD_HAS_LBR_V2     BIT(1)
#define AMD_HAS_FREEZE     BIT(2)

#define BIOS_SIGN_ID_REVISION_SHIFT 32

/* MSR_LBR_SELECT, whose bits 8:0 suppress: table 17-13. MSR_LBR_INFO_x: table 17-16. */
#define LBR_SELECT_CPL_EQ_0      BIT(0)
#define LBR_SELECT_CPL_NEQ_0     BIT(1)
#define LBR_SELECT_JCC           BIT(2)
#define LBR_SELECT_NEAR_REL_CALL BIT(3)
#define LBR_SELECT_NEAR_IND_CALL BIT(4)
#define LBR_SELECT_NEAR_RET      BIT(5)
#define LBR_SELECT_NEAR_IND_JMP  BIT(6)
#define LBR_SELECT_NEAR_REL_JMP  BIT(7)
#define LBR_SELECT_FAR_BRANCH    BIT(8)
#define LBR_SELECT_FILTERS       BITS(8, 0)
#define LBR_SELECT_EN_CALLSTACK  BIT(9)
#define LBR_INFO_CYCLES          BITS(15, 0)
#define LBR_INFO_TSX_ABORT       BIT(61)
#define LBR_INFO_IN_TSX          BIT(62)
#define LBR_INFO_MISPRED         BIT(63)
#define LBR_INFO_TSX             (LBR_INFO_TSX_ABORT | LBR_INFO_IN_TSX)

/* Formats without MSR_LBR_INFO_x keep its flags in the same bits of the source address, and its
 * cycles at the top of the target: tables 17-7, 17-8 and 17-14. */
#define LBR_TO_CYCLES_SHIFT 48
#define LBR_TO_CYCLES       BITS(63, LBR_TO_CYCLES_SHIFT)

/* The architectural LBR, whose filter bits select. */
#define LBR_CTL_LBREN          BIT(0)
#define LBR_CTL_OS             BIT(1)
#define LBR_CTL_USR            BIT(2)
#define LBR_CTL_CALL_STACK     BIT(3)
#define LBR_CTL_COND           BIT(16)
#define LBR_CTL_NEAR_REL_JMP   BIT(17)
#define LBR_CTL_NEAR_IND_JMP   BIT(18)
#define LBR_CTL_NEAR_REL_CALL  BIT(19)
#define LBR_CTL_NEAR_IND_CALL  BIT(20)
#define LBR_CTL_NEAR_RET       BIT(21)
#define LBR_CTL_OTHER_BRANCH   BIT(22)
#define LBR_CTL_FILTERS        BITS(22, 16)
#define LBR_DEPTH_UNIT         8
#define LBR_INFO_BR_CNTR_SHIFT 32
#define LBR_INFO_BR_CNTR_WIDTH 2
#define LBR_INFO_BR_TYPE_SHIFT 56
#define LBR_INFO_BR_TYPE       BITS(59, LBR_INFO_BR_TYPE_SHIFT)
#define LBR_INFO_CYC_CNT_VALID BIT(60)

/* Zen 3's branch sampling, in MSR_AMD_DBG_EXTN_CFG: Linux 7.3 arch/x86/events/amd/brs.c. */
#define BRS_ENABLE      BIT(2)
#define BRS_MUST_BE_SET BITS(4, 3)
#define BRS_VALID       BIT(5)
#define BRS_NEXT_ENTRY  BITS(19, 16)
#define BRS_COUNTER     BITS(26, 24)
#define BRS_TO_RESERVED BITS(63, 61)

/* AMD's LBR v2. Its source address has the misprediction in Intel's place. */
#define DBG_EXTN_CFG_LBRV2EN BIT(6)
#define AMD_LBR_TO_FLAGS     BITS(63, 61)
#define AMD_LBR_TO_RESERVED  BIT(61)
#define AMD_LBR_TO_VALID     BIT(63)

/* IA32_PEBS_ENABLE and MSR_PEBS_LD_LAT: 18.8.1.2. */
#define PEBS_ENABLE_LL_SHIFT 32
#define PEBS_ENABLE_PS       BIT(63) /* precise stores: 18.9.4.3 */
#define LD_LAT_THRESHOLD     BITS(15, 0)

/* MSR_PEBS_FRONTEND: tables 18-58 and 18-59. */
#define FRONTEND_EVTSEL              BITS(7, 0)
#define FRONTEND_IDQ_READ_BUBBLES    0x06
#define FRONTEND_BUBBLE_LENGTH       BITS(19, 8)
#define FRONTEND_BUBBLE_LENGTH_SHIFT 8
#define FRONTEND_BUBBLE_WIDTH        BITS(22, 20)
#define FRONTEND_BUBBLE_WIDTH_SHIFT  20

/* MSR_OFFCORE_RSP_x: 18.9.5. The suppliers differ by design: Intel's event lists. */
#define OFFCORE_DMND_DATA_RD   BIT(0)
#define OFFCORE_DMND_RFO       BIT(1)
#define OFFCORE_WSM_LOCAL_DRAM BIT(13)
#define OFFCORE_NHM_LOCAL_DRAM BIT(14)
#define OFFCORE_ANY_RESPONSE   BIT(16)
#define OFFCORE_SNB_LOCAL_DRAM BIT(22)
#define OFFCORE_KNL_DDR_LOCAL  BIT(23)
#define OFFCORE_BDW_LOCAL_DRAM BIT(26)
#define OFFCORE_LNC_DRAM       BIT(31)
#define OFFCORE_SNP_NONE       BIT(31)
#define OFFCORE_SNP_NOT_NEEDED BIT(32)
#define OFFCORE_SNP_MISS       BIT(33)

/* MSR_OMR_x, which has the same requests. Its responses are read off Intel's list for Coyote Cove,
 * where the only memory that has an event is region 1. No source names the snoop bits, so these are
 * the ones that its events for the last-level cache and for memory have in common. */
#define OMR_SHARED_CACHE    BIT(34)
#define OMR_MEMORY_REGION_1 BIT(41)
#define OMR_NO_SNOOP        (UINT64_C(0xe5) << 48)
#define OMR_ANY_RESPONSE    BIT(62)

/* MSR_PEBS_DATA_CFG. */
#define DATA_CFG_MEMORY        BIT(0)
#define DATA_CFG_GPRS          BIT(1)
#define DATA_CFG_XMMS          BIT(2)
#define DATA_CFG_LBRS          BIT(3)
#define DATA_CFG_COUNTERS      BIT(4)
#define DATA_CFG_METRICS       BIT(5)
#define DATA_CFG_LBR_SHIFT     24
#define DATA_CFG_LBR_ENTRIES   BITS(31, DATA_CFG_LBR_SHIFT) /* less one */
#define DATA_CFG_GROUPS        BITS(31, 0)                  /* which a record repeats */
#define DATA_CFG_GENERAL_SHIFT 32
#define DATA_CFG_GENERAL       BITS(47, DATA_CFG_GENERAL_SHIFT)
#define DATA_CFG_FIXED_SHIFT   48
#define DATA_CFG_FIXED         BITS(55, DATA_CFG_FIXED_SHIFT)

/* IA32_PEBS_BASE: the buffer's physical address, and how often its size doubles a page. */
#define PEBS_BASE_SIZE  BITS(3, 0)
#define PEBS_PAGE_SHIFT 12
#define PEBS_PAGE_SIZE  BIT(PEBS_PAGE_SHIFT)

/* IA32_PEBS_INDEX. Its two offsets count units of 16 bytes, so WR_OFFSET is in bytes as it lies. */
#define PEBS_OFFSET_UNIT           16
#define PEBS_INDEX_WR_OFFSET       BITS(26, 4)
#define PEBS_INDEX_FULL            BIT(31)
#define PEBS_INDEX_EN              BIT(32)
#define PEBS_INDEX_THRESHOLD_SHIFT 36
#define PEBS_INDEX_THRESHOLD       BITS(58, PEBS_INDEX_THRESHOLD_SHIFT)

/* A counter's CFG_C. The header of an architectural record names its groups by the same bits. */
#define CFG_C_RELOAD          BITS(31, 0)
#define CFG_C_ALLOW_IN_RECORD BIT(35)
#define CFG_C_GENERAL         BIT(36)
#define CFG_C_FIXED           BIT(37)
#define CFG_C_METRICS         BIT(38)
#define CFG_C_LBR_SHIFT       40
#define CFG_C_LBR             BITS(41, CFG_C_LBR_SHIFT) /* 8 entries, 16, or with both bits all */
#define CFG_C_XMM             BIT(49)
#define CFG_C_YMMH            BIT(50)
#define CFG_C_OTHER_STATE     BITS(55, 51) /* of XSAVE, which QEMU's CPU lacks */
#define CFG_C_GPR             BIT(61)
#define CFG_C_AUX             BIT(62)
#define CFG_C_PEBS_EN         BIT(63)
#define CFG_C_SNAPSHOT        (CFG_C_GENERAL | CFG_C_FIXED | CFG_C_METRICS)
#define CFG_C_VECTORS         (CFG_C_XMM | CFG_C_YMMH)
#define CFG_C_GROUPS                                                                               \
    (CFG_C_SNAPSHOT | CFG_C_LBR | CFG_C_VECTORS | CFG_C_OTHER_STATE | CFG_C_GPR | CFG_C_AUX)

/* The LVT performance counter entry: 10.5.1. */
#define LVT_VECTOR        BITS(7, 0)
#define LVT_DELIVERY_MODE BITS(10, 8)
#define LVT_MASKED        BIT(16)

/* SDM volume 2, RDPMC. */
#define RDPMC_FIXED   BIT(30)
#define RDPMC_METRICS BIT(29)

static inline uint64_t field_of(uint64_t value, uint64_t field)
{
    return (value & field) >> lowest_bit(field);
}

static inline uint64_t in_field(uint64_t value, uint64_t field)
{
    return value << lowest_bit(field) & field;
}
