/* Samples of loads that miss the caches, and the filters that keep only those. A prefetcher may
 * bring some flushed lines back early, so only a share of the loads has to miss. */
#include "tests/framework/case.h"
#include "tests/ibs/lines.h"
#include "tests/support/counters.h"

/* Of the shots that landed on the sled. */
struct tally {
    int64_t samples, misses;
    int64_t from_dram, from_elsewhere; /* of the misses that name a source */
    int64_t too_fast;                  /* for the latency filter */
    /* Of those from DRAM. A line that a prefetcher has brought to the second level misses too. */
    int64_t latencies[SHOTS], times_to_retire[SHOTS];
};

/* Only a load that misses the second level has one (Linux, perf_ibs_get_mem_lvl). Some cores before
 * Zen lack that flag, and erratum 1293 spoils it. */
static bool has_source(const struct pmu *pmu, const struct ibs_sample *sample)
{
    return sample->access & IBS_LOAD &&
           (pmu->cpu.family < 0x17 ||
            sample->access & (IBS_L2_MISS | IBS_PREFETCH | IBS_MISS_JOINED));
}

/* Erratum 1293 also spoils the source of a load that joins a miss. */
static void tally_miss(const struct pmu *pmu, struct tally *tally, const struct ibs_sample *sample)
{
    uint64_t source = has_source(pmu, sample) ? ibs_source_of(pmu, sample) : 0;

    tally->misses++;
    if (source == IBS_SOURCE_DRAM) {
        tally->latencies[tally->from_dram] = (int64_t)IBS_MISS_LATENCY(sample->access);
        tally->times_to_retire[tally->from_dram++] = (int64_t)IBS_TAG_TO_RETIRE(sample->data);
    } else if (source && !(sample->access & IBS_MISS_JOINED)) {
        tally->from_elsewhere++;
    }
}

/* `filters` has the settings beside the period. The lines are flushed for each shot, unless NULL.
 */
static struct tally sample_sled(struct trial *t, struct sled sled, const struct lines *flushed,
                                struct ibs_plan filters, unsigned shots)
{
    struct tally tally = {0};

    for (unsigned number = 0; number < shots; number++) {
        struct ibs_plan plan = op_plan(t, CHASE_PERIOD, number);

        plan.l3_misses_only = filters.l3_misses_only;
        plan.least_latency = filters.least_latency;
        if (flushed)
            flush_lines(t, flushed);

        struct shot shot = shoot(t, &plan, &sled);

        if (shot.step < 0)
            continue;
        tally.samples++;
        tally.too_fast += IBS_MISS_LATENCY(shot.sample.access) < filters.least_latency;
        if (shot.sample.access & IBS_CACHE_MISS)
            tally_miss(t->pmu, &tally, &shot.sample);
    }
    return tally;
}

static const struct ibs_plan unfiltered;

static int64_t median_of(const int64_t *values, int64_t count)
{
    return nth_lowest(values, (size_t)count, (size_t)count / 2);
}

static struct tally sample_cached(struct trial *t, struct ibs_plan filters)
{
    return sample_sled(t, SLED(ibs_loads, SHORT_STEPS, RING_3), NULL, filters, SHOTS);
}

static void misses_have_their_latency(struct trial *t)
{
    struct about about = IN_IBS_MSR(AMD_IBS_OP_DATA3);
    const struct lines *lines = link_lines(t);
    struct sled chase = chase_of(lines);
    uint64_t counters = working_counters(t, counters_for(t->pmu, EVENT_CORE_CYCLES));
    struct counter_set set = counter_set_of(counters, in_all_rings(t->pmu, EVENT_CORE_CYCLES));

    need_working_engine(t, IBS_OP);
    flush_lines(t, lines);

    int64_t each = count_once(t, &set, sled_call(&chase)).of[lowest_bit(counters)] / CHASE_LINES;
    struct tally cached = sample_cached(t, unfiltered);
    struct tally flushed = sample_sled(t, chase, lines, unfiltered, SHOTS);

    if (MIN(cached.samples, flushed.samples) < SHOTS / 4)
        skip(t, CAUSE_BLOCKED, "too few loads were tagged: see ibs.op.accesses");

    /* Cycles tag in proportion to time, of which one stray miss can take half. */
    int64_t quarters = t->pmu->ibs & IBS_HAS_OP_COUNTING ? 1 : 3;

    expect_between(t, about, 0, cached.samples * quarters / 4, cached.misses,
                   "misses among %ld cached loads", cached.samples);
    require(t, expect_between(t, about, flushed.samples / 8, flushed.samples, flushed.misses,
                              "misses among %ld flushed loads", flushed.samples));
    require(t, expect_between(t, IN_IBS_MSR(AMD_IBS_OP_DATA2), 1, flushed.misses, flushed.from_dram,
                              "misses served by DRAM"));

    int64_t latency = median_of(flushed.latencies, flushed.from_dram);

    expect_between(t, about, each / 4, 32 * each, latency,
                   "cycles from DRAM, where the average load takes %ld,", each);
    expect_between(t, IN_IBS_MSR(AMD_IBS_OP_DATA), latency / 2, INT64_MAX,
                   median_of(flushed.times_to_retire, flushed.from_dram),
                   "cycles from its tag to its retirement");
}
CASE("ibs.misses.latency", misses_have_their_latency, .needs = NEEDS_IBS | NEEDS_CORE_CYCLES,
     .summary = "Op samples tell a cached load from a flushed one, by its flag, latency and source",
     .source = IBS_SOURCE);

