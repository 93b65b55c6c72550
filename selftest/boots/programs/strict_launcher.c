/* Starts the real pmucheck.efi twice as strict firmware would: above 4 GiB, with W^X, SMEP and
 * SMAP. Between the runs it opens thousands of windows, and afterwards it tries the platform's
 * services. selftest/boots/test_strict.py reads its lines. */
#include "selftest/boots/programs/program.h"

#include "arch/cpu.h"
#include "arch/msr.h"
#include "arch/paging.h"
#include "boot/uefi/mp_services.h"
#include "lib/string.h"
#include "tests/framework/case.h"
#include "tests/framework/matrix.h"
#include "tests/framework/test_cpu.h"

#define FOUR_GIB            BIT(32)
#define CR0_WP              BIT(16)
#define ONE_SECOND          1000000 /* in microseconds */
#define MEMORY_READ_ONLY    0x20000 /* EFI_MEMORY_RO, which older GNU-EFI lacks */
#define WINDOWS_ON_EACH_CPU 700

/* UEFI PI specification, volume 2, 12.3. */
#define CPU_ARCH_GUID                                                                              \
    ((EFI_GUID){0x26baccb1, 0x6f42, 0x11d4, {0xbc, 0xe7, 0, 0x80, 0xc7, 0x3c, 0x88, 0x81}})

struct cpu_arch {
    void *others[7];
    EFI_STATUS(EFIAPI *set_attributes)(struct cpu_arch *, uint64_t start, uint64_t size, uint64_t);
};

/* The PE format's section table, for an image with a 64-bit optional header. */
#define PE_HEADER_POINTER  0x3c
#define SECTION_EXECUTABLE BIT(29)
#define SECTION_WRITABLE   BIT(31)

struct pe_header {
    uint32_t signature;
    uint16_t machine, section_count;
    uint32_t unused[3];
    uint16_t optional_size, flags;
};

struct pe_section {
    uint32_t name[2], size, offset, unused[5], flags;
};

extern char payload[], payload_end[];
__asm__(".section .rodata\n"
        "payload: .incbin \"build/pmucheck.efi\"\n"
        "payload_end:\n"
        ".text");

static EFI_BOOT_SERVICES *boot, real;
static struct cpu_arch *cpu;
static struct mp_services *mp;
static uint64_t given_pages, held_pages, lax_allocations, watchdog_seconds;
static _Atomic unsigned strict_cpus, sound_windows;

static uint64_t entry_of(uint64_t address)
{
    return paging_walk(read_cr3() & PAGE_FRAME, 4, address);
}

static EFI_STATUS EFIAPI allocate(EFI_ALLOCATE_TYPE how, EFI_MEMORY_TYPE type, UINTN pages,
                                  EFI_PHYSICAL_ADDRESS *address)
{
    (void)how;
    *address = FOUR_GIB + given_pages * PAGE_SIZE;
    given_pages += pages;

    EFI_STATUS status = real.AllocatePages(AllocateAddress, type, pages, address);

    cpu->set_attributes(cpu, *address, pages * PAGE_SIZE, EFI_MEMORY_XP);
    lax_allocations += status || !(entry_of(*address) & PAGE_NO_EXECUTE);
    held_pages += pages;
    return status;
}

/* What was freed is unmapped, so that any later use of it faults. The pages are not reused. */
static EFI_STATUS EFIAPI release(EFI_PHYSICAL_ADDRESS address, UINTN pages)
{
    held_pages -= pages;
    return cpu->set_attributes(cpu, address, pages * PAGE_SIZE, EFI_MEMORY_RP);
}

static EFI_STATUS EFIAPI set_watchdog(UINTN seconds, UINT64 code, UINTN size, CHAR16 *data)
{
    watchdog_seconds = seconds;
    return real.SetWatchdogTimer(seconds, code, size, data);
}

/* With no room below 4 GiB, the loader has to use what lies above. */
static EFI_HANDLE load_high(EFI_HANDLE parent)
{
    static struct {
        EFI_PHYSICAL_ADDRESS address;
        UINTN pages;
    } taken[256];
    size_t count = 0;
    EFI_HANDLE child = NULL;

    for (UINTN pages = BIT(16); pages >= 32 && count < COUNT_OF(taken);) {
        taken[count].address = FOUR_GIB - 1;
        taken[count].pages = pages;
        if (real.AllocatePages(AllocateMaxAddress, EfiLoaderData, pages, &taken[count].address))
            pages /= 2;
        else
            count++;
    }
    real.LoadImage(FALSE, parent, NULL, payload, (uintptr_t)payload_end - (uintptr_t)payload,
                   &child);
    while (count--)
        real.FreePages(taken[count].address, taken[count].pages);
    return child;
}

static void protect_sections(const char *base)
{
    const struct pe_header *header = (const void *)(base + *(uint32_t *)(base + PE_HEADER_POINTER));
    const struct pe_section *section = (const void *)((char *)(header + 1) + header->optional_size);

    for (unsigned i = 0; i < header->section_count; i++, section++) {
        cpu->set_attributes(cpu, (uintptr_t)base + section->offset,
                            EFI_SIZE_TO_PAGES(section->size) * PAGE_SIZE,
                            (section->flags & SECTION_EXECUTABLE ? 0 : EFI_MEMORY_XP) |
                                (section->flags & SECTION_WRITABLE ? 0 : MEMORY_READ_ONLY));
    }
}

static void EFIAPI make_strict(void *unused)
{
    (void)unused;
    wrmsr(IA32_EFER, rdmsr(IA32_EFER) | EFER_NXE);
    write_cr4(read_cr4() | CR4_SMEP | CR4_SMAP);
    __asm__ volatile("mov %0, %%cr0" : : "r"(read_cr0() | CR0_WP));
}

