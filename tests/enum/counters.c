/* The list of counters, against the hardware. */
#include "arch/msr.h"
#include "tests/framework/case.h"
#include "tests/framework/counting_probe.h"
#include "tests/support/measure.h"

/* How far the search for unlisted general counters goes where addresses set no nearer limit. */
#define SEARCHED_GENERAL_COUNTERS 16
#define SEARCHED_AMD_COUNTERS     8

/* Some CPUs mishandle a counter that starts with one event left. Linux's
 * x86_perf_event_set_period() does not say which, and never leaves fewer than these. */
#define FEWEST_EVENTS_LEFT 2

static uint64_t need_busy_selector(struct trial *t)
{
    if (!busy_selector(t->pmu))
        skip(t, CAUSE_ABSENT, "CPUID offers no instructions, core cycles or branches event");
    return busy_selector(t->pmu);
}

/* The first of the counter's registers that cannot be read, or 0. */
static uint32_t missing_register(const struct pmu *pmu, unsigned counter)
{
    uint32_t control = counter_is_fixed(counter) ? msr_address(pmu->msr.fixed_ctrl)
                                                 : counter_selector_msr(pmu, counter);
    uint64_t value;

    if (msr_try_read(counter_msr(pmu, counter), &value))
        return counter_msr(pmu, counter);
    return msr_try_read(control, &value) ? control : 0;
}

static void listed_counters_count(struct trial *t)
{
    uint64_t selector = need_busy_selector(t);

    FOR_EACH_BIT (counter, t->pmu->counters) {
        uint32_t missing = missing_register(t->pmu, counter);

        if (missing)
            expect_that(t, ABOUT(BIT(counter), .control = missing), false,
                        "registers that can be read", "MSR %#x cannot be read", missing);
        else if (BIT(counter) & KNOWN_COUNTERS)
            expect_between(t, ON_COUNTER(counter), 1, INT64_MAX,
                           measure_count(t, counter, selector, busy_call), "events");
    }
}
CASE("enum.counters.listed", listed_counters_count, .needs = NEEDS_PMU,
     .summary = "Every counter that the CPU lists exists and counts",
     .source = "Intel SDM 3B 18.2.1.1 and 18.2.2");

/* Too narrow a counter loses some of the ones, and too wide a one carries past them. Without
 * full-width writes, sign extension supplies the ones. */
static void expect_width(struct trial *t, unsigned counter, uint64_t selector)
{
    const struct pmu *pmu = t->pmu;
    uint64_t all_ones = counter_value_mask(pmu, counter);
    struct call call = busy_call;

    counter_write(pmu, counter, -1);
    if (!expect_hex(t, ON_COUNTER(counter), all_ones, counter_read(pmu, counter), "when full"))
        return;
    call.gate = counters_gate(pmu, BIT(counter));
    counter_program(pmu, counter, selector, -FEWEST_EVENTS_LEFT);
    require_fault(t, NO_FAULT, call_workload(&call));
    counter_stop(pmu, counter);
    expect_hex(t, ON_COUNTER(counter), 0, counter_read(pmu, counter) & ~all_ones,
               "above bit %u after a wrap", bit_count(all_ones) - 1);
}

static void widths_are_as_stated(struct trial *t)
{
    uint64_t selector = need_busy_selector(t);
    bool any = false;

    FOR_EACH_BIT (counter, t->pmu->counters & KNOWN_COUNTERS) {
        /* enum.counters.listed reports these. */
        if (missing_register(t->pmu, counter) || !measure_count(t, counter, selector, busy_call)) {
            note(t, "%s does not count", counter_name(counter).text);
            continue;
        }
        expect_width(t, counter, selector);
        any = true;
    }
    if (!any)
        skip(t, CAUSE_BLOCKED, "no counter counts");
}
CASE("enum.counters.width", widths_are_as_stated, .needs = NEEDS_PMU,
     .summary = "Every counter holds as many bits as the CPU states, and wraps there",
     .source = "Intel SDM 3B 18.2.1.1 and 18.2.2");

/* Widens a description to the addresses where more counters would be, and returns those that CPUID
 * lists. AMD's four legacy counters are the first of the extended ones. */
static uint64_t widen(struct pmu *pmu)
{
    uint64_t listed = pmu->counters;

    if (pmu->kind != PMU_ARCHITECTURAL) {
        pmu->counters = low_bits(SEARCHED_AMD_COUNTERS);
        pmu->msr.selector = AMD_PERF_CTL0;
        pmu->msr.general = AMD_PERF_CTR0;
        pmu->msr.stride = AMD_PERF_STRIDE;
        return listed;
    }
    pmu->counters = pmu_addressable_counters(pmu->version) &
                    (low_bits(SEARCHED_GENERAL_COUNTERS) | ~GENERAL_COUNTERS);
    pmu->msr.fixed = msr_at(pmu->version >= 6 ? IA32_PMC_FX0_CTR : IA32_FIXED_CTR0);
    pmu->msr.fixed_ctrl = msr_at(IA32_FIXED_CTR_CTRL);
    return claimed_by_leaf_a(&pmu->claims) | claimed_by_leaf_23(&pmu->claims);
}

/* Nothing is written: these addresses are not promised to be counters. */
static void unlisted_counters(struct trial *t)
{
    struct pmu wider = *t->pmu;
    uint64_t listed = widen(&wider);
    uint64_t value, found = 0;

    if (!msr_try_read(MSR_NEVER_IMPLEMENTED, &value))
        skip(t, CAUSE_ABSENT, "MSRs that do not exist can be read here");
    FOR_EACH_BIT (counter, wider.counters & ~listed)
        found |= missing_register(&wider, counter) ? 0 : BIT(counter);
    observe(t, "%s", counter_names(found).text);
    note(t, "read the addresses of %u unlisted counters", bit_count(wider.counters & ~listed));
}
CASE("enum.counters.unlisted", unlisted_counters, .needs = NEEDS_PMU,
     .summary = "Which counters that CPUID does not list have registers that can be read?",
     .source = "Linux, intel_pmu_init");
