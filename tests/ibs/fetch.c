/* Fetch sampling. A fetch is speculative, and no source says how many bytes it takes on each core,
 * so the periods are only compared with each other. */
#include "arch/paging.h"
#include "tests/framework/case.h"
#include "tests/ibs/shot.h"

/* Three of them end on the sled even at 64 bytes to a fetch. */
#define PERIOD 128

static struct ibs_plan fetch_plan(uint32_t period)
{
    return (struct ibs_plan){IBS_FETCH, .period = period};
}

/* The image is mapped one to one, and the other mappings of .text are aliases of that. */
static uint64_t physical_of(const struct sled *sled, uint64_t address)
{
    return (uintptr_t)sled->end + (address - hops_address(sled->end, sled->ring));
}

/* Either address may be that of an instruction or of its fetch block (APM 2 13.3.2). Some cores
 * give the physical page alone. */
static void require_physical(struct trial *t, const struct sled *sled,
                             const struct ibs_sample *sample)
{
    uint64_t known = sample->physical % PAGE_SIZE ? ~BITS(5, 3) : ~(PAGE_SIZE - 1);
    uint64_t expected = physical_of(sled, sample->address) & known;

    if ((sample->physical & known) != expected)
        require(t, expect_hex(t, IN_IBS_MSR(AMD_IBS_FETCH_PHYSADDR), expected,
                              sample->physical & known, "for a fetch from %#lx", sample->address));
}

/* The places are 1, 2, 4 and 8 pages apart, so that those bits of a page's number take both values
 * wherever the image lies. */
static struct sled sled_at(unsigned place, enum ring ring)
{
    size_t steps = SLED_STEPS - BIT(place / 2 % 4) / 2 * PAGE_SIZE / STEP_SIZE;

    return place % 2 ? SLED(ibs_slow, steps, ring) : SLED(ibs_plain, steps, ring);
}

static void check_ring(struct trial *t, enum ring ring)
{
    int64_t landed = 0, complete = 0, physical = 0, zeros = 0, refill = INT64_MAX;

    for (unsigned number = 0; number < SHOTS; number++) {
        struct ibs_plan plan = fetch_plan(PERIOD + number % 4 * IBS_PERIOD_UNIT);
        struct sled sled = sled_at(number / 4, ring);
        struct shot shot = shoot(t, &plan, &sled);
        const struct ibs_sample *sample = &shot.sample;

        zeros += shot.step != NO_SAMPLE && !sample->address;
        if (shot.step < 0)
            continue;
        landed++;
        if (t->pmu->ibs & IBS_HAS_FETCH_EXTENDED && !(sample->control & IBS_FETCH_TLB_MISS))
            refill = MIN(refill, (int64_t)IBS_REFILL_LATENCY(sample->data));
        complete += !!(sample->control & IBS_FETCH_COMPLETE);
        if (!(sample->control & IBS_FETCH_PHYSICAL_VALID) || !ibs_shows_physical(t->pmu))
            continue;
        physical++;
        require_physical(t, &sled, sample);
    }
    if (!expect_equal(t, IN_IBS_MSR(AMD_IBS_FETCH_LINADDR), 0, zeros, "samples of address 0"))
        blame(t, ERRATUM_IBS_ZERO_FETCH);
    expect_between(t, IN_IBS_MSR(AMD_IBS_FETCH_LINADDR), SHOTS / 4, SHOTS, landed,
                   "samples of the code that ran in ring %d", ring);
    expect_between(t, IN_IBS_MSR(AMD_IBS_FETCH_CTL), landed / 4, landed, complete,
                   "of them as complete");
    if (refill != INT64_MAX)
        expect_equal(t, IN_IBS_MSR(AMD_IBS_FETCH_EXTENDED), 0, refill,
                     "cycles to refill the TLB for a fetch that hit it");
    if (ibs_shows_physical(t->pmu))
        expect_between(t, IN_IBS_MSR(AMD_IBS_FETCH_CTL), MIN(landed, 1), landed, physical,
                       "with a physical address");
}

static void sample_has_its_address(struct trial *t)
{
    need_ibs_features(t, IBS_HAS_FETCH, "fetch sampling");
    check_ring(t, RING_3);
    check_ring(t, RING_0);
}
CASE("ibs.fetch.address", sample_has_its_address, .needs = NEEDS_IBS,
     .summary = "A fetch sample has the linear address and the physical page of code that ran",
     .source = "AMD erratum 1197; " IBS_SOURCE);

/* An empty address is the erratum's, which ibs.fetch.address reports. */
static int64_t samples_in(struct trial *t, struct ibs_plan plan, unsigned shots)
{
    struct sled sled = SLED(ibs_plain, SLED_STEPS / 2, RING_0);
    int64_t samples = 0;

    for (unsigned number = 0; number < shots; number++)
        samples += shoot(t, &plan, &sled).step >= 0;
    return samples;
}

