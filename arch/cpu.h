/* Control registers and single instructions. */
#pragma once

#include "lib/base.h"

/* SDM 3A 2.5. LASS is from ia32-doc, and CET and FRED from Linux's processor-flags.h. */
#define CR0_EM BIT(2)
#define CR0_TS BIT(3)
#define CR0_NE BIT(5)

#define CR4_MCE        BIT(6)
#define CR4_PGE        BIT(7)
#define CR4_PCE        BIT(8)
#define CR4_OSFXSR     BIT(9)
#define CR4_OSXMMEXCPT BIT(10)
#define CR4_LA57       BIT(12)
#define CR4_FSGSBASE   BIT(16)
#define CR4_OSXSAVE    BIT(18)
#define CR4_SMEP       BIT(20)
#define CR4_SMAP       BIT(21)
#define CR4_PKE        BIT(22)
#define CR4_CET        BIT(23)
#define CR4_LASS       BIT(27)
#define CR4_FRED       BIT(32)

/* SDM 3A 2.6 and SDM 1 13.3. */
#define XCR0_SSE     BIT(1)
#define XCR0_AVX     BIT(2)
#define XCR0_AVX_512 BITS(7, 5)

/* SDM 3A 2.3. */
#define RFLAGS_QUIET BIT(1) /* which is always set */
#define RFLAGS_TF    BIT(8)
#define RFLAGS_IF    BIT(9)
#define RFLAGS_DF    BIT(10)

static inline uint64_t read_cr2(void)
{
    uint64_t value;

    __asm__ volatile("mov %%cr2, %0" : "=r"(value));
    return value;
}

static inline uint64_t read_cr3(void)
{
    uint64_t value;

    __asm__ volatile("mov %%cr3, %0" : "=r"(value));
    return value;
}

static inline void write_cr3(uint64_t value)
{
    __asm__ volatile("mov %0, %%cr3" : : "r"(value) : "memory");
}

static inline uint64_t read_cr0(void)
{
    uint64_t value;

    __asm__ volatile("mov %%cr0, %0" : "=r"(value));
    return value;
}

static inline void write_cr0(uint64_t value)
{
    __asm__ volatile("mov %0, %%cr0" : : "r"(value) : "memory");
}

static inline uint64_t read_cr4(void)
{
    uint64_t value;

    __asm__ volatile("mov %%cr4, %0" : "=r"(value));
    return value;
}

static inline void write_cr4(uint64_t value)
{
    __asm__ volatile("mov %0, %%cr4" : : "r"(value) : "memory");
}

/* These two need CR4.OSXSAVE. */
static inline uint64_t read_xcr0(void)
{
    uint64_t low, high;

    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return high << 32 | low;
}

static inline void write_xcr0(uint64_t value)
{
    __asm__ volatile("xsetbv" : : "a"((uint32_t)value), "d"((uint32_t)(value >> 32)), "c"(0));
}

static inline uint64_t read_rflags(void)
{
    uint64_t value;

    __asm__ volatile("pushfq; pop %0" : "=r"(value));
    return value;
}

static inline void disable_interrupts(void)
{
    __asm__ volatile("cli" : : : "memory");
}

static inline void enable_interrupts(void)
{
    __asm__ volatile("sti" : : : "memory");
}

/* Takes one pending interrupt, if there is one. STI acts only after the next instruction. */
static inline void admit_interrupt(void)
{
    __asm__ volatile("sti; nop; cli" : : : "memory");
}

static inline uint64_t rdtsc(void)
{
    uint64_t low, high;

    __asm__ volatile("lfence; rdtsc" : "=a"(low), "=d"(high) : : "memory");
    return high << 32 | low;
}

static inline void cpu_pause(void)
{
    __asm__ volatile("pause" : : : "memory");
}

/* Spins until the condition holds, or for this many ticks of the TSC. PAUSE is no clock: it takes
 * from 3 cycles to well over 100. */
#define WAIT_UNTIL(condition, ticks)                                                               \
    for (uint64_t wait_start = rdtsc(); !(condition) && rdtsc() - wait_start < (ticks);)           \
    cpu_pause()

static inline void wait_ticks(uint64_t ticks)
{
    WAIT_UNTIL(false, ticks);
}
