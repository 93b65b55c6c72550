#include "tests/lbr/fault_capture.h"

#include "lib/string.h"
#include "tests/lbr/fault_workloads.h"

#define MOST_DRAWN 4U

fault_t capture_marked(struct trial *t, struct call call, struct lbr_stack *stack)
{
    struct branch marker = {.from = code_address(marked_start_site, call.ring),
                            .to = code_address(call.workload, call.ring)};

    *(uint64_t *)call_data() = marker.to;
    call.workload = marked_start;

    fault_t fault = lbr_capture(t, LBR_ALL_BRANCHES, call, stack);
    size_t after = lbr_find(stack, marker) + 1;

    if (after > stack->count)
        skip(t, CAUSE_BLOCKED,
             "the LBR missed an ordinary jump, so it cannot speak for a faulting one");
    stack->count -= after;
    memmove(stack->branches, stack->branches + after, stack->count * sizeof stack->branches[0]);
    memmove(stack->info, stack->info + after, stack->count * sizeof stack->info[0]);
    return fault;
}

const struct branch *record_into(const struct lbr_stack *stack, uint64_t to)
{
    for (size_t at = 0; at < stack->count; at++) {
        if (stack->branches[at].to == to)
            return &stack->branches[at];
    }
    return NULL;
}

void draw_capture(struct trial *t, const struct lbr_stack *stack, const struct branch *entry,
                  const char *note)
{
    const struct branch *end = entry ? entry + 1 : stack->branches + stack->count;
    size_t shown = MIN((size_t)(end - stack->branches), MOST_DRAWN);

    for (const struct branch *each = end - shown; each < end; each++)
        figure_branch(&t->figure, "The LBR's records up to each transfer of control", *each,
                      each == entry ? note : NULL, each == entry);
}
