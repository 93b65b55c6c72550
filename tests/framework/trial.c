#include "tests/framework/trial.h"

#include "drivers/pmu/counter.h"
#include "lib/json_text.h"
#include "lib/string.h"
#include "tests/framework/evidence.h"

#define PHRASE_SIZE             256
#define SAMPLE_DISCARDS_ALLOWED 32

/* Appends the calling function's format and the arguments after it. */
#define APPEND_ARGUMENTS(text, format)                                                             \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        text_append_list(text, format, arguments);                                                 \
        va_end(arguments);                                                                         \
    } while (0)

/* The two halves of a check, in words. */
struct comparison {
    struct text expected, measured;
    char buffers[2][PHRASE_SIZE];
};

static void comparison_init(struct comparison *words)
{
    words->expected = TEXT_IN(words->buffers[0]);
    words->measured = TEXT_IN(words->buffers[1]);
}

static bool record(struct trial *t, struct about about, bool holds, struct comparison *words)
{
    if (about.msr)
        text_append(&words->expected, " in %s", register_name(t->pmu, about.msr).text);
    if (about.leaf)
        text_append(&words->expected, " in leaf %#x", about.leaf);
    if (bit_count(about.counters) == 1)
        text_append(&words->expected, " on %s", counter_name(lowest_bit(about.counters)).text);
    if (!holds)
        evidence_note_mismatch(t->evidence, t->pmu, t->checks, about);
    checks_add(t->checks, about, holds, words->expected.data, words->measured.data);
    return holds;
}

bool expect_equal(struct trial *t, struct about about, int64_t expected, int64_t measured,
                  const char *format, ...)
{
    struct comparison words;

    comparison_init(&words);
    text_append(&words.expected, "%ld ", expected);
    APPEND_ARGUMENTS(&words.expected, format);
    text_append(&words.measured, "%ld", measured);
    return record(t, about, measured == expected, &words);
}

bool expect_between(struct trial *t, struct about about, int64_t low, int64_t high,
                    int64_t measured, const char *format, ...)
{
    struct comparison words;

    comparison_init(&words);
    if (high == INT64_MAX)
        text_append(&words.expected, "at least %ld ", low);
    else if (low == high)
        text_append(&words.expected, "%ld ", low);
    else
        text_append(&words.expected, "%ld to %ld ", low, high);
    APPEND_ARGUMENTS(&words.expected, format);
    text_append(&words.measured, "%ld", measured);
    return record(t, about, low <= measured && measured <= high, &words);
}

bool expect_hex(struct trial *t, struct about about, uint64_t expected, uint64_t measured,
                const char *format, ...)
{
    struct comparison words;

    comparison_init(&words);
    text_append(&words.expected, "%#lx ", expected);
    APPEND_ARGUMENTS(&words.expected, format);
    text_append(&words.measured, "%#lx", measured);
    return record(t, about, measured == expected, &words);
}

bool expect_fault(struct trial *t, struct about about, fault_t expected, fault_t measured,
                  const char *format, ...)
{
    struct comparison words;

    comparison_init(&words);
    fault_describe(&words.expected, expected);
    text_put(&words.expected, ' ');
    APPEND_ARGUMENTS(&words.expected, format);
    fault_describe(&words.measured, measured);
    return record(t, about, measured == expected, &words);
}

bool expect_that(struct trial *t, struct about about, bool holds, const char *expected,
                 const char *format, ...)
{
    struct comparison words;

    comparison_init(&words);
    text_append(&words.expected, "%s", expected);
    APPEND_ARGUMENTS(&words.measured, format);
    return record(t, about, holds, &words);
}

void blame(struct trial *t, enum erratum erratum)
{
    const char *name = erratum_name(t->pmu, erratum);

    if (name)
        checks_blame(t->checks, name, erratum_workaround(erratum));
}

void blame_by_name(struct trial *t, const char *errata, const char *workaround)
{
    checks_blame(t->checks, errata, workaround);
}

void single_out(struct trial *t, uint32_t msr, uint64_t value)
{
    msr_log_add(t->evidence->log, (struct msr_log_entry){msr, true, value});
}

void require(struct trial *t, bool held)
{
    if (held)
        return;
    if (!t->checks->mismatched)
        checks_end(t->checks, VERDICT_ERROR, "the case gave up without a mismatch");
    window_abandon();
}

bool trial_has_ended(const struct trial *t)
{
    return t->checks->ended || t->checks->mismatched;
}

void trial_end_by_fault(struct trial *t, fault_t fault)
{
    const struct fault_site *site = window_last_fault();
    char buffer[sizeof t->checks->result.reason];
    struct text reason = TEXT_IN(buffer);

    if (site->msr.refused && site->msr.write) {
        single_out(t, site->msr.index, site->msr.value);
        expect_fault(t, IN_MSR(site->msr.index), NO_FAULT, fault, "writing %#lx", site->msr.value);
        return;
    }
    if (site->msr.refused) {
        expect_fault(t, IN_MSR(site->msr.index), NO_FAULT, fault, "reading the value");
        return;
    }
    text_append(&reason, "unexpected ");
    fault_describe(&reason, fault);
    text_append(&reason, " (vector %u) in ring %u at ", fault_vector(fault), site->ring);
    code_describe(&reason, site->rip);
    fault_describe_cause(&reason, fault, site);
    checks_end(t->checks, VERDICT_ERROR, buffer);
}

