/* The branch stack of a group's workload. The filters are those of Linux's
 * intel_pmu_setup_sw_lbr_filter(). */
#include "tests/user/group_run.h"

#include "drivers/lbr/branch_filter.h"
#include "lib/string.h"

static const uint64_t classes_of[WISH_STACK + 1] = {
    [WISH_ANY] = BRANCHES_ALL,
    [WISH_ANY_CALL] = BRANCHES_CALLS | BIT(BRANCH_INTERRUPT) | BIT(BRANCH_INT),
    [WISH_ANY_RET] = BRANCHES_RETURNS | BIT(BRANCH_IRET),
    [WISH_CALL] = BIT(BRANCH_CALL) | BIT(BRANCH_ZERO_LENGTH_CALL),
    [WISH_IND_CALL] = BIT(BRANCH_INDIRECT_CALL),
    [WISH_IND_JMP] = BIT(BRANCH_INDIRECT_JUMP),
    [WISH_COND] = BIT(BRANCH_CONDITIONAL),
    [WISH_ABORT_TX] = BIT(BRANCH_INTERRUPT),
    [WISH_STACK] = BIT(BRANCH_CALL) | BIT(BRANCH_INDIRECT_CALL),
};

struct recording {
    const struct pmu *pmu;
    unsigned filter;
    struct lbr_stack stack;
};

static uint64_t classes_for(uint64_t wishes)
{
    uint64_t classes = 0;

    FOR_EACH_BIT (wish, wishes & WISHES_FOR_KINDS)
        classes |= classes_of[wish];
    return classes;
}

static unsigned rings_for(uint64_t wishes)
{
    unsigned rings =
        (wishes & BIT(WISH_U) ? LBR_RING_3 : 0) | (wishes & BIT(WISH_K) ? LBR_RING_0 : 0);

    return rings ? rings : LBR_RINGS;
}

/* A fault's handler stops the LBR before it takes a branch. */
static struct gate start(void *context)
{
    const struct recording *recording = context;
    struct gate gate = lbr_gate(recording->pmu, recording->filter);

    lbr_prepare(&recording->pmu->lbr, recording->filter);
    window_write_on_entry(gate.msr, gate.closed);
    return gate;
}

static void stop(void *context)
{
    struct recording *recording = context;

    window_write_on_entry(0, 0);
    lbr_read(&recording->pmu->lbr, &recording->stack);
}

static bool is_in_image(uint64_t address)
{
    return address - (uintptr_t)text_start < (uintptr_t)text_end - (uintptr_t)text_start;
}

/* A record may name any address, so only code that is known to be there is read. */
static size_t fetch(void *context, uint64_t address, uint8_t bytes[MAX_INSTRUCTION_BYTES])
{
    if (workload_offset(context, address, false) == NO_OFFSET &&
        address != (uintptr_t)syscall_return_site)
        return 0;
    memcpy(bytes, (const void *)address, MAX_INSTRUCTION_BYTES);
    return MAX_INSTRUCTION_BYTES;
}

static bool is_any_address(uint64_t address)
{
    (void)address;
    return true;
}

/* The loop around the user's code, and the ways in and out. */
static bool is_our_own(const struct workload *workload, struct branch branch)
{
    if (branch.from == (uintptr_t)syscall_return_site)
        return false;
    if (workload_offset(workload, branch.from, false) != NO_OFFSET)
        return !group_has_code(workload->group) &&
               workload_offset(workload, branch.to, false) == NO_OFFSET;
    return is_in_image(branch.from) || is_user_code(branch.from) ||
           (group_has_code(workload->group) &&
            own_part_holds(&workload->own.parts[OWN_WORKLOAD], branch.from));
}

static bool is_wished(uint64_t wishes, bool ends_in_ring_0, struct branch_info info,
                      enum branch_class kind)
{
    uint64_t states = wishes & (BIT(WISH_IN_TX) | BIT(WISH_NO_TX));

    if (states && !(states & BIT(info.in_transaction ? WISH_IN_TX : WISH_NO_TX)))
        return false;
    return rings_for(wishes) & (ends_in_ring_0 ? LBR_RING_0 : LBR_RING_3) &&
           (info.abort ? wishes & (BIT(WISH_ANY) | BIT(WISH_ABORT_TX))
                       : classes_for(wishes & ~BIT(WISH_ABORT_TX)) & BIT(kind));
}

void group_record_branches(struct group_run *run)
{
    const struct pmu *pmu = run->t->pmu;
    struct workload *workload = &run->workload;
    uint64_t wishes = run->group->branch_wishes;
    unsigned kinds = wishes & BIT(WISH_STACK)
                         ? LBR_OPEN_CALLS
                         : branch_filter_recording(&pmu->lbr, classes_for(wishes)) & LBR_KINDS;
    struct recording recording = {
        pmu, lbr_nearest_filter(&pmu->lbr, kinds | rings_for(wishes)), {0}};
    enum code_mode mode = pmu->kind == PMU_ARCHITECTURAL ? CODE_64 : CODE_64_AMD;
    struct branch_filter filter = {
        .wanted = BRANCHES_ALL,
        .privileged = true,
        .finds_fused = pmu->lbr.quirks & LBR_SOURCE_MAY_PRECEDE,
        .kernel_mode = mode,
        .user_mode = mode,
        .fetch = fetch,
        .context = workload,
        .is_kernel = workload->ring == RING_3 ? is_in_image : is_any_address,
        .is_handler = is_handler_address,
    };
    enum branch_class classes[LBR_MAX_DEPTH];
    unsigned listed = 0;

    workload_run(workload, RUN_FULL, &(struct watcher){start, stop, &recording});
    if (workload->failed_in_setup)
        return;
    /* The way in and out always has some branch. */
    if (!recording.stack.count && wishes == BIT(WISH_ANY))
        skip(run->t, CAUSE_BLOCKED, "the LBR recorded nothing");
    branch_filter_apply(&filter, &recording.stack, classes);
    for (size_t i = 0; i < recording.stack.count; i++) {
        struct branch branch = recording.stack.branches[i];
        struct branch_info info = recording.stack.info[i];

        if (is_our_own(workload, branch) ||
            !is_wished(wishes, filter.is_kernel(branch.to), info, classes[i]))
            continue;
        list_branch(&run->lists, branch, info, classes[i]);
        listed++;
    }
    note(run->t, "lbr=%u of %u entries", listed, pmu->lbr.depth);
}
