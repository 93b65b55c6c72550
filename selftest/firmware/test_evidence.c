/* From the MSR log and what checks were about to `registers` and `suspects`. */
#include "selftest/firmware/capture.h"

#include "drivers/pmu/counter.h"
#include "lib/string.h"
#include "tests/framework/checks.h"
#include "tests/framework/suspects.h"

static const struct pmu intel = {
    .kind = PMU_ARCHITECTURAL,
    .counters = 0xf | THREE_FIXED_COUNTERS,
    .events = {[EVENT_CORE_CYCLES] = 0x3c, [EVENT_INSTRUCTIONS] = 0xc0, [EVENT_BRANCHES] = 0xc4},
    .msr = {.selector = 0x186,
            .pebs_enable = {0x3f1},
            .general = 0x4c1,
            .fixed = {0x309},
            .stride = 1,
            .fixed_ctrl = {0x38d},
            .global_ctrl = {0x38f},
            .global_status = {0x38e},
            .global_ack = {0x390}},
    .lbr = {.depth = 32, .from = 0x680, .to = 0x6c0, .stride = 1},
};
static const struct pmu amd = {
    .kind = PMU_AMD_EXTENDED,
    .counters = 0x3f,
    .msr = {.selector = 0xc0010200, .general = 0xc0010201, .stride = 2},
};

static struct msr_log writes;

static void write_msr(uint32_t msr, uint64_t value)
{
    msr_log_add(&writes, (struct msr_log_entry){.msr = msr, .value = value});
}

static void measure(unsigned counter, uint64_t selector)
{
    write_msr(0x4c1 + counter, 7);
    write_msr(0x186 + counter, selector);
    msr_log_add(&writes, (struct msr_log_entry){0x38f, true, BIT(counter)});
    write_msr(0x186 + counter, 0);
}

static const char *words_for(const struct setup *setup)
{
    struct sink *sink = capture_start();

    for (size_t i = 0; i < setup->count; i++)
        sink_print(sink, "%x=%lx ", setup->registers[i].msr, setup->registers[i].value);
    return captured();
}

static const char *setup_for(unsigned counter)
{
    struct setup setup;

    setup_from_log(&setup, &intel, &writes, counter);
    return words_for(&setup);
}

static void the_values_are_those_of_the_measurement_in_question(void **state)
{
    (void)state;
    writes.count = 0;
    measure(1, 0x4300c0);
    measure(2, 0x4300c4);
    assert_string_equal(setup_for(NO_COUNTER), "4c3=7 188=4300c4 38f=4 ");
    assert_string_equal(setup_for(1), "4c2=7 187=4300c0 38f=2 ");
}

static void neither_a_full_log_nor_an_emptied_lbr_hides_them(void **state)
{
    (void)state;
    writes.count = 0;
    for (unsigned round = 0; round < MSR_LOG_SIZE; round++)
        measure(0, 0x43003c);
    write_msr(0x1d9, 1);
    for (uint32_t entry = 0; entry < 64; entry++)
        write_msr((entry % 2 ? 0x680 : 0x6c0) + entry / 2, 0);
    measure(3, 0x4300c0);
    assert_string_equal(setup_for(NO_COUNTER), "1d9=1 4c4=7 189=4300c0 38f=8 ");
}

static void the_workload_is_that_of_the_same_measurement(void **state)
{
    static const char first[1], second[1];
    struct setup setup;

    (void)state;
    writes.count = MSR_LOG_SIZE - 2;
    memset(writes.entries, 0, sizeof writes.entries);
    write_msr(0x187, 0x4300c0);
    msr_log_add_call(&writes, 0x38f, 2, RING_3, (struct logged_call){first, UINT64_MAX});
    write_msr(0x187, 0);
    msr_log_add_call(&writes, 0, 0, RING_0, (struct logged_call){second, 9});

    setup_from_log(&setup, &intel, &writes, 1);
    assert_true(setup.call.workload == first && setup.call.argument == UINT64_MAX);
    assert_int_equal(setup.ring, 3);
    setup_from_log(&setup, &intel, &writes, NO_COUNTER);
    assert_true(setup.call.workload == second && setup.ring == 0);
    /* A value that the case singles out ran no workload. */
    msr_log_add(&writes, (struct msr_log_entry){0x3f7, true, 1});
    setup_from_log(&setup, &intel, &writes, NO_COUNTER);
    assert_null(setup.call.workload);
}

/* Beside pmc0, which has this selector, pmc1 counts instructions, pmc2 and fixed1 count cycles, and
 * fixed0 runs. */
