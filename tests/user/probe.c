#include "tests/user/probe.h"

#include "arch/msr.h"
#include "drivers/pmu/extra_registers.h"
#include "tests/support/register_bits.h"

/* Another core may have something else at the address of a register that CPUID does not announce.
 */
static bool has_extra_register(const struct pmu *pmu, uint32_t msr)
{
    bool is_snoop = msr == MSR_SNOOP_RSP_0 || msr == MSR_SNOOP_RSP_1;

    return is_snoop ? pmu->core->extra.snoop : register_bits(pmu, msr);
}

bool probe_knows(const struct pmu *pmu, uint32_t msr)
{
    if (pmu->absence || msr == IA32_MISC_ENABLE || msr == MSR_SMI_COUNT)
        return false;
    FOR_EACH_REGISTER (row, pmu) {
        if (row->address == msr)
            return true;
    }
    for (const struct register_row *row = register_table; row->name; row++) {
        if (row->address == msr)
            return !row->field && has_extra_register(pmu, msr);
    }
    return register_name(pmu, msr).role != REGISTER_OTHER;
}

static void write_each_bit(struct trial *t, uint32_t msr, bool is_known)
{
    uint64_t tried = bits_safe_to_try(t->pmu, msr);
    struct bit_probe probe = is_known ? probe_bits(msr, tried) : probe_bits_in_place(msr, tried);

    note(t, "it holds %#lx", probe.held);
    note_shortfall(t, msr, &probe);
    if (~tried)
        note(t, "bits %#lx drive pins, and were not tried", ~tried);
    draw_bits(t, msr, tried, register_bits(t->pmu, msr), probe.held);
    observe(t, "%#lx", probe.held);
}

void user_probe_run(struct trial *t)
{
    const struct user_probe *probe = t->data;
    struct register_name name = register_name(t->pmu, probe->msr);
    bool is_known = probe_knows(t->pmu, probe->msr);
    uint64_t value;

    if (msr_try_read(probe->msr, &value)) {
        note(t, "reading %s raises #GP", name.text);
        observe(t, "absent");
        return;
    }
    note(t, "%s reads %#lx", name.text, value);
    if (is_known || probe->is_forced) {
        write_each_bit(t, probe->msr, is_known);
        return;
    }
    note(t, "it is no PMU register that pmucheck knows on this CPU, so it was only read; add force "
            "to write it");
    observe(t, "readable");
}
