#include "drivers/platform/apic.h"

#include "arch/cpu.h"
#include "arch/cpuid.h"
#include "arch/msr.h"

/* SDM 3A figure 10-26. */
#define APIC_BASE_X2APIC  BIT(10)
#define APIC_BASE_ENABLE  BIT(11)
#define APIC_BASE_ADDRESS BITS(51, 12)

/* Offsets in the xAPIC page (SDM 3A table 10-1), and the x2APIC's MSRs (table 10-6). */
#define APIC_ID            0x20U
#define APIC_VERSION       0x30U
#define APIC_SVR           0xf0U
#define APIC_ICR_LOW       0x300U
#define APIC_ICR_HIGH      0x310U
#define APIC_LVTPC         0x340U
#define X2APIC_MSR(offset) (0x800U + (offset) / 16)

#define XAPIC_ID_SHIFT 24
#define SVR_TOP_VECTOR BITS(7, 0)
#define SVR_ENABLE     BIT(8)
#define DELIVERY_NMI   (4U << 8)
#define ICR_PENDING    BIT(12)
#define ICR_ASSERT     BIT(14)
#define LVT_MASKED     BIT(16)

/* Linux, apicdef.h. */
#define VERSION_HAS_EXTENDED     BIT(31)
#define APIC_EXTENDED_LVT(entry) (0x500U + 0x10 * (entry))
#define EXTENDED_LVT_ENTRIES     4

#define ICR_IDLE_POLLS 100000

uint32_t apic_read(const struct apic *apic, uint32_t offset)
{
    if (apic->mode == APIC_X2APIC)
        return (uint32_t)rdmsr(X2APIC_MSR(offset));
    return apic->page[offset / sizeof(uint32_t)];
}

void apic_write(const struct apic *apic, uint32_t offset, uint32_t value)
{
    if (apic->mode == APIC_X2APIC)
        wrmsr(X2APIC_MSR(offset), value);
    else
        apic->page[offset / sizeof(uint32_t)] = value;
}

/* Writing an LVT entry's reset value, whose vector is 0, may log an APIC error (SDM 3A 10.5.2). */
static void apic_update(const struct apic *apic, uint32_t offset, uint32_t value)
{
    if (apic_read(apic, offset) != value)
        apic_write(apic, offset, value);
}

void apic_find(struct apic *apic)
{
    bool offered = cpuid_unchecked(CPUID_FEATURES, 0).edx & CPUID_1_EDX_APIC;
    uint64_t base = offered ? rdmsr(IA32_APIC_BASE) : 0;

    *apic = (struct apic){.mode = APIC_ABSENT};
    if (!(base & APIC_BASE_ENABLE))
        return;
    apic->mode = base & APIC_BASE_X2APIC ? APIC_X2APIC : APIC_XAPIC;
    apic->page = (volatile uint32_t *)(base & APIC_BASE_ADDRESS);
    apic->id = apic_read(apic, APIC_ID) >> (apic->mode == APIC_XAPIC ? XAPIC_ID_SHIFT : 0);
    apic->found_svr = apic_read(apic, APIC_SVR);
    apic->found_lvtpc = apic_read(apic, APIC_LVTPC);
}

void apic_acquire(struct apic *apic)
{
    apic_find(apic);
    if (apic->mode == APIC_ABSENT)
        return;
    /* While the APIC is disabled in software, no LVT entry can be unmasked. EDK II's spurious
     * vector is 15, which the window would take for an exception (SDM 3A 10.9). */
    apic_update(apic, APIC_SVR, apic->found_svr | SVR_ENABLE | SVR_TOP_VECTOR);
    apic_update(apic, APIC_LVTPC, apic->found_lvtpc | LVT_MASKED);
}

void apic_release(const struct apic *apic)
{
    if (apic->mode == APIC_ABSENT)
        return;
    apic_update(apic, APIC_LVTPC, apic->found_lvtpc);
    apic_update(apic, APIC_SVR, apic->found_svr);
}

uint64_t apic_lvtpc_address(const struct apic *apic)
{
    if (apic->mode == APIC_ABSENT)
        return 0;
    return apic->mode == APIC_X2APIC ? X2APIC_MSR(APIC_LVTPC) : (uintptr_t)apic->page + APIC_LVTPC;
}

/* By APIC id, because the "self" shorthand is valid only for fixed delivery (SDM 3A table 10-3). */
void apic_send_self_nmi(const struct apic *apic)
{
    uint32_t command = DELIVERY_NMI | ICR_ASSERT;

    if (apic->mode == APIC_X2APIC) {
        wrmsr(X2APIC_MSR(APIC_ICR_LOW), (uint64_t)apic->id << 32 | command);
        return;
    }
    for (int poll = 0; poll < ICR_IDLE_POLLS && apic_read(apic, APIC_ICR_LOW) & ICR_PENDING; poll++)
        cpu_pause();
    apic_write(apic, APIC_ICR_HIGH, apic->id << XAPIC_ID_SHIFT);
    apic_write(apic, APIC_ICR_LOW, command);
}

void apic_unmask_pmi(const struct apic *apic)
{
    apic_write(apic, APIC_LVTPC, DELIVERY_NMI);
}

void apic_mask_pmi(const struct apic *apic)
{
    apic_write(apic, APIC_LVTPC, DELIVERY_NMI | LVT_MASKED);
}

bool apic_pmi_is_masked(const struct apic *apic)
{
    return apic_read(apic, APIC_LVTPC) & LVT_MASKED;
}

/* AMD's patches for IBS under KVM announce them in CPUID alone. */
unsigned apic_extended_entries(const struct apic *apic)
{
    bool is_announced = apic_read(apic, APIC_VERSION) & VERSION_HAS_EXTENDED ||
                        cpuid(CPUID_EXTENDED_FEATURES, 0).ecx & CPUID_80000001_ECX_EXTENDED_APIC;

    return is_announced ? EXTENDED_LVT_ENTRIES : 0;
}

void apic_unmask_extended(const struct apic *apic, struct extended_lvt *lvt, unsigned entry)
{
    if (!lvt->offset)
        *lvt = (struct extended_lvt){APIC_EXTENDED_LVT(entry),
                                     apic_read(apic, APIC_EXTENDED_LVT(entry))};
    apic_write(apic, lvt->offset, DELIVERY_NMI);
}

void apic_mask_extended(const struct apic *apic, const struct extended_lvt *lvt)
{
    if (lvt->offset)
        apic_write(apic, lvt->offset, DELIVERY_NMI | LVT_MASKED);
}

void apic_release_extended(const struct apic *apic, const struct extended_lvt *lvt)
{
    if (lvt->offset)
        apic_update(apic, lvt->offset, lvt->found);
}
