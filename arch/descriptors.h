/* The window's GDT, IDT and TSS (SDM 3A 3.4.5, 6.14.1 and 7.7). */
#pragma once

#include "lib/base.h"

/* In the order that SYSCALL and SYSRET assume (SDM 3A 5.8.8). Below them lies a copy of the
 * platform firmware's GDT, so that its IDT works until the window's is loaded. */
#define SELECTOR_KERNEL_CODE 0xfd0
#define SELECTOR_KERNEL_DATA 0xfd8
#define SELECTOR_USER_DATA   0xfe3
#define SELECTOR_USER_CODE   0xfeb
/* TR keeps this after the window if it was null before. Firmware that saves and reloads TR skips
 * a selector beyond its own GDT, so this one is far out. */
#define SELECTOR_TSS 0xff0

#define IDT_VECTORS 256

struct __attribute__((packed)) table_register {
    uint16_t limit;
    uint64_t base;
};

struct __attribute__((packed)) tss {
    uint32_t reserved_0;
    uint64_t rsp[3];
    uint64_t reserved_1;
    uint64_t ist[7];
    uint64_t reserved_2;
    uint16_t reserved_3;
    uint16_t io_map_base;
};

/* An IDT gate or a TSS descriptor. */
struct wide_descriptor {
    uint64_t low, high;
};

struct descriptors {
    struct tss tss;
    _Alignas(16) uint64_t gdt[SELECTOR_TSS / sizeof(uint64_t) + 2];
    struct wide_descriptor idt[IDT_VECTORS];
};

struct stack_tops {
    void *from_user, *nmi, *abort;
};

/* In the order that they are loaded. */
enum segment {
    SEGMENT_SS,
    SEGMENT_DS,
    SEGMENT_ES,
    SEGMENT_FS,
    SEGMENT_GS,
    SEGMENT_CS,
    SEGMENTS,
};

/* What the window replaces. It leaves LDTR alone. */
struct descriptor_state {
    struct table_register gdtr, idtr;
    uint16_t selectors[SEGMENTS];
    uint16_t tr;
    uint64_t fs_base, gs_base;
};

void descriptors_init(struct descriptors *descriptors, const struct stack_tops *stacks);
void descriptors_move_nmi_stack(struct descriptors *descriptors, uint64_t top);

/* Makes every maskable interrupt end like a fault, and closes VECTOR_SOFTWARE to ring 3. */
void descriptors_fault_on_interrupts(struct descriptors *descriptors, bool faults);

/* Both run with interrupts off. An NMI finds a working IDT, GDT and stack at every step. */
void descriptors_load(struct descriptors *descriptors, void *gs_base,
                      struct descriptor_state *found);
void descriptors_restore(struct descriptors *descriptors, const struct descriptor_state *found);

/* Whether the selectors in use can be put back from the part of the GDT that the window copies. */
bool descriptors_can_be_borrowed(void);
