#include "tests/framework/soak.h"

#include "lib/span.h"
#include "lib/text.h"

static unsigned failures_needed(unsigned scale)
{
    unsigned needed = 1;

    for (unsigned covered = 1; covered < scale; covered *= 10)
        needed++;
    return needed;
}

static bool has_failed(const struct soak *soak)
{
    unsigned failures = soak->verdicts[VERDICT_FAIL];

    return failures == soak->repetitions || failures >= failures_needed(soak->scale);
}

/* Among equal verdicts, one that shows a mismatch has more to tell. */
static unsigned weight(const struct result *result)
{
    static const uint8_t ranks[VERDICT_COUNT] = {
        [VERDICT_SKIP] = 0,     [VERDICT_INCONCLUSIVE] = 1, [VERDICT_PASS] = 2,
        [VERDICT_OBSERVED] = 2, [VERDICT_ERRATUM] = 3,      [VERDICT_FAIL] = 4,
        [VERDICT_ERROR] = 5,    [VERDICT_CRASH] = 6,
    };

    return 2U * ranks[result->verdict] + result->excuses_a_mismatch;
}

static void compare_answer(struct soak *soak, const char *answer)
{
    if (!soak->has_answer) {
        soak->has_answer = true;
        FORMAT(soak->answer, "%s", answer);
    } else if (!soak->answers_differ && !span_is(span_of(answer), soak->answer)) {
        soak->answers_differ = true;
        FORMAT(soak->other_answer, "%s", answer);
    }
}

bool soak_add(struct soak *soak, const struct result *repetition)
{
    enum verdict verdict = repetition->verdict;

    /* Each repetition writes its findings over those of the one before. */
    soak->kept.findings = NULL;
    if (!soak->repetitions++ ||
        weight(repetition) + (repetition->findings != NULL) > weight(&soak->kept))
        soak->kept = *repetition;
    soak->verdicts[verdict]++;
    soak->excused += repetition->excuses_a_mismatch;
    if (verdict == VERDICT_PASS || verdict == VERDICT_OBSERVED)
        compare_answer(soak, repetition->answer);
    if (verdict == VERDICT_ERROR || verdict == VERDICT_CRASH || has_failed(soak))
        return false;
    /* A defect that sets in at the very end still gets the chance to repeat. */
    return soak->repetitions < soak->scale || verdict == VERDICT_FAIL;
}

static void append_count(struct text *text, unsigned count, const char *what)
{
    if (count)
        text_append(text, ", %u %s", count, what);
}

static void note_tally(const struct soak *soak, struct result *result)
{
    struct text tally = TEXT_RESUME(result->measured);

    text_append(&tally, "%s(%u repetitions", tally.length ? " " : "", soak->repetitions);
    append_count(&tally, soak->verdicts[VERDICT_FAIL], "failed");
    append_count(&tally, soak->verdicts[VERDICT_ERRATUM], "with the erratum");
    append_count(&tally, soak->excused, "with a lone mismatch");
    append_count(&tally, soak->verdicts[VERDICT_INCONCLUSIVE], "inconclusive");
    append_count(&tally, soak->verdicts[VERDICT_SKIP], "skipped");
    text_put(&tally, ')');
}

/* Returns false if the kept result stands. */
static bool explain_doubt(const struct soak *soak, struct text *reason)
{
    enum verdict verdict = soak->kept.verdict;
    unsigned undecided = soak->verdicts[VERDICT_INCONCLUSIVE];
    bool is_clean = verdict == VERDICT_PASS || verdict == VERDICT_OBSERVED;

    if (verdict == VERDICT_FAIL && !has_failed(soak))
        text_append(reason, "%u of %u repetitions failed; a defect takes %u",
                    soak->verdicts[VERDICT_FAIL], soak->repetitions, failures_needed(soak->scale));
    else if (is_clean && soak->answers_differ)
        text_append(reason, "the answer changed from \"%s\" to \"%s\"", soak->answer,
                    soak->other_answer);
    else if (is_clean && undecided > soak->repetitions / 2)
        text_append(reason, "%u of %u repetitions were inconclusive", undecided, soak->repetitions);
    return reason->length;
}

void soak_conclude(const struct soak *soak, struct result *result)
{
    char buffer[sizeof result->reason];
    struct text doubt = TEXT_IN(buffer);

    *result = soak->kept;
    if (soak->repetitions == 1 || result->verdict == VERDICT_SKIP)
        return;
    note_tally(soak, result);
    if (explain_doubt(soak, &doubt)) {
        result->verdict = VERDICT_INCONCLUSIVE;
        result->answer[0] = '\0';
        FORMAT(result->reason, "%s", buffer);
    }
}
