/* The encoder of perf's syntax, against libpfm4's encodings of the same events. */
#define _POSIX_C_SOURCE 200809L

#include "selftest/firmware/sample_group.h"

#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "drivers/events/perf_encode.h"
#include "lib/match.h"
#include "selftest/firmware/sample_groups.h"

#define PERFMON "../shared/perfmon"
#define WRITE_TABLE                                                                                \
    "PYTHONPATH=tools ${PYTHON:-/usr/bin/python3} -B -c 'import pathlib, sys, pmucheck.events;"    \
    "sys.stdout.buffer.write(pmucheck.events.build_table(pathlib.Path(\"" PERFMON "\")))'"

static const struct machine {
    pfm_pmu_t id;
    const char *design;
    const char *name, *list;
} machines[] = {
    {PFM_PMU_INTEL_CORE, "Core 2", "core", NULL},
    {PFM_PMU_INTEL_NHM, "Nehalem", "nhm", "NehalemEP_core"},
    {PFM_PMU_INTEL_SNB, "Sandy Bridge", "snb", "sandybridge_core"},
    {PFM_PMU_INTEL_IVB, "Ivy Bridge", "ivb", "ivybridge_core"},
    {PFM_PMU_INTEL_HSW, "Haswell", "hsw", "haswell_core"},
    {PFM_PMU_INTEL_SKL, "Skylake", "skl", "skylake_core"},
    {PFM_PMU_INTEL_ICL, "Ice Lake", "icl", "icelake_core"},
    {PFM_PMU_INTEL_SPR, "Golden Cove", "spr", "sapphirerapids_core"},
    {PFM_PMU_INTEL_SLM, "Silvermont", "slm", "Silvermont_core"},
    {PFM_PMU_INTEL_GLM, "Goldmont", "glm", "goldmont_core"},
    {PFM_PMU_AMD64_FAM10H_ISTANBUL, "K10", "amd64_fam10h_istanbul", NULL},
    {PFM_PMU_AMD64_FAM17H_ZEN2, "Zen 2", "amd64_fam17h_zen2", NULL},
    {PFM_PMU_AMD64_FAM19H_ZEN4, "Zen 4", "amd64_fam19h_zen4", NULL},
};

/* The same modifiers in libpfm4's syntax, and as the end of an event in perf's. */
static const char *const variants[][2] = {
    {"", "/"},
    {":u", "/u"},
    {":k", "/k"},
    {":c=255", ",cmask=255/"},
    {":c=16:i=1:u:k", ",cmask=16,inv/uk"},
    {":c=1:e=1:u", ",cmask=1,edge/u"},
    {":c=3:e=1:i=1:k", ",inv,edge=1,cmask=0x3/k"},
    {":t=1", ",any/"},
    {":intx=1", ",in_tx/"},
    {":intx=1:intxcp=1:c=2", ",in_tx,in_tx_cp,cmask=2/"},
};

struct codes {
    uint64_t selector, extra;
};

/* False if libpfm4 has no such event, or does not allow the modifiers on it. */
static bool theirs(const struct machine *machine, const char *name, const char *modifiers,
                   struct codes *codes)
{
    char text[256];
    uint64_t values[4] = {0};
    pfm_pmu_encode_arg_t request = {.codes = values, .count = 4, .size = sizeof request};

    FORMAT(text, "%s::%s%s", machine->name, name, modifiers);
    if (pfm_get_os_event_encoding(text, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &request) != PFM_SUCCESS)
        return false;
    *codes = (struct codes){values[0] & ~(EVTSEL_INT | EVTSEL_EN), values[1]};
    return true;
}

static struct codes ours(const struct machine *machine, const struct event_list *list,
                         const char *text)
{
    char buffer[SINK_PRINT_LIMIT];
    struct text error = TEXT_IN(buffer);
    struct pmu pmu = sample_pmu(machine->design);
    struct span rest = span_of(text);
    struct perf_group group;
    struct event event = {0};

    if (!perf_parse_group(&rest, &group, &error) ||
        !perf_encode(&pmu, list, &group.events[0], &event, &error))
        fail_msg("%s: %s", machine->name, buffer);
    return (struct codes){event.selector, event.extra};
}

