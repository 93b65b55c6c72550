/* What a case works with, and how it says what it found.
 *
 * A case function is one attempt. It starts in a fresh window with a silent PMU, and need not
 * clean up. It is run again if it finds a mismatch or an SMI disturbs it
 * (tests/framework/attempts.h), so it keeps nothing between calls. With no mismatch it is
 * `observed` if it gave an answer, a `pass` if it checked something, and otherwise an `error`. */
#pragma once

#include "arch/call.h"
#include "drivers/cores/core.h"
#include "drivers/cores/errata.h"
#include "drivers/platform/apic_timer.h"
#include "drivers/pmu/pmi.h"
#include "drivers/pmu/state.h"
#include "report/result.h"
#include "tests/framework/about.h"
#include "tests/framework/figure.h"

#define TRIAL_MEMORY_SIZE (16 * PAGE_SIZE)
#define NO_PEER           (-1)

struct checks;
struct event_table;
struct evidence;
struct pebs;
struct seat;

/* What the user's options tell the cases. */
struct settings {
    bool all_pebs_flags;
    unsigned scale;
    bool discovers_constraints;
    const struct event_table *events; /* which may have no list */
    /* Most bits of its address are set, and a page on each side is spare. It may be NULL. */
    uint64_t *high_page;
};

struct trial {
    const struct pmu *pmu;
    const struct apic *apic;
    struct pmi *pmi;
    struct pebs *pebs;
    const struct settings *settings;
    int32_t peer_with_pmu; /* another chosen CPU that has a PMU, or NO_PEER */
    const void *data;      /* that of the case */
    struct figure figure;

    /* The framework's own. */
    struct checks *checks;
    struct evidence *evidence;
    struct seat *seat; /* in a paired case */
    struct pmu_state *found;
    struct apic_timer timer;
    struct extended_lvt extended_lvt;
    uint64_t found_xcr0; /* 0 unless the case has changed it */
    uint8_t *memory;
    size_t memory_used;
    uint32_t smis_accounted, smis_at_sample;
    unsigned samples_discarded;
};

/* Each check records what was expected and measured, also when it holds, and returns whether it
 * did. The format says what the value is, and `about` where it comes from, so that
 *
 *     expect_equal(t, ON_COUNTER(3), 2000, count, "branches");
 *
 * reports `expected` as "2000 branches on pmc3" and `measured` as "1998". A `high` of INT64_MAX is
 * open. */
bool expect_equal(struct trial *t, struct about about, int64_t expected, int64_t measured,
                  const char *format, ...) PRINTF_LIKE(5, 6);
bool expect_between(struct trial *t, struct about about, int64_t low, int64_t high,
                    int64_t measured, const char *format, ...) PRINTF_LIKE(6, 7);
bool expect_hex(struct trial *t, struct about about, uint64_t expected, uint64_t measured,
                const char *format, ...) PRINTF_LIKE(5, 6);
bool expect_fault(struct trial *t, struct about about, fault_t expected, fault_t measured,
                  const char *format, ...) PRINTF_LIKE(5, 6);

/* Any other check, in words. Here the format describes what was measured. */
bool expect_that(struct trial *t, struct about about, bool holds, const char *expected,
                 const char *format, ...) PRINTF_LIKE(5, 6);

/* Says that the check just made, if it did not hold, has this erratum's signature:
 *
 *     if (!expect_equal(t, ON_COUNTER(0), 0, extra, "branches across CPUID") && extra == rounds)
 *         blame(t, ERRATUM_CPUID_IS_BRANCH);
 *
 * The verdict is `erratum` only if this CPU is listed for it and no mismatch is left unblamed. */
void blame(struct trial *t, enum erratum erratum);

/* The same for errata that Intel's event list gives for this CPU. */
void blame_by_name(struct trial *t, const char *errata, const char *workaround);

/* Says which of the values that the case tried in a register the next check is about. */
void single_out(struct trial *t, uint32_t msr, uint64_t value);

/* Ends the attempt if a check did not hold: require(t, expect_equal(t, ...)). */
void require(struct trial *t, bool held);

