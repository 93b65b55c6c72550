/* Leaf 0x8000001B against the registers. Both engines are off here. */
#include "arch/msr.h"
#include "tests/framework/case.h"
#include "tests/ibs/shot.h"
#include "tests/support/ibs_nmi.h"
#include "tests/support/register_bits.h"

/* A #GP fails the case. */
static void read_if_offered(const struct trial *t, unsigned feature, uint32_t first, uint32_t last)
{
    for (uint32_t msr = first; t->pmu->ibs & feature && msr <= last; msr++)
        msr_read(msr);
}

static void offered_registers_are_there(struct trial *t)
{
    for (const struct ibs_engine_layout *each = ibs_engines; each < ibs_engines + IBS_ENGINES;
         each++) {
        if (t->pmu->ibs & each->feature &&
            expect_bits_hold(t, each->control_msr, register_bits(t->pmu, each->control_msr)))
            expect_hex(t, IN_MSR(each->control_msr), 0,
                       msr_read(each->control_msr) & (each->enable | each->valid),
                       "as the enable and the valid bit of a stopped engine");
    }
    read_if_offered(t, IBS_HAS_FETCH, AMD_IBS_FETCH_LINADDR, AMD_IBS_FETCH_PHYSADDR);
    read_if_offered(t, IBS_HAS_OP, AMD_IBS_OP_RIP, AMD_IBS_DC_PHYSADDR);
    read_if_offered(t, IBS_HAS_BRANCH_TARGET, AMD_IBS_BR_TARGET, AMD_IBS_BR_TARGET);
    read_if_offered(t, IBS_HAS_FETCH_EXTENDED, AMD_IBS_FETCH_EXTENDED, AMD_IBS_FETCH_EXTENDED);
    read_if_offered(t, IBS_HAS_OP_DATA4, AMD_IBS_OP_DATA4, AMD_IBS_OP_DATA4);
    note(t, "leaf 0x8000001B offers %#x", t->pmu->ibs);
}
CASE(
    "ibs.registers.bits", offered_registers_are_there, .needs = NEEDS_IBS,
    .summary = "IBS has the registers, and its controls hold the bits, that leaf 0x8000001B offers",
    .source = IBS_SOURCE);

/* A stopped engine's count is undefined, and the valid bit would raise an interrupt. */
static void accepted_bits(struct trial *t)
{
    need_ibs_features(t, IBS_HAS_FETCH | IBS_HAS_OP, "both engines");

    uint64_t fetch = draw_accepted_bits(t, AMD_IBS_FETCH_CTL,
                                        ~(IBS_FETCH_ENABLE | IBS_FETCH_VALID | IBS_FETCH_COUNT));

    observe(t, "%#lx,%#lx", fetch,
            draw_accepted_bits(t, AMD_IBS_OP_CTL,
                               ~(IBS_OP_ENABLE | IBS_OP_VALID | IBS_OP_CURRENT_COUNT)));
}
CASE("ibs.registers.mask", accepted_bits, .needs = NEEDS_IBS, .risk = RISK_RESERVED_BITS,
     .summary = "Which settings do the fetch control and the op control accept?",
     .source = IBS_SOURCE);

/* Without one, Linux reports a firmware bug and leaves IBS off. */
static void lvt_entry_is_given(struct trial *t)
{
    int entry = ibs_lvt_entry();
    unsigned entries = apic_extended_entries(t->apic);

    need_lvt_from_firmware(t);
    require(t, expect_that(t, IN_MSR(AMD_IBS_CTL), entry >= 0,
                           "a valid LVT offset from the platform firmware", "%#lx",
                           msr_read(AMD_IBS_CTL)));
    expect_between(t, IN_MSR(AMD_IBS_CTL), 0, (int64_t)entries - 1, entry,
                   "as the offset into the APIC's extended LVT");
}
CASE("ibs.lvt.entry", lvt_entry_is_given, .needs = NEEDS_IBS | NEEDS_APIC,
     .summary = "IBS is given an entry that the APIC's extended LVT has", .source = IBS_SOURCE);
