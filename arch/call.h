/* Running a workload in ring 0 or ring 3, inside a window.
 *
 * A workload is position-independent assembly in .text that ends in RET. It gets its argument in
 * RDI and a writable page in RSI, and may change every general register but RSP. Ring 3 runs it
 * through an alias of .text, is entered by SYSRET and is left by SYSCALL. Any SYSCALL of the
 * workload's own comes straight back by SYSRET. */
#pragma once

#include "arch/fault.h"

enum ring {
    RING_0 = 0,
    RING_3 = 3,
};

/* An MSR that is written just before a workload and just after it, even if it faults, in the same
 * block of assembly. MSR 0 means none. */
struct gate {
    uint32_t msr;
    uint64_t open, closed;
};

struct call {
    const void *workload;
    uint64_t argument;
    enum ring ring;
    struct gate gate;
    uint64_t result; /* RAX, if the workload returned */
};

/* These return the fault that ended the workload. window_last_fault() says where it was. */
fault_t call_workload(struct call *call);
fault_t user_call(const void *workload, uint64_t argument);
fault_t kernel_call(const void *workload, uint64_t argument);

/* The address at which a ring runs a label in .text. */
uint64_t code_address(const void *label, enum ring ring);

/* Where ring 0 can also run it: in the upper half, as a kernel does. Ring 3 faults there. */
const char *in_upper_half(const void *label);

/* The page in RSI, as ring 0 sees it. */
void *call_data(void);

/* Pages to aim at. All but the first and the last are in the upper half. */
enum target_page {
    TARGET_USER_DATA,   /* call_data() as ring 3 sees it; not executable, given NX */
    TARGET_KERNEL_DATA, /* the same page, for ring 0 only */
    TARGET_SUPERVISOR,  /* present and executable, for ring 0 only; starts with INT3 */
    TARGET_UNMAPPED,
    TARGET_UNCACHED, /* RAM that is mapped as a kernel maps MMIO: ring 0, UC and, given NX, data */
    TARGET_NON_CANONICAL,
};

uint64_t target_address(enum target_page page);

/* Puts a few bytes in the middle of TARGET_SUPERVISOR, and returns their address there. */
uint64_t target_plant(const void *bytes, size_t size);

/* The page-table entry that maps an address, or 0. */
uint64_t page_entry_of(uint64_t address);

/* Gives a case's own top-level table all that the window runs on. The last slot stays the case's.
 */
void share_window_pages(uint64_t *top);

/* Shows page-aligned memory to both rings, as code or as data, from this page on of a further 2
 * MiB. `table` is the page table for those. Returns the address. The second takes them all away. */
uint64_t map_user_pages(uint64_t *table, size_t first_page, const void *memory, size_t size,
                        bool is_code);
void unmap_user_pages(void);

/* Whether an address is in ring 3's alias of .text. */
bool is_user_code(uint64_t address);

/* The page fault that an instruction fetch raises on this CPU, given its other PF_ bits. */
fault_t fault_of_fetch(uint64_t error_code);

/* The ends of the image's code as ring 0 runs it, from linker.ld. */
extern const char text_start[], text_end[];

/* Appends "function+0x12 (image+0x1234)" for code in either ring, or the bare address. */
void code_describe(struct text *text, uint64_t address);

/* Where SYSCALL lands, and the SYSRET that answers it. */
extern const char syscall_entry[], syscall_return_site[];

/* Either ring may raise this vector by INT. Its handler takes no branch but the IRET. */
#define VECTOR_SOFTWARE 0x80
extern const char interrupt_return_site[];

/* Where the window's IDT sends a vector, and whether it sends any to an address. */
uint64_t handler_address(unsigned vector);
bool is_handler_address(uint64_t address);
