#include "selftest/firmware/capture.h"

#include <stdio.h>
#include <string.h>

#include "boot/journal/history.h"
#include "report/report.h"

#define CPUS    2
#define RESULTS 12

static const struct run_identity identity = {UINT64_MAX, 7};
static char bytes[1 << 18], copy[2 * sizeof bytes];
static struct journal_writer writer;
static struct history history;

static void begin_file(uint32_t tag)
{
    writer = (struct journal_writer){.entries.tag = tag, .text = TEXT_IN(bytes)};
    note_boot(&writer, &identity, 1);
}

static void begin_history(void)
{
    static struct cpu_history cpus[CPUS];
    static struct stored_result results[4 * RESULTS];

    memset(cpus, 0, sizeof cpus);
    history = (struct history){
        .cpus = cpus, .cpu_count = CPUS, .results = results, .result_room = COUNT_OF(results)};
}

static void replay(size_t size)
{
    history_replay(&history, memcpy(copy, bytes, size), size);
}

static bool are_equal(const struct stored_result *a, const struct stored_result *b)
{
    struct detail ours[MAX_DETAILS], theirs[MAX_DETAILS];
    size_t count = stored_details(a, ours);
    bool equal = count == stored_details(b, theirs) && !strcmp(a->id, b->id) && a->cpu == b->cpu &&
                 a->verdict == b->verdict;

    for (size_t i = 0; equal && i < count; i++)
        equal = !strcmp(ours[i].name, theirs[i].name) && !strcmp(ours[i].text, theirs[i].text);
    return equal;
}

/* Where each case's two lines end. */
static struct sample {
    struct stored_result outcome;
    char id[16], measured[200], reason[40];
    size_t started, finished;
} samples[RESULTS];

static void write_samples(uint32_t tag)
{
    begin_file(tag);
    for (size_t i = 0; i < RESULTS; i++) {
        struct sample *sample = &samples[i];

        seeded_string(sample->measured, sizeof sample->measured, "ab %0a=\t\n\r\x01\xc3\xa9");
        seeded_string(sample->reason, sizeof sample->reason, "%25x");
        sample->outcome = stored_bare(FORMAT(sample->id, "case.%zu", i), i % CPUS,
                                      (enum verdict)seeded_below(VERDICT_CRASH));
        sample->outcome.measured = sample->measured;
        sample->outcome.reason = sample->reason;
        note_start(&writer, STEP_CASE, i % CPUS, sample->id);
        sample->started = writer.text.length;
        note_results(&writer, &sample->outcome, 1);
        sample->finished = writer.text.length;
    }
}

static void a_file_cut_anywhere_keeps_its_whole_lines(void **state)
{
    (void)state;
    write_samples(1);
    for (size_t size = 0; size <= writer.text.length; size++) {
        size_t whole = 0;

        while (whole < RESULTS && samples[whole].finished - 1 <= size)
            whole++;

        bool crashed = whole < RESULTS &&
                       (size == samples[whole].started || size + 1 == samples[whole].started);

        begin_history();
        replay(size);
        assert_int_equal(history.result_count, whole + crashed);
        assert_true(history.result_count <= history_room_for((struct span){bytes, size}));
        for (size_t i = 0; i < whole; i++)
            assert_true(are_equal(&history.results[i], &samples[i].outcome));
        if (crashed)
            assert_int_equal(history.results[whole].verdict, VERDICT_CRASH);
    }
}

static void damage_costs_its_own_lines_and_invents_nothing(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 2000; round++) {
        write_samples(round);

        size_t from = samples[0].finished + seeded_below(writer.text.length - samples[0].finished);
        size_t to = from + 1 + seeded_below(300), found = 0;

        for (size_t at = from; at < to && at < writer.text.length; at++)
            bytes[at] = (char)(round % 2 ? seeded_below(256) : 0);
        begin_history();
        replay(writer.text.length);
        for (size_t i = 0; i < RESULTS; i++) {
            bool is_kept = found < history.result_count &&
                           are_equal(&history.results[found], &samples[i].outcome);

            assert_true(is_kept || (samples[i].finished > from && samples[i].started <= to));
            found += is_kept;
        }
        assert_int_equal(found, history.result_count);
    }
}