void require_fault(struct trial *t, fault_t expected, fault_t measured)
{
    if (expected) {
        require(t, expect_fault(t, OF_THE_RUN, expected, measured, "from the workload"));
    } else if (measured) {
        trial_end_by_fault(t, measured);
        window_abandon();
    }
}

void observe(struct trial *t, const char *format, ...)
{
    struct text answer = TEXT_IN(t->checks->result.answer);
    uint32_t smis = pmu_smi_count(t->pmu);

    APPEND_ARGUMENTS(&answer, format);
    /* This takes long and measures nothing, so an SMI in it spoils no attempt. */
    evidence_note_answer(t->evidence, t->pmu, t->checks);
    t->smis_accounted += pmu_smi_count(t->pmu) - smis;
}

void observe_yes_no(struct trial *t, bool yes)
{
    observe(t, "%s", yes ? "yes" : "no");
}

void note(struct trial *t, const char *format, ...)
{
    char buffer[PHRASE_SIZE];
    struct text text = TEXT_IN(buffer);

    APPEND_ARGUMENTS(&text, format);
    checks_add_note(t->checks, buffer);
}

void name_workload(struct trial *t, const char *name, enum ring ring, uint64_t rounds)
{
    struct text json = TEXT_IN(t->checks->result.workload);

    text_append(&json, "{\"name\":");
    json_append_string(&json, name);
    text_append(&json, ",\"ring\":%d,\"argument\":%lu}", ring, rounds);
}

void attach_findings(struct trial *t, const struct group_findings *findings)
{
    t->checks->result.findings = findings;
}

void skip(struct trial *t, enum cause cause, const char *format, ...)
{
    char buffer[PHRASE_SIZE];
    struct text reason = TEXT_IN(buffer);

    APPEND_ARGUMENTS(&reason, format);
    checks_end(t->checks, VERDICT_SKIP, buffer);
    t->checks->result.cause = cause;
    window_abandon();
}

void retry(struct trial *t, const char *format, ...)
{
    char buffer[PHRASE_SIZE];
    struct text reason = TEXT_IN(buffer);

    APPEND_ARGUMENTS(&reason, format);
    checks_end(t->checks, VERDICT_INCONCLUSIVE, buffer);
    window_abandon();
}

uint32_t need_msr(struct trial *t, struct optional_msr msr, const char *reason)
{
    if (!msr_exists(msr))
        skip(t, CAUSE_ABSENT, "%s", reason);
    return msr_address(msr);
}

void need_selector_bits(struct trial *t, uint64_t bits)
{
    uint64_t missing = bits & ~t->pmu->selector_mask;
    /* A core or a hypervisor may withhold AnyThread without saying so in CPUID. */
    uint64_t broken = t->pmu->lost_selector_bits & ~EVTSEL_ANY;

    if (missing & ~broken)
        skip(t, CAUSE_ABSENT, "this CPU does not offer selector bits %#lx", missing & ~broken);
    if (missing)
        skip(t, CAUSE_BLOCKED, "the selectors do not hold bits %#lx: see msr.eventsel.bits",
             missing);
}

void sample_begin(struct trial *t)
{
    t->smis_at_sample = pmu_smi_count(t->pmu);
}

bool sample_forgiven(struct trial *t)
{
    uint32_t smis = pmu_smi_count(t->pmu) - t->smis_at_sample;

    if (!smis)
        return false;
    t->smis_accounted += smis;
    /* With freeze-in-SMM, leaving SMM set every global enable (SDM 3B 17.4.1). */
    counters_enable(t->pmu, 0);
    return true;
}

void forgive_smis(struct trial *t)
{
    t->smis_accounted = pmu_smi_count(t->pmu);
}

bool sample_disturbed(struct trial *t)
{
    bool had_smi = sample_forgiven(t);

    if (had_smi && ++t->samples_discarded > SAMPLE_DISCARDS_ALLOWED)
        retry(t, "SMIs disturbed the samples");
    return had_smi;
}

unsigned sample_next(struct trial *t, unsigned tries_left, bool is_good)
{
    if (!sample_disturbed(t))
        tries_left = is_good ? 0 : tries_left - 1;
    if (tries_left)
        sample_begin(t);
    return tries_left;
}

_Noreturn static void give_up(struct trial *t, const char *reason)
{
    checks_end(t->checks, VERDICT_ERROR, reason);
    window_abandon();
}

void *trial_allocate(struct trial *t, size_t size)
{
    uint8_t *room = t->memory + t->memory_used;

    t->memory_used += align_up(size, PAGE_SIZE);
    if (t->memory_used > TRIAL_MEMORY_SIZE)
        give_up(t, "the case takes too much memory");
    return memset(room, 0, size);
}

void preserve_msr(struct trial *t, uint32_t msr)
{
    if (!pmu_save_register(t->found, msr))
        give_up(t, "the case preserves too many registers");
}
