#include "boot/worker.h"

#include "arch/window.h"
#include "boot/uefi/uefi.h"
#include "report/report.h"

/* Silicon needs milliseconds. This allows for a VM on a busy host. */
#define SET_UP_SECONDS 10

struct job *worker_job(struct worker *worker, void (*work)(void *worker))
{
    worker->job.work = work;
    worker->job.started = false;
    worker->job.finished = false;
    return &worker->job;
}

static void enumerate(void *context)
{
    struct worker *worker = context;

    test_cpu_enumerate(worker->memory, worker->index, worker->settings, &worker->inventory);
}

struct worker *worker_open(uint32_t index, const struct settings *settings, const char *obstacle,
                           struct cpu_inventory *inventory)
{
    struct worker *worker = uefi_allocate(sizeof *worker);

    if (!worker)
        return NULL;
    worker->index = index;
    worker->settings = settings;
    worker->job.cpu = index;
    worker->job.context = worker;
    worker->memory = uefi_allocate(sizeof(struct test_cpu));
    if (!worker->memory) {
        uefi_free(worker, sizeof *worker);
        return NULL;
    }
    if (obstacle)
        processors_note_silence();
    else
        processors_run(worker_job(worker, enumerate), SET_UP_SECONDS);
    worker->lost = !worker->job.finished;
    if (worker->lost) {
        *inventory = (struct cpu_inventory){.index = index, .pmu.pebs_format = -1};
        inventory_set_untested(inventory, CPU_SILENT, obstacle ? obstacle : NO_ANSWER);
    } else {
        worker->test_cpu = worker->memory;
        *inventory = worker->inventory;
    }
    return worker;
}

static void probe(void *context)
{
    struct worker *worker = context;

    test_cpu_probe(worker->test_cpu, &worker->inventory);
}

void worker_probe(struct worker *worker, struct cpu_inventory *inventory)
{
    if (worker->lost)
        return;
    processors_run(worker_job(worker, probe), SET_UP_SECONDS);
    worker->lost = !worker->job.finished;
    if (!inventory)
        return;
    if (worker->lost) {
        inventory_set_untested(inventory, CPU_SILENT, NO_ANSWER);
    } else {
        inventory->pmu = worker->inventory.pmu;
        inventory_set_untested(inventory, worker->inventory.state, worker->inventory.untested);
    }
}

/* A late CPU may write to its sibling's memory as well as its own. */
void worker_close(struct worker *worker)
{
    if (!worker || !processors_all_answered())
        return;
    uefi_free((char *)worker->memory + WINDOW_LASTING_SIZE,
              sizeof(struct test_cpu) - WINDOW_LASTING_SIZE);
    uefi_free(worker, sizeof *worker);
}
