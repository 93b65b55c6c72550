#include "arch/window.h"

#include "arch/cpu.h"
#include "arch/cpuid.h"
#include "arch/msr.h"
#include "arch/obstacles.h"
#include "arch/window_memory.h"

#define END_OF(array) ((array) + COUNT_OF(array))

/* Ring 0 reads and runs user pages here, and no global TLB entry may hide an added page. */
#define CR4_OFF_IN_WINDOW (CR4_SMEP | CR4_SMAP | CR4_PKE | CR4_PGE)

/* SYSRET finds the user's data and code segments after the selector in bits 63:48. */
#define STAR_SELECTORS                                                                             \
    ((uint64_t)(SELECTOR_USER_DATA - 8) << 48 | (uint64_t)SELECTOR_KERNEL_CODE << 32)

struct found_state {
    uint64_t rflags, cr3, cr4;
    uint64_t efer, star, lstar, fmask;
    struct descriptor_state descriptors;
};

const char *window_obstacle(void)
{
    if (!descriptors_can_be_borrowed())
        return "the platform firmware uses selectors too far into its GDT";
    return obstacle_in_cr4(read_cr4());
}

void window_init(struct window *window)
{
    struct stack_tops stacks = {
        .from_user = END_OF(window->from_user_stack),
        .nmi = END_OF(window->nmi_stack),
        .abort = END_OF(window->abort_stack),
    };

    window->has_nx = cpuid(CPUID_EXTENDED_FEATURES, 0).edx & CPUID_80000001_EDX_NX;
    descriptors_init(&window->descriptors, &stacks);
    call_map_pages(window);
}

static uint64_t exchange_msr(uint32_t msr, uint64_t value)
{
    uint64_t found = rdmsr(msr);

    wrmsr(msr, value);
    return found;
}

static void enter(struct window *window, struct found_state *found)
{
    found->rflags = read_rflags();
    disable_interrupts();
    window->entry = (struct entry_state){
        .window = window, .msr_log = &window->msr_log, .user_rflags = RFLAGS_QUIET};
    descriptors_load(&window->descriptors, &window->entry, &found->descriptors);

    found->efer = rdmsr(IA32_EFER);
    wrmsr(IA32_EFER, found->efer | EFER_SCE | (window->has_nx ? EFER_NXE : 0));
    found->star = exchange_msr(IA32_STAR, STAR_SELECTORS);
    found->lstar = exchange_msr(IA32_LSTAR, (uintptr_t)syscall_entry);
    found->fmask = exchange_msr(IA32_FMASK, RFLAGS_TF | RFLAGS_IF | RFLAGS_DF);

    /* The firmware may change its tables between windows, so each one inherits them afresh. */
    found->cr3 = read_cr3();
    found->cr4 = read_cr4();
    window->paging_levels = found->cr4 & CR4_LA57 ? 5 : 4;
    window->added_pages = paging_inherit(
        &window->paging, (const uint64_t *)(found->cr3 & PAGE_FRAME), window->paging_levels);
    window->kernel_alias = paging_add_kernel_alias(&window->paging, window->paging_levels);
    /* Without MCE, a machine check shuts the CPU down. */
    write_cr4((found->cr4 & ~CR4_OFF_IN_WINDOW) | CR4_MCE);
    write_cr3(paging_root(&window->paging, window->paging_levels));
    /* The same memory, at the address that has a guard below it. */
    descriptors_move_nmi_stack(&window->descriptors,
                               added_page_address(window, ADDED_NMI_STACK_END));
}

static void leave(struct window *window, const struct found_state *found)
{
    descriptors_move_nmi_stack(&window->descriptors, (uintptr_t)END_OF(window->nmi_stack));
    write_cr3(found->cr3);
    write_cr4(found->cr4);
    wrmsr(IA32_FMASK, found->fmask);
    wrmsr(IA32_LSTAR, found->lstar);
    wrmsr(IA32_STAR, found->star);
    wrmsr(IA32_EFER, found->efer);
    descriptors_restore(&window->descriptors, &found->descriptors);
    if (found->rflags & RFLAGS_IF)
        enable_interrupts();
}

struct attempted_body {
    window_body *body;
    void *context;
};

/* What a body installed may point into its stack. */
static void drop_handlers(struct entry_state *entry)
{
    entry->faults_to_step_over = 0;
    entry->nmi_handler = NULL;
    entry->entry_msr = 0;
}

static void run_as_try(void *context)
{
    const struct attempted_body *attempted = context;
    struct entry_state *entry = &this_window()->entry;

    entry->try_catcher = entry->catcher;
    attempted->body(attempted->context);
    drop_handlers(entry);
}

