/* Runs the firmware many times on one stick, and cuts runs short as a hang would. It needs four
 * CPUs. Given label=hang, it is one run whose MP Services really hang. */
#define efi_main firmware_main
#include "boot/main.c" /* NOLINT(bugprone-suspicious-include) */
#undef efi_main

#include "boot/uefi/mp_services.h"
#include "lib/string.h"

#define OPTIONS   "only=platform.ring3.privilege"
#define FATAL_CPU 2

enum ending {
    WELL,
    STARTING_A_CPU,
    IN_A_CASE,
    SAVING_THE_REPORT,
    IN_A_REAL_HANG
};

static const struct boot {
    const char *name, *option;
    enum ending ending;
} boots[] = {
    {"mp-1", .ending = STARTING_A_CPU},
    {"mp-2", .ending = STARTING_A_CPU},
    {"saving-1", .ending = SAVING_THE_REPORT},
    {"saving-2", .ending = SAVING_THE_REPORT},
    {"saving-3", .ending = SAVING_THE_REPORT},
    {"cut-1", .ending = IN_A_CASE},
    {"cut-2", .ending = IN_A_CASE},
    {"cut-3", .ending = STARTING_A_CPU},
    {"cut-4", .ending = SAVING_THE_REPORT},
    {"cut-5", "label=another", WELL},
    {"options-1", .ending = IN_A_CASE},
    {"options-2", "scale=2", WELL},
    {"options-3", .ending = WELL},
};

static EFI_GUID mp_guid = MP_SERVICES_GUID;
static const struct boot *boot;
static struct run *current;
static struct mp_services *real, fatal;
static EFI_BOOT_SERVICES *real_services;
static enum status last_status;
static void *power_on[5];

static EFI_STATUS EFIAPI start_one(struct mp_services *self, ap_procedure *procedure, UINTN cpu,
                                   EFI_EVENT done, UINTN microseconds, void *argument,
                                   BOOLEAN *finished)
{
    (void)self;
    while (cpu == FATAL_CPU && boot->ending == IN_A_REAL_HANG)
        __asm__ volatile("cli; hlt");
    if (cpu == FATAL_CPU && boot->ending == (current->report.results ? IN_A_CASE : STARTING_A_CPU))
        __builtin_longjmp(power_on, 1);
    return real->StartupThisAP(real, procedure, cpu, done, microseconds, argument, finished);
}

static EFI_STATUS EFIAPI locate(EFI_GUID *guid, void *registration, void **protocol)
{
    if (memcmp(guid, &mp_guid, sizeof *guid) != 0)
        return real_services->LocateProtocol(guid, registration, protocol);
    *protocol = &fatal;
    return EFI_SUCCESS;
}

/* Opening any file comes through here. */
static EFI_STATUS EFIAPI handle(EFI_HANDLE device, EFI_GUID *guid, void **protocol)
{
    if (boot->ending == SAVING_THE_REPORT && current->journal.ends_in_start &&
        current->report.results && report_is_complete(&current->report))
        __builtin_longjmp(power_on, 1);
    return real_services->HandleProtocol(device, guid, protocol);
}

static void play(void)
{
    static struct options options;
    static struct run run;
    const struct origin origin = {.source = "scenario"};

    options = (struct options){.messages = &console};
    run = (struct run){.report.label = options.label};
    current = &run;
    sink_print(&console, "\nboot: %s\n", boot->name);
    options_assign(&options, origin, SYNTAX_ARGUMENTS, span_of(OPTIONS));
    if (boot->option)
        options_assign(&options, origin, SYNTAX_ARGUMENTS, span_of(boot->option));
    if (!__builtin_setjmp(power_on))
        last_status = validate(&run, &options);
    run_release(&run);
}

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system);

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
    static const struct boot hang = {"hang", .ending = IN_A_REAL_HANG};
    static EFI_BOOT_SERVICES services;
    static struct options given = {.messages = &console};

    uefi_start(image, system);
    option_files_read(&given);
    real_services = uefi.boot;
    if (EFI_ERROR(uefi.boot->LocateProtocol(&mp_guid, NULL, (void **)&real)))
        return EFI_UNSUPPORTED;
    fatal = *real;
    fatal.StartupThisAP = start_one;
    services = *uefi.boot;
    services.LocateProtocol = locate;
    services.HandleProtocol = handle;
    uefi.boot = &services;
    if (!strcmp(given.label, hang.name)) {
        boot = &hang;
        play();
    } else {
        for (boot = boots; boot < boots + COUNT_OF(boots); boot++)
            play();
    }
    return finish(FINISH_POWEROFF, last_status);
}