static void period_counts_fetches(struct trial *t)
{
    struct sled sled = SLED(ibs_plain, SLED_STEPS, RING_0);
    int64_t steps[3];

    need_working_engine(t, IBS_FETCH);
    for (uint32_t periods = 1; periods <= COUNT_OF(steps); periods++) {
        struct ibs_plan plan = fetch_plan(periods * PERIOD);

        steps[periods - 1] = median_step(t, &plan, &sled);
    }

    int64_t first = steps[1] - steps[0];

    require(t, expect_between(t, OF_ENGINE(IBS_FETCH), PERIOD / 2, 10 * (int64_t)PERIOD, first,
                              "instructions of %d bytes in %d fetches", STEP_SIZE, PERIOD));
    expect_between(t, OF_ENGINE(IBS_FETCH), first * 2 / 3, first * 3 / 2, steps[2] - steps[1],
                   "in as many more");
    /* These periods outlast the sled even at one fetch for each instruction. */
    FOR_EACH_BIT (bit, ibs_longest_period(t->pmu, IBS_FETCH) & -(uint32_t)SLED_STEPS) {
        uint32_t period = (uint32_t)BIT(bit) + PERIOD;
        int64_t early = samples_in(t, fetch_plan(period), 3);

        if (early > 1)
            expect_equal(t, OF_ENGINE(IBS_FETCH), 0, early, "samples long before period %#x ends",
                         period);
    }
}
CASE("ibs.fetch.period", period_counts_fetches, .needs = NEEDS_IBS,
     .summary = "A fetch sample comes as much later as its period is longer, and never before",
     .source = IBS_SOURCE);

/* Linux takes the events of a period from the count. It only ever starts that at zero, so a CPU may
 * ignore the start, but then at every length. */
static void count_stops_at_the_period(struct trial *t)
{
    struct sled sled = SLED(ibs_plain, SLED_STEPS / 2, RING_0);
    uint64_t long_periods = ibs_longest_period(t->pmu, IBS_FETCH) & -(uint32_t)SLED_STEPS;
    uint64_t reached = 0;

    need_working_engine(t, IBS_FETCH);
    FOR_EACH_BIT (bit, ibs_longest_period(t->pmu, IBS_FETCH)) {
        struct ibs_plan plan = fetch_plan((uint32_t)BIT(bit) | PERIOD);
        struct shot shot;
        int64_t count = 0;

        plan.start = plan.period - PERIOD;
        SAMPLE_UNTIL (t, count == plan.period) {
            shot = shoot(t, &plan, &sled);
            count = (int64_t)bits_gather(shot.sample.control, IBS_FETCH_COUNT) * IBS_PERIOD_UNIT;
        }
        if (shot.step == NO_SAMPLE)
            continue;
        reached |= BIT(bit);
        if (count != plan.period)
            require(t, expect_equal(t, OF_ENGINE(IBS_FETCH), plan.period, count,
                                    "as the count of a sample"));
    }
    if (!(reached & long_periods))
        note(t, "the count does not start where software sets it");
    expect_that(t, OF_ENGINE(IBS_FETCH), reached & PERIOD, "a sample whose count is its period",
                "samples at the periods %#lx", reached);
    if (reached & long_periods)
        expect_hex(t, OF_ENGINE(IBS_FETCH), long_periods, reached & long_periods,
                   "as the long periods that end soon after a late start");
}
CASE("ibs.fetch.count", count_stops_at_the_period, .needs = NEEDS_IBS,
     .summary = "The fetch count stops at the period, from wherever it starts",
     .source = "AMD APM 2 13.3.1; Linux, get_ibs_fetch_count");

/* The runs before the judged ones bring the code into the caches. */
static void l3_filter_drops_hits(struct trial *t)
{
    struct ibs_plan plan = fetch_plan(PERIOD);

    need_ibs_features(t, IBS_HAS_L3_FILTER, "the filter for L3 misses");
    need_working_engine(t, IBS_FETCH);
    if (samples_in(t, plan, SHOTS / 4) < SHOTS / 8)
        skip(t, CAUSE_BLOCKED, "even the unfiltered code gives few samples: see ibs.fetch.address");
    plan.l3_misses_only = true;
    samples_in(t, plan, SHOTS / 4);
    expect_between(t, OF_ENGINE(IBS_FETCH), 0, STRAYS(SHOTS / 2), samples_in(t, plan, SHOTS / 2),
                   "samples of cached code");
}
CASE("ibs.filter.fetches", l3_filter_drops_hits, .needs = NEEDS_IBS,
     .summary = "With L3MissOnly, code that is in the caches gives no fetch samples",
     .source = IBS_SOURCE);
