/* The registers as a case had programmed them for one measurement, worked out from the MSR log.
 * Nothing here touches the hardware. */
#pragma once

#include "arch/msr_log.h"
#include "drivers/pmu/pmu.h"

#define SETUP_REGISTERS 48
#define NO_COUNTER      64U

struct setup_register {
    uint32_t msr;
    bool is_unwritten; /* the case only read it, and the value is what it held */
    bool faults, reads_otherwise;
    uint64_t value, read;
};

struct setup {
    size_t count;
    struct setup_register registers[SETUP_REGISTERS]; /* in the order of their writes */
    struct logged_call call; /* without a workload if the measurement ran none */
    unsigned ring;
    uint64_t left_out; /* the counters that ran too, and that setup_narrow() took out */
};

/* Takes the latest measurement in which the counter was on, or with NO_COUNTER the latest of all.
 * What was off at the time is left out. */
void setup_from_log(struct setup *setup, const struct pmu *pmu, const struct msr_log *log,
                    unsigned counter);

/* The counters that it switches on locally. */
uint64_t setup_counters(struct setup *setup, const struct pmu *pmu);

/* Whether this register is the counter or its selector. */
bool is_register_of(const struct pmu *pmu, uint32_t msr, unsigned counter);

/* The counters that a check on this one needs, if the counter is at fault by itself. They include
 * one peer that counts the same event, unless the workload fixes the count. They are all that ran
 * if any can act on another, or if the count means something only beside the others. */
uint64_t setup_needed_by(struct setup *setup, const struct pmu *pmu, unsigned counter);

/* Takes out every other counter, and its part of the shared controls. */
void setup_narrow(struct setup *setup, const struct pmu *pmu, uint64_t kept);

bool setup_was_measured(const struct msr_log *log);

/* NULL if it has no such register. */
struct setup_register *setup_find(struct setup *setup, uint32_t msr);

/* Adds a register, with the last value in the log that is not 0. It goes first, so that the write
 * that starts the measurement stays last. A full setup loses its oldest. */
struct setup_register *setup_include(struct setup *setup, const struct msr_log *log, uint32_t msr);
