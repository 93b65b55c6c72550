/* The machine and its CPUs, in report.json and inventory.json alike. */
#include "report/json/json.h"

#include "lib/string.h"

/* Where a function takes `like`, it leaves out what that CPU has too, unless that is NULL. */
#define DIFFERS(cpu, like, member)                                                                 \
    (!(like) || memcmp(&(cpu)->member, &(like)->member, sizeof(cpu)->member) != 0)

static void add_number_or_null(struct sink *sink, const char *name, int32_t value)
{
    if (value < 0)
        sink_print(sink, ", \"%s\": null", name);
    else
        sink_print(sink, ", \"%s\": %d", name, value);
}

static void add_hex(struct sink *sink, const char *name, uint64_t value)
{
    sink_print(sink, ", \"%s\": \"%#lx\"", name, value);
}

static void write_pmu(struct sink *sink, const struct pmu_inventory *pmu)
{
    sink_print(sink, ",\n     \"pmu\": {\"present\": %s, \"version\": %u",
               json_boolean(pmu->present), pmu->version);
    add_hex(sink, "gp_mask", pmu->gp_mask);
    add_hex(sink, "fixed_mask", pmu->fixed_mask);
    sink_print(sink, ", \"gp_width\": %u, \"fixed_width\": %u, \"lbr_depth\": %u", pmu->gp_width,
               pmu->fixed_width, pmu->lbr_depth);
    add_number_or_null(sink, "pebs_format", pmu->pebs_format);
    if (pmu->probed)
        sink_print(sink, ", \"counted\": %s", json_boolean(pmu->counted));
    sink_print(sink, "}");
}

static void write_register(struct sink *sink, const struct entry_register *each)
{
    sink_print(sink, "\"%s\": {\"address\": \"%#lx\"", each->name, each->address);
    if (each->faults)
        sink_print(sink, ", \"value\": null");
    else
        add_hex(sink, "value", each->value);
    sink_print(sink, "}");
}

static bool entry_differs(const struct cpu_inventory *cpu, const struct cpu_inventory *like)
{
    return DIFFERS(cpu, like, x2apic) ||
           memcmp(&cpu->entry, &like->entry, offsetof(struct entry_inventory, registers)) != 0;
}

static void write_entry(struct sink *sink, const struct cpu_inventory *cpu,
                        const struct cpu_inventory *like)
{
    const struct entry_inventory *entry = &cpu->entry;
    const char *mode = cpu->x2apic ? "x2apic" : "xapic";

    sink_print(sink, ",\n     \"entry\": {");
    if (entry_differs(cpu, like)) {
        sink_print(sink, "\"cr0\": \"%#lx\"", entry->cr0);
        add_hex(sink, "cr3", entry->cr3);
        add_hex(sink, "cr4", entry->cr4);
        add_hex(sink, "efer", entry->efer);
        sink_print(sink, ",\n       \"apic_mode\": \"%s\"", entry->apic_enabled ? mode : "none");
        add_hex(sink, "apic_base", entry->apic_base);
        add_hex(sink, "owned_gp_mask", entry->owned_gp_mask);
        add_hex(sink, "owned_fixed_mask", entry->owned_fixed_mask);
        sink_print(sink, ",\n       ");
    }
    sink_print(sink, "\"registers\": {");
    for (size_t i = 0, written = 0; i < entry->register_count; i++) {
        if (DIFFERS(cpu, like, entry.registers[i].value) ||
            DIFFERS(cpu, like, entry.registers[i].faults)) {
            sink_print(sink, "%s\n         ", written++ ? "," : "");
            write_register(sink, &entry->registers[i]);
        }
    }
    sink_print(sink, "}}");
}

static void write_cpuid(struct sink *sink, const struct cpu_inventory *cpu,
                        const struct cpu_inventory *like)
{
    sink_print(sink, ",\n     \"cpuid\": [");
    for (size_t i = 0, written = 0; i < cpu->cpuid.count; i++) {
        const struct cpuid_dump_row *row = &cpu->cpuid.rows[i];

        if (!DIFFERS(cpu, like, cpuid.rows[i].values))
            continue;
        sink_print(sink, "%s\n       {\"leaf\": \"%#x\", \"subleaf\": \"%#x\"",
                   written++ ? "," : "", row->leaf, row->subleaf);
        if (DIFFERS(cpu, like, cpuid.rows[i].values.eax))
            add_hex(sink, "eax", row->values.eax);
        if (DIFFERS(cpu, like, cpuid.rows[i].values.ebx))
            add_hex(sink, "ebx", row->values.ebx);
        if (DIFFERS(cpu, like, cpuid.rows[i].values.ecx))
            add_hex(sink, "ecx", row->values.ecx);
        if (DIFFERS(cpu, like, cpuid.rows[i].values.edx))
            add_hex(sink, "edx", row->values.edx);
        sink_print(sink, "}");
    }
    sink_print(sink, "]");
}

