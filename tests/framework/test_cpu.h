/* One logical CPU under test: its capabilities, its window and its buffers. */
#pragma once

#include "arch/window_memory.h"
#include "drivers/pebs/state.h"
#include "tests/framework/attempts.h"
#include "tests/framework/case.h"
#include "tests/framework/evidence.h"
#include "tests/framework/matrix.h"
#include "tests/framework/pair_state.h"

/* It lives in zeroed, page-aligned, identity-mapped memory. It starts with its window, so the first
 * WINDOW_LASTING_SIZE bytes are never freed. */
struct test_cpu {
    struct window window;
    _Alignas(PAGE_SIZE) uint8_t memory[TRIAL_MEMORY_SIZE];
    struct pebs pebs;

    uint32_t index;
    const struct settings *settings;
    struct pmu pmu;
    struct apic apic;
    struct entry_inventory entry;
    int32_t peer_with_pmu; /* the run sets it, once every CPU is probed */
    /* What every case gets if the CPU could not be enumerated. Its reason is empty otherwise. */
    struct result unfit;

    /* The case that is running. */
    void (*body)(struct trial *t);
    const void *data;
    struct seat *seat; /* NULL unless it is paired */
    struct pair *pair;
    bool is_assisting;
    struct attempts attempts;
    struct checks checks;
    struct evidence evidence;
    struct trial trial;
    struct pmi pmi;
    struct pmu_state found;
    bool disturbed;
};

/* These three run on the CPU itself, in this order. The first writes no register of the PMU. The
 * second does, and corrects the inventory by what it finds. The settings must outlive the CPU. */
void test_cpu_enumerate(struct test_cpu *cpu, uint32_t index, const struct settings *settings,
                        struct cpu_inventory *inventory);
void test_cpu_probe(struct test_cpu *cpu, struct cpu_inventory *inventory);
void test_cpu_run_case(struct test_cpu *cpu, const struct test_case *test_case, struct pair *pair,
                       struct result *result);

/* Whether the case would get as far as an attempt. Any CPU may ask. */
bool test_cpu_can_run(const struct test_cpu *cpu, const struct test_case *test_case);

/* For a paired case this runs on the sibling, while test_cpu_run_case() runs on the judged CPU.
 * Both are given the same zeroed pair, which no other case needs. */
void test_cpu_assist(struct test_cpu *sibling, const struct test_case *test_case,
                     struct pair *pair);

/* Makes the result an `error`, for a fault in the framework's own work. */
void describe_breakdown(struct result *result, fault_t fault, const char *activity);