/* A workload must have ended in this fault for the case to go on. With NO_FAULT it records no
 * check, and a fault is the case's own `error`. */
void require_fault(struct trial *t, fault_t expected, fault_t measured);

/* Gives the answer: a word or mask that is the same in every run. The result gets the registers of
 * the latest measurement, so call it after the one that decides. */
void observe(struct trial *t, const char *format, ...) PRINTF_LIKE(2, 3);
void observe_yes_no(struct trial *t, bool yes);

/* Adds figures to `measured` without judging them. */
void note(struct trial *t, const char *format, ...) PRINTF_LIKE(2, 3);

/* For a case that runs what the user chose: says which workload that was, and gives its result
 * these findings. */
void name_workload(struct trial *t, const char *name, enum ring ring, uint64_t rounds);
void attach_findings(struct trial *t, const struct group_findings *findings);

/* These end the attempt, with a reason. An earlier mismatch stands.
 * skip: this CPU cannot be asked; only CAUSE_ABSENT says that nothing was left to test.
 * retry: noise spoiled it; `inconclusive` if that goes on. */
_Noreturn void skip(struct trial *t, enum cause cause, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void retry(struct trial *t, const char *format, ...) PRINTF_LIKE(2, 3);

/* The address of a register that the case needs. A CPU that lacks it skips, for that reason. */
uint32_t need_msr(struct trial *t, struct optional_msr msr, const char *reason);

/* Skips unless every general counter takes these EVTSEL_ bits. */
void need_selector_bits(struct trial *t, uint64_t bits);

/* An SMI discards the whole attempt, unless it falls into one of these loops, which then runs its
 * body again. The body must set up all that it measures.
 *
 * SAMPLE_UNTIL is for a sample that a rare accident can spoil, such as a late NMI. It also repeats
 * one that is not good, and the last stands if none is.
 *
 * SAMPLE_PLAUSIBLY is for one that an SMI would spoil on a CPU that does not count its SMIs. Only
 * such a CPU repeats a sample that is not plausible. */
#define SAMPLE(t)                SAMPLE_LOOP(t, sample_next, 1, true)
#define SAMPLE_UNTIL(t, is_good) SAMPLE_LOOP(t, sample_next, SAMPLE_TRIES, is_good)
#define SAMPLE_PLAUSIBLY(t, is_plausible)                                                          \
    SAMPLE_LOOP(t, sample_next, tries_for_smis(t), is_plausible)

#define SAMPLE_TRIES              4
#define SAMPLES_WITHOUT_SMI_COUNT 8

#define SAMPLE_LOOP(t, next, tries, is_good)                                                       \
    for (unsigned tries_left = (sample_begin(t), (tries)); tries_left;                             \
         tries_left = next(t, tries_left, is_good))

/* Returns the tries that are left, and 0 if the sample stands. */
unsigned sample_next(struct trial *t, unsigned tries_left, bool is_good);

static inline unsigned tries_for_smis(const struct trial *t)
{
    return msr_exists(t->pmu->msr.smi_count) ? 1 : SAMPLES_WITHOUT_SMI_COUNT;
}

/* The two ends of one sample, for a case in which the SMI is the experiment. */
void sample_begin(struct trial *t);
bool sample_disturbed(struct trial *t);

/* Another end, for a sample that may stand even with an SMI. Returns whether it had one. */
bool sample_forgiven(struct trial *t);

/* Lets the attempt stand whatever SMIs it has had so far. */
void forgive_smis(struct trial *t);

/* Zeroed, page-aligned room that lasts until the attempt has ended. It is for what is too large for
 * the stack, and for what the hardware or an NMI may use after the case's function is gone. */
#define TRIAL_NEW(t, type) ((type *)trial_allocate(t, sizeof(type)))
void *trial_allocate(struct trial *t, size_t size);

/* Has a register that pmu_save() does not cover put back when the attempt ends. */
void preserve_msr(struct trial *t, uint32_t msr);

/* After a window_try() of the case's own: whether what ran inside it ended the attempt. */
bool trial_has_ended(const struct trial *t);

/* For the framework: records the fault that cut an attempt short. */
void trial_end_by_fault(struct trial *t, fault_t fault);
