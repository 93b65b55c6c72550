#include "boot/options/event_file.h"

#include "boot/uefi/console.h"
#include "boot/uefi/program_files.h"
#include "tests/user/sweep.h"

#define FILE_NAME "pmucheck.events"
#define CAPACITY  (EVENT_TABLE_LIMIT + 1) /* enough to see that a file is too large */

static struct event_table table;
static char *bytes;
static size_t byte_count;
static void *sweep;
static size_t sweep_size;

static const char *add_sweep(bool discovers)
{
    struct cpu_identity cpu;

    cpu_identify(&cpu);
    sweep_size = sweep_memory_size(&table, &cpu, discovers);
    sweep = uefi_allocate(sweep_size);
    if (!sweep)
        return uefi_failure(EFI_OUT_OF_RESOURCES);
    sweep_add_cases(sweep, &table, &cpu, discovers);
    return NULL;
}

static const char *load(bool discovers)
{
    size_t size = CAPACITY;
    const char *place;

    bytes = uefi_allocate(CAPACITY);
    if (!bytes)
        return uefi_failure(EFI_OUT_OF_RESOURCES);

    EFI_STATUS status = read_program_file(FILE_NAME, bytes, &size, &place);

    if (EFI_ERROR(status))
        return uefi_failure(status);

    byte_count = size;

    const char *problem = event_table_open(&table, (struct span){bytes, size});

    return problem ? problem : add_sweep(discovers);
}

void event_file_load(struct options *options)
{
    char first;
    size_t size = sizeof first;
    const char *place;

    if (read_program_file(FILE_NAME, &first, &size, &place) == EFI_NOT_FOUND)
        return;
    sink_print(&console, "Reading event lists from %s, %s\n", FILE_NAME, place);

    const char *problem = load(options->discovers_constraints);

    if (problem)
        options_refuse(options, (struct origin){.source = FILE_NAME}, "cannot be used: %s",
                       problem);
}

const struct event_table *event_file_table(void)
{
    return &table;
}

struct span event_file_bytes(void)
{
    return (struct span){bytes, byte_count};
}

void event_file_release(void)
{
    uefi_free(sweep, sweep_size);
    uefi_free(bytes, CAPACITY);
}
