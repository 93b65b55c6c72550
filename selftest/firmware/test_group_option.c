/* The key `group`: perf's syntax, the settings after it, and the limits. */
#include "selftest/firmware/sample_group.h"

#include <string.h>

#include "boot/options/options.h"

static struct options options;

static void config(const char *text)
{
    options = (struct options){.messages = capture_start()};
    options_read_file(&options, "pmucheck.cfg", SYNTAX_CONFIG, span_of(text));
}

static void assert_group(size_t index, const char *id, const char *text,
                         enum group_workload workload, bool in_ring_3)
{
    const struct group_request *request = &options.groups[index];

    assert_string_equal(captured(), "");
    assert_string_equal(request->id, id);
    assert_true(span_is(span_trim(span_of(request->group.text)), text));
    assert_int_equal(request->group.workload, workload);
    assert_int_equal(request->group.in_ring_3, in_ring_3);
}

static void each_line_adds_a_group(void **state)
{
    (void)state;
    config("group=branches\ngroup=\n"
           "GROUP = {cycles, r01c2}  # a comment\r\n"
           "group = \"cpu/event=0xc0/ Workload = LOADS\tring=3\"\n"
           "group=cycles:u workload=divides\n"
           "group={cycles}:u ring=0\n");
    assert_int_equal(options.group_count, 4);
    assert_group(0, "sched.group.1", "{cycles, r01c2}", GROUP_LOOP, false);
    assert_group(1, "sched.group.2", "cpu/event=0xc0/", GROUP_LOADS, true);
    assert_group(2, "sched.group.3", "cycles:u", GROUP_DIVIDES, true);
    assert_group(3, "sched.group.4", "{cycles}:u", GROUP_LOOP, false);
}

static void mistakes_are_named(void **state)
{
    static const char *const rows[][2] = {
        {"cpu/evnt=0xc2/", "unknown term \"evnt\"; the nearest is \"event\""},
        {"cpu/event=0xc2,invv/", "unknown term \"invv\"; the nearest is \"inv\""},
        {"cpu/cycles,edg/", "unknown term \"edg\"; the nearest is \"edge\""},
        {"cpu_cor/event=0xc2/", "unknown PMU \"cpu_cor\"; the nearest is \"cpu_core\""},
        {"cpu/event=c2/", "event takes a decimal or 0x number of up to 64 bits, not \"c2\""},
        {"cpu/config=0x10000000000000000/", "config takes a decimal or 0x number"},
        {"cpu/event=1,event=2/", "event is given twice"},
        {"cpu/umask=1/", "cpu/.../ names no event"},
        {"cpu/event=0xc2", "expected \",\" or \"/\" at the end"},
        {"event=0xc2,umask=1", "with its terms inside cpu/.../"},
        {"{cycles,branches", "expected \",\" or \"}\" at the end"},
        {"{cycles,}", "expected an event, found \"}\""},
        {"{cycles branches}", "found \"branches}\""},
        {"{{cycles}}", "expected an event"},
        {"{cycles},{branches}", "give each group a line of its own"},
        {"cycles}", "expected the end of the group"},
        {"cycles:", "expected modifiers at the end"},
        {"cycles:uX", "unknown modifier in \"uX\""},
        {"{cycles:pp}:pp", "ppp is the most precise"},
        {"cycles/period=0/", "period must be from 1 to 2147483647"},
        {"cycles/period=0x80000000/", "period must be from 1 to 2147483647"},
        {"cycles/name='a/", "a quote is not closed"},
        {"cycles workload=lods", "unknown workload \"lods\"; the nearest is \"loads\""},
        {"cycles wrkload=loads", "the nearest is \"workload\""},
        {"cycles ring=1", "unknown ring \"1\""},
        {"cycles/counter=32/", "counter takes a number such as 5, fixed1 or each"},
        {"cycles/counter/", "expected \"=\""},
        {"msr/aperf/", "msr/tsc/ is the only event"},
        {"cycles rounds=0", "rounds: \"0\" is not a whole number from 1 to 1000000"},
        {"cycles rounds=1,000", "rounds: \"1,000\" is not a whole number"},
        {"cycles ring=3 rounds", "rounds takes a value"},
        {"cycles force=yes", "force takes no value"},
        {"cycles ring=3 forse", "the nearest is \"force\""},
        {"cycles workload=mine.s", "must end in .asm for NASM source, or in .bin"},
        {"cycles setup=init.asm", "need code of your own"},
        {"cycles lbr=any_cal", "the nearest is \"any_call\""},
        {"cycles lbr=stack,cond", "stack goes with no other kind"},
    };
    char line[128];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        config(FORMAT(line, "\ngroup=%s", rows[i][0]));
        assert_captured("pmucheck: error: pmucheck.cfg line 2: ");
        assert_captured(rows[i][1]);
        assert_int_equal(options.refusals, 1);
        assert_int_equal(options.group_count, 0);
    }
}

static void settings_read_back_as_they_are_described(void **state)
{
    static const char *const rows[][2] = {
        {"cpu/event=1/ force", "cpu/event=1/ workload=loop ring=0 force"},
        {"cycles:k workload = Mine.ASM", "cycles:k workload=Mine.ASM ring=3"},
        {"{cycles}:u FORCE lbr=u, any_call ring=0 setup='a b.bin' workload=c.asm rounds=0x10 "
         "unroll=2",
         "{cycles}:u workload=c.asm ring=0 setup=\"a b.bin\" rounds=16 unroll=2 lbr=any_call,u "
         "force"},
        {"cycles lbr=k", "cycles workload=loop ring=0 lbr=any,k"},
    };
    char line[256], buffer[GROUP_DESCRIPTION_SIZE];

    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(rows); i++) {
        struct text described = TEXT_IN(buffer);

        config(FORMAT(line, "group=%s", rows[i / 2][i % 2]));
        assert_string_equal(captured(), "");
        group_describe(&described, &options.groups[0].group);
        assert_string_equal(buffer, rows[i / 2][1]);
    }
}

