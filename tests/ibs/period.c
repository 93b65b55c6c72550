/* Where on a sled the tag lands. Ops are counted when they are dispatched, so the way to the sled
 * and its wrong paths can only bring the tag forward. */
#include "arch/msr.h"
#include "drivers/pmu/bit_probe.h"
#include "tests/framework/case.h"
#include "tests/ibs/shot.h"
#include "tests/support/counters.h"

#define PERIOD 1024

/* The tag may go to a later op of the same cycle. */
#define DISPATCH_GROUP 16

#define EARLIEST(period) ((int64_t)(period)-MOST_LEAD_IN - RANDOM_START)
#define LATEST(period)   ((int64_t)(period) + DISPATCH_GROUP)

static void need_op_counting(struct trial *t)
{
    need_ibs_features(t, IBS_HAS_OP_COUNTING, "counting ops");
    need_working_engine(t, IBS_OP);
}

static int64_t step_at(struct trial *t, uint32_t period, uint32_t start)
{
    struct ibs_plan plan = {IBS_OP, period, start, .counts_ops = true};
    struct sled sled = SLED(ibs_plain, MIN(period - start + PERIOD / 2, SLED_STEPS), RING_0);

    return median_step(t, &plan, &sled);
}

static void period_counts_ops(struct trial *t)
{
    need_op_counting(t);

    int64_t first = step_at(t, PERIOD, 0);

    require(t, expect_between(t, OF_ENGINE(IBS_OP), EARLIEST(PERIOD), LATEST(PERIOD), first,
                              "ops before the tag at period %d", PERIOD));
    for (uint32_t more = 2 * RANDOM_START; more <= 2 * PERIOD; more *= 2)
        expect_between(t, OF_ENGINE(IBS_OP), more - RANDOM_START - DISPATCH_GROUP,
                       more + RANDOM_START + DISPATCH_GROUP, step_at(t, PERIOD + more, 0) - first,
                       "more at period %u", PERIOD + more);
}
CASE("ibs.period.ops", period_counts_ops, .needs = NEEDS_IBS,
     .summary = "Counting ops, the tag goes to the op that ends the period", .source = IBS_SOURCE);

/* Each step is one op, and a wrong path only adds to them. */
static uint64_t moving_bits(struct trial *t, const struct ibs_plan *endless)
{
    uint64_t set = 0, clear = 0;
    struct ibs_sample sample;

    for (size_t run = 0; run < PERIOD / 8 && (set & clear) != PERIOD - 1; run++) {
        struct sled sled = SLED(ibs_plain, 1 + run * 181 % PERIOD, RING_0);

        shoot_call(t, endless, sled_call(&sled), &sample);

        uint64_t count = bits_gather(sample.control, IBS_OP_CURRENT_COUNT);

        set |= count % PERIOD;
        clear |= ~count % PERIOD;
    }
    return set & clear;
}

/* A count that starts near its end tries each higher bit of both fields in a short run. */
static void count_can_be_set_and_read(struct trial *t)
{
    need_ibs_features(t, IBS_HAS_CURRENT_COUNT, "access to the op count");
    need_op_counting(t);

    uint32_t longest = ibs_longest_period(t->pmu, IBS_OP);
    struct ibs_plan endless = {IBS_OP, longest, .counts_ops = true};
    struct sled sled = SLED(ibs_plain, PERIOD, RING_0);
    struct ibs_sample sample;

    /* VirtualBox's profile of a Phenom II has a count that ignores writes, despite CPUID. */
    bool ignores_writes =
        t->pmu->cpu.family == 0x10 && !probe_bits(AMD_IBS_OP_CTL, IBS_OP_CURRENT_COUNT).held;

    if (ignores_writes)
        note(t, "the count does not start where software sets it");
    FOR_EACH_BIT (bit, ignores_writes ? 0 : longest & -(uint32_t)(2 * PERIOD)) {
        uint32_t period = (uint32_t)BIT(bit);
        int64_t step = step_at(t, period, period - PERIOD);

        if (step < EARLIEST(PERIOD) || step > LATEST(PERIOD))
            expect_between(t, OF_ENGINE(IBS_OP), EARLIEST(PERIOD), LATEST(PERIOD), step,
                           "ops before the tag, from %#x to %#x,", period - PERIOD, period);
    }

    int64_t count = 0;

    SAMPLE_PLAUSIBLY (t, count < PERIOD + 2 * MOST_LEAD_IN) {
        shoot_call(t, &endless, sled_call(&sled), &sample);
        count = (int64_t)bits_gather(sample.control, IBS_OP_CURRENT_COUNT);
    }
    if (ignores_writes && !count)
        skip(t, CAUSE_ABSENT, "this K10's count ignores writes, and reads as zero");
    expect_between(t, IN_IBS_MSR(AMD_IBS_OP_CTL), PERIOD, PERIOD + 2 * MOST_LEAD_IN, count,
                   "as the count after %d ops", PERIOD);
    expect_hex(t, IN_IBS_MSR(AMD_IBS_OP_CTL), PERIOD - 1, moving_bits(t, &endless),
               "as the low bits of the count that were seen both set and clear");
}
CASE("ibs.period.count", count_can_be_set_and_read, .needs = NEEDS_IBS,
     .summary =
         "The op count starts where software sets it, shows its progress, and meets any period",
     .source = IBS_SOURCE);

