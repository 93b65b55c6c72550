/* The user's own instructions: their pages, the loop around them, and their time limit.
 *
 * The loop holds several copies of the code, so that its own cost hardly shows, and counts its
 * passes in R15. The same loop with no code in it is the idle run. */
#pragma once

#include "arch/paging.h"
#include "tests/support/vectors.h"
#include "tests/user/group.h"

#define OWN_SCRATCH_SIZE (UINT64_C(1) << 20)
#define OWN_STACK_SIZE   (8 * PAGE_SIZE)

/* A run is stopped after so many ticks of the TSC: a third of a second at 3 GHz. */
#define OWN_TICKS_LIMIT BIT(30)

enum own_part {
    OWN_SETUP,
    OWN_EMPTY,
    OWN_IDLE,
    OWN_WORKLOAD,
    OWN_PARTS,
};

/* own_code.asm mirrors it. */
struct own_state {
    uint64_t exit, entry, stack, our_stack, passes;
    uint64_t rdi, rax, rbx, rcx, rdx, rsi, rbp, r8_to_r13[6], r14, r15;
};

/* Page-aligned. One CPU uses it at a time. */
struct own_memory {
    uint64_t table[TABLE_ENTRIES];
    uint8_t code[OWN_PARTS][CODE_LIMIT + PAGE_SIZE];
    uint8_t stack[OWN_STACK_SIZE];
    uint8_t scratch[OWN_SCRATCH_SIZE];
    _Alignas(PAGE_SIZE) struct own_state state;
};

/* Where a part lies, as the code sees it. The loop's own instructions start at `end`. */
struct own_layout {
    uint64_t start, end, entry;
    uint64_t size, copies, passes;
};

struct own_code {
    struct trial *t;
    const struct user_group *group;
    struct own_layout parts[OWN_PARTS];
    uint64_t state, stack, scratch;
    struct found_vectors found;
};

/* The first skips the case if there is no timer to stop the code. Once it has returned, the second
 * must be called, however the attempt ends. */
void own_code_open(struct own_code *own, struct trial *t, const struct user_group *group);
void own_code_close(struct own_code *own);

/* Gives the registers their first values. Each part then finds them as the one before left them. */
void own_code_reset(struct own_code *own);

/* These two enclose each call. The first starts the time limit. */
struct call own_code_begin(struct own_code *own, enum own_part part);
void own_code_end(struct own_code *own);

/* Code that breaks a rule is led to an address where nothing is mapped. */
enum own_trap {
    TRAP_RETURNED,
    TRAP_CHANGED_R15,
};

uint64_t own_trap_address(const struct own_code *own, enum own_trap trap);

/* Whether the address is in a part's code, or in the loop after it. */
static inline bool own_part_holds(const struct own_layout *part, uint64_t address)
{
    return address - part->start < CODE_LIMIT + PAGE_SIZE;
}
