/* Turns taken branches, interrupts and exceptions into what each record of branches holds. */
#include "tools/pmusim/pmu/state.h"

#define VECTOR_DEBUG 1

/* A bit that is only stuck acts while the defect lingers, or all of the platform firmware's work
 * would be watched. */
bool last_branch_is_on(struct pmu *pmu)
{
    struct register_id debugctl = {REG_DEBUGCTL, 0};

    return config_has(&pmu->config, REG_LAST_BRANCH) && register_at(pmu, debugctl) & DEBUGCTL_LBR &&
           (register_defect(&pmu->faults, debugctl)->written & DEBUGCTL_LBR ||
            pmu->faults.until_pause);
}

/* AMD APM 2, 13.1.6.1. The flag is from kvm-unit-tests, AMD_LBR_RECORD_MISPREDICT. */
static void keep_last_branch(struct pmu *pmu, const struct branch *branch)
{
    const uint64_t ends[] = {(branch->from & ~BIT(63)) | (branch->mispredicted ? BIT(63) : 0),
                             branch->to};

    for (unsigned end = 0; end < COUNT_OF(ends); end++) {
        struct register_id last = {REG_LAST_BRANCH, end};

        if (branch->enters_handler)
            register_store(pmu, (struct register_id){REG_LER, end}, register_at(pmu, last));
        register_store(pmu, last, ends[end]);
    }
}

static void record(struct pmu *pmu, struct branch branch)
{
    faults_on_branch(pmu, &branch);
    if (pmu->recording)
        lbr_record(pmu, branch);
    if (pmu->tracing)
        bts_record(pmu, &branch);
    if (pmu->keeps_last_branch)
        keep_last_branch(pmu, &branch);
    if (pmu->brs.is_recording)
        brs_record(pmu, &branch);
    pmu->latest_branch = branch;
    pmu->comparison = (struct comparison){0};
}

/* AMD's single record turns fusion off: APM 2, 13.1.1.9. */
bool branch_is_fused(const struct pmu *pmu, const struct retirement *branch)
{
    return branch->traits->fusion == FUSES_SECOND && pmu->comparison.next_ip == branch->ip &&
           !pmu->keeps_last_branch;
}

static uint64_t source_of(const struct pmu *pmu, const struct retirement *branch)
{
    return pmu->config.lbr_names_comparison && branch_is_fused(pmu, branch) ? pmu->comparison.ip
                                                                            : branch->ip;
}

void branch_retire(struct pmu *pmu, const struct retirement *retirement)
{
    const struct traits *traits = retirement->traits;
    bool reaches_next = retirement->next_ip == retirement->ip + traits->length;
    struct branch branch = {
        .from = source_of(pmu, retirement),
        .to = retirement->next_ip,
        .kind = retirement->aborts ? BRANCH_FAR : traits->branch,
        .cpl = retirement->cpl,
        .next_cpl = retirement->next_cpl,
        .aborts = retirement->aborts,
        .mispredicted = pmu->pipeline.mispredicted && !retirement->aborts,
        .is_zero_length_call = traits->branch == BRANCH_CALL && reaches_next,
        .enters_handler = retirement->is_software_interrupt,
    };

    record(pmu, branch);
}

/* A debug exception turns the LBR off and is not recorded: SDM 17.4.2. */
void branch_enter_handler(struct pmu *pmu, const struct handler_entry *entry)
{
    struct branch branch = {
        .from = entry->from,
        .to = entry->to,
        .kind = BRANCH_FAR,
        .cpl = entry->cpl,
        .next_cpl = entry->next_cpl,
        .enters_handler = true,
        .from_unfetchable = entry->fetch_failed,
    };

    if (entry->is_exception && entry->vector == VECTOR_DEBUG) {
        register_change(pmu, lbr_switch(pmu).kind, lbr_switch(pmu).bit, 0);
        if (pmu->keeps_last_branch)
            register_change(pmu, REG_DEBUGCTL, DEBUGCTL_LBR, 0);
    } else if (pmu->follows_branches) {
        record(pmu, branch);
        if (entry->is_exception)
            ibs_fault(pmu, &pmu->latest_branch);
    }
}
