#include "boot/space.h"

#include "boot/uefi/console.h"
#include "boot/uefi/volume.h"

#define KIB 1024U

/* Bytes in the journal and the three reports together, above what the model's runs take.
 */
#define FULL_RESULT   2560U
#define FOLDED_RESULT 300U
#define CPUID_ROW     128U
#define REST_OF_CPU   4096U
#define REST_OF_RUN   (256 * KIB) /* the viewer, and the unused ends of clusters */

/* The first CPU of each type has its results in full. */
static uint64_t bytes_needed(const struct run *run)
{
    const struct report *report = &run->report;
    uint64_t types = MAX(run->type_rows - 1, 1), cpus = MAX(report->cpu_count, 1);
    uint64_t in_full = report->planned_count * MIN(types, cpus) / cpus;
    uint64_t bytes =
        REST_OF_RUN + in_full * FULL_RESULT + (report->planned_count - in_full) * FOLDED_RESULT;

    for (size_t i = 0; i < report->cpu_count; i++)
        bytes += REST_OF_CPU + report->cpus[i].cpuid.count * CPUID_ROW;
    return bytes;
}

void space_check(const struct run *run)
{
    uint64_t needed = bytes_needed(run), free;

    if (journal_works(&run->journal) && volume_free_bytes(&free) && free < needed)
        message_warning(&console,
                        "this run needs about %lu KiB, and the boot volume has %lu KiB free; "
                        "delete old runs, or capture the serial console",
                        needed / KIB, free / KIB);
}
