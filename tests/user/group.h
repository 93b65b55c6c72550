/* The user's own question: a group in perf's syntax, and how to run it. See docs/experiments.md. */
#pragma once

#include "lib/span.h"
#include "lib/text.h"

#define GROUP_TEXT_LIMIT 1024 /* bytes */

#define USUAL_ROUNDS 10000
#define MOST_ROUNDS  1000000
#define MOST_COPIES  64

/* In bytes. tools/pmucheck/assembler.py has the second too. */
#define CODE_NAME_LIMIT 100
#define CODE_LIMIT      16384

enum group_workload {
    GROUP_LOOP,
    GROUP_BRANCHES,
    GROUP_CALLS,
    GROUP_LOADS,
    GROUP_STORES,
    GROUP_MISSES,
    GROUP_DIVIDES,
    GROUP_WORKLOADS,
};

extern const char *const group_workload_names[GROUP_WORKLOADS];

/* A file of the user's instructions. The options give its name, and the rest is loaded later. */
struct user_code {
    char name[CODE_NAME_LIMIT + 1]; /* empty if there is none */
    struct span bytes;
    struct span lines;  /* of its source, as a JSON list; empty for raw bytes */
    uint32_t alignment; /* that its source asks for, or 1 */
};

/* The filters of `perf record -j`. */
enum branch_wish {
    WISH_ANY,
    WISH_ANY_CALL,
    WISH_ANY_RET,
    WISH_CALL,
    WISH_IND_CALL,
    WISH_IND_JMP,
    WISH_COND,
    WISH_ABORT_TX,
    WISH_STACK,
    WISH_U,
    WISH_K,
    WISH_IN_TX,
    WISH_NO_TX,
    /* These choose a record's fields or a hypervisor's branches, and change nothing. */
    WISH_HV,
    WISH_SAVE_TYPE,
    WISH_NO_FLAGS,
    WISH_NO_CYCLES,
    WISH_HW_INDEX,
    WISH_PRIV,
    BRANCH_WISHES,
};

#define WISHES_FOR_KINDS BITS(WISH_STACK, WISH_ANY)

extern const char *const branch_wish_names[BRANCH_WISHES];

struct group_findings;
struct own_memory;

struct user_group {
    char text[GROUP_TEXT_LIMIT + 1];
    enum group_workload workload; /* unless it has code */
    struct user_code code, setup;
    bool in_ring_3, is_forced;
    uint32_t rounds;
    uint32_t copies;        /* of the code in the loop, or 0 to choose */
    uint32_t branch_wishes; /* a bit for each; 0 records no branches */

    /* Room for whichever CPU runs it. The second is only for code. */
    struct group_findings *findings;
    struct own_memory *memory;
};

static inline bool group_has_code(const struct user_group *group)
{
    return group->code.name[0];
}

const char *group_workload_name(const struct user_group *group);

/* Appends it as the option takes it. */
#define GROUP_DESCRIPTION_SIZE (GROUP_TEXT_LIMIT + 2 * CODE_NAME_LIMIT + 256)
void group_describe(struct text *text, const struct user_group *group);

struct trial;

/* The case. Its data is a struct user_group. */
void user_group_run(struct trial *t);
