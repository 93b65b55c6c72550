#include "tests/framework/attempts.h"

#include "lib/text.h"

static unsigned disagreements(const struct attempts *attempts)
{
    return attempts->mismatches + attempts->errata;
}

static unsigned counted(const struct attempts *attempts)
{
    return disagreements(attempts) + attempts->agreements;
}

static const struct result *worst_mismatch(const struct attempts *attempts)
{
    return attempts->mismatches ? &attempts->mismatch : &attempts->erratum;
}

static const struct result *give_up(struct attempts *attempts, const char *cause)
{
    struct result *latest = &attempts->latest;
    struct text reason;

    *latest = *worst_mismatch(attempts);
    latest->verdict = VERDICT_INCONCLUSIVE;
    latest->erratum[0] = '\0';
    reason = TEXT_IN(latest->reason);
    if (disagreements(attempts))
        text_append(&reason, "%u of %u attempts mismatched%s", disagreements(attempts),
                    counted(attempts), cause ? "; " : "");
    if (cause)
        text_append(&reason, "%u attempts discarded: %s", attempts->discards, cause);
    return latest;
}

static const struct result *excuse(const struct attempts *attempts, struct result *result,
                                   const struct result *mismatch)
{
    struct text rest = TEXT_RESUME(result->measured);

    text_append(&rest, " (1 of %u attempts measured %s, against %s)", counted(attempts),
                mismatch->measured, mismatch->expected);
    result->excuses_a_mismatch = true;
    return result;
}

static const struct result *with_rate(const struct attempts *attempts, struct result *result,
                                      unsigned mismatches)
{
    struct text rest = TEXT_RESUME(result->measured);

    if (mismatches < counted(attempts))
        text_append(&rest, " (%u of %u attempts mismatched)", mismatches, counted(attempts));
    return result;
}

static bool is_a_defect(const struct attempts *attempts)
{
    return attempts->mismatches >=
           (counted(attempts) <= EARLY_ATTEMPTS ? EARLY_MISMATCHES_TO_FAIL : MISMATCHES_TO_FAIL);
}

static const struct result *decide_at_last(struct attempts *attempts)
{
    if (disagreements(attempts) == 1)
        return excuse(attempts, &attempts->latest, worst_mismatch(attempts));
    if (attempts->mismatches == 1 && attempts->errata >= EARLY_MISMATCHES_TO_FAIL)
        return excuse(attempts, &attempts->erratum, &attempts->mismatch);
    return give_up(attempts, NULL);
}

const struct result *attempts_add(struct attempts *attempts, const struct result *attempt)
{
    if (attempt->verdict == VERDICT_INCONCLUSIVE)
        return ++attempts->discards < DISCARDS_ALLOWED + counted(attempts)
                   ? NULL
                   : give_up(attempts, attempt->reason);
    /* Noise can spoil a control too, and one such attempt must not make a run partial. */
    if (attempt->verdict == VERDICT_SKIP && attempt->cause == CAUSE_BLOCKED &&
        ++attempts->blocks < BLOCKS_TO_SKIP + attempts->agreements)
        return NULL;

    if (attempt->verdict == VERDICT_FAIL) {
        if (!attempts->mismatches++)
            attempts->mismatch = *attempt;
        if (is_a_defect(attempts))
            return with_rate(attempts, &attempts->mismatch, attempts->mismatches);
    } else if (attempt->verdict == VERDICT_ERRATUM) {
        if (!attempts->errata++)
            attempts->erratum = *attempt;
        if (attempts->errata == EARLY_MISMATCHES_TO_FAIL && !attempts->mismatches)
            return with_rate(attempts, &attempts->erratum, attempts->errata);
    } else {
        attempts->agreements++;
        attempts->latest = *attempt;
        if (!disagreements(attempts) || attempt->verdict == VERDICT_ERROR)
            return &attempts->latest;
    }
    return counted(attempts) < ATTEMPTS_AFTER_MISMATCH ? NULL : decide_at_last(attempts);
}
