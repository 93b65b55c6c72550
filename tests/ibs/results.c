/* Writing the fields of a sample, as a hypervisor does when it switches guests. The APM calls most
 * of them writable, and Linux writes none. So a field may be read-only, but only as a whole. */
#include "arch/msr.h"
#include "tests/framework/case.h"
#include "tests/ibs/lines.h"
#include "tests/support/register_bits.h"

#define SOURCE "AMD APM 2 13.3.2, 13.3.4; Linux, asm/amd/ibs.h"

/* As many as Bobcat has, which are the fewest. */
#define PHYSICAL_BITS BITS(35, 0)

/* The flags that the APM has for every family. */
#define APM_FETCH_FLAGS  BITS(55, 50)
#define APM_BRANCH_FLAGS BITS(37, 34)
#define APM_ACCESS_FLAGS (BITS(2, 0) | BITS(5, 4) | BITS(8, 7) | BITS(15, 13) | BITS(18, 17))

/* At worst, one flushed load in eight comes from DRAM. */
#define MOST_SHOTS 512

/* The op whose sample fills a field. */
enum filler {
    NO_FILLER,
    BY_BRANCH,
    BY_MISS,
};

/* A Bulldozer takes writes to the branch flags, and none to the flag beside them (VirtualBox's
 * profile of the FX-8150). */
static const struct field {
    uint32_t msr;
    unsigned feature;
    uint64_t bits;
    enum filler filler;
} fields[] = {
    {AMD_IBS_FETCH_CTL, IBS_HAS_FETCH, BITS(47, 32), NO_FILLER},
    {AMD_IBS_FETCH_CTL, IBS_HAS_FETCH, APM_FETCH_FLAGS, NO_FILLER},
    {AMD_IBS_FETCH_CTL, IBS_HAS_L3_FILTER, BITS(61, 60), NO_FILLER},
    {AMD_IBS_OP_RIP, IBS_HAS_OP, LOWER_HALF, BY_BRANCH},
    {AMD_IBS_OP_DATA, IBS_HAS_OP, BITS(15, 0), BY_BRANCH},
    {AMD_IBS_OP_DATA, IBS_HAS_OP, BITS(31, 16), BY_BRANCH},
    {AMD_IBS_OP_DATA, IBS_HAS_OP, APM_BRANCH_FLAGS, BY_BRANCH},
    {AMD_IBS_OP_DATA, IBS_HAS_RIP_CHECK, IBS_RIP_INVALID, NO_FILLER},
    {AMD_IBS_BR_TARGET, IBS_HAS_BRANCH_TARGET, LOWER_HALF, BY_BRANCH},
    {AMD_IBS_OP_DATA2, IBS_HAS_OP, IBS_SOURCE_LOW, BY_MISS},
    {AMD_IBS_OP_DATA2, IBS_HAS_L3_FILTER, IBS_SOURCE_LOW | IBS_SOURCE_HIGH, BY_MISS},
    {AMD_IBS_OP_DATA3, IBS_HAS_OP, APM_ACCESS_FLAGS, BY_MISS},
    {AMD_IBS_OP_DATA3, IBS_HAS_OP, BITS(25, 22), NO_FILLER},
    {AMD_IBS_OP_DATA3, IBS_HAS_OP, BITS(31, 26), NO_FILLER},
    {AMD_IBS_OP_DATA3, IBS_HAS_OP, BITS(47, 32), BY_MISS},
    {AMD_IBS_OP_DATA3, IBS_HAS_OP, BITS(63, 48), NO_FILLER},
    {AMD_IBS_DC_LINADDR, IBS_HAS_OP, LOWER_HALF, BY_MISS},
    {AMD_IBS_DC_PHYSADDR, IBS_HAS_OP, PHYSICAL_BITS, BY_MISS},
};

static bool is_writable(const struct trial *t, const struct field *field)
{
    return t->pmu->ibs & field->feature && probe_bits(field->msr, field->bits).held;
}

static uint64_t all_bits_of(const struct trial *t, const struct field *field)
{
    if (field->bits == PHYSICAL_BITS)
        return low_bits(claims_physical_width(&t->pmu->claims));
    return field->bits == LOWER_HALF ? UINT64_MAX : field->bits;
}

/* An address is tried whole too, which takes in its upper bits. */
static void fields_read_back(struct trial *t)
{
    unsigned writable = 0;

    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        if (!is_writable(t, field))
            continue;
        writable++;
        if (expect_bits_hold(t, field->msr, field->bits) && all_bits_of(t, field) != field->bits) {
            expect_value_holds(t, field->msr, all_bits_of(t, field));
            expect_value_holds(t, field->msr, 0);
        }
    }
    if (!writable)
        skip(t, CAUSE_ABSENT, "every field of a sample is read-only");
}
CASE("ibs.write.read-back", fields_read_back, .needs = NEEDS_IBS, .risk = RISK_RESERVED_BITS,
     .summary = "A field of a sample that can be written holds every one of its bits",
     .source = SOURCE);

/* Whatever a sample puts in a bit, that differs from either zeros or ones. Returns the bits that
 * were seen to change. */
static uint64_t sample_over(struct trial *t, const struct field *field, const struct lines *lines)
{
    struct sled sled = field->filler == BY_MISS ? chase_of(lines) : SLED_OF_HOPS(RING_3);
    uint64_t ones = all_bits_of(t, field), changed = 0;

    for (unsigned number = 0; number < MOST_SHOTS && changed != ones; number++) {
        struct ibs_plan plan =
            op_plan(t, field->filler == BY_MISS ? CHASE_PERIOD : MOST_LEAD_IN, number);
        uint64_t filling = bit_count(number) % 2 ? ones : 0;

        if (field->filler == BY_MISS)
            flush_lines(t, lines);
        msr_write(field->msr, filling);
        if (shoot(t, &plan, &sled).step != NO_SAMPLE)
            changed |= (msr_read(field->msr) ^ filling) & ones;
    }
    return changed;
}

/* Linux never clears these registers between samples. */
static void samples_replace_every_bit(struct trial *t)
{
    const struct lines *lines = link_lines(t);
    unsigned judged = 0;

    need_working_engine(t, IBS_OP);
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        if (!field->filler || !is_writable(t, field))
            continue;
        judged++;
        require(t, expect_hex(t, IN_IBS_MSR(field->msr), all_bits_of(t, field),
                              sample_over(t, field, lines), "as the bits that samples replace"));
    }
    if (!judged)
        skip(t, CAUSE_ABSENT, "every field of an op sample is read-only");
}
CASE("ibs.write.replaced", samples_replace_every_bit, .needs = NEEDS_IBS,
     .risk = RISK_RESERVED_BITS,
     .summary = "An op sample replaces every bit of its fields, whatever was written there",
     .source = SOURCE);