static void assert_agree(const struct machine *machine, const char *text, struct codes expected)
{
    struct codes found = ours(machine, &(struct event_list){0}, text);

    if (found.selector != expected.selector || found.extra != expected.extra)
        fail_msg("%s: %s is %#lx, %#lx, and not %#lx, %#lx", machine->name, text, found.selector,
                 found.extra, expected.selector, expected.extra);
}

/* Returns how many encodings it compared. An event that brings flags, an extra value or a code of
 * its own is more than its event and unit mask, and is left to the other tests. */
static unsigned compare_variants(const struct machine *machine, const char *name, uint64_t event,
                                 uint64_t umask)
{
    uint64_t lowest = EVTSEL_EVENT(event & 0xff, umask) | EVTSEL_ALL_RINGS;
    uint64_t fields = sample_pmu(machine->design).selector_mask | EVTSEL_IN_TXCP;
    unsigned compared = 0;
    struct codes codes;
    char text[128];

    if (!theirs(machine, name, "", &codes) || codes.extra || umask > 0xff ||
        (uint32_t)codes.selector != lowest ||
        (!core_named(machine->design)->constraints.counting.split_event && event > 0xff))
        return 0;
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        if (!theirs(machine, name, variants[i][0], &codes) || codes.selector & ~fields)
            continue;
        FORMAT(text, "cpu/event=%#lx,umask=%lu%s", event, umask, variants[i][1]);
        assert_agree(machine, text, codes);
        FORMAT(text, "cpu/r%lx%s", codes.selector, strrchr(variants[i][1], '/'));
        assert_agree(machine, text, codes);
        compared++;
    }
    return compared;
}

static unsigned compare_event(const struct machine *machine, int index)
{
    pfm_event_info_t event = {.size = sizeof event};
    char name[256];

    assert_int_equal(pfm_get_event_info(index, PFM_OS_NONE, &event), PFM_SUCCESS);

    unsigned compared = compare_variants(machine, event.name, event.code, 0);

    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};

        assert_int_equal(pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask), PFM_SUCCESS);
        if (mask.type == PFM_ATTR_UMASK)
            compared += compare_variants(machine, FORMAT(name, "%s:%s", event.name, mask.name),
                                         event.code, mask.code);
    }
    return compared;
}

static void terms_and_modifiers_agree(void **state)
{
    (void)state;
    for (const struct machine *each = machines; each < machines + COUNT_OF(machines); each++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        unsigned compared = 0;

        assert_int_equal(pfm_get_pmu_info(each->id, &pmu), PFM_SUCCESS);
        for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index))
            compared += compare_event(each, index);
        print_message("%s: %u encodings\n", each->name, compared);
        assert_true(compared >= 300);
    }
}

