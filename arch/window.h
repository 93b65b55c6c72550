/* The measurement window: interrupts off, and a private GDT, IDT, TSS, stacks and page tables.
 * Each CPU has its own, which code inside reaches through GS. */
#pragma once

#include "arch/fault.h"

struct window;

typedef void window_body(void *context);

/* Why this CPU cannot open a window, or NULL if it can. */
const char *window_obstacle(void);

/* The start of a window's memory is never freed: the task register may keep pointing into it. */
#define WINDOW_LASTING_SIZE PAGE_SIZE

/* Takes zeroed, page-aligned, identity-mapped memory. */
void window_init(struct window *window);

/* Opens the window, runs the body as window_try() does, and puts back what it found.
 * The body's stack has a guard, and addresses on it mean nothing to another CPU. */
fault_t window_run(struct window *window, window_body *body, void *context);

/* Everything below works only inside a window. */

/* Runs the body, and returns the exception that cut it short, if nothing nearer caught it. */
fault_t window_try(window_body *body, void *context);

/* Returns at once from the innermost window_try(), with NO_FAULT. Not for NMI handlers. */
_Noreturn void window_abandon(void);

/* Every fault replaces it, a probe's too. */
const struct fault_site *window_last_fault(void);

/* What the CPU pushes for an interrupt (SDM 3A 6.14.2). */
struct interrupt_frame {
    uint64_t rip, cs, rflags, rsp, ss;
};

typedef void nmi_handler(void *context, const struct interrupt_frame *frame);

/* NULL, the default, only counts NMIs. The handler is dropped when a window_try() ends. */
void window_on_nmi(nmi_handler *handler, void *context);

/* The NMIs taken since the window opened. */
uint64_t window_nmi_count(void);

/* Makes every exception and NMI write this MSR before its handler takes a branch, which is how
 * to stop the LBR. Nothing writes it back. MSR 0 cancels, and so does the end of a window_try(). */
void window_write_on_entry(uint32_t msr, uint64_t value);

/* Lets ring 3 go on after so many #UD or #PF, each from an instruction of two bytes. Returns how
 * many the previous call had left. The end of a window_try() cancels it. */
uint64_t window_step_over_faults(uint64_t count);

/* While it is on, ring 3 runs with interrupts on, and one ends a workload with FAULT_INTERRUPTED.
 * The caller holds off those that it does not want, and turns this off again. */
void window_interrupt_workloads(bool is_on);