static struct tally need_misses(struct trial *t, const struct lines *lines)
{
    need_working_engine(t, IBS_OP);

    struct tally flushed = sample_sled(t, chase_of(lines), lines, unfiltered, SHOTS);

    if (flushed.from_dram < STRAYS(SHOTS))
        skip(t, CAUSE_BLOCKED, "only %ld flushed loads name DRAM: see ibs.misses.latency",
             flushed.from_dram);
    return flushed;
}

/* A prefetch may retire before its line comes, and then names no source. */
static void prefetches_name_no_wrong_source(struct trial *t)
{
    const struct lines *lines = link_lines(t);
    struct tally loads = need_misses(t, lines);
    struct tally prefetches = sample_sled(t, prefetches_of(lines), lines, unfiltered, SHOTS);

    if (prefetches.samples < SHOTS / 4)
        skip(t, CAUSE_BLOCKED, "only %ld prefetches were tagged", prefetches.samples);
    if (!prefetches.misses) {
        note(t, "none of %ld prefetches of flushed lines says that it missed", prefetches.samples);
        observe(t, "no-source");
        return;
    }
    if (!expect_between(t, IN_IBS_MSR(AMD_IBS_OP_DATA2), 0, loads.from_elsewhere + STRAYS(SHOTS),
                        prefetches.from_elsewhere,
                        "of %ld prefetches of flushed lines with another source than DRAM",
                        prefetches.samples))
        blame(t, ERRATUM_IBS_PREFETCH_SOURCE);
}
CASE("ibs.misses.prefetch", prefetches_name_no_wrong_source, .needs = NEEDS_IBS,
     .summary = "The sample of a prefetch names the source that a load of the line would, or none",
     .source = "AMD erratum 1293; Linux, perf_ibs_get_op_data2");

static void l3_filter_keeps_misses(struct trial *t)
{
    const struct lines *lines = link_lines(t);
    struct ibs_plan filter = {.l3_misses_only = true};

    need_ibs_features(t, IBS_HAS_L3_FILTER, "the filter for L3 misses");
    need_misses(t, lines);

    struct tally flushed = sample_sled(t, chase_of(lines), lines, filter, SHOTS);

    expect_between(t, OF_ENGINE(IBS_OP), 0, STRAYS(SHOTS), sample_cached(t, filter).samples,
                   "samples of cached loads");
    expect_between(t, OF_ENGINE(IBS_OP), 1, SHOTS, flushed.misses, "samples of flushed ones");
    expect_between(t, OF_ENGINE(IBS_OP), 0, STRAYS(SHOTS), flushed.samples - flushed.misses,
                   "of those that hit");
}
CASE("ibs.filter.l3-misses", l3_filter_keeps_misses, .needs = NEEDS_IBS,
     .summary = "With L3MissOnly, flushed loads give op samples, and cached ones do not",
     .source = IBS_SOURCE);

/* Linux sets the L3 filter too on Zen 5, which needs it. */
static struct tally sample_above(struct trial *t, const struct lines *lines, uint32_t threshold)
{
    struct ibs_plan filter = {.l3_misses_only = true, .least_latency = threshold};
    struct tally tally = sample_sled(t, chase_of(lines), lines, filter, SHOTS / 2);

    expect_between(t, OF_ENGINE(IBS_OP), 0, STRAYS(SHOTS / 2), tally.too_fast,
                   "samples with less latency than %u", threshold);
    return tally;
}

static void latency_filter_keeps_slow_loads(struct trial *t)
{
    const struct lines *lines = link_lines(t);

    need_ibs_features(t, IBS_HAS_LATENCY_FILTER, "the filter for load latency");

    struct tally flushed = need_misses(t, lines);
    int64_t median = median_of(flushed.latencies, flushed.from_dram);

    if (median <= IBS_LATENCY_UNIT)
        skip(t, CAUSE_BLOCKED, "a miss claims %ld cycles, which is below every threshold", median);
    /* No bit of the threshold's field, and then each alone. */
    for (uint32_t field = 0; field < IBS_LONGEST_LATENCY / IBS_LATENCY_UNIT;
         field = MAX(2 * field, 1)) {
        uint32_t threshold = (field + 1) * IBS_LATENCY_UNIT;
        int64_t kept = sample_above(t, lines, threshold).misses;

        if (!field || threshold <= median * 2 / 3)
            expect_between(t, OF_ENGINE(IBS_OP), 1, SHOTS, kept,
                           "samples above %u, of misses that take some %ld cycles", threshold,
                           median);
    }
}
CASE("ibs.filter.latency", latency_filter_keeps_slow_loads, .needs = NEEDS_IBS,
     .summary =
         "The latency filter keeps the loads that take longer than its threshold, and no others",
     .source = IBS_SOURCE);
