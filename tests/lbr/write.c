/* Writing the stack, as an operating system does when it switches tasks. */
#include "arch/msr.h"
#include "tests/framework/case.h"
#include "tests/lbr/trace.h"
#include "tests/support/register_bits.h"

#define EVERY_OTHER UINT64_C(0x5555555555555555)

/* The first address of the upper half, as format 4 records it without any flag. */
#define UPPER_HALF_RECORDED BITS(60, 47)

/* A bit that varies by chance has the value that was written this often once in 2^32 tries. */
#define MOST_REFILLS 32

/* Linux restores Intel's stack only in call-stack mode, and without that the manuals promise no
 * more than that it can be read. AMD's can be written (APM 2 13.1.1.9). */
static bool is_restorable(const struct lbr_design *lbr)
{
    return lbr->controls & LBR_CALL_STACK || msr_exists(lbr->depth_msr) ||
           lbr->format == LBR_FORMAT_AMD_V2;
}

static void need_writable_entries(struct trial *t)
{
    const struct lbr_design *lbr = &t->pmu->lbr;
    uint64_t sample = (uintptr_t)lbr_jump_chain;

    if (is_restorable(lbr))
        return;
    if (msr_try_write(lbr->from, sample) || msr_try_write(lbr->to, sample) ||
        (msr_read(lbr->from) != sample && msr_read(lbr->to) != sample))
        skip(t, CAUSE_ABSENT,
             "the LBR's entries are read-only, as they may be without call-stack mode");
}

/* Only a mismatch is recorded, as there are hundreds of these. */
static void require_bits(struct trial *t, uint32_t msr, uint64_t expected, uint64_t measured,
                         const char *what)
{
    if (expected != measured)
        require(t, expect_hex(t, IN_MSR(msr), expected, measured, "%s", what));
}

static void require_entry(struct trial *t, unsigned index, struct lbr_entry expected,
                          struct lbr_entry measured, const char *what)
{
    struct lbr_msrs msrs = lbr_entry_msrs(&t->pmu->lbr, index);
    struct lbr_entry defined = lbr_defined_bits(t->pmu);

    require_bits(t, msrs.from, expected.from & defined.from, measured.from & defined.from, what);
    require_bits(t, msrs.to, expected.to & defined.to, measured.to & defined.to, what);
    require_bits(t, msrs.info, expected.info & defined.info, measured.info & defined.info, what);
}

static void require_written(struct trial *t, const struct lbr_entry *entries)
{
    const struct lbr_design *lbr = &t->pmu->lbr;

    for (unsigned index = 0; index < lbr->depth; index++)
        lbr_write_entry(lbr, index, entries[index]);
    for (unsigned index = 0; index < lbr->depth; index++)
        require_entry(t, index, entries[index], lbr_read_entry(lbr, index), "to stay");
}

static void require_everywhere(struct trial *t, struct lbr_entry entry)
{
    struct lbr_entry entries[LBR_MAX_DEPTH];

    for (unsigned index = 0; index < LBR_MAX_DEPTH; index++)
        entries[index] = entry;
    require_written(t, entries);
}

/* Different for each entry, so that two which share a register show. */
static void require_pattern(struct trial *t, uint64_t pattern)
{
    struct lbr_entry entries[LBR_MAX_DEPTH];

    for (unsigned index = 0; index < LBR_MAX_DEPTH; index++) {
        uint64_t address = (pattern ^ index) & LOWER_HALF;

        entries[index] = (struct lbr_entry){address, address ^ LOWER_HALF, 0};
    }
    require_written(t, entries);
}

/* Every flag, an address in the upper half and a saturated cycle count: values that a record can
 * have, so that the hardware must be able to hold them. */
static void require_all_ones(struct trial *t)
{
    static const unsigned types[] = {LBR_TYPE_INDIRECT_CALL, LBR_TYPE_RELATIVE_CALL,
                                     LBR_TYPE_OTHER};
    struct lbr_entry defined = lbr_defined_bits(t->pmu), ones = defined;

    for (size_t i = 0; i < COUNT_OF(types); i++) {
        ones.info = defined.info & (~LBR_INFO_TYPE_BITS | LBR_INFO_TYPE(types[i]));
        require_everywhere(t, ones);
    }
}

static void require_restored(struct trial *t)
{
    const struct lbr_design *lbr = &t->pmu->lbr;
    struct lbr_entry entries[LBR_MAX_DEPTH] = {0};
    struct trace trace = chain_trace(CHAIN_JUMPS, RING_3);

    need_working_lbr(t);
    for (unsigned index = 0; index < lbr->depth; index++)
        entries[index] = lbr_read_entry(lbr, index);
    lbr_prepare(lbr, LBR_ALL_BRANCHES);
    require_written(t, entries);
    require_trace(t, lbr, &trace, "in an LBR that was written back");
}

