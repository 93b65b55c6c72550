/* Automatic counter reload: when a counter that a CFG_B names overflows, the owner of that CFG_B
 * takes the value in its CFG_C. No source bounds the delay, so the branches that the general
 * counters count here are a divide apart, and the clocks only get bounds. */
#include "arch/msr.h"
#include "tests/framework/case.h"
#include "tests/support/counters.h"
#include "tests/support/register_bits.h"
#include "tests/support/workloads.h"

#define SOURCE "Linux, intel_pmu_config_acr"

#define ROUNDS     96
#define MOST_PAIRS 24

/* Between them they set and clear every bit but the sign, and no run gets from either to zero. */
static const int64_t reload_values[] = {-INT64_C(0x2aaaaaab), -INT64_C(0x55555556)};

static void need_auto_reload(struct trial *t)
{
    uint64_t unused;

    if (!t->pmu->reload.targets || !t->pmu->reload.causes)
        skip(t, CAUSE_ABSENT, "leaf 0x23 offers no automatic counter reload");
    /* Arrow Lake offers it at version 5, and Linux has its addresses only from version 6 on. */
    if (t->pmu->version < 6 &&
        msr_try_read(counter_cfg_b_msr(t->pmu, lowest_bit(t->pmu->reload.targets)), &unused))
        skip(t, CAUSE_UNSUPPORTED, "the reload registers are not where version 6 has them");
}

static void reload_registers_hold(struct trial *t)
{
    need_auto_reload(t);
    FOR_EACH_BIT (counter, t->pmu->reload.targets) {
        expect_bits_hold(t, counter_cfg_b_msr(t->pmu, counter), t->pmu->reload.causes);
        expect_bits_hold(t, counter_cfg_c_msr(t->pmu, counter), CFG_C_RELOAD);
    }
}
CASE("counter.reload.bits", reload_registers_hold, .needs = NEEDS_PMU,
     .summary = "Each counter that can be reloaded holds its causes and its reload value",
     .source = SOURCE);

struct reloading {
    uint64_t targets, causes; /* those that were seen to count */
    struct counts whole;      /* in one run */
};

static uint64_t selector_of(const struct trial *t)
{
    return t->pmu->events[EVENT_BRANCHES] | EVTSEL_USR;
}

/* A counter of topdown, such as that of bad speculation, may find too little in this loop. */
static struct reloading calibrate(struct trial *t)
{
    need_auto_reload(t);

    const struct auto_reload *offered = &t->pmu->reload;
    struct counter_set set =
        counter_set_of(working_counters(t, offered->targets | offered->causes), selector_of(t));
    struct call call = user_rounds_of(workload_divides, ROUNDS);

    /* The first run is cold, and has far more cycles than those to come. */
    count_once(t, &set, call);

    struct reloading found = {.whole = measure_set(t, &set, call)};

    FOR_EACH_BIT (counter, set.counters) {
        if (found.whole.of[counter] >= ROUNDS) {
            found.targets |= offered->targets & BIT(counter);
            found.causes |= offered->causes & BIT(counter);
        }
    }
    if (!found.targets || !found.causes || bit_count(found.targets | found.causes) < 2)
        skip(t, CAUSE_BLOCKED, "no two counters count: see counter.each.counts");
    return found;
}

static int64_t signed_count(struct trial *t, unsigned counter)
{
    return (int64_t)sign_extend(counter_read(t->pmu, counter),
                                bit_count(counter_value_mask(t->pmu, counter)));
}

/* The cause overflows once, a quarter into the run. The targets start at zero. */
static struct counts run_with_cause(struct trial *t, const struct reloading *known, unsigned cause,
                                    uint64_t named, int64_t value)
{
    const struct pmu *pmu = t->pmu;
    uint64_t targets = known->targets & ~BIT(cause);
    struct call call = user_rounds_of(workload_divides, ROUNDS);
    struct counts ends = {0};

    call.gate = counters_gate(pmu, targets | BIT(cause));
    SAMPLE (t) {
        FOR_EACH_BIT (target, targets) {
            msr_write(counter_cfg_b_msr(pmu, target), named);
            msr_write(counter_cfg_c_msr(pmu, target), (uint64_t)value & CFG_C_RELOAD);
            counter_program(pmu, target, selector_of(t), 0);
        }
        counter_program(pmu, cause, selector_of(t), -known->whole.of[cause] / 4);
        require_fault(t, NO_FAULT, call_workload(&call));
        FOR_EACH_BIT (target, targets)
            ends.of[target] = signed_count(t, target);
        if (signed_count(t, cause) < 0)
            retry(t, "%s did not overflow", counter_name(cause).text);
        pmu_silence(pmu);
    }
    return ends;
}