static void lines_of_an_older_file_are_not_taken(void **state)
{
    (void)state;
    write_samples(1);

    size_t size = writer.text.length, first_line = strcspn(bytes, "\n") + 1;

    begin_file(2);
    bytes[first_line] = '0'; /* where the new text put its terminator */
    begin_history();
    replay(size);
    assert_int_equal(history.result_count, 0);
}

static void a_later_release_may_add_kinds_and_long_fields(void **state)
{
    static char evidence[20000];
    struct entry entry = {.kind = "result"};

    (void)state;
    memset(evidence, '\n', sizeof evidence - 1);
    entry_add(&entry, "id", "a.b");
    entry_add(&entry, "unheard-of", evidence);
    entry_add(&entry, "cpu", "1");
    entry_add(&entry, "verdict", "fail");
    entry_add(&entry, "measured", evidence);
    begin_file(1);
    entry_write(&writer.entries, &writer.text, &(struct entry){.kind = "unheard-of"});
    entry_write(&writer.entries, &writer.text, &entry);
    begin_history();
    replay(writer.text.length);
    assert_int_equal(history.result_count, 1);
    assert_string_equal(history.results[0].measured, evidence);
}

static void only_this_release_resumes_its_journal(void **state)
{
    struct entry entry = {.kind = "journal"};
    struct run_identity found;
    bool resumable;

    (void)state;
    begin_file(1);
    assert_true(history_identify(bytes, writer.text.length, &found, &resumable));
    assert_true(resumable);
    assert_memory_equal(&found, &identity, sizeof found);

    entry_add(&entry, "format", "1");
    entry_add(&entry, "version", "0.0.1");
    entry_add(&entry, "machine", "0x1");
    entry_add(&entry, "options", "0x2");
    writer = (struct journal_writer){.text = TEXT_IN(bytes)};
    entry_write(&writer.entries, &writer.text, &entry);
    assert_true(history_identify(bytes, writer.text.length, &found, &resumable));
    assert_false(resumable);
}

static void end_a_boot_in(enum step step, bool comes_back)
{
    begin_file(1);
    note_start(&writer, step, 1, NULL);
    if (comes_back)
        note_idle(&writer);
    replay(writer.text.length);
}

static void a_step_is_given_up_unless_it_has_worked(void **state)
{
    (void)state;
    begin_history();
    end_a_boot_in(STEP_ENUMERATE, false);
    assert_true(history_forbids(&history, STEP_ENUMERATE, 1));
    assert_false(history_forbids(&history, STEP_ENUMERATE, 0));

    end_a_boot_in(STEP_PROBE, true);
    end_a_boot_in(STEP_PROBE, false);
    assert_false(history_forbids(&history, STEP_PROBE, 1));
    end_a_boot_in(STEP_PROBE, false);
    assert_true(history_forbids(&history, STEP_PROBE, 1));
}

static void the_saved_journal_of_format_1_opens_whole(void **state)
{
    static const enum verdict verdicts[] = {VERDICT_PASS, VERDICT_CRASH, VERDICT_PASS,
                                            VERDICT_PASS, VERDICT_SKIP,  VERDICT_PASS};
    static char files[2][4096];

    (void)state;
    begin_history();
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char path[64];
        FILE *file =
            fopen(FORMAT(path, "selftest/fixtures/journal-1/journal-%03zu.txt", i + 1), "rb");

        assert_non_null(file);
        history_replay(&history, files[i], fread(files[i], 1, sizeof files[i], file));
        assert_int_equal(fclose(file), 0);
    }
    assert_true(history.finished && history.knows_microcode);
    assert_int_equal(history.result_count, COUNT_OF(verdicts));
    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        assert_int_equal(history.results[i].verdict, verdicts[i]);
    assert_string_equal(history.results[1].id, "pebs.buffer.reload");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_cut_anywhere_keeps_its_whole_lines),
        cmocka_unit_test(damage_costs_its_own_lines_and_invents_nothing),
        cmocka_unit_test(lines_of_an_older_file_are_not_taken),
        cmocka_unit_test(a_later_release_may_add_kinds_and_long_fields),
        cmocka_unit_test(only_this_release_resumes_its_journal),
        cmocka_unit_test(a_step_is_given_up_unless_it_has_worked),
        cmocka_unit_test(the_saved_journal_of_format_1_opens_whole),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
