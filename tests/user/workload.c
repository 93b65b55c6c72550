#include "tests/user/workload.h"

#include "arch/cpu.h"
#include "lib/json_text.h"
#include "tests/support/workloads.h"
#include "tests/user/group_workloads.h"

/* Each of them is shorter. */
#define BUILT_IN_SIZE 64

/* A virtual CPU may stand still for longer than the time limit, but hardly so often in a row. */
#define STOPS_TO_BELIEVE 3

/* A run with an SMI is taken again so often, or for about 10 ms. */
#define SMI_TRIES       32
#define SMI_TRIES_TICKS BIT(25)

static const void *const built_in[GROUP_WORKLOADS] = {
    [GROUP_LOOP] = workload_loop,       [GROUP_BRANCHES] = workload_random_branches,
    [GROUP_CALLS] = group_calls,        [GROUP_LOADS] = group_loads,
    [GROUP_STORES] = group_stores,      [GROUP_MISSES] = group_misses,
    [GROUP_DIVIDES] = workload_divides,
};

void workload_open(struct workload *workload, struct trial *t, const struct user_group *group)
{
    *workload =
        (struct workload){.t = t, .group = group, .ring = group->in_ring_3 ? RING_3 : RING_0};
    if (group_has_code(group))
        own_code_open(&workload->own, t, group);
}

void workload_close(struct workload *workload)
{
    if (group_has_code(workload->group))
        own_code_close(&workload->own);
}

void workload_recover(struct workload *workload)
{
    if (group_has_code(workload->group))
        own_code_end(&workload->own);
}

/* Never inlined: without a global control this is counted too, and has to be the same each time. */
__attribute__((noinline)) static int64_t watch(struct workload *workload, struct call call,
                                               const struct watcher *watcher)
{
    if (watcher)
        call.gate = watcher->start(watcher->context);

    uint64_t start = rdtsc();

    workload->fault = call_workload(&call);

    uint64_t ticks = rdtsc() - start;

    workload->site = *window_last_fault();
    if (!group_has_code(workload->group))
        require_fault(workload->t, NO_FAULT, workload->fault);
    if (watcher)
        watcher->stop(watcher->context);
    return (int64_t)ticks;
}

static int64_t run_part(struct workload *workload, enum own_part part,
                        const struct watcher *watcher)
{
    int64_t ticks = watch(workload, own_code_begin(&workload->own, part), watcher);

    own_code_end(&workload->own);
    workload->failed_in_setup = workload->fault && part == OWN_SETUP;
    return ticks;
}

static int64_t run_own_code(struct workload *workload, enum run_kind kind,
                            const struct watcher *watcher)
{
    static const enum own_part parts[] = {
        [RUN_FULL] = OWN_WORKLOAD, [RUN_IDLE] = OWN_IDLE, [RUN_EMPTY] = OWN_EMPTY};
    int64_t ticks = 0;
    unsigned stops = 0;

    do {
        own_code_reset(&workload->own);
        run_part(workload, OWN_SETUP, NULL);
        sample_begin(workload->t);
        if (!workload->fault)
            ticks = run_part(workload, parts[kind], watcher);
    } while (workload->fault == FAULT_INTERRUPTED && ++stops < STOPS_TO_BELIEVE);
    return ticks;
}

/* These loops have at least one round, so a full run has one more than was asked for. */
static int64_t run_built_in(struct workload *workload, enum run_kind kind,
                            const struct watcher *watcher)
{
    const struct user_group *group = workload->group;
    struct call call = {built_in[group->workload], kind == RUN_FULL ? group->rounds + 1 : 1,
                        .ring = workload->ring};

    sample_begin(workload->t);
    return watch(workload, call, watcher);
}

/* The user chooses how long a run is, so it may never fit between two SMIs. It stands then. */
int64_t workload_run(struct workload *workload, enum run_kind kind, const struct watcher *watcher)
{
    uint64_t spent = 0;

    for (unsigned tries = 1;; tries++) {
        int64_t ticks = group_has_code(workload->group) ? run_own_code(workload, kind, watcher)
                                                        : run_built_in(workload, kind, watcher);

        if (!sample_forgiven(workload->t) || workload->fault || !watcher)
            return ticks;
        spent += (uint64_t)ticks;
        if (tries == SMI_TRIES || spent > SMI_TRIES_TICKS) {
            workload->runs_with_smis++;
            return ticks;
        }
    }
}