/* The patterns come first, since they name a broken register even if it spoils recording. */
static void entries_read_back(struct trial *t)
{
    lbr_prepare(&t->pmu->lbr, LBR_ALL_BRANCHES);
    need_writable_entries(t);
    require_pattern(t, EVERY_OTHER);
    require_pattern(t, ~EVERY_OTHER);
    if (is_restorable(&t->pmu->lbr))
        require_all_ones(t);
    require_everywhere(t, (struct lbr_entry){0});
    require_restored(t);
}
CASE("lbr.write.read-back", entries_read_back, .needs = NEEDS_LBR,
     .summary = "Every entry reads back what was written, so a stack can be saved and restored",
     .source = "Linux, intel_pmu_lbr_restore; AMD APM 2 13.1.1.9");

static void fill(const struct lbr_design *lbr, struct lbr_entry filling)
{
    for (unsigned index = 0; index < lbr->depth; index++)
        lbr_write_entry(lbr, index, filling);
}

/* Adds the bits that the records changed to `changed`. Returns whether that is all of them. */
static bool record_over(struct trial *t, struct lbr_entry filling, struct lbr_entry *changed)
{
    const struct lbr_design *lbr = &t->pmu->lbr;
    struct lbr_entry defined = lbr_defined_bits(t->pmu);
    uint64_t unchanged = 0;

    fill(lbr, filling);
    require_ending(t, FAULT_UD, lbr_record(t, LBR_ALL_BRANCHES, chain_call(CHAIN_JUMPS, RING_3)));
    for (unsigned index = 0; index < lbr->depth; index++) {
        struct lbr_entry entry = lbr_read_entry(lbr, index), *bits = &changed[index];

        bits->from |= entry.from ^ filling.from;
        bits->to |= entry.to ^ filling.to;
        bits->info |= entry.info ^ filling.info;
        unchanged |=
            (defined.from & ~bits->from) | (defined.to & ~bits->to) | (defined.info & ~bits->info);
    }
    return !unchanged;
}

/* Whatever a record puts in a bit, that differs from either zeros or ones. So this needs no
 * expectation of the cycles or the prediction. The fillings alternate without a period. */
static void records_replace_every_bit(struct trial *t)
{
    const struct lbr_design *lbr = &t->pmu->lbr;
    const struct lbr_entry zeros = {0}, ones = lbr_defined_bits(t->pmu);
    struct lbr_entry changed[LBR_MAX_DEPTH] = {0};
    unsigned refills = 0;

    if (!is_restorable(lbr))
        skip(t, CAUSE_ABSENT,
             "the LBR's entries may be read-only, since it has no call-stack mode");
    lbr_prepare(lbr, LBR_ALL_BRANCHES);
    fill(lbr, zeros);
    need_working_lbr(t);
    for (bool done = false; !done && refills < MOST_REFILLS; refills++)
        done = record_over(t, bit_count(refills) % 2 ? zeros : ones, changed);
    for (unsigned index = 0; index < lbr->depth; index++)
        require_entry(t, index, ones, changed[index], "as the bits that records replace");
    expect_that(t, OF_LBR, true, "records that replace every bit", "so in %u entries", lbr->depth);
}
CASE("lbr.write.replaced", records_replace_every_bit, .needs = NEEDS_LBR,
     .summary = "A new record replaces every bit of its entry, whatever was written there",
     .source = "Intel SDM 3B 17.4.8, 17.10.1; AMD APM 2 13.1.1.9");

static void upper_half_source_is_writable(struct trial *t)
{
    const struct lbr_design *lbr = &t->pmu->lbr;
    struct lbr_stack stack = {0};

    if (lbr->format != LBR_FORMAT_TSX)
        skip(t, CAUSE_ABSENT, "only format 4 has the TSX flags in FROM");
    if (msr_try_write(lbr->from, UPPER_HALF))
        skip(t, CAUSE_BLOCKED,
             "FROM takes no address in the upper half, even with its sign extended");

    fault_t fault = msr_try_write(lbr->from, UPPER_HALF_RECORDED);

    note(t, "a write of %#lx to MSR %#x %s", UPPER_HALF_RECORDED, lbr->from,
         fault ? "faults" : "is taken");
    observe(t, "%s", fault ? "sign-extended" : "as-recorded");

    /* The driver goes by CPUID, as Linux does, and must get there either way. */
    lbr_write_entry(lbr, 0, (struct lbr_entry){.from = UPPER_HALF_RECORDED});
    lbr_decode(lbr, lbr_read_entry(lbr, 0), &stack);
    expect_hex(t, IN_MSR(lbr->from), UPPER_HALF, stack.branches[0].from,
               "as the source that was written");
}
CASE("lbr.write.upper-half", upper_half_source_is_writable, .needs = NEEDS_LBR,
     .summary = "In what form does FROM take back a source in the upper half?",
     .source = "Linux, lbr_from_signext_quirk_needed");
