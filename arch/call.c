#include "arch/call.h"

#include "arch/cpu.h"
#include "arch/cpuid.h"
#include "arch/symbols.h"
#include "arch/window_memory.h"
#include "lib/string.h"

#define OPCODE_INT3  0xcc
#define PLANT_OFFSET (PAGE_SIZE / 2)
/* Above the sign bit with four levels of paging and with five. */
#define BEYOND_ANY_ADDRESS BIT(60)

static size_t text_size(void)
{
    return (uintptr_t)text_end - (uintptr_t)text_start;
}

void call_map_pages(struct window *window)
{
    struct paging *paging = &window->paging;
    uint64_t no_execute = window->has_nx ? PAGE_NO_EXECUTE : 0;
    uint64_t data = PAGE_USER | PAGE_WRITABLE | no_execute;

    memset(window->supervisor_page, OPCODE_INT3, sizeof window->supervisor_page);
    paging_map(paging, ADDED_USER_STACK, window->user_stack, data);
    paging_map(paging, ADDED_USER_DATA, window->user_data, data);
    paging_map(paging, ADDED_SUPERVISOR, window->supervisor_page, 0);
    paging_map(paging, ADDED_UNCACHED, window->uncached_page, PAGE_UNCACHED | no_execute);
    for (size_t offset = 0; offset < text_size(); offset += PAGE_SIZE)
        paging_map(paging, ADDED_USER_TEXT + offset / PAGE_SIZE, text_start + offset, PAGE_USER);
    for (size_t page = 0; page < STACK_PAGES; page++)
        paging_map(paging, ADDED_STACK + page, window->stack + page * PAGE_SIZE,
                   PAGE_WRITABLE | no_execute);
    for (size_t page = 0; page < NMI_STACK_PAGES; page++)
        paging_map(paging, ADDED_NMI_STACK + page, window->nmi_stack + page * PAGE_SIZE,
                   PAGE_WRITABLE | no_execute);
}

uint64_t code_address(const void *label, enum ring ring)
{
    uint64_t offset = (uintptr_t)label - (uintptr_t)text_start;

    if (ring == RING_0)
        return (uintptr_t)label;
    return added_page_address(this_window(), ADDED_USER_TEXT) + offset;
}

static uint64_t kernel_page_address(enum added_page page)
{
    return this_window()->kernel_alias + page * PAGE_SIZE;
}

const char *in_upper_half(const void *label)
{
    return (const char *)(kernel_page_address(ADDED_USER_TEXT) + (uintptr_t)label -
                          (uintptr_t)text_start);
}

void code_describe(struct text *text, uint64_t address)
{
    uint64_t offset =
        MIN(address - code_address(text_start, RING_0), address - code_address(text_start, RING_3));

    offset = MIN(offset, address - (uintptr_t)in_upper_half(text_start));
    if (offset < text_size())
        symbol_describe(text, text_start + offset);
    else
        text_append(text, "%#lx", address);
}

void *call_data(void)
{
    return this_window()->user_data;
}

uint64_t target_address(enum target_page page)
{
    static const enum added_page pages[] = {
        [TARGET_KERNEL_DATA] = ADDED_USER_DATA,
        [TARGET_SUPERVISOR] = ADDED_SUPERVISOR,
        [TARGET_UNMAPPED] = ADDED_UNMAPPED,
        [TARGET_UNCACHED] = ADDED_UNCACHED,
    };

    if (page == TARGET_USER_DATA)
        return added_page_address(this_window(), ADDED_USER_DATA);
    if (page == TARGET_NON_CANONICAL)
        return kernel_page_address(ADDED_UNMAPPED) ^ BEYOND_ANY_ADDRESS;
    return kernel_page_address(pages[page]);
}

uint64_t target_plant(const void *bytes, size_t size)
{
    memcpy(this_window()->supervisor_page + PLANT_OFFSET, bytes, size);
    /* Code is about to be fetched through another address (SDM 3A 11.6). */
    cpuid(0, 0);
    return target_address(TARGET_SUPERVISOR) + PLANT_OFFSET;
}

uint64_t page_entry_of(uint64_t address)
{
    const struct window *window = this_window();
    unsigned levels = window->paging_levels;

    return paging_walk(paging_root(&window->paging, levels), levels, address);
}

void share_window_pages(uint64_t *top)
{
    const struct window *window = this_window();

    paging_share(&window->paging, window->paging_levels, top);
}

uint64_t map_user_pages(uint64_t *table, size_t first_page, const void *memory, size_t size,
                        bool is_code)
{
    struct window *window = this_window();
    uint64_t flags = is_code ? 0 : PAGE_WRITABLE | (window->has_nx ? PAGE_NO_EXECUTE : 0);

    for (size_t offset = 0; offset < size; offset += PAGE_SIZE)
        paging_map_further(table, first_page + offset / PAGE_SIZE, (const char *)memory + offset,
                           PAGE_USER | flags);
    paging_attach(&window->paging, table);
    write_cr3(read_cr3());
    return window->added_pages + (TABLE_ENTRIES + first_page) * PAGE_SIZE;
}

void unmap_user_pages(void)
{
    paging_attach(&this_window()->paging, NULL);
    write_cr3(read_cr3());
}

bool is_user_code(uint64_t address)
{
    return address - code_address(text_start, RING_3) < text_size();
}

fault_t fault_of_fetch(uint64_t error_code)
{
    return FAULT(VECTOR_PF, error_code | (this_window()->has_nx ? PF_FETCH : 0));
}

/* Makes it look as if user_exit had called the workload. */
static void prepare_user_stack(struct window *window)
{
    size_t top = COUNT_OF(window->user_stack) - 1;

    window->user_stack[top] = code_address(user_exit, RING_3);
    window->entry.user_stack =
        added_page_address(window, ADDED_USER_STACK) + top * sizeof(uint64_t);
    window->entry.user_exit_end = code_address(user_exit_end, RING_3);
}

fault_t call_workload(struct call *call)
{
    uint64_t data = (uintptr_t)call_data();

    if (call->ring == RING_3) {
        prepare_user_stack(this_window());
        data = target_address(TARGET_USER_DATA);
    }
    msr_log_add_call(&this_window()->msr_log, call->gate.msr, call->gate.open, call->ring,
                     (struct logged_call){call->workload, call->argument});
    return enter_workload(call, code_address(call->workload, call->ring), data);
}

fault_t user_call(const void *workload, uint64_t argument)
{
    struct call call = {.workload = workload, .argument = argument, .ring = RING_3};

    return call_workload(&call);
}

fault_t kernel_call(const void *workload, uint64_t argument)
{
    struct call call = {.workload = workload, .argument = argument, .ring = RING_0};

    return call_workload(&call);
}
