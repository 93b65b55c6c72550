#include "tests/support/vectors.h"

#include "arch/cpu.h"
#include "arch/cpuid.h"

#define CPUID_XSAVE 0xdU /* EAX has the bits that XCR0 takes (SDM 1 13.2) */

/* Every exception is masked, and rounding is to nearest (SDM 1 8.1.5 and 10.2.3). */
static const struct {
    _Alignas(64) struct vector_image image;
    /* With a header of zeros XRSTOR puts every component in its first state, but it may still read
     * up to the end of AVX-512's (SDM 1 13.8 and 13.13). */
    uint8_t extended[2176];
} initial = {.image = {.x87_control = 0x37f, .mxcsr = 0x1f80}};

_Static_assert(sizeof initial.image == 512, "FXSAVE writes 512 bytes");

/* The window restores CR4. */
void enable_vector_state(struct trial *t, uint64_t wanted)
{
    if (t->found_xcr0 || !cpuid_offers_avx())
        return;
    write_cr4(read_cr4() | CR4_OSXSAVE);
    t->found_xcr0 = read_xcr0();
    write_xcr0(t->found_xcr0 | (wanted & (XCR0_SSE | XCR0_AVX | cpuid(CPUID_XSAVE, 0).eax)));
}

static void load(const struct trial *t, const struct vector_image *image)
{
    if (t->found_xcr0)
        __asm__ volatile("xrstor64 %0"
                         :
                         : "m"(initial), "a"((uint32_t)(XCR0_AVX | XCR0_AVX_512)), "d"(0));
    __asm__ volatile("fxrstor64 %0" : : "m"(*image));
}

void vectors_borrow(struct trial *t, struct found_vectors *found)
{
    found->cr0 = read_cr0();
    /* Without NE, an x87 exception would wait for an interrupt from the board. */
    write_cr0((found->cr0 & ~(CR0_EM | CR0_TS)) | CR0_NE);
    write_cr4(read_cr4() | CR4_OSFXSR | CR4_OSXMMEXCPT);
    __asm__ volatile("fxsave64 %0" : "=m"(found->image));
    enable_vector_state(t, XCR0_SSE | XCR0_AVX | XCR0_AVX_512);
}

void vectors_reset(const struct trial *t)
{
    load(t, &initial.image);
}

void vectors_return(const struct trial *t, const struct found_vectors *found)
{
    load(t, &found->image);
    write_cr0(found->cr0);
}