static const char *narrowed(unsigned counter, uint64_t selector, uint64_t pebs_enable)
{
    const uint64_t selectors[] = {selector, 0x4300c0, 0x43003c};
    struct setup setup;

    writes.count = 0;
    for (unsigned each = 0; each < COUNT_OF(selectors); each++) {
        write_msr(0x4c1 + each, 0);
        write_msr(0x186 + each, selectors[each]);
    }
    write_msr(0x309, 0);
    write_msr(0x30a, 0);
    write_msr(0x38d, 0x33);
    write_msr(0x3f1, pebs_enable);
    msr_log_add(&writes, (struct msr_log_entry){0x38f, true, 0x300000007});
    setup_from_log(&setup, &intel, &writes, counter);
    setup_narrow(&setup, &intel, setup_needed_by(&setup, &intel, counter));
    return setup.left_out ? words_for(&setup) : "all";
}

static void a_counter_keeps_only_what_it_needs(void **state)
{
    (void)state;
    assert_string_equal(narrowed(1, 0x4300c0, 0), "4c2=0 187=4300c0 38f=2 ");
    assert_string_equal(narrowed(0, 0x4382d0, 0), "4c1=0 186=4382d0 38f=1 ");
    assert_string_equal(narrowed(FIXED_INSTRUCTIONS, 0x4300c0, 0), "309=0 38d=3 38f=100000000 ");
}

static void a_peer_and_an_interaction_are_not_cut(void **state)
{
    (void)state;
    assert_string_equal(narrowed(2, 0x4300c0, 0), "4c3=0 188=43003c 30a=0 38d=30 38f=200000004 ");
    assert_string_equal(narrowed(1, 0x4300c0 | EVTSEL_INT, 0), "all");
    assert_string_equal(narrowed(1, 0x4300c0, 1), "all");
    assert_string_equal(narrowed(0, 0x4300c0 | EVTSEL_CMASK(2), 0), "all");
    assert_string_equal(narrowed(3, 0x4300c0, 0), "all");
}

/* Each check mismatches, and pmc3 has run. */
static const char *suspects_of(const struct pmu *pmu, struct about first, struct about second)
{
    struct sink *sink = capture_start();
    struct suspects suspects = {0};
    struct checks checks = {0};
    struct setup setup;

    writes.count = 0;
    measure(3, 0x4300c0);
    setup_from_log(&setup, &intel, &writes, NO_COUNTER);
    checks_add(&checks, ON_COUNTER(0), true, "1", "1");
    checks_add(&checks, first, false, "1 on pmc2, in MSR 0x38f", "0");
    checks_add(&checks, second, false, "1", "0");
    suspects_add_involved(&suspects, pmu, &checks_mismatches(&checks)->involved, &setup);
    for (size_t i = 0; i < suspects.count; i++)
        sink_print(sink, "%s;", suspects.all[i].name.text);
    return captured();
}

static void the_suspects_are_what_the_mismatches_were_about(void **state)
{
    (void)state;
    assert_string_equal(
        suspects_of(&intel, ON_COUNTER(1), ABOUT(.counters = BIT(1) | BIT(FIXED_COUNTER(2)))),
        "IA32_PMC1;IA32_FIXED_CTR2;");
    assert_string_equal(suspects_of(&intel, IN_MSR(0x187), IN_MSR(0x187)), "IA32_PERFEVTSEL1;");
    assert_string_equal(suspects_of(&intel, IN_LEAF(0xa), ABOUT(.msr = 0x6c3, .control = 0x123)),
                        "MSR_LASTBRANCH_3_TO_IP;MSR 0x123;CPUID leaf 0xa;");
    assert_string_equal(suspects_of(&intel, NMIS_OF(1), OF_LBR), "IA32_PMC1;LBR stack;LVTPC;");
    assert_string_equal(suspects_of(&intel, OF_THE_RUN, OF_THE_RUN), "IA32_PMC3;");
    assert_string_equal(suspects_of(&amd, ON_COUNTER(5), IN_MSR(0xc0010204)),
                        "PERF_CTL2;PERF_CTR5;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_values_are_those_of_the_measurement_in_question),
        cmocka_unit_test(neither_a_full_log_nor_an_emptied_lbr_hides_them),
        cmocka_unit_test(the_workload_is_that_of_the_same_measurement),
        cmocka_unit_test(a_counter_keeps_only_what_it_needs),
        cmocka_unit_test(a_peer_and_an_interaction_are_not_cut),
        cmocka_unit_test(the_suspects_are_what_the_mismatches_were_about),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
