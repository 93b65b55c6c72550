/* Which results are folded, and the lists of case numbers that stand for them. */
#include "selftest/firmware/capture.h"

#include "report/files.h"
#include "report/fold.h"
#include "selftest/firmware/sample_report.h"

static void only_figures_may_differ_and_not_those_of_a_failure(void **state)
{
    (void)state;
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        struct stored_result original = stored_bare("a", 0, verdict), other = original;
        bool accuses = verdict_is_bad(verdict) || verdict == VERDICT_INCONCLUSIVE;
        const char **telling[] = {&other.answer, &other.reason, &other.erratum, &other.checked,
                                  &other.suspects};

        assert_true(result_repeats(&other, &original));
        for (size_t i = 0; i < COUNT_OF(telling); i++) {
            *telling[i] = "x";
            assert_false(result_repeats(&other, &original));
            *telling[i] = "";
        }
        other.figure = "{\"kind\":\"bits\"}";
        assert_false(result_repeats(&other, &original));
        other.figure = "";
        original.measured = "5";
        assert_int_equal(result_repeats(&other, &original), !accuses);
        assert_string_equal(result_folded(&original, 1).measured, accuses ? "5" : "");
    }
}

static void lists_give_back_every_number_in_its_order(void **state)
{
    static struct stored_result results[2000];
    size_t read = 0, folds = 0;
    uint32_t random = 1, number = 0;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        random = random * 1664525 + 1013904223;
        number = random >> 30 ? number + 1 : random >> 18;
        results[i] = (struct stored_result){.is_folded = true, .number = number, .cpu = i > 1500};
    }
    for (; read < COUNT_OF(results); folds++) {
        struct fold fold = fold_of(results + read, COUNT_OF(results) - read);
        struct span numbers = span_of(fold.numbers);
        size_t end = read + fold.count;

        assert_int_equal(results[read].cpu, results[end - 1].cpu);
        for (uint64_t first, last; fold_take_range(&numbers, &first, &last);) {
            while (first <= last)
                assert_int_equal(results[read++].number, first++);
        }
        assert_int_equal(read, end);
    }
    assert_in_range(folds, 3, 40);
}

static void the_consoles_ktap_folds_all_but_failures(void **state)
{
    struct report *report = sample_report();
    const struct stored_result *originals[] = {sample_result("a", VERDICT_PASS),
                                               sample_result("b", VERDICT_FAIL),
                                               sample_result("c", VERDICT_PASS)};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(originals); i++)
        *sample_result("", VERDICT_PASS) = result_folded(originals[i], 1);
    ktap_write_folded(capture_start(), report);
    assert_captured("1..5\n");
    assert_captured("not ok 4 b.cpu1\nok 5 pmucheck.alike.cpu1 # results like those above: 2\n");
    ktap_write(capture_start(), report);
    assert_captured("ok 6 c.cpu1\n");
    report->results[3].verdict = report->results[5].verdict = VERDICT_SKIP;
    ktap_write_folded(capture_start(), report);
    assert_captured("ok 5 pmucheck.alike.cpu1 # SKIP results like");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_figures_may_differ_and_not_those_of_a_failure),
        cmocka_unit_test(lists_give_back_every_number_in_its_order),
        cmocka_unit_test(the_consoles_ktap_folds_all_but_failures),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