static void extra_registers_agree(void **state)
{
    static const struct machine skylake = {PFM_PMU_INTEL_SKL, "Skylake", "skl", NULL};
    static const char *const rows[][2] = {
        {"MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=30", "cpu/event=0xcd,umask=1,ldlat=30/"},
        {"OFFCORE_RESPONSE_1:DMND_RFO:ANY_RESPONSE", "cpu/event=0xbb,umask=1,offcore_rsp=0x10002/"},
        {"FRONTEND_RETIRED:DSB_MISS", "cpu/event=0xc6,umask=1,frontend=0x11/"},
        {"FRONTEND_RETIRED:ITLB_MISS", "cpu/config=0x1c6,config1=0x14/"},
        {"UNHALTED_REFERENCE_CYCLES", "ref-cycles"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct codes codes = {0};

        assert_true(theirs(&skylake, rows[i][0], "", &codes));
        assert_agree(&skylake, rows[i][1], codes);
    }
}

static void perfs_names_are_the_events_that_libpfm_names(void **state)
{
    static const char *const rows[][3] = {
        {"core", "L1-dcache-load-misses", "L1D_CACHE_LD:I_STATE"},
        {"core", "LLC-stores", "L2_ST:SELF:MESI"},
        {"nhm", "stalled-cycles-frontend", "UOPS_ISSUED:ANY:c=1:i=1"},
        {"nhm", "mem-loads", "MEM_INST_RETIRED:LATENCY_ABOVE_THRESHOLD:ldlat=3"},
        {"snb", "idle-cycles-frontend", "UOPS_ISSUED:ANY:c=1:i=1"},
        {"snb", "mem-stores", "MEM_TRANS_RETIRED:PRECISE_STORE"},
        {"hsw", "dTLB-store-misses", "DTLB_STORE_MISSES:MISS_CAUSES_A_WALK"},
        {"hsw", "LLC-stores", "OFFCORE_RESPONSE_0:DMND_RFO:ANY_RESPONSE"},
        {"hsw", "tx-abort", "RTM_RETIRED:ABORTED"},
        {"skl", "L1-dcache-loads", "MEM_INST_RETIRED:ALL_LOADS"},
        {"skl", "L1-dcache-load-misses", "L1D:REPLACEMENT"},
        {"skl", "iTLB-loads", "ITLB_MISSES:STLB_HIT"},
        {"skl", "mem-loads", "MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=3"},
        {"icl", "tx-capacity-read", "TX_MEM:ABORT_CAPACITY_READ"},
        {"spr", "dTLB-load-misses", "DTLB_LOAD_MISSES:WALK_COMPLETED"},
        {"glm", "L1-icache-load-misses", "ICACHE:MISSES"},
        {"amd64_fam10h_istanbul", "stalled-cycles-backend", "DISPATCH_STALLS"},
        {"amd64_fam17h_zen2", "branch-load-misses", "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const struct machine *machine = machines;
        struct codes codes = {0};

        while (strcmp(machine->name, rows[i][0]) != 0)
            assert_true(++machine < machines + COUNT_OF(machines));
        if (!theirs(machine, rows[i][2], "", &codes))
            fail_msg("libpfm4 has no %s", rows[i][2]);
        assert_agree(machine, rows[i][1], codes);
    }
}

static struct event_list list_named(const struct event_table *table, const char *name)
{
    size_t index = 0;

    while (!name_matches(span_of(name), event_table_list(table, index).name))
        assert_true(++index < table->list_count);
    return event_table_list(table, index);
}

/* The two projects keep their tables apart, and some entries differ. For those our encoding has to
 * be the list's own. */
static void compare_list(const struct machine *machine, const struct event_list *list)
{
    unsigned agreeing = 0, differing = 0;

    for (size_t i = 0; i < list->count; i++) {
        struct listed_event listed = event_list_at(list, i);
        struct codes expected;

        if (!theirs(machine, listed.name, "", &expected))
            continue;

        struct codes found = ours(machine, list, listed.name);

        if (found.selector == expected.selector && found.extra == expected.extra) {
            agreeing++;
            continue;
        }
        differing++;
        assert_int_equal(found.extra, listed.extra_value);
        if (listed.counters & GENERAL_COUNTERS)
            assert_int_equal(found.selector, listed.ways[0].selector | EVTSEL_ALL_RINGS);
    }
    print_message("%s: %u names agree, %u differ\n", machine->name, agreeing, differing);
    assert_true(agreeing >= 40 && differing * 10 <= agreeing);
}

static void names_of_intels_lists_agree(void **state)
{
    static char bytes[EVENT_TABLE_LIMIT];
    struct event_table table;

    (void)state;
    if (access(PERFMON, R_OK) != 0) {
        print_message("needs " PERFMON "\n");
        skip();
    }

    FILE *writer = popen(WRITE_TABLE, "r");

    assert_non_null(writer);
    assert_null(
        event_table_open(&table, (struct span){bytes, fread(bytes, 1, sizeof bytes, writer)}));
    assert_int_equal(pclose(writer), 0);
    for (const struct machine *each = machines; each < machines + COUNT_OF(machines); each++) {
        if (each->list) {
            struct event_list list = list_named(&table, each->list);

            compare_list(each, &list);
        }
    }
}

/* Where /sys is not mounted, Debian 13's libpfm asks malloc() for -16 bytes, and copes with NULL.
 */
const char *__asan_default_options(void); /* NOLINT */
const char *__asan_default_options(void)  /* NOLINT */
{
    return "allocator_may_return_null=1";
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_and_modifiers_agree),
        cmocka_unit_test(extra_registers_agree),
        cmocka_unit_test(perfs_names_are_the_events_that_libpfm_names),
        cmocka_unit_test(names_of_intels_lists_agree),
    };

    if (setenv("LIBPFM_ENCODE_INACTIVE", "1", true) != 0 || pfm_initialize() != PFM_SUCCESS)
        return EXIT_FAILURE;

    int failures = cmocka_run_group_tests(tests, NULL, NULL);

    pfm_terminate();
    return failures;
}
