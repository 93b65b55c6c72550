/* What each core makes of a user's group, and why it refuses one. */
#include "selftest/firmware/sample_group.h"

#include <string.h>

#define EXAMPLE "{cpu/event=0xc2,umask=0x01,cmask=16,inv/pp,ref-cycles}"

static struct group_plan plan;

static const char *refusal_on(const char *design, const char *text)
{
    struct pmu pmu = sample_pmu(design);

    return sample_plan(&pmu, text, &plan);
}

static void the_first_event_is_encoded(void **state)
{
    static const struct {
        const char *design;
        const char *text;
        uint64_t selector;
        unsigned precise;
    } rows[] = {
        {"Haswell", EXAMPLE, 0x108301c2, 2},
        {"Skylake", EXAMPLE, 0x108301c2, 2},
        {"Skylake", " { CPU / Event = 194 , UMASK=0X1 , cmask=16, inv=1 / : pp } ", 0x108301c2, 2},
        {"Skylake", "r5301c2:u", 0x101c2, 0},
        {"Skylake", "cpu/cmask=2,r0x10001c2/k", 0x20201c2, 0},
        {"Skylake", "cpu/umask=2,config=0x01c2/D", 0x302c2, 0},
        {"Skylake", "{Branches:kp}:up", 0x300c4, 2},
        {"Skylake", "cycles:pp", 0x108300c0, 2},
        {"Skylake", "cycles:P", 0x108301c0, 3},
        {"Skylake", "ref-cycles:P", 0x30300, 0},
        {"Sandy Bridge", "cycles:P", 0x108301c2, 2},
        {"Golden Cove", "cpu_core/slots/", 0x30400, 0},
        {"Gracemont", "cpu_atom/topdown-be-bound/", 0x30074, 0},
        {"Lion Cove", "cpu/event=0xc4,umask=0x111,eq,cmask=1/", 0x110010311c4, 0},
        {"Zen 2", "cycles:P", 0x30076, 0},
        {"Zen 2", "cpu/event=0x1d0/", 0x1000300d0, 0},
        {"Zen 2", "cache-misses", 0x30964, 0},
        {"Zen 4", "ref-cycles", 0x100030120, 0},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_string_equal(refusal_on(rows[i].design, rows[i].text), "");
        assert_int_equal(plan.turn.schedule.setting_of[0].selector, rows[i].selector);
        assert_int_equal(plan.events[0].precise, rows[i].precise);
    }
}