/* Dozens of pairs that match would crowd out the one that does not. */
static void require_within(struct trial *t, unsigned target, unsigned cause, int64_t low,
                           int64_t high, int64_t measured, const char *what)
{
    struct about about = {.counters = BIT(target), .control = counter_cfg_b_msr(t->pmu, target)};

    if (measured < low || measured > high)
        require(t, expect_between(t, about, low, high, measured, "%s after the overflow of %s",
                                  what, counter_name(cause).text));
}

/* The targets that ended equally far past either value. */
static uint64_t agreeing(uint64_t targets, const struct counts *first, const struct counts *second)
{
    FOR_EACH_BIT (target, targets) {
        if (first->of[target] - reload_values[0] != second->of[target] - reload_values[1])
            targets &= ~BIT(target);
    }
    return targets;
}

/* The delay may move a count by one from run to run, but not in every pair of runs. */
static void check_cause(struct trial *t, const struct reloading *known, unsigned cause)
{
    uint64_t others = t->pmu->reload.causes & ~BIT(cause);
    struct counts left = run_with_cause(t, known, cause, others, reload_values[0]);
    uint64_t exact = GENERAL_COUNTERS | BIT(FIXED_INSTRUCTIONS);
    uint64_t unsettled = counter_is_fixed(cause) ? 0 : known->targets & exact & ~BIT(cause);
    struct counts first, second;
    unsigned pairs = 0;

    do {
        first = run_with_cause(t, known, cause, BIT(cause), reload_values[0]);
        second = run_with_cause(t, known, cause, BIT(cause), reload_values[1]);
        unsettled &= ~agreeing(unsettled, &first, &second);
    } while (unsettled && ++pairs < MOST_PAIRS);
    FOR_EACH_BIT (target, known->targets & ~BIT(cause)) {
        int64_t since = first.of[target] - reload_values[0];
        int64_t again = second.of[target] - reload_values[1];
        /* A cold or interrupted run has many more cycles than another. */
        int64_t most = (counter_is_fixed(target) ? 64 : 2) * known->whole.of[target];

        require_within(t, target, cause, 1, most, left.of[target], "events, with no reload,");
        require_within(t, target, cause, 1, most, since, "events past the reload value");
        require_within(t, target, cause, 1, most, again, "events past the reload value");
        if (unsettled & BIT(target))
            require_within(t, target, cause, since, since, again, "events past either value");
    }
}

static void overflow_reloads_others(struct trial *t)
{
    struct reloading known = calibrate(t);

    FOR_EACH_BIT (cause, known.causes)
        check_cause(t, &known, cause);
    expect_that(t, ABOUT(.counters = known.targets), true,
                "a reload by each cause that a counter names, and by no other", "%s reload %s",
                counter_names(known.causes).text, counter_names(known.targets).text);
}
CASE("counter.reload.others", overflow_reloads_others,
     .needs = NEEDS_BRANCHES | NEEDS_GLOBAL_CONTROL,
     .summary = "An overflow reloads the counters that name it as a cause, and no others",
     .source = SOURCE);

/* Without the reload it would end at two and a half periods above zero, and without counting just
 * below the range. A clock may be caught just past an overflow. */
static void check_own_reload(struct trial *t, unsigned counter, int64_t period, uint64_t *flagged)
{
    const struct pmu *pmu = t->pmu;
    struct call call = user_rounds_of(workload_divides, ROUNDS);

    call.gate = counters_gate(pmu, BIT(counter));
    SAMPLE (t) {
        msr_write(counter_cfg_b_msr(pmu, counter), BIT(counter));
        msr_write(counter_cfg_c_msr(pmu, counter), (uint64_t)-period & CFG_C_RELOAD);
        counter_program(pmu, counter, selector_of(t), -period - 1);
        require_fault(t, NO_FAULT, call_workload(&call));
    }
    expect_between(t, ABOUT(BIT(counter), .control = counter_cfg_b_msr(pmu, counter)), -period,
                   counter_is_fixed(counter) ? period / 4 : -1, signed_count(t, counter),
                   "after three periods of %ld", period);
    *flagged |= counters_status(pmu) & BIT(counter);
    pmu_silence(pmu);
}

static void counter_reloads_itself(struct trial *t)
{
    struct reloading known = calibrate(t);
    uint64_t flagged = 0;

    if (!(known.targets & known.causes))
        skip(t, CAUSE_ABSENT, "no counter can cause its own reload");
    FOR_EACH_BIT (counter, known.targets & known.causes)
        check_own_reload(t, counter, known.whole.of[counter] * 2 / 7, &flagged);
    note(t, "overflows in the global status: %s", counter_names(flagged).text);
}
CASE("counter.reload.own", counter_reloads_itself, .needs = NEEDS_BRANCHES | NEEDS_GLOBAL_CONTROL,
     .summary = "A counter that names itself as a cause starts a new period at each overflow",
     .source = SOURCE);
