/* perf's everyday names: their spellings, and which cores have them. */
#include "selftest/firmware/sample_group.h"

#include <string.h>

#include "drivers/cores/core.h"
#include "drivers/events/perf_names.h"

static struct group_plan plan;

static struct generic_event config_on(const struct pmu *pmu, const char *name)
{
    struct generic_event event = {0};

    assert_true(perf_generic_config(pmu, span_of(name), &event));
    return event;
}

static void a_cache_event_has_many_spellings(void **state)
{
    static const char *const rows[][2] = {
        {"L1-dcache-loads", "l1d"},
        {"L1-dcache-load-misses", "L1-DATA-miss"},
        {"L1-dcache-store-misses", "l1-d-misses-write"},
        {"L1-dcache-prefetches", "l1d-speculative-load-refs"},
        {"LLC-stores", "L2-write-Reference"},
        {"iTLB-load-misses", "Instruction-TLB-read-miss"},
        {"branch-loads", "branches-ops"},
    };
    static const char *const senseless[] = {
        "",      "LLC-",          "LLC-loads-",       "LLCloads",    "LLC-loads-stores",
        "loads", "LLC-miss-miss", "L1-icache-stores", "iTLB-stores", "branch-prefetches",
    };
    struct pmu pmu = sample_pmu("Nehalem");

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct generic_event usual = config_on(&pmu, rows[i][0]);
        struct generic_event other = config_on(&pmu, rows[i][1]);

        assert_int_not_equal(usual.selector, 0);
        assert_memory_equal(&usual, &other, sizeof usual);
    }
    for (size_t i = 0; i < COUNT_OF(senseless); i++)
        assert_false(perf_is_generic(span_of(senseless[i])));
    pmu.events[EVENT_BRANCH_MISSES] = 0x00c5;
    assert_int_equal(config_on(&pmu, "branch-misses").selector, 0x00c5);
    assert_int_equal(config_on(&pmu, "branch-miss").selector, 0x03e8);
}

static void a_core_refuses_what_linux_lacks_for_it(void **state)
{
    static const char *const rows[][2] = {
        {"Skylake", "stalled-cycles-frontend"},
        {"Ivy Bridge", "idle-cycles-backend"},
        {"Skylake", "L1-dcache-store-misses"},
        {"Sandy Bridge", "LLC-load-misses"},
        {"Ice Lake", "iTLB-loads"},
        {"Ice Lake", "tx-capacity"},
        {"Lion Cove", "mem-loads-aux"},
        {"Lion Cove", "tx-start"},
        {"Nehalem", "mem-stores"},
        {"Zen 2", "LLC-loads"},
        {"Zen 2", "mem-loads"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct pmu pmu = sample_pmu(rows[i][0]);

        assert_non_null(
            strstr(sample_plan(&pmu, rows[i][1], &plan), "this core has no such event"));
    }
}

static void a_server_has_its_own_offcore_values(void **state)
{
    struct pmu pmu = sample_pmu("Golden Cove");

    (void)state;
    pmu.cpu.model = 0x97;
    assert_int_equal(config_on(&pmu, "LLC-stores").extra, 0x10002);
    assert_int_equal(config_on(&pmu, "node-loads").selector, 0);
    pmu.cpu.model = 0xcf;
    assert_int_equal(config_on(&pmu, "LLC-stores").extra, 0x3f3ffc0002);
    assert_int_equal(config_on(&pmu, "node-loads").selector, 0x012a);
}

static void a_term_replaces_the_usual_latency(void **state)
{
    struct pmu pmu = sample_pmu("Gracemont");

    (void)state;
    assert_string_equal(sample_plan(&pmu, "mem-loads:p", &plan), "");
    assert_int_equal(plan.turn.schedule.setting_of[0].extra_value, 3);
    assert_string_equal(sample_plan(&pmu, "cpu/mem-loads,ldlat=30/p", &plan), "");
    assert_int_equal(plan.turn.schedule.setting_of[0].extra_value, 30);
}

/* Linux has no table for ZX-C. */
static void every_other_known_core_has_branch_loads(void **state)
{
    (void)state;
    for (size_t i = 0; core_at(i); i++) {
        struct pmu pmu = {.core = core_at(i)};
        bool has_table = core_is_known(pmu.core) && strcmp(pmu.core->name, "ZX-C") != 0;

        assert_int_equal(config_on(&pmu, "branch-loads").selector != 0, has_table);
        assert_true(!config_on(&pmu, "LLC-loads").extra || config_on(&pmu, "LLC-loads").selector);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cache_event_has_many_spellings),
        cmocka_unit_test(a_core_refuses_what_linux_lacks_for_it),
        cmocka_unit_test(a_server_has_its_own_offcore_values),
        cmocka_unit_test(a_term_replaces_the_usual_latency),
        cmocka_unit_test(every_other_known_core_has_branch_loads),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
