/* Counter snapshots in PEBS records: __setup_pebs_counter_group() in Linux 7.3
 * arch/x86/events/intel/ds.c. */
#include "selftest/model/fake_cpu.h"

#define DATA_CFG 0x3f2
#define ADAPTIVE BIT(34)
#define ALLOW    BIT(35)
#define METRICS  0x329
#define SLOTS    (FIXED0 + 3)

/* General counter 2 and fixed counters 0 and 3 count too, and counter 3 is off. */
static void run_beside_other_counters(struct fake_cpu *cpu)
{
    start_counter(cpu, 2, COUNT_ALL | 0xc0, 1000);
    start_counter(cpu, 3, 0xc0, 77);
    wrmsr(cpu, FIXED_CTRL, 0x3003);
    wrmsr(cpu, GLOBAL_CTRL, BIT(48) | BIT(35) | BIT(32) | 0xf);
    run(cpu, &simple, 20);
}

static struct fake_cpu *format_6(uint64_t data_cfg, const char *specs)
{
    struct fake_cpu *cpu = new_profile_cpu("lunarlake", 0, specs);

    wrmsr(cpu, DATA_CFG, data_cfg);
    start_sampling(cpu, 0, COUNT_ALL | ADAPTIVE | 0xc0, 20);
    run_beside_other_counters(cpu);
    return cpu;
}

/* The registers after a run whose record does not clear them. */
static uint64_t kept(struct fake_cpu *cpu, uint32_t msr)
{
    assert_true(rdmsr(cpu, msr) > 0);
    return rdmsr(cpu, msr);
}

static void format_6_has_the_counters_that_data_cfg_selects(void **state)
{
    (void)state;
    struct fake_cpu *cpu = format_6(0x0001000d00000031, ""), *plain = format_6(0, "");
    const uint64_t *record = cpu->memory.records[0];

    assert_int_equal(record[0], UINT64_C(0x80) << 48 | 0x31);
    assert_int_equal(cpu->memory.index - cpu->memory.base, 0x80);
    assert_memory_equal(
        record + 8,
        ((uint64_t[]){BIT(32) | 0xd, 3, 0, 1020, 77, 20, kept(plain, SLOTS), kept(plain, METRICS)}),
        64);
    assert_int_equal(rdmsr(cpu, SLOTS) | rdmsr(cpu, METRICS), 0);
}

static void the_metrics_come_without_the_counters(void **state)
{
    (void)state;
    struct fake_cpu *cpu = format_6(0x0001000d00000020, "");

    assert_int_equal(cpu->memory.records[0][0], UINT64_C(0x40) << 48 | 0x20);
    assert_memory_equal(cpu->memory.records[0] + 4,
                        ((uint64_t[]){0, 3, kept(format_6(0, ""), SLOTS)}), 24);
}

static void a_defect_names_a_snapshots_field_as_in_the_longest_record(void **state)
{
    (void)state;
    assert_int_equal(format_6(0x0000000400000010, "pebs:0x4e0:xor=1")->memory.records[0][6], 1021);
}

static void only_format_6_takes_the_bits(void **state)
{
    (void)state;
    assert_int_equal(accepted_bits(new_profile_cpu("lunarlake", 0, ""), DATA_CFG),
                     0x000f03ffff00003f);
    assert_int_equal(accepted_bits(new_profile_cpu("lunarlake", 1, ""), DATA_CFG),
                     0x007700ffff00001f);
    for (unsigned type = 0; type < 3; type++) {
        struct fake_cpu *cpu = new_profile_cpu("arrowlake-h", type, "");

        assert_int_equal(rdmsr(cpu, CAPABILITIES) >> 8 & 0xf, 5);
        assert_int_equal(accepted_bits(cpu, DATA_CFG), 0xff00000f);
    }
}

static struct fake_cpu *architectural(uint64_t groups)
{
    struct fake_cpu *cpu = new_profile_cpu("pantherlake", 0, "");

    start_arch_sampling(cpu, 0, COUNT_ALL | 0xc0, 20, groups);
    wrmsr(cpu, CFG_C(2), ALLOW);
    wrmsr(cpu, CFG_C(3), ALLOW);
    wrmsr(cpu, CFG_C(32), ALLOW);
    run_beside_other_counters(cpu);
    return cpu;
}

static void an_architectural_record_has_the_counters_that_allow_it(void **state)
{
    (void)state;
    struct fake_cpu *all = architectural(ALLOW | BITS(38, 36));
    struct fake_cpu *general = architectural(BIT(36)), *fixed = architectural(BIT(37));

    assert_int_equal(all->pages[0], BIT(63) | BITS(38, 36) | BIT(30) | 0x80);
    assert_memory_equal(
        all->pages + 8,
        ((uint64_t[]){BIT(32) | 0xd, 3, 0, 1020, 77, 20, kept(fixed, SLOTS), kept(fixed, METRICS)}),
        64);
    assert_memory_equal(general->pages + 8, ((uint64_t[]){0xc, 0, 1020, 77}), 32);
    assert_memory_equal(fixed->pages + 8, ((uint64_t[]){BIT(32), 0, 20}), 24);
    assert_int_equal(arch_bytes_written(fixed), 0x60);
    assert_int_equal(arch_bytes_written(architectural(ALLOW)), 0x40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(format_6_has_the_counters_that_data_cfg_selects),
        cmocka_unit_test(the_metrics_come_without_the_counters),
        cmocka_unit_test(a_defect_names_a_snapshots_field_as_in_the_longest_record),
        cmocka_unit_test(only_format_6_takes_the_bits),
        cmocka_unit_test(an_architectural_record_has_the_counters_that_allow_it),
    };

    return cmocka_run_group_tests(tests, NULL, free_cpus);
}