/* Dispatch runs ahead of a chain of multiplications by as much as the core can queue. That is the
 * same at both periods. */
static void period_counts_cycles(struct trial *t)
{
    struct sled sled = SLED(ibs_slow, 2 * PERIOD, RING_3), half = SLED(ibs_slow, PERIOD, RING_3);
    unsigned counter = lowest_bit(working_counters(t, counters_for(t->pmu, EVENT_CORE_CYCLES)));
    uint64_t selector = t->pmu->events[EVENT_CORE_CYCLES] | EVTSEL_USR;

    need_working_engine(t, IBS_OP);
    measure_count(t, counter, selector, sled_call(&sled));

    int64_t cycles = measure_difference(t, counter, selector, sled_call(&half));

    if (cycles < 2 * (int64_t)PERIOD || cycles > 16 * (int64_t)PERIOD)
        retry(t, "%d multiplications took %ld cycles", PERIOD, cycles);

    /* The time of half as many steps. */
    uint32_t period = (uint32_t)align_up((uint64_t)cycles / 2, IBS_PERIOD_UNIT);
    int64_t first = median_step(t, &(struct ibs_plan){IBS_OP, .period = period}, &sled);
    int64_t second = median_step(t, &(struct ibs_plan){IBS_OP, .period = 2 * period}, &sled);

    expect_between(t, OF_ENGINE(IBS_OP), PERIOD / 2 - PERIOD / 6, PERIOD / 2 + PERIOD / 6,
                   second - first, "multiplications in %u cycles", period);
}
CASE("ibs.period.cycles", period_counts_cycles, .needs = NEEDS_IBS | NEEDS_CORE_CYCLES,
     .summary = "Counting cycles, the period lasts as long as that many on a cycle counter",
     .source = IBS_SOURCE);

#define RUNS 128

/* Nothing on a straight sled is flushed, so the first tag retires. Only an SMI could take it, and
 * that shows on a counter of instructions in all rings. */
static void no_sample_is_lost(struct trial *t)
{
    struct ibs_plan plan = {IBS_OP, PERIOD, .counts_ops = true};
    struct sled sled = SLED(ibs_plain, LATEST(PERIOD), RING_0);
    uint64_t working = working_counters(t, GENERAL_COUNTERS);
    unsigned counter = lowest_bit(working);
    int64_t instructions[RUNS], lost = 0, quiet = 0;
    bool is_lost[RUNS];

    need_op_counting(t);
    for (size_t run = 0; run < RUNS; run++) {
        counter_program(t->pmu, counter, in_all_rings(t->pmu, EVENT_INSTRUCTIONS), 0);
        counters_enable(t->pmu, working & -working);

        struct shot shot = shoot(t, &plan, &sled);

        instructions[run] = (int64_t)counter_read(t->pmu, counter);
        counter_stop(t->pmu, counter);
        is_lost[run] = shot.step == NO_SAMPLE;
    }

    int64_t usual = nth_lowest(instructions, RUNS, RUNS / 2);

    for (size_t run = 0; run < RUNS; run++) {
        quiet += instructions[run] <= usual + DISPATCH_GROUP;
        lost += instructions[run] <= usual + DISPATCH_GROUP && is_lost[run];
    }
    expect_equal(t, OF_ENGINE(IBS_OP), 0, lost, "of %ld periods without a sample", quiet);
}
CASE("ibs.period.none-lost", no_sample_is_lost, .needs = NEEDS_IBS | NEEDS_INSTRUCTIONS,
     .summary = "Where no op is flushed, each of 128 periods ends in a sample",
     .source = IBS_SOURCE);
