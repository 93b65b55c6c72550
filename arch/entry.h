/* What the C and the assembly in arch/ share. arch/entry.inc mirrors the structures. */
#pragma once

#include "arch/call.h"
#include "arch/msr_log.h"
#include "arch/window.h"

/* A place on the stack that a fault can unwind to. */
struct catcher;

/* GS points here. */
struct entry_state {
    struct window *window;
    struct catcher *catcher;     /* the innermost */
    struct catcher *try_catcher; /* the innermost window_try()'s */
    nmi_handler *nmi_handler;
    void *nmi_context;
    uint64_t nmi_count;
    uint64_t entry_msr, entry_value;
    uint64_t user_stack; /* holds the address of user_exit */
    uint64_t user_exit_end;
    struct msr_log *msr_log;
    uint64_t faults_to_step_over;
    uint64_t user_rflags;
};

struct exception_frame {
    uint64_t vector, rdx, rcx, rax, error_code;
    struct interrupt_frame interrupted;
};

#define EXCEPTION_STUB_SIZE 128

/* entry.asm */
extern const char exception_stubs[], nmi_entry[], interrupt_entry[], interrupt_as_fault[];
fault_t catch_faults(window_body *body, void *context);
fault_t catch_faults_on_stack(window_body *body, void *context, void *stack_top);
_Noreturn void unwind(struct catcher *catcher, fault_t fault);
_Noreturn void unwind_by_iret(struct catcher *catcher, fault_t fault);

/* call.asm. It takes the addresses of the workload and its page as the call's ring sees them. */
fault_t enter_workload(struct call *call, uint64_t workload, uint64_t data);
extern const char user_exit[], user_exit_end[];

/* The instructions whose #GP is the hardware's fault. */
extern const char msr_read_site[], msr_write_site[], gate_open_site[], gate_close_site[];

/* Called by entry.asm. */
_Noreturn void exception_dispatch(const struct exception_frame *frame);

_Static_assert(sizeof(struct entry_state) == 104, "arch/entry.inc mirrors struct entry_state");
_Static_assert(offsetof(struct call, result) == 48, "arch/entry.inc mirrors struct call");
