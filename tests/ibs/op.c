/* What an op sample says of its instruction. */
#include "tests/framework/case.h"
#include "tests/ibs/shot.h"
#include "tests/support/measure.h"

#define PERIOD MOST_LEAD_IN

#define BRANCH_FLAGS (IBS_BRANCH | IBS_TAKEN | IBS_RETURN)
#define ACCESS_FLAGS                                                                               \
    (IBS_LOAD | IBS_STORE | IBS_MISALIGNED | IBS_WRITE_COMBINING | IBS_UNCACHED | IBS_LOCKED |     \
     IBS_PREFETCH)

/* What the sample of any of a sled's steps must have. */
struct expectation {
    const char *name;
    uint64_t branch_flags, access_flags;
    uint64_t first_word; /* unless 0, the linear address of the page that the steps access */
};

/* Dozens of samples that match would crowd out the one that does not. */
static void require_field(struct trial *t, uint32_t msr, uint64_t expected, uint64_t measured,
                          const char *field, const struct expectation *of)
{
    if (measured != expected)
        require(t, expect_hex(t, IN_IBS_MSR(msr), expected, measured, "as the %s of %s", field,
                              of->name));
}

static void require_access(struct trial *t, const struct shot *shot, const struct expectation *of)
{
    const struct ibs_sample *sample = &shot->sample;
    uint64_t offset = (uint64_t)shot->step % DATA_WORDS * sizeof(uint64_t);

    if (sample->access & IBS_LINEAR_VALID)
        require_field(t, AMD_IBS_DC_LINADDR, of->first_word + offset, sample->data_address,
                      "data address", of);
    if (sample->access & IBS_PHYSICAL_VALID && ibs_shows_physical(t->pmu))
        require_field(t, AMD_IBS_DC_PHYSADDR, (uintptr_t)call_data() + offset, sample->physical,
                      "physical address", of);
}

static void require_sample(struct trial *t, const struct sled *sled, const struct shot *shot,
                           const struct expectation *of)
{
    const struct ibs_sample *sample = &shot->sample;
    uint64_t address = sled_step_address(sled, shot->step);
    /* The other flags of a branch or an access mean something only for one. */
    uint64_t branch_flags = of->branch_flags ? BRANCH_FLAGS : IBS_BRANCH;
    uint64_t access_flags = of->access_flags ? ACCESS_FLAGS : IBS_LOAD | IBS_STORE;

    require_field(t, AMD_IBS_OP_RIP, address, sample->address, "address", of);
    require_field(t, AMD_IBS_OP_DATA, of->branch_flags, sample->data & branch_flags, "branch flags",
                  of);
    require_field(t, AMD_IBS_OP_DATA3, of->access_flags, sample->access & access_flags,
                  "access flags", of);
    if (of->branch_flags & IBS_TAKEN && t->pmu->ibs & IBS_HAS_BRANCH_TARGET &&
        sample->branch_target != address + STEP_SIZE) {
        expect_hex(t, IN_IBS_MSR(AMD_IBS_BR_TARGET), address + STEP_SIZE, sample->branch_target,
                   "as the target of %s", of->name);
        blame(t, ERRATUM_IBS_BRANCH_TARGET);
        require(t, false);
    }
    if (of->first_word)
        require_access(t, shot, of);
}

static void check_sled(struct trial *t, struct sled sled, struct expectation of)
{
    const uint64_t both_addresses = IBS_LINEAR_VALID | IBS_PHYSICAL_VALID;
    int64_t landed = 0, with_addresses = 0;

    need_ibs_features(t, IBS_HAS_OP, "op sampling");
    for (unsigned number = 0; number < SHOTS; number++) {
        struct ibs_plan plan = op_plan(t, PERIOD, number);
        struct shot shot = shoot(t, &plan, &sled);

        if (shot.step < 0)
            continue;
        require_sample(t, &sled, &shot, &of);
        landed++;
        with_addresses += (shot.sample.access & both_addresses) == both_addresses;
    }
    expect_between(t, IN_IBS_MSR(AMD_IBS_OP_RIP), SHOTS / 4, SHOTS, landed,
                   "right samples of %s in ring %d", of.name, sled.ring);
    if (of.first_word && ibs_shows_physical(t->pmu))
        expect_between(t, IN_IBS_MSR(AMD_IBS_OP_DATA3), landed / 2, landed, with_addresses,
                       "of them with both addresses");
}

