/* The words of a group's settings. */
#include "tests/user/group.h"

#include "drivers/events/perf_syntax.h"

const char *const group_workload_names[GROUP_WORKLOADS] = {
    [GROUP_LOOP] = "loop",       [GROUP_BRANCHES] = "branches", [GROUP_CALLS] = "calls",
    [GROUP_LOADS] = "loads",     [GROUP_STORES] = "stores",     [GROUP_MISSES] = "misses",
    [GROUP_DIVIDES] = "divides",
};

const char *const branch_wish_names[BRANCH_WISHES] = {
    [WISH_ANY] = "any",
    [WISH_ANY_CALL] = "any_call",
    [WISH_ANY_RET] = "any_ret",
    [WISH_CALL] = "call",
    [WISH_IND_CALL] = "ind_call",
    [WISH_IND_JMP] = "ind_jmp",
    [WISH_COND] = "cond",
    [WISH_ABORT_TX] = "abort_tx",
    [WISH_STACK] = "stack",
    [WISH_U] = "u",
    [WISH_K] = "k",
    [WISH_IN_TX] = "in_tx",
    [WISH_NO_TX] = "no_tx",
    [WISH_HV] = "hv",
    [WISH_SAVE_TYPE] = "save_type",
    [WISH_NO_FLAGS] = "no_flags",
    [WISH_NO_CYCLES] = "no_cycles",
    [WISH_HW_INDEX] = "hw_index",
    [WISH_PRIV] = "priv",
};

const char *group_workload_name(const struct user_group *group)
{
    return group_has_code(group) ? group->code.name : group_workload_names[group->workload];
}

static void append_name(struct text *text, const char *setting, const char *name)
{
    struct span rest = span_of(name);

    span_cut(&rest, ' ');
    text_append(text, rest.length ? " %s=\"%s\"" : " %s=%s", setting, name);
}

void group_describe(struct text *text, const struct user_group *group)
{
    text_append(text, "%s", group->text);
    append_name(text, "workload", group_workload_name(group));
    text_append(text, " ring=%d", group->in_ring_3 ? 3 : 0);
    if (group->setup.name[0])
        append_name(text, "setup", group->setup.name);
    if (group->rounds != USUAL_ROUNDS)
        text_append(text, " rounds=%u", group->rounds);
    if (group->copies)
        text_append(text, " unroll=%u", group->copies);
    FOR_EACH_BIT (wish, group->branch_wishes)
        text_append(text, "%s%s", wish == lowest_bit(group->branch_wishes) ? " lbr=" : ",",
                    branch_wish_names[wish]);
    if (group->is_forced)
        text_append(text, " " PERF_FORCE);
}