static void write_cpu(struct sink *sink, const struct cpu_inventory *cpu,
                      const struct cpu_inventory *like)
{
    sink_print(sink, "{\"index\": %u, \"apic_id\": %u, \"x2apic\": %s", cpu->index, cpu->apic_id,
               json_boolean(cpu->x2apic));
    sink_print(sink, ", \"tested\": %s", json_boolean(cpu->state == CPU_TESTED));
    if (cpu->state != CPU_TESTED)
        json_add_text(sink, "reason", cpu->untested);
    if (cpu->batch_went_down)
        sink_print(sink, ", \"batch_went_down\": true");
    add_number_or_null(sink, "sibling", cpu->sibling);
    if (!like) {
        add_number_or_null(sink, "type", cpu->type);
        add_hex(sink, "core_type", cpu->core_type);
        json_add_text(sink, "vendor", cpu->vendor);
        json_add_text(sink, "brand", cpu->brand);
        json_add_text(sink, "core", cpu->core);
        add_hex(sink, "signature", cpu->signature);
    }
    if (DIFFERS(cpu, like, microcode))
        add_hex(sink, "microcode", cpu->microcode);
    write_entry(sink, cpu, like);
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): unequal padding only adds output */
    if (DIFFERS(cpu, like, pmu))
        write_pmu(sink, &cpu->pmu);
    write_cpuid(sink, cpu, like);
    sink_print(sink, "}");
}

void json_cpu(struct sink *sink, const struct cpu_inventory *cpu)
{
    write_cpu(sink, cpu, NULL);
}

/* The same names, registers and leaves, whatever their values. */
static bool has_same_shape(const struct cpu_inventory *a, const struct cpu_inventory *b)
{
    bool same =
        a->type == b->type && a->core_type == b->core_type && a->signature == b->signature &&
        !strcmp(a->vendor, b->vendor) && !strcmp(a->brand, b->brand) && !strcmp(a->core, b->core) &&
        a->cpuid.count == b->cpuid.count && a->entry.register_count == b->entry.register_count;

    for (size_t i = 0; same && i < a->cpuid.count; i++)
        same = a->cpuid.rows[i].leaf == b->cpuid.rows[i].leaf &&
               a->cpuid.rows[i].subleaf == b->cpuid.rows[i].subleaf;
    for (size_t i = 0; same && i < a->entry.register_count; i++)
        same = a->entry.registers[i].address == b->entry.registers[i].address;
    return same;
}

/* The first CPU of a type is often the boot CPU, which is handed over in another state. */
void json_brief_cpu(struct sink *sink, const struct report *report, const struct cpu_inventory *cpu)
{
    const struct cpu_inventory *like = NULL;

    for (const struct cpu_inventory *other = report->cpus; other < cpu; other++) {
        if ((!like || like->index == report->boot_cpu) && has_same_shape(other, cpu))
            like = other;
    }
    sink_print(sink, "{\"cpu\":");
    write_cpu(sink, cpu, like);
    if (like)
        sink_print(sink, ",\"like\":%u", like->index);
    sink_print(sink, "}");
}

static void write_smbios(struct sink *sink, const struct smbios_inventory *smbios)
{
    if (!smbios->version[0]) {
        sink_print(sink, "null");
        return;
    }
    sink_print(sink, "{\"version\": \"%s\"", smbios->version);
    json_add_text(sink, "uuid", smbios->uuid);
    for (size_t i = 0; i < SMBIOS_FIELDS; i++) {
        sink_print(sink, ",\n      ");
        json_text(sink, smbios->fields[i].name, smbios->fields[i].text);
    }
    sink_print(sink, "}");
}

/* The low half of the revision is the minor number times ten, plus a third part (UEFI 4.2). */
static void write_uefi(struct sink *sink, const struct machine_inventory *machine)
{
    unsigned minor = (uint16_t)machine->uefi_revision;

    sink_print(sink, "{\"version\": \"%u.%u", machine->uefi_revision >> 16, minor / 10);
    if (minor % 10)
        sink_print(sink, ".%u", minor % 10);
    sink_print(sink, "\"");
    json_add_text(sink, "vendor", machine->uefi_vendor);
    add_hex(sink, "revision", machine->firmware_revision);
    sink_print(sink, ", \"secure_boot\": %s}", json_boolean(machine->secure_boot));
}

void json_platform(struct sink *sink, const struct report *report)
{
    sink_print(sink, "{\"kind\": \"%s\"", platform_kind_name(report->kind));
    sink_print(sink, ", \"cpu_count\": %zu, \"boot_cpu\": %u", report->enabled_cpu_count,
               report->boot_cpu);
    json_add_text(sink, "hypervisor", report->machine.hypervisor);
    sink_print(sink, ",\n    \"uefi\": ");
    write_uefi(sink, &report->machine);
    sink_print(sink, ",\n    \"smbios\": ");
    write_smbios(sink, &report->machine.smbios);
    sink_print(sink, "}");
}
