/* When records are written, and what happens as the buffer fills. */
#include "arch/msr.h"
#include "drivers/pebs/arch_buffer.h"
#include "drivers/pmu/counter.h"
#include "tests/framework/case.h"
#include "tests/pebs/sled.h"

#define THRESHOLD    2
#define SMALL_BUFFER 4

static void counter_is_reloaded(struct trial *t)
{
    struct sled_run run = sled_run_on(t, sled_counter(t));

    run.plan.first_periods[0] = SLED_PERIOD;
    run.plan.samplers[0].period = 3 * SLED_PERIOD;
    run.steps = SLED_STEPS;
    sled_sample(t, &run);
    sled_verify(t, &run);
}
CASE("pebs.buffer.reload", counter_is_reloaded, .needs = NEEDS_PEBS,
     .summary = "After each record the counter takes the reload value that it was given",
     .source = "Intel SDM 3B 17.4.9");

static struct sled_run approach_threshold(struct trial *t, int64_t records, bool freezes)
{
    struct sled_run run = sled_run_on(t, sled_counter(t));

    run.plan.samplers[0].period = SLED_LONG_PERIOD;
    run.plan.threshold = THRESHOLD;
    run.steps = SLED_STEPS_FOR(records);
    run.freezes = freezes;
    sled_sample(t, &run);
    if (run.harvest.records != (size_t)records)
        skip(t, CAUSE_BLOCKED, "%zu records instead of %ld: see pebs.records.instructions",
             run.harvest.records, records);
    return run;
}

/* Each threshold is two of the smallest records past a power of two, and the run has only two. */
static void expect_far_thresholds_silent(struct trial *t)
{
    struct sled_run run = sled_run_on(t, sled_counter(t));
    size_t size = arch_record_size((struct pebs_layout){0});

    run.plan.groups = 0;
    run.plan.samplers[0].period = SLED_LONG_PERIOD;
    run.steps = SLED_STEPS_FOR(2);
    FOR_EACH_BIT (bit, PEBS_INDEX_WRITE & -(uint64_t)(2 * size)) {
        run.plan.threshold = BIT(bit) / size + 2;
        sled_sample(t, &run);
        if (t->pmi->count)
            expect_equal(t, ABOUT(.control = IA32_PEBS_INDEX, .facilities = FACILITY_PEBS), 0,
                         t->pmi->count, "NMIs with the threshold %#lx bytes away", BIT(bit));
    }
}

static void threshold_interrupts(struct trial *t)
{
    const uint64_t bit = t->pmu->pebs_status;
    struct about about_nmis = {.facilities = FACILITY_PEBS | FACILITY_PMI};
    struct about about_status = IN_MSR(IA32_PERF_GLOBAL_STATUS);
    uint64_t status = approach_threshold(t, THRESHOLD - 1, false).status;

    expect_equal(t, about_nmis, 0, t->pmi->count, "NMIs one record below the PEBS threshold");
    expect_hex(t, about_status, 0, status & bit, "below it");
    if (pebs_is_architectural(t->pmu))
        expect_far_thresholds_silent(t);

    int64_t records = THRESHOLD;

    status = approach_threshold(t, records, false).status;

    int64_t nmis = t->pmi->count;

    if (!nmis && has_erratum(t->pmu, ERRATUM_PEBS_LATE_PMI))
        status = approach_threshold(t, ++records, false).status;
    if (!expect_between(t, about_nmis, 1, INT64_MAX, nmis, "NMIs at the PEBS threshold") &&
        t->pmi->count)
        blame(t, ERRATUM_PEBS_LATE_PMI);

    bool needs_freeze = !(status & bit) && t->pmu->freeze_bits & DEBUGCTL_FREEZE_PERFMON_ON_PMI &&
                        approach_threshold(t, records, true).status & bit;

    if (!expect_hex(t, about_status, bit, status & bit, "at it") && needs_freeze)
        blame(t, ERRATUM_PEBS_STATUS_FREEZE);
}
CASE("pebs.buffer.threshold", threshold_interrupts, .needs = NEEDS_PEBS | NEEDS_PMI,
     .summary = "The record that reaches the threshold raises a PMI and sets status bit 62, or 54 "
                "with architectural PEBS",
     .source = "Intel SDM 3B 17.4.9, 18.8.1.1; Linux, handle_pmi_common");

/* The SDM wants the maximum one byte past a whole number of records, and Linux does not add that
 * byte, so the last place may stay empty. */
static void fill_ds_area(struct trial *t, struct sled_run *run)
{
    run->plan.capacity = SMALL_BUFFER;
    sled_sample(t, run);
    expect_between(t, OF_PEBS, SMALL_BUFFER - 1, SMALL_BUFFER, (int64_t)sled_verify(t, run),
                   "records in a buffer for %d", SMALL_BUFFER);
}

/* Linux counts on room for a record only while a page is left (intel_ds.h). The XMM registers make
 * the sled's records too many for two pages. */
static void fill_pages(struct trial *t, struct sled_run *run, size_t pages)
{
    struct about about = {.control = IA32_PEBS_BASE, .facilities = FACILITY_PEBS};

    run->plan.groups |= pebs_offers(t->pmu, PEBS_GROUP_XMM) ? PEBS_GROUP_XMM : 0;
    run->steps = SLED_STEPS;

    size_t size = arch_record_size((struct pebs_layout){.groups = run->plan.groups});

    run->plan.capacity = pages * PAGE_SIZE / size;
    sled_sample(t, run);
    expect_between(t, about, 1, INT64_MAX, (int64_t)sled_verify(t, run), "records");
    expect_between(t, about, (int64_t)((pages - 1) * PAGE_SIZE + 1), (int64_t)(pages * PAGE_SIZE),
                   run->harvest.index, "bytes in a buffer of %zu KiB", pages * 4);
}

static void full_buffer_takes_no_more(struct trial *t)
{
    struct sled_run run = sled_run_on(t, sled_counter(t));

    if (!pebs_is_architectural(t->pmu)) {
        fill_ds_area(t, &run);
        return;
    }
    run.plan.page = t->settings->high_page;
    fill_pages(t, &run, 1);
    note(t, "IA32_PEBS_BASE was %#lx", msr_read(IA32_PEBS_BASE));
    run.plan.page = NULL;
    fill_pages(t, &run, 2);
    note(t, "IA32_PEBS_INDEX %s that it is full",
         msr_read(IA32_PEBS_INDEX) & PEBS_INDEX_FULL ? "says" : "does not say");
}
CASE("pebs.buffer.full", full_buffer_takes_no_more, .needs = NEEDS_PEBS,
     .summary = "A full PEBS buffer keeps its first records, and nothing is written beyond it",
     .source = "Intel SDM 3B 17.4.9");
