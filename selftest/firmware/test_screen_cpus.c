/* The console of a machine with many CPUs. */
#include "selftest/firmware/capture.h"

#include "lib/text.h"
#include "report/console/screen.h"
#include "selftest/firmware/sample_report.h"

static struct cpu_inventory cpus[64];

/* 16 CPUs of one type, then 46 and 2 of others. */
static struct report *hybrid_report(void)
{
    struct report *report = sample_report();

    for (uint32_t i = 0; i < COUNT_OF(cpus); i++) {
        cpus[i] = report->cpus[0];
        cpus[i].index = i;
        cpus[i].type = (i >= 16) + (i >= 62);
    }
    report->cpus = cpus;
    report->cpu_count = COUNT_OF(cpus);
    return report;
}

static struct stored_result *add(const char *id, uint32_t cpu, enum verdict verdict,
                                 const char *answer)
{
    struct stored_result *result = sample_result(id, verdict);

    result->cpu = cpu;
    result->answer = answer;
    return result;
}

static void summarise(const struct report *report)
{
    summary_write(capture_start(), report, "here");
    assert_in_range(captured_rows(SCREEN_COLUMNS), 1, SUMMARY_ROWS);
    assert_captured("Report   here\n");
}

static void differing_answers_name_their_cpus(void **state)
{
    struct report *report = hybrid_report();

    (void)state;
    for (uint32_t cpu = 0; cpu < 64; cpu++) {
        add("msr.eventsel.mask", cpu, VERDICT_OBSERVED, cpu < 62 ? "0xff1fffffffff" : "0xffffffff");
        add("pebs.flags.inv", cpu, VERDICT_OBSERVED, cpu == 5 ? "ignored" : "honoured");
        add("pebs.flags.any", cpu, cpu < 16 ? VERDICT_OBSERVED : VERDICT_SKIP, "ignored");
    }
    summarise(report);
    assert_captured("64 CPUs tested, 3 core types\nPMU      cpu 0-15: Skylake, v4, 4+3 counters");
    assert_captured("differs by core type\n           cpu 0-61: 0xff1fffffffff; cpu 62-63: 0xffff");
    assert_captured("differs by CPU\n           cpu 0-4,6-63: honoured; cpu 5: ignored\n");
    assert_captured("PEBS obeys ANY?              ignored\n");
}

static void a_crowded_summary_keeps_differences_and_a_failure(void **state)
{
    const char *const agreed[] = {
        "lbr.fault.from-logged", "lbr.filter.safe-policies", "pebs.flags.cmask",
        "pebs.flags.inv",        "pebs.flags.edge",          "pebs.flags.any",
        "pebs.alias.measures",   "pebs.flags.isolation",     "msr.frontend.mask",
    };
    struct report *report = hybrid_report();

    (void)state;
    report->label = "rack 4";
    inventory_set_untested(&cpus[9], CPU_SILENT, "the CPU stopped answering");
    for (uint32_t cpu = 0; cpu < 64; cpu++) {
        static char masks[64][16];

        for (size_t i = 0; i < COUNT_OF(agreed); i++)
            add(agreed[i], cpu, VERDICT_OBSERVED, "yes");
        add("msr.eventsel.mask", cpu, VERDICT_OBSERVED, FORMAT(masks[cpu], "%#x", cpu));
        add("counter.a", cpu, cpu % 2 ? VERDICT_PASS : VERDICT_FAIL, "");
        add("counter.b", cpu, VERDICT_FAIL, "");
    }
    summarise(report);
    assert_captured("63 of 64 CPUs tested");
    assert_captured("Untested cpu 9: the CPU stopped answering\n");
    assert_captured("cpu 2: 0x2; and others\n");
    assert_captured(" more in the report\n");
    assert_captured("1 of 2: fail on cpu 0,2,4,6 and 28 more in counter.a\n");
}

static void a_declined_cpu_is_not_one_without_a_pmu(void **state)
{
    struct report *report = sample_report();

    (void)state;
    for (size_t i = 0; i < report->cpu_count; i++) {
        inventory_set_untested(&report->cpus[i], CPU_DECLINED, "CET is on");
        report->cpus[i].pmu.present = false;
        report->cpus[i].type = NO_TYPE;
    }
    summarise(report);
    assert_captured("NOTHING VALIDATED: the PMU could not be examined");
    assert_captured("0 of 2 CPUs tested\nUntested cpu 0-1: CET is on\n");
    assert_not_captured("none");
}

static void a_batch_is_one_line_that_fits_the_screen(void **state)
{
    struct report *report = hybrid_report();
    struct progress progress = {.sink = capture_start(), .report = report};

    (void)state;
    report->planned_count = 227328;
    progress_batch(&progress, 1);
    progress_batch_call(&progress);
    progress_batch_end(&progress, (struct agreement){222, 0, false}, 3725);
    assert_captured("[     1/227328] cpu 1 * . 222 as cpu 0, 1:02:05 left\n");
    progress_batch(&progress, 1023);
    for (int call = 0; call < 25; call++)
        progress_batch_call(&progress);
    progress_batch_end(&progress, (struct agreement){1000, 1000, true}, 0);
    assert_captured(". 1000 as cpu 1000 etc\n");
    assert_int_equal(captured_rows(SCREEN_COLUMNS), 3);
}

static void a_sweep_takes_a_mark_for_each_case_that_goes_well(void **state)
{
    static const enum verdict verdicts[200] = {VERDICT_PASS, VERDICT_SKIP, VERDICT_OBSERVED,
                                               VERDICT_FAIL};
    struct report *report = hybrid_report();
    struct progress progress = {.sink = capture_start(), .report = report};

    (void)state;
    report->planned_count = COUNT_OF(verdicts);
    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        const struct result written = {.id = "sched.events.a.b"};
        struct stored_result result = stored_result_of(&written);

        result.verdict = verdicts[i] ? verdicts[i] : VERDICT_SKIP;
        progress_next_of_many(&progress, 0, "sched.events.a.b");
        progress_result(&progress, &result);
        report->result_count++;
    }
    progress_finish(&progress);
    assert_captured("[  1/200] cpu 0 sched.events.* .so\n[  4/200] cpu 0 sched.events.a.b ...");
    assert_captured(" fail\n[  5/200] cpu 0 sched.events.* sss");
    assert_int_equal(captured_rows(SCREEN_COLUMNS), 2 + 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(differing_answers_name_their_cpus),
        cmocka_unit_test(a_crowded_summary_keeps_differences_and_a_failure),
        cmocka_unit_test(a_declined_cpu_is_not_one_without_a_pmu),
        cmocka_unit_test(a_batch_is_one_line_that_fits_the_screen),
        cmocka_unit_test(a_sweep_takes_a_mark_for_each_case_that_goes_well),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