static void each_register_is_probed_once(void **state)
{
    (void)state;
    config("probe=0x10\nprobe=\nprobe = 0X3F7\nprobe=390 # decimal\nprobe=0x3f7  Force");
    assert_string_equal(captured(), "");
    assert_int_equal(options.probe_count, 2);
    assert_string_equal(options.probes[0].id, "msr.probe.0x3f7");
    assert_string_equal(options.probes[1].id, "msr.probe.0x186");
    assert_true(options.probes[0].probe.is_forced && !options.probes[1].probe.is_forced);

    config("probe=3f7\nprobe=0x100000000\nprobe=0x1 0x2");
    assert_int_equal(options.refusals, 3);
    assert_captured("line 1: probe: \"3f7\" is not an MSR's address, such as 0x3f7");
    assert_captured("line 3: probe: only force may follow the address");
}

static void assert_limit(const char *head, const char *piece, size_t most, const char *message)
{
    char buffer[OPTIONS_LINE_LIMIT];
    struct text text = TEXT_IN(buffer);

    text_append(&text, "%s", head);
    while (most--)
        text_append(&text, "%s", piece);
    config(buffer);
    assert_string_equal(captured(), "");
    text_append(&text, "%s", piece);
    config(buffer);
    assert_captured(message);
}

static void limits_are_exact(void **state)
{
    char head[GROUP_TEXT_LIMIT];

    (void)state;
    assert_limit("", "group=cycles\n", GROUPS_LIMIT, "line 17: there are more than 16 groups");
    assert_limit("group=r1", ",r1", PERF_MAX_EVENTS - 1, "at most 24 events");
    assert_limit("group=", "a", PERF_MAX_LABEL, "longer than 180 bytes");
    assert_limit(FORMAT(head, "group=a,%1000s", ""), "a", GROUP_TEXT_LIMIT - 1002,
                 "longer than 1024 bytes");
}

/* One digit for each case. */
static const char *selection(const char *patterns)
{
    static const char *const ids[] = {"lbr.a", "pebs.b", "sched.group.1", "sched.group.2"};
    static char digits[COUNT_OF(ids) + 1];
    bool selected[COUNT_OF(ids)];
    char text[128];

    config(FORMAT(text, "group=cycles\ngroup=branches\n%s", patterns));
    options_select(&options, ids, COUNT_OF(ids), selected);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        digits[i] = selected[i] ? '1' : '0';
    return digits;
}

static void groups_run_unless_they_are_left_out_by_id(void **state)
{
    (void)state;
    assert_string_equal(selection(""), "1111");
    assert_string_equal(selection("only=lbr.*"), "1011");
    assert_string_equal(selection("only=sched.group.2"), "0001");
    assert_string_equal(selection("only=lbr.*\nskip=*.1"), "1001");
}

static void mutate(char *text, size_t capacity)
{
    static const char *const pieces[] = {
        "{",  "}", ",",    "/",        ":",         "=",    " ",       "'",      "p",
        "u",  "P", "0xff", "r9",       "cycles",    ",inv", "period=", ",name=", "cpu/",
        "%n", "",  "",     "\xc3\xa9", ",counter=", "each", "W",
    };
    char before[GROUP_TEXT_LIMIT];
    size_t length = strlen(FORMAT(before, "%s", text));
    size_t at = seeded_below(length + 1), resume = at + seeded_below(3);

    text_format(text, capacity, "%.*s%s%s", (int)at, before, pieces[seeded_below(COUNT_OF(pieces))],
                before + MIN(resume, length));
}

/* The sanitizers watch, and sample_plan() asserts that each refusal comes with a reason. */
static void damaged_groups_are_planned_or_explained(void **state)
{
    static const char *const seeds[] = {
        "{cpu/event=0xc2,umask=0x01,cmask=16,inv/pp,ref-cycles}",
        "{slots,topdown-retiring,r01c2:k,branches/period=100,name='a b'/}:u",
        "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/,instructions:P",
    };
    static const char *const designs[] = {"Haswell", "Ice Lake", "Zen 2"};
    unsigned planned = 0;

    (void)state;
    for (unsigned round = seeded_rounds(20000); round; round--) {
        struct pmu pmu = sample_pmu(designs[seeded_below(COUNT_OF(designs))]);
        struct group_plan plan;
        char text[256];

        FORMAT(text, "%s", seeds[seeded_below(COUNT_OF(seeds))]);
        for (size_t edits = 1 + seeded_below(3); edits; edits--)
            mutate(text, sizeof text);
        if (sample_plan(&pmu, text, &plan)[0])
            continue;
        planned++;
        FOR_EACH_BIT (i, plan.turn.groups) {
            unsigned counter = plan.turn.schedule.counter_of[place_in_turn(&plan, i)];

            assert_true(plan.events[i].name[0] && strstr(text, plan.events[i].name));
            assert_true(pmu.counters & BIT(counter));
            assert_false(plan.events[i].selector & ~(pmu.selector_mask | EVTSEL_IN_TXCP));
        }
    }
    assert_in_range(planned, seeded_rounds(200), seeded_rounds(10000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_line_adds_a_group),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(settings_read_back_as_they_are_described),
        cmocka_unit_test(each_register_is_probed_once),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(groups_run_unless_they_are_left_out_by_id),
        cmocka_unit_test(damaged_groups_are_planned_or_explained),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