static int64_t offset_in_part(const struct own_layout *part, uint64_t address, bool is_next)
{
    if (!part->size || address < part->start || address >= part->end + is_next)
        return NO_OFFSET;
    return (int64_t)((address - part->start) % part->size);
}

int64_t workload_offset(const struct workload *workload, uint64_t address, bool is_next)
{
    if (group_has_code(workload->group))
        return offset_in_part(&workload->own.parts[OWN_WORKLOAD], address, is_next);

    uint64_t offset = address - code_address(built_in[workload->group->workload], workload->ring);

    return offset < BUILT_IN_SIZE ? (int64_t)offset : NO_OFFSET;
}

int64_t workload_scratch_offset(const struct workload *workload, uint64_t address)
{
    uint64_t start = workload->own.scratch, size = OWN_SCRATCH_SIZE;

    if (!group_has_code(workload->group)) {
        start =
            workload->ring == RING_3 ? target_address(TARGET_USER_DATA) : (uintptr_t)call_data();
        size = PAGE_SIZE;
    }
    return address - start < size ? (int64_t)(address - start) : NO_OFFSET;
}

bool workload_is_user(const struct workload *workload, uint64_t address)
{
    return is_user_code(address) || (workload->ring == RING_3 && group_has_code(workload->group) &&
                                     own_part_holds(&workload->own.parts[OWN_WORKLOAD], address));
}

static void describe_place(struct text *text, const struct workload *workload, int64_t offset)
{
    if (offset == NO_OFFSET)
        text_append(text, "outside the code");
    else
        text_append(text, "at offset %ld", offset);
    if (workload->failed_in_setup)
        text_append(text, " of the set-up");
}

void workload_answer_fault(const struct workload *workload, struct text *json)
{
    struct trial *t = workload->t;
    const struct fault_site *site = &workload->site;
    const struct user_code *code =
        workload->failed_in_setup ? &workload->group->setup : &workload->group->code;
    unsigned vector = fault_vector(workload->fault);
    bool is_stopped = workload->fault == FAULT_INTERRUPTED;
    /* INT3 is a trap, so the CPU names the byte after it. */
    int64_t offset =
        offset_in_part(&workload->own.parts[workload->failed_in_setup ? OWN_SETUP : OWN_WORKLOAD],
                       site->rip - (vector == VECTOR_BP), is_stopped);
    char buffers[2][128];
    struct text place = TEXT_IN(buffers[0]), what = TEXT_IN(buffers[1]);

    if (site->rip == own_trap_address(&workload->own, TRAP_RETURNED)) {
        note(t, "%s returned; it must run off its end, and may RET only from its own CALL",
             code->name);
        observe(t, "returned");
        return;
    }
    if (site->rip == own_trap_address(&workload->own, TRAP_CHANGED_R15)) {
        note(t, "%s changed R15, which counts the passes of the loop", code->name);
        observe(t, "changed-r15");
        return;
    }
    describe_place(&place, workload, offset);
    text_append(json, "{\"file\":");
    json_append_string(json, code->name);
    if (offset != NO_OFFSET)
        text_append(json, ",\"offset\":%ld", offset);
    text_append(json, ",\"ip\":\"%#lx\"", site->rip);
    if (is_stopped) {
        text_put(json, '}');
        note(t, "it was stopped %s, after %lu ticks of the TSC; end its loop, or lower rounds",
             place.data, OWN_TICKS_LIMIT);
        observe(t, "stopped");
        return;
    }
    text_append(json, ",\"vector\":%u,\"error_code\":\"%#x\"", vector, (uint32_t)workload->fault);
    if (vector == VECTOR_PF)
        text_append(json, ",\"address\":\"%#lx\"", site->address);
    text_put(json, '}');
    fault_describe(&what, workload->fault);
    observe(t, "%s %s", what.data, place.data);
    text_append(&what, ", vector %u, %s", vector, place.data);
    fault_describe_cause(&what, workload->fault, site);
    note(t, "%s raised %s", code->name, what.data);
}
