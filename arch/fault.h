/* Exceptions as values. */
#pragma once

#include "arch/machine_check.h"
#include "lib/base.h"
#include "lib/text.h"

/* SDM 3A table 6-1. */
enum vector {
    VECTOR_DE = 0,
    VECTOR_NMI = 2,
    VECTOR_BP = 3,
    VECTOR_UD = 6,
    VECTOR_DF = 8,
    VECTOR_GP = 13,
    VECTOR_PF = 14,
    VECTOR_MC = 18,
    EXCEPTION_VECTORS = 32,
    VECTOR_ANY_INTERRUPT = EXCEPTION_VECTORS, /* see window_interrupt_workloads() */
};

/* The error code of a page fault (SDM 3A 4.7). */
#define PF_PRESENT BIT(0)
#define PF_WRITE   BIT(1)
#define PF_USER    BIT(2)
#define PF_FETCH   BIT(4) /* reported only where the CPU offers NX: see fault_of_fetch() */

/* A vector and its error code, to be compared with ==. Only NO_FAULT is false. */
typedef uint64_t fault_t;

#define NO_FAULT            ((fault_t)0)
#define FAULT(vector, code) (BIT(63) | (fault_t)(vector) << 32 | (uint32_t)(code))
#define FAULT_GP            FAULT(VECTOR_GP, 0)
#define FAULT_INTERRUPTED   FAULT(VECTOR_ANY_INTERRUPT, 0)
#define FAULT_UD            FAULT(VECTOR_UD, 0)

static inline unsigned fault_vector(fault_t fault)
{
    return (unsigned)bit_field(fault, 39, 32);
}

/* Where a fault happened. */
struct fault_site {
    uint64_t rip;
    uint64_t address; /* CR2, for a page fault */
    unsigned ring;
    bool overflowed_stack;
    struct machine_check machine_check; /* for #MC */
    /* Set if msr_read(), msr_write() or a gate raised it. */
    struct {
        bool refused, write;
        uint32_t index;
        uint64_t value;
    } msr;
};

/* Appends "#GP(0x0)", "#UD" or "no fault". */
void fault_describe(struct text *text, fault_t fault);

/* Appends what more the site says of the cause, after a comma, if anything. */
void fault_describe_cause(struct text *text, fault_t fault, const struct fault_site *site);
