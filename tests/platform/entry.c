/* The PMU as the platform firmware handed it over, read before anything was written. */
#include "arch/cpu.h"
#include "arch/msr.h"
#include "drivers/pmu/counter.h"
#include "tests/framework/case.h"

/* Milliseconds at most: the wait catches a frequent SMI, and the result says if it saw none. */
#define RECLAIM_TICKS BIT(22)

static void owned_counters(struct trial *t)
{
    const struct pmu_controls *entry = &t->pmu->entry;
    uint64_t owned = pmu_owned_counters(t->pmu, entry);

    observe(t, "%s", counter_names(owned).text);
    FOR_EACH_BIT (counter, owned & GENERAL_COUNTERS)
        note(t, "%s had selector %#lx", counter_name(counter).text, entry->selectors[counter]);
    if (owned & ~GENERAL_COUNTERS)
        note(t, "IA32_FIXED_CTR_CTRL was %#lx", entry->fixed_ctrl);
}
CASE("platform.entry.owned", owned_counters, .needs = NEEDS_PMU,
     .summary = "Which counters did the platform firmware leave enabled?",
     .source = "Linux, check_hw_exists");

/* The PMU is silent when a case starts, so whatever is enabled after a wait was taken back. */
static void reclaimed_counters(struct trial *t)
{
    const struct pmu *pmu = t->pmu;
    uint32_t smis = pmu_smi_count(pmu);
    struct pmu_controls now;

    if (!pmu_owned_counters(pmu, &pmu->entry))
        skip(t, CAUSE_ABSENT, "the platform firmware owns no counter");
    sample_begin(t);
    wait_ticks(RECLAIM_TICKS);
    pmu_read_controls(pmu, &now);
    observe(t, "%s", counter_names(pmu_owned_counters(pmu, &now)).text);
    /* Here an SMI is the experiment, and no reason to take the sample again. */
    if (sample_disturbed(t))
        note(t, "across %u SMIs", pmu_smi_count(pmu) - smis);
    else
        note(t, "no SMI was seen while waiting");
}
CASE("platform.entry.reclaimed", reclaimed_counters, .needs = NEEDS_PMU,
     .summary = "Which counters does the platform firmware enable again once they are stopped?",
     .source = "Linux, check_hw_exists");

/* Earlier cases have borrowed the PMU and given it back. This one does so too, and looks. The
 * global control is left out, because leaving SMM can set it. */
static void controls_are_restored(struct trial *t)
{
    const struct pmu *pmu = t->pmu;
    struct pmu_controls now;

    if (!pmu_owned_counters(pmu, &pmu->entry))
        skip(t, CAUSE_ABSENT, "the platform firmware owns no counter");
    pmu_restore(t->found);
    pmu_read_controls(pmu, &now);
    pmu_silence(pmu);

    bool same = now.fixed_ctrl == pmu->entry.fixed_ctrl;

    if (!same)
        note(t, "IA32_FIXED_CTR_CTRL is now %#lx", now.fixed_ctrl);
    FOR_EACH_BIT (counter, pmu_general_counters(pmu)) {
        if (now.selectors[counter] == pmu->entry.selectors[counter])
            continue;
        note(t, "%s now has selector %#lx", counter_name(counter).text, now.selectors[counter]);
        same = false;
    }
    observe_yes_no(t, same);
}
CASE("platform.entry.restored", controls_are_restored, .needs = NEEDS_PMU,
     .summary = "Does the platform firmware get its counters back as it had set them?",
     .source = "Intel SDM 3B 18.2.4.3");

/* No rule decides it: the reset value is one bit for each general counter, older manuals give zero,
 * and the firmware may have written anything since. */
static void global_control_at_entry(struct trial *t)
{
    uint64_t control = t->pmu->entry.global_ctrl;

    if (control == pmu_general_counters(t->pmu))
        observe(t, "general-counters");
    else
        observe(t, "%s", control ? "other" : "zero");
    note(t, "MSR %#x was %#lx", msr_address(t->pmu->msr.global_ctrl), control);
}
CASE("platform.entry.global-control", global_control_at_entry, .needs = NEEDS_GLOBAL_CONTROL,
     .summary = "Which counters did the global control enable at entry?",
     .source = "Linux commit de120e1d692d");

/* A handler that takes any status for a PMI swallows other NMIs while CondChgd is set. */
static void status_at_entry(struct trial *t)
{
    const struct pmu *pmu = t->pmu;
    uint64_t status = pmu->entry.global_status & ~pmu->reserved_status;

    observe(t, "%#lx", status);
    if (!(status & GLOBAL_STATUS_COND_CHGD))
        return;
    counters_acknowledge(pmu, GLOBAL_STATUS_COND_CHGD);
    expect_hex(t, IN_MSR(msr_address(pmu->msr.global_status)), 0,
               counters_status(pmu) & GLOBAL_STATUS_COND_CHGD,
               "as CondChgd, once it is acknowledged,");
}
CASE("platform.entry.status", status_at_entry, .needs = NEEDS_GLOBAL_CONTROL,
     .summary = "Which bits of the global status were set at entry?",
     .source = "Intel SDM 3B 18.2.2; Linux, handle_pmi_common");
