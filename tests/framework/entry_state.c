#include "tests/framework/entry_state.h"

#include "arch/cpu.h"
#include "arch/msr.h"
#include "drivers/pmu/counter.h"
#include "drivers/pmu/registers.h"
#include "drivers/pmu/state.h"

void entry_record_controls(struct entry_inventory *entry)
{
    entry->cr0 = read_cr0();
    entry->cr3 = read_cr3();
    entry->cr4 = read_cr4();
    entry->efer = rdmsr(IA32_EFER);
}

/* One that finds the inventory full goes to its last place, which is never counted. */
static struct entry_register *add_register(struct entry_inventory *entry, const char *name,
                                           uint64_t address)
{
    struct entry_register *added = &entry->registers[entry->register_count];

    entry->register_count += entry->register_count + 1 < ENTRY_REGISTERS_LIMIT;
    *added = (struct entry_register){.address = address};
    FORMAT(added->name, "%s", name);
    return added;
}

static void add_msr(struct entry_inventory *entry, const struct pmu *pmu, uint32_t msr)
{
    struct entry_register *added = add_register(entry, register_name(pmu, msr).text, msr);

    added->faults = msr_try_read(msr, &added->value);
}

void entry_record_registers(struct entry_inventory *entry, const struct pmu *pmu,
                            const struct apic *apic)
{
    uint64_t owned = pmu_owned_counters(pmu, &pmu->entry);

    FOR_EACH_REGISTER (row, pmu) {
        if (row->handling & REGISTER_AT_ENTRY)
            add_msr(entry, pmu, row->address);
    }
    FOR_EACH_BIT (counter, pmu_general_counters(pmu))
        add_msr(entry, pmu, counter_selector_msr(pmu, counter));

    entry->apic_enabled = apic->mode != APIC_ABSENT;
    entry->apic_base = (uintptr_t)apic->page;
    if (entry->apic_enabled)
        add_register(entry, "LVTPC", apic_lvtpc_address(apic))->value = apic->found_lvtpc;
    entry->owned_gp_mask = owned & GENERAL_COUNTERS;
    entry->owned_fixed_mask = owned >> FIRST_FIXED_COUNTER;
    FORMAT(entry->owned_names, "%s", owned ? counter_names(owned).text : "");
}