fault_t window_run(struct window *window, window_body *body, void *context)
{
    struct found_state found;

    enter(window, &found);
    fault_t fault = catch_faults_on_stack(run_as_try, &(struct attempted_body){body, context},
                                          (void *)added_page_address(window, ADDED_STACK_END));
    leave(window, &found);
    return fault;
}

fault_t window_try(window_body *body, void *context)
{
    struct entry_state *entry = &this_window()->entry;
    struct catcher *outer = entry->try_catcher;
    fault_t fault = catch_faults(run_as_try, &(struct attempted_body){body, context});

    entry->try_catcher = outer;
    return fault;
}

void window_abandon(void)
{
    struct entry_state *entry = &this_window()->entry;

    drop_handlers(entry);
    unwind(entry->try_catcher, NO_FAULT);
}

static bool lies_in(const struct window *window, uint64_t address, enum added_page first,
                    enum added_page end)
{
    return address >= added_page_address(window, first) &&
           address < added_page_address(window, end);
}

static bool on_nmi_stack(const struct window *window, uint64_t address)
{
    return lies_in(window, address, ADDED_NMI_STACK, ADDED_NMI_STACK_END);
}

/* The page fault finds no stack either, so it becomes a double fault. */
static bool overflowed_stack(const struct window *window, const struct exception_frame *frame)
{
    return (frame->vector == VECTOR_DF || frame->vector == VECTOR_PF) &&
           (lies_in(window, read_cr2(), ADDED_STACK_GUARD, ADDED_STACK) ||
            lies_in(window, read_cr2(), ADDED_STACK_END, ADDED_NMI_STACK));
}

static struct fault_site site_of(const struct window *window, const struct exception_frame *frame)
{
    const char *at = (const char *)frame->interrupted.rip;
    bool write = at == msr_write_site || at == gate_open_site || at == gate_close_site;

    return (struct fault_site){
        .rip = frame->interrupted.rip,
        .address = frame->vector == VECTOR_PF ? read_cr2() : 0,
        .ring = frame->interrupted.cs & RING_3,
        .overflowed_stack = overflowed_stack(window, frame),
        .msr.refused = frame->vector == VECTOR_GP && (write || at == msr_read_site),
        .msr.write = write,
        .msr.index = (uint32_t)frame->rcx,
        .msr.value = frame->rdx << 32 | (uint32_t)frame->rax,
    };
}

void exception_dispatch(const struct exception_frame *frame)
{
    struct window *window = this_window();
    struct entry_state *entry = &window->entry;
    fault_t fault = FAULT(frame->vector, frame->error_code);
    struct catcher *catcher = entry->catcher;

    window->last_fault = site_of(window, frame);
    if (frame->vector == VECTOR_MC)
        window->last_fault.machine_check = machine_check_acknowledge();
    /* Neither is ever the answer to a probe or a workload. */
    if (frame->vector == VECTOR_MC || window->last_fault.overflowed_stack)
        catcher = entry->try_catcher;
    /* A probe inside an NMI handler: IRET would let the next NMI in on top of it. */
    if (on_nmi_stack(window, (uintptr_t)catcher))
        unwind(catcher, fault);
    /* Neither a gate's fault nor an NMI handler's belongs to the workload that was running. */
    if (window->last_fault.msr.refused || on_nmi_stack(window, frame->interrupted.rsp))
        catcher = entry->try_catcher;
    if (catcher == entry->try_catcher)
        drop_handlers(entry);
    unwind_by_iret(catcher, fault);
}

const struct fault_site *window_last_fault(void)
{
    return &this_window()->last_fault;
}

/* NMIs read these fields between any two stores. */
static volatile struct entry_state *shared_with_nmis(void)
{
    return &this_window()->entry;
}

void window_on_nmi(nmi_handler *handler, void *context)
{
    volatile struct entry_state *entry = shared_with_nmis();

    entry->nmi_handler = NULL;
    entry->nmi_context = context;
    entry->nmi_handler = handler;
}

uint64_t window_nmi_count(void)
{
    return shared_with_nmis()->nmi_count;
}

uint64_t window_step_over_faults(uint64_t count)
{
    volatile struct entry_state *entry = shared_with_nmis();
    uint64_t left = entry->faults_to_step_over;

    entry->faults_to_step_over = count;
    return left;
}

void window_interrupt_workloads(bool is_on)
{
    struct window *window = this_window();

    window->entry.user_rflags = RFLAGS_QUIET | (is_on ? RFLAGS_IF : 0);
    descriptors_fault_on_interrupts(&window->descriptors, is_on);
}

void window_write_on_entry(uint32_t msr, uint64_t value)
{
    volatile struct entry_state *entry = shared_with_nmis();

    entry->entry_msr = 0;
    entry->entry_value = value;
    entry->entry_msr = msr;
}