static void EFIAPI count_if_strict(void *unused)
{
    (void)unused;
    strict_cpus += (read_cr4() & CR4_SMEP) && (read_cr4() & CR4_SMAP) && (read_cr0() & CR0_WP);
}

/* One at a time. */
static void on_every_cpu(ap_procedure *procedure)
{
    procedure(NULL);
    mp->StartupAllAPs(mp, procedure, TRUE, NULL, 120 * ONE_SECOND, NULL, NULL);
}

static char *room_for_test_cpus(void)
{
    UINTN count, enabled;
    EFI_PHYSICAL_ADDRESS memory = 0;

    mp->GetNumberOfProcessors(mp, &count, &enabled);
    real.AllocatePages(AllocateAnyPages, EfiLoaderData,
                       EFI_SIZE_TO_PAGES(count * sizeof(struct test_cpu)), &memory);
    return memset((void *)memory, 0, count * sizeof(struct test_cpu));
}

static void take_an_nmi(struct trial *t)
{
    apic_send_self_nmi(t->apic);
    while (!window_nmi_count())
        cpu_pause();
    expect_equal(t, OF_THE_RUN, 1, (int64_t)window_nmi_count(), "NMIs");
}

static void EFIAPI open_windows(void *unused)
{
    static const struct test_case nmi = {"nmi", take_an_nmi, NEEDS_APIC, .source = ""};
    static const struct settings settings;
    static struct cpu_inventory inventory;
    static char *memory;
    struct result result;

    (void)unused;
    /* The boot CPU comes first, and only it may allocate. */
    if (!memory)
        memory = room_for_test_cpus();

    struct test_cpu *test_cpu = (void *)memory;

    test_cpu_enumerate(test_cpu, 0, &settings, &inventory);

    memory += sizeof(struct test_cpu);
    for (unsigned i = 0; i < WINDOWS_ON_EACH_CPU; i++) {
        test_cpu_run_case(test_cpu, &nmi, NULL, &result);
        sound_windows += result.verdict == VERDICT_PASS;
    }
}

static EFI_LOADED_IMAGE *image_of(EFI_HANDLE handle)
{
    void *image = NULL;

    real.HandleProtocol(handle, &(EFI_GUID)EFI_LOADED_IMAGE_PROTOCOL_GUID, &image);
    return image;
}

static void launch(EFI_HANDLE self, EFI_SYSTEM_TABLE *system, CHAR16 *options, uint32_t size)
{
    static EFI_SYSTEM_TABLE strict_system;
    EFI_HANDLE child = load_high(self);
    EFI_LOADED_IMAGE *image = image_of(child);
    uintptr_t base = (uintptr_t)image->ImageBase;

    strict_system = *system;
    strict_system.BootServices = boot;
    image->SystemTable = &strict_system;
    image->DeviceHandle = image_of(self)->DeviceHandle;
    image->LoadOptions = options;
    image->LoadOptionsSize = size;
    protect_sections(image->ImageBase);
    say(system, "image-gib: %lu\r\n", base >> 30);
    say(system, "code-writable: %u\r\n", !!(entry_of(base + PAGE_SIZE) & PAGE_WRITABLE));

    /* The firmware writes to an image's pages as it frees them, so this one stays loaded. */
    const struct pe_header *header = (const void *)(base + *(uint32_t *)(base + PE_HEADER_POINTER));
    uint32_t entry_point = ((const uint32_t *)(header + 1))[4];

    set_watchdog(5 * 60, 0, 0, NULL);
    say(system, "status: %lu\r\n",
        ((EFI_IMAGE_ENTRY_POINT)(base + entry_point))(child, &strict_system));
    say(system, "held-pages: %lu\r\n", held_pages);
    say(system, "watchdog: %lu\r\n", watchdog_seconds);
}

static void try_services(EFI_SYSTEM_TABLE *system)
{
    EFI_EVENT timer;
    UINTN which;

    real.CreateEvent(EVT_TIMER, 0, NULL, NULL, &timer);
    real.SetTimer(timer, TimerRelative, ONE_SECOND /* of 100 ns */);
    say(system, "timer: %lu\r\n", real.WaitForEvent(1, &timer, &which));
    on_every_cpu(count_if_strict);
    say(system, "strict-cpus: %u\r\n", strict_cpus);
    say(system, "lax-allocations: %lu\r\n", lax_allocations);
    say(system, "page-0: %lu\r\n", entry_of(0));
}

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
    static EFI_BOOT_SERVICES strict;
    static CHAR16 first[] = L"finish=exit", second[] = L"finish=exit only=platform.nmi.self";

    strict = real = *system->BootServices;
    strict.AllocatePages = allocate;
    strict.FreePages = release;
    strict.SetWatchdogTimer = set_watchdog;
    boot = &strict;
    if (real.LocateProtocol(&CPU_ARCH_GUID, NULL, (void **)&cpu) ||
        real.LocateProtocol(&MP_SERVICES_GUID, NULL, (void **)&mp))
        return EFI_UNSUPPORTED;
    on_every_cpu(make_strict);
    cpu->set_attributes(cpu, 0, PAGE_SIZE, EFI_MEMORY_RP);
    launch(image, system, first, sizeof first);
    on_every_cpu(open_windows);
    say(system, "windows: %u\r\n", sound_windows);
    launch(image, system, second, sizeof second);
    try_services(system);
    system->RuntimeServices->ResetSystem(EfiResetShutdown, EFI_SUCCESS, 0, NULL);
    return EFI_SUCCESS;
}