static void refusals_name_their_cause(void **state)
{
    static const struct {
        const char *design;
        const char *text, *refusal;
    } rows[] = {
        {"Skylake", "cylces", "cylces: unknown event; the nearest is \"cycles\""},
        {"Skylake", "cycles/pc/", "pc, bit 19, drives a pin"},
        {"Skylake", "r8003c force", "pc, bit 19, drives a pin"},
        {"Zen 2", "r80076 force", "pc, bit 19, drives a pin"},
        {"Skylake", "cycles/eq/", "eq is outside this core's config mask, 0x3ffa4ffff; add force"},
        {"Skylake", "cycles/counter=5/",
         "has no pmc5, only pmc0,pmc1,pmc2,pmc3,fixed0,fixed1,fixed2; add"},
        {"Skylake", "cycles/counter=10/ force", "this core has no pmc10"},
        {"Zen 2", "cycles/counter=6/ force", "this core has no pmc6"},
        {"Ice Lake", "r81d0/counter=5/",
         "pmc5 cannot count it; the tables allow pmc0,pmc1,pmc2,pmc3; add"},
        {"Skylake", "branches/counter=fixed0/ force", "fixed0 cannot count it"},
        {"Skylake", "instructions/cmask=1,counter=fixed0/p force", "fixed0 cannot sample it"},
        {"Ice Lake", "slots/counter=0/ force", "pmc0 cannot count it"},
        {"Skylake", "{cycles/counter=0/,branches/counter=0/}", "compete for pmc0"},
        {"Skylake", "{r1c6/frontend=0x7fffff/,r1c6/frontend=1/} force",
         "different values in MSR 0x3f7"},
        {"Skylake", "cycles/config1=1/ force", "config1 names no register"},
        {"Zen 5", "cycles/counter=1/p", "takes no counter"},
        {"Skylake", "msr/tsc/,msr/tsc/", "has the TSC already"},
        {"Skylake", "r100000000c4", "the second byte of umask is outside"},
        {"Skylake", "r4000000c4", "config bit 34 is outside"},
        {"Ice Lake", "cycles/any/", "any is outside"},
        {"Nehalem", "cycles/in_tx/", "in_tx is outside"},
        {"Nehalem", "r20000003c", "in_tx_cp is outside"},
        {"Zen 2", "cycles/in_tx/", "in_tx is outside"},
        {"Skylake", "cpu/event=0x1d0/", "event=0x1d0 is too wide: on this core the field has 8"},
        {"Zen 2", "cpu/event=0x1000/", "the field has 12 bits"},
        {"Skylake", "cycles/cmask=256/", "cmask=0x100 is too wide"},
        {"Skylake", "cycles/inv=2/", "inv=0x2 is too wide"},
        {"Haswell", "cpu/r1c6,frontend=1/", "this core has no frontend"},
        {"Skylake", "cpu/r1cd,ldlat=0x10000/p", "ldlat=0x10000 is outside"},
        {"Skylake", "cycles/ldlat=3/", "this event takes no ldlat"},
        {"Skylake", "cpu/r1cd,ldlat=3,config1=3/", "give only one of"},
        {"Skylake", "slots", "slots: this core has no such event"},
        {"Ice Lake", "topdown-mem-bound", "this core has no such event"},
        {"Gracemont", "cpu_core/cycles/", "this core is cpu_atom, not cpu_core"},
        {"Zen 2", "cycles:p", "this core has no PEBS"},
        {"Sandy Bridge", "cycles:ppp", "pp is the most precise"},
        {"Core 2", EXAMPLE, "inv/pp has no counter that samples it with PEBS"},
        {"Core 2", "{r1c2,cycles,r2c2,r4c2}", "r1c2, r2c2, r4c2 compete for pmc0, pmc1"},
        {"Nehalem", "{r1b7/config1=1,name=a/,r1b7/config1=2,name=b/}",
         "a, b need different values in MSR 0x1a6"},
        {"Ice Lake", "{slots/period=9/,topdown-retiring}", "cannot sample together"},
        {"Ice Lake", "{slots,topdown-retiring:u}", "need the same u and k"},
        {"Skylake", "ibs_op//", "this core has no ibs_op"},
        {"Skylake", "cycles/cnt_ctl/", "cnt_ctl is a term of ibs_op or ibs_fetch"},
        {"Zen 5", "branches:p", "only cycles and r0c1 can be precise"},
        {"Zen 5", "cycles:ppp", "pp is the most precise"},
        {"Zen 5", "{cycles:p,ibs_op//}", "cycles:p, ibs_op// compete for ibs_op"},
        {"Zen 5", "ibs_op/period=143/", "period must be from 144 to 134217712"},
        {"Zen 5", "ibs_fetch/period=0x100000/", "period must be from 16 to 1048560"},
        {"Zen 5", "ibs_op/ldlat=100/", "ldlat must be a multiple of 128"},
        {"Zen 5", "ibs_op/cnt_ctl=2/", "cnt_ctl is 0 or 1"},
        {"Zen 5", "ibs_fetch/cnt_ctl/", "this core's ibs_fetch has no cnt_ctl"},
        {"Zen 5", "ibs_op/event=1/", "this core's ibs_op has no event"},
        {"Zen 5", "ibs_op/cnt_clt/", "the nearest is \"cnt_ctl\""},
        {"K10", "ibs_op/l3missonly/", "this core's ibs_op has no l3missonly"},
        {"K10", "r0c1:p", "counts only cycles"},
        {"Lion Cove", "r12a/offmodule_rsp=1/", "this core has no offmodule_rsp"},
        {"Coyote Cove", "r12a/offcore_rsp=1/", "this core has no offcore_rsp"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *refusal = refusal_on(rows[i].design, rows[i].text);

        if (!strstr(refusal, rows[i].refusal))
            fail_msg("%s gave \"%s\"", rows[i].text, refusal);
    }
}

static void flags_under_pebs_are_undefined(void **state)
{
    static const struct {
        const char *design;
        const char *text;
        bool undefined, bends_tables;
    } rows[] = {
        {"Haswell", EXAMPLE, true, false},
        {"Skylake", EXAMPLE, true, true},
        {"Skylake", "branches/edge/p", true, true},
        {"Skylake", "cycles:p", true, false},
        {"Ice Lake", "cycles:p", false, false},
        {"Skylake", "{branches:p,branches/inv,cmask=1,period=9/}", false, false},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_string_equal(refusal_on(rows[i].design, rows[i].text), "");
        assert_int_equal(plan.is_undefined, rows[i].undefined);
        assert_int_equal(plan.bends_tables, rows[i].bends_tables);
    }
}

static void ibs_events_take_no_counter(void **state)
{
    static const struct {
        const char *text;
        enum ibs_engine engine;
        uint64_t control;
    } rows[] = {
        {"cycles:p", IBS_OP, 0x40},
        {"r076:Pu", IBS_OP, 0x40},
        {"r0c1/period=0x123456/pp", IBS_OP, 0x182345},
        {"ibs_op/cnt_ctl,l3missonly,swfilt/k", IBS_OP, 0x90040},
        {"ibs_op/ldlat=384/", IBS_OP, 0x9000000000010040},
        {"ibs_fetch/rand_en,period=16/", IBS_FETCH, 0x200000000000001},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_string_equal(refusal_on("Zen 5", rows[i].text), "");
        assert_int_equal(plan.count, 0);
        assert_string_equal(plan.ibs[rows[i].engine].name, rows[i].text);
        assert_int_equal(ibs_control_of(&plan.ibs[rows[i].engine].plan), rows[i].control);
    }
    assert_string_equal(refusal_on("Zen 5", "{ibs_fetch//u,branches,cycles:p}"), "");
    assert_int_equal(plan.count, 1);
    assert_string_equal(plan.events[0].name, "branches");
    assert_false(plan.ibs[IBS_FETCH].kernel);
}

static void off_module_events_keep_their_code_and_change_their_register(void **state)
{
    const struct setting *settings = plan.turn.schedule.setting_of;

    (void)state;
    assert_string_equal(refusal_on("Coyote Cove", "{r12a/offmodule_rsp=1/,r1d6/offmodule_rsp=2/}"),
                        "");
    assert_int_not_equal(settings[0].extra_msr, settings[1].extra_msr);
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(settings[i].selector & 0xffff,
                         (i ? 0xd6U : 0x2aU) | 0x100U << (settings[i].extra_msr - 0x3e0));

    assert_string_equal(refusal_on("Arctic Wolf", "{r1b7/offmodule_rsp=1/,r175}"), "");
    assert_int_not_equal(plan.turn.schedule.counter_of[0], 0);
    assert_int_equal(settings[0].extra_msr, 0x3e0 + plan.turn.schedule.counter_of[0]);
}

static void force_reaches_what_the_tables_forbid(void **state)
{
    static const struct {
        const char *design;
        const char *text;
        unsigned counter;
        uint64_t selector;
        uint32_t extra_msr;
    } rows[] = {
        {"Ice Lake", "r81d0/counter=5/ force", 5, 0x381d0, 0},
        {"Skylake", "cycles/counter=7/ force", 7, 0x3003c, 0},
        {"Skylake", "branches/eq,counter=pmc1/ force", 1, 0x10000300c4, 0},
        {"Skylake", "r1c0/counter=3/p force", 3, 0x301c0, 0},
        {"Skylake", "r1c6/frontend=0xffffff,counter=2/ force", 2, 0x301c6, 0x3f7},
        {"Haswell", "branches/frontend=1,counter=0/ force", 0, 0x300c4, 0x3f7},
        {"Lion Cove", "r12a/offmodule_rsp=1,counter=0/ force", 0, 0x3012a, 0x3e0},
        {"Skylake", "instructions/counter=fixed0/p force", FIXED_INSTRUCTIONS, 0x300c0, 0},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char unforced[64];

        FORMAT(unforced, "%.*s", (int)(strlen(rows[i].text) - strlen(" force")), rows[i].text);
        assert_non_null(strstr(refusal_on(rows[i].design, unforced), "add force"));
        assert_string_equal(refusal_on(rows[i].design, rows[i].text), "");
        assert_int_equal(plan.turn.schedule.counter_of[0], rows[i].counter);
        assert_int_equal(plan.turn.schedule.setting_of[0].selector, rows[i].selector);
        assert_int_equal(plan.turn.schedule.setting_of[0].extra_msr, rows[i].extra_msr);
    }
}

/* The events that each turn is run for, as their number and their counter's. */
static const char *turns_on(const char *design, const char *text)
{
    static char buffer[256];
    struct text turns = TEXT_IN(buffer);

    assert_string_equal(refusal_on(design, text), "");
    do {
        FOR_EACH_BIT (event, plan.reported)
            text_append(&turns, "%u@%u ", event,
                        plan.turn.schedule.counter_of[place_in_turn(&plan, event)]);
        text_append(&turns, "| ");
    } while (group_plan_advance(&plan));
    assert_int_equal(plan.turns_taken, plan.turn_count);
    return buffer;
}

static void every_event_gets_its_turns(void **state)
{
    (void)state;
    assert_string_equal(turns_on("Core 2", "r1c2,r2c2"), "0@0 1@1 | ");
    assert_false(plan.rotates);
    assert_string_equal(turns_on("Core 2", "r1c2,r2c2,cycles,r4c2"), "0@0 1@1 2@33 | 3@0 | ");
    assert_true(plan.rotates);
    assert_string_equal(turns_on("Core 2", "{r1c2,r2c2,r4c2}:W"), "0@0 1@1 | 2@0 | ");
    assert_string_equal(turns_on("Core 2", "{r1c2,cycles/counter=each/}"),
                        "0@1 1@0 | 1@1 | 1@33 | ");
    assert_string_equal(turns_on("Core 2", "{r1c2/counter=0/,r2c2/counter=each/}"), "0@0 1@1 | ");
    assert_int_equal(plan.crowded_out[1], BIT(0));
    assert_string_equal(turns_on("Skylake", "r1c0/counter=each/p"), "0@1 | ");
    assert_string_equal(turns_on("Skylake", "r1c0/counter=each/p force"),
                        "0@0 | 0@1 | 0@2 | 0@3 | ");
    assert_string_equal(turns_on("Skylake", "msr/tsc/"), "| ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_event_is_encoded),
        cmocka_unit_test(refusals_name_their_cause),
        cmocka_unit_test(flags_under_pebs_are_undefined),
        cmocka_unit_test(ibs_events_take_no_counter),
        cmocka_unit_test(force_reaches_what_the_tables_forbid),
        cmocka_unit_test(every_event_gets_its_turns),
        cmocka_unit_test(off_module_events_keep_their_code_and_change_their_register),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
