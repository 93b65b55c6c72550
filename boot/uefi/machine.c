#include "boot/uefi/machine.h"

#include "boot/uefi/clock.h"
#include "boot/uefi/uefi.h"
#include "drivers/platform/smbios.h"
#include "lib/digest.h"
#include "lib/string.h"
#include "lib/unicode.h"

static bool locate_smbios(EFI_GUID guid, struct smbios_table *table)
{
    for (size_t i = 0; i < uefi.system->NumberOfTableEntries; i++) {
        const EFI_CONFIGURATION_TABLE *entry = &uefi.system->ConfigurationTable[i];

        if (!memcmp(&entry->VendorGuid, &guid, sizeof guid) && entry->VendorTable)
            return smbios_locate(entry->VendorTable, table);
    }
    return false;
}

static void read_smbios(struct machine_inventory *machine)
{
    _Static_assert(SMBIOS_FIELDS == SMBIOS_TEXT_COUNT, "the inventory has every text");
    struct text name = TEXT_IN(machine->name);
    struct smbios_table table;
    struct smbios smbios;

    if (!locate_smbios((EFI_GUID)SMBIOS3_TABLE_GUID, &table) &&
        !locate_smbios((EFI_GUID)SMBIOS_TABLE_GUID, &table))
        return;
    smbios_read(&table, &smbios);
    smbios_describe_machine(&name, &smbios);
    if (smbios.major)
        FORMAT(machine->smbios.version, "%u.%u", smbios.major, smbios.minor);
    FORMAT(machine->smbios.uuid, "%s", smbios.uuid);
    machine->smbios.memory_serials = smbios.memory_serials;
    for (enum smbios_text text = 0; text < SMBIOS_TEXT_COUNT; text++) {
        machine->smbios.fields[text].name = smbios_text_name(text);
        FORMAT(machine->smbios.fields[text].text, "%s", smbios.texts[text]);
    }
}

static void read_vendor(struct machine_inventory *machine)
{
    const CHAR16 *vendor = uefi.system->FirmwareVendor;
    struct text text = TEXT_IN(machine->uefi_vendor);
    struct span rest = {(const char *)vendor, 0};

    for (size_t i = 0; vendor && i < text.capacity && vendor[i]; i++)
        rest.length += sizeof *vendor;
    while (rest.length && !text.truncated)
        utf8_put(&text, utf16_take(&rest, false));
}

/* Firmware without Secure Boot lacks the variable. */
static bool secure_boot_is_on(void)
{
    EFI_GUID global = EFI_GLOBAL_VARIABLE;
    uint8_t value = 0;
    UINTN size = sizeof value;
    EFI_STATUS status =
        uefi.system->RuntimeServices->GetVariable(L"SecureBoot", &global, NULL, &size, &value);

    return !EFI_ERROR(status) && value == 1;
}

static void read_hypervisor(struct machine_inventory *machine)
{
    struct cpuid leaf = cpuid_unchecked(CPUID_HYPERVISOR, 0);
    uint32_t signature[] = {leaf.ebx, leaf.ecx, leaf.edx};

    if (cpuid(CPUID_FEATURES, 0).ecx & CPUID_1_ECX_HYPERVISOR)
        memcpy(machine->hypervisor, signature, sizeof signature);
}

void machine_read(struct machine_inventory *machine)
{
    *machine = (struct machine_inventory){
        .uefi_revision = uefi.system->Hdr.Revision,
        .firmware_revision = uefi.system->FirmwareRevision,
        .secure_boot = secure_boot_is_on(),
        .started = clock_now(),
    };
    read_smbios(machine);
    read_vendor(machine);
    read_hypervisor(machine);
}

uint64_t machine_identity(const struct report *report, const struct cpu_inventory *boot_cpu)
{
    const struct machine_inventory *machine = &report->machine;
    const uint64_t numbers[] = {
        machine->smbios.memory_serials,
        machine->firmware_revision,
        report->enabled_cpu_count,
        boot_cpu->signature,
        boot_cpu->microcode,
    };
    uint64_t digest = DIGEST_START;

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        digest = digest_add_number(digest, numbers[i]);
    for (size_t i = 0; i < SMBIOS_TEXT_COUNT; i++)
        digest = digest_add_text(digest, machine->smbios.fields[i].text);
    digest = digest_add_text(digest, machine->smbios.uuid);
    digest = digest_add_text(digest, machine->uefi_vendor);
    return digest_add_text(digest, boot_cpu->brand);
}
