/* The latest MSR writes of this window, from which a failure's registers are worked out.
 *
 * Adding an entry takes no branch and always the same instructions, so it cancels where the code
 * around a workload is counted, and the LBR does not see it. arch/msr.asm has a second copy. */
#pragma once

#include "lib/base.h"

#define MSR_LOG_SIZE 2048
#define MSR_LOG_CALL 4

struct msr_log_entry {
    uint32_t msr;
    /* A measurement was made here with this value, such as a workload's with its gate open. MSR 0
     * if it had no gate. A workload's has MSR_LOG_CALL plus its ring. */
    uint32_t is_run;
    uint64_t value;
};

struct logged_call {
    const void *workload;
    uint64_t argument;
};

struct msr_log {
    uint64_t count; /* ever added; the oldest are overwritten */
    struct msr_log_entry entries[MSR_LOG_SIZE];
    struct logged_call calls[MSR_LOG_SIZE]; /* of the entries with MSR_LOG_CALL, slot for slot */
};

_Static_assert(offsetof(struct msr_log, calls) == 8 + 16 * 2048,
               "arch/msr.asm mirrors struct msr_log");

/* One instruction claims the slot, so an NMI handler that writes meanwhile takes the next. */
static inline size_t msr_log_add(struct msr_log *log, struct msr_log_entry entry)
{
    uint64_t slot = 1;

    __asm__ volatile("xadd %0, %1" : "+r"(slot), "+m"(log->count) : : "cc");
    log->entries[slot % MSR_LOG_SIZE] = entry;
    return slot % MSR_LOG_SIZE;
}

static inline void msr_log_add_call(struct msr_log *log, uint32_t gate, uint64_t value,
                                    unsigned ring, struct logged_call call)
{
    log->calls[msr_log_add(log, (struct msr_log_entry){gate, MSR_LOG_CALL + ring, value})] = call;
}