static void sample_has_its_address(struct trial *t)
{
    struct expectation addition = {.name = "an addition"};

    check_sled(t, SLED(ibs_plain, SHORT_STEPS, RING_3), addition);
    check_sled(t, SLED(ibs_plain, SHORT_STEPS, RING_0), addition);
}
CASE(
    "ibs.op.address", sample_has_its_address, .needs = NEEDS_IBS,
    .summary = "An op sample has the address of an instruction that ran, and no flag that it lacks",
    .source = IBS_SOURCE);

static void sample_has_its_data_address(struct trial *t)
{
    uint64_t page = target_address(TARGET_USER_DATA);

    need_working_engine(t, IBS_OP);
    check_sled(t, SLED(ibs_loads, SHORT_STEPS, RING_3),
               (struct expectation){"a load", .access_flags = IBS_LOAD, .first_word = page});
    check_sled(t, SLED(ibs_stores, SHORT_STEPS, RING_3),
               (struct expectation){"a store", .access_flags = IBS_STORE, .first_word = page});
}
CASE("ibs.op.accesses", sample_has_its_data_address, .needs = NEEDS_IBS,
     .summary =
         "The sample of a load or a store has the linear and the physical address of its data",
     .source = IBS_SOURCE);

static void sample_describes_its_branch(struct trial *t)
{
    struct expectation jump = {"a jump", .branch_flags = IBS_BRANCH | IBS_TAKEN};

    need_working_engine(t, IBS_OP);
    check_sled(t, SLED_OF_HOPS(RING_3), jump);
    check_sled(t, SLED_OF_HOPS(RING_0), jump);
    check_sled(t, SLED(ibs_untaken, SHORT_STEPS, RING_3),
               (struct expectation){"a branch that is not taken", .branch_flags = IBS_BRANCH});
}
CASE("ibs.op.branches", sample_describes_its_branch, .needs = NEEDS_IBS,
     .summary = "The sample of a branch says whether it was taken, and has its target",
     .source = IBS_SOURCE);

#define TOSS_ROUNDS 128
#define MOST_SHOTS  1024
#define ENOUGH      24

struct branch_tally {
    int64_t tosses, mispredicted, returns, flagged;
};

/* A return may be more than one op, of which only one is the branch. */
static void tally_sample(struct branch_tally *tally, const struct ibs_sample *sample)
{
    if (!(sample->data & IBS_BRANCH))
        return;
    if (sample->address == code_address(ibs_toss_site, RING_3)) {
        tally->tosses++;
        tally->mispredicted += !!(sample->data & IBS_MISPREDICTED);
    } else if (sample->address == code_address(ibs_return_site, RING_3)) {
        tally->returns++;
        tally->flagged += !!(sample->data & IBS_RETURN);
    }
}

/* Half of the tosses are mispredicted, so that all 24 agree once in eight million. */
static void mispredictions_and_returns_show(struct trial *t)
{
    struct branch_tally tally = {0};
    struct ibs_sample sample;

    need_ibs_features(t, IBS_HAS_OP_COUNTING, "counting ops");
    need_working_engine(t, IBS_OP);
    for (unsigned number = 0; number < MOST_SHOTS && MIN(tally.tosses, tally.returns) < ENOUGH;
         number++) {
        struct ibs_plan plan = op_plan(t, 2 * IBS_LEAST_OP_PERIOD, number);

        if (shoot_call(t, &plan, user_rounds_of(ibs_tosses, TOSS_ROUNDS), &sample) &&
            ibs_has_address(t->pmu, IBS_OP, &sample))
            tally_sample(&tally, &sample);
    }
    if (MIN(tally.tosses, tally.returns) < ENOUGH)
        skip(t, CAUSE_BLOCKED, "only %ld tosses and %ld returns were tagged: see ibs.op.branches",
             tally.tosses, tally.returns);
    expect_between(t, IN_IBS_MSR(AMD_IBS_OP_DATA), 1, tally.tosses - 1, tally.mispredicted,
                   "of %ld random branches as mispredicted", tally.tosses);
    expect_equal(t, IN_IBS_MSR(AMD_IBS_OP_DATA), tally.returns, tally.flagged, "returns as such");
}
CASE("ibs.op.branch-kinds", mispredictions_and_returns_show, .needs = NEEDS_IBS,
     .summary = "Op samples mark returns, and some random branches as mispredicted",
     .source = IBS_SOURCE);
