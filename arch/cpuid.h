/* CPUID, and what it says about a CPU's identity (SDM 2A, CPUID). */
#pragma once

#include "lib/base.h"

#define CPUID_VENDOR            0x0U
#define CPUID_FEATURES          0x1U
#define CPUID_STRUCTURED        0x7U
#define CPUID_PERFMON           0xaU
#define CPUID_TOPOLOGY          0xbU
#define CPUID_XSTATE            0xdU
#define CPUID_CORE_TYPE         0x1aU
#define CPUID_HYPERVISOR        0x40000000U
#define CPUID_EXTENDED          0x80000000U
#define CPUID_EXTENDED_FEATURES 0x80000001U
#define CPUID_BRAND             0x80000002U

#define CPUID_1_ECX_PDCM                 BIT(15)
#define CPUID_1_ECX_AVX                  BIT(28)
#define CPUID_1_ECX_HYPERVISOR           BIT(31)
#define CPUID_1_EDX_APIC                 BIT(9)
#define CPUID_1_EDX_DS                   BIT(21)
#define CPUID_80000001_ECX_EXTENDED_APIC BIT(3)
#define CPUID_80000001_EDX_NX            BIT(20)

struct cpuid {
    uint32_t eax, ebx, ecx, edx;
};

enum vendor {
    VENDOR_OTHER,
    VENDOR_INTEL,
    VENDOR_AMD,     /* and Hygon, which builds on its design */
    VENDOR_ZHAOXIN, /* and Centaur before it */
};

/* Leaf 0x1A, EAX bits 31 to 24. */
#define CORE_TYPE_ATOM 0x20
#define CORE_TYPE_CORE 0x40

struct cpu_identity {
    enum vendor vendor;
    uint32_t signature;
    unsigned family, model, stepping; /* with the extended fields folded in */
    unsigned core_type;               /* leaf 0x1A; 0 without it */
    struct cpuid structured_features; /* leaf 7 */
    unsigned native_model;            /* likewise; it tells designs of one core type apart */
    char vendor_name[13];
    char brand[49];
};

/* The bare instruction. Past the last leaf, Intel CPUs answer with another leaf's data. */
static inline struct cpuid cpuid_unchecked(uint32_t leaf, uint32_t subleaf)
{
    struct cpuid out;

    __asm__ volatile("cpuid"
                     : "=a"(out.eax), "=b"(out.ebx), "=c"(out.ecx), "=d"(out.edx)
                     : "a"(leaf), "c"(subleaf));
    return out;
}

/* A basic or extended leaf, or zeros if the CPU lacks it. */
struct cpuid cpuid(uint32_t leaf, uint32_t subleaf);

static inline bool cpuid_offers_avx(void)
{
    return cpuid(CPUID_FEATURES, 0).ecx & CPUID_1_ECX_AVX;
}

/* Whether this is a guest of KVM. */
bool cpuid_finds_kvm(void);

/* cpuid(), or a record of its answers. */
typedef struct cpuid cpuid_reader(uint32_t leaf, uint32_t subleaf);

void cpu_identify(struct cpu_identity *identity);
void cpu_identify_from(struct cpu_identity *identity, cpuid_reader *read);
void cpu_decode_signature(struct cpu_identity *identity, uint32_t signature);
