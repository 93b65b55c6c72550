#include "arch/descriptors.h"

#include "arch/entry.h"
#include "arch/msr.h"
#include "lib/string.h"

#define DESCRIPTOR_TYPE(type) ((uint64_t)(type) << 40) /* with the S bit */
#define DESCRIPTOR_DPL(ring)  ((uint64_t)(ring) << 45)
#define DESCRIPTOR_PRESENT    BIT(47)
#define DESCRIPTOR_LONG       BIT(53)
#define DESCRIPTOR_4_GIB      (BITS(15, 0) | BITS(51, 48) | BIT(55))
#define DESCRIPTOR_BIG        BIT(54)

#define TYPE_BITS           DESCRIPTOR_TYPE(0x1f)
#define TYPE_CODE           DESCRIPTOR_TYPE(0x1b)
#define TYPE_DATA           DESCRIPTOR_TYPE(0x13)
#define TYPE_TSS            DESCRIPTOR_TYPE(0x09)
#define TYPE_INTERRUPT_GATE DESCRIPTOR_TYPE(0x0e)
#define TSS_BUSY            DESCRIPTOR_TYPE(0x02)
#define TYPE_IS_SEGMENT     DESCRIPTOR_TYPE(0x10)
#define TYPE_EXECUTABLE     DESCRIPTOR_TYPE(0x08)
#define TYPE_READ_WRITE     DESCRIPTOR_TYPE(0x02) /* data can be written, and code can be read */

#define CODE_SEGMENT (DESCRIPTOR_PRESENT | DESCRIPTOR_4_GIB | DESCRIPTOR_LONG | TYPE_CODE)
#define DATA_SEGMENT (DESCRIPTOR_PRESENT | DESCRIPTOR_4_GIB | DESCRIPTOR_BIG | TYPE_DATA)

#define SELECTOR_RPL    BITS(1, 0)
#define SELECTOR_IN_LDT BIT(2)

#define GDT_INDEX(selector) ((selector) / sizeof(uint64_t))

/* An NMI can arrive between SYSRET and the change of stack before it, and an abort on any stack. */
enum ist {
    IST_NONE,
    IST_NMI,
    IST_ABORT,
};

static struct wide_descriptor interrupt_gate(uint64_t offset, enum ist ist, unsigned ring)
{
    return (struct wide_descriptor){
        .low = bit_field(offset, 15, 0) | SELECTOR_KERNEL_CODE << 16 | (uint64_t)ist << 32 |
               TYPE_INTERRUPT_GATE | DESCRIPTOR_DPL(ring) | DESCRIPTOR_PRESENT |
               bit_field(offset, 31, 16) << 48,
        .high = offset >> 32,
    };
}

static void fill_gdt(uint64_t *gdt, const struct tss *tss)
{
    uint64_t base = (uintptr_t)tss;

    gdt[GDT_INDEX(SELECTOR_KERNEL_CODE)] = CODE_SEGMENT;
    gdt[GDT_INDEX(SELECTOR_KERNEL_DATA)] = DATA_SEGMENT;
    gdt[GDT_INDEX(SELECTOR_USER_DATA)] = DATA_SEGMENT | DESCRIPTOR_DPL(3);
    gdt[GDT_INDEX(SELECTOR_USER_CODE)] = CODE_SEGMENT | DESCRIPTOR_DPL(3);
    gdt[GDT_INDEX(SELECTOR_TSS)] = (sizeof *tss - 1) | bit_field(base, 23, 0) << 16 | TYPE_TSS |
                                   DESCRIPTOR_PRESENT | bit_field(base, 31, 24) << 56;
    gdt[GDT_INDEX(SELECTOR_TSS) + 1] = base >> 32;
}

uint64_t handler_address(unsigned vector)
{
    if (vector == VECTOR_NMI)
        return (uintptr_t)nmi_entry;
    if (vector >= EXCEPTION_VECTORS)
        return (uintptr_t)interrupt_entry;
    return (uintptr_t)exception_stubs + (size_t)vector * EXCEPTION_STUB_SIZE;
}

bool is_handler_address(uint64_t address)
{
    uint64_t vector = (address - (uintptr_t)exception_stubs) / EXCEPTION_STUB_SIZE;

    return address == (uintptr_t)nmi_entry ||
           address == handler_address((unsigned)MIN(vector, EXCEPTION_VECTORS));
}

static enum ist stack_for(unsigned vector)
{
    if (vector == VECTOR_NMI)
        return IST_NMI;
    return vector == VECTOR_DF || vector == VECTOR_MC ? IST_ABORT : IST_NONE;
}

static struct wide_descriptor usual_gate(unsigned vector)
{
    bool open_to_user = vector == VECTOR_BP || vector == VECTOR_SOFTWARE;

    return interrupt_gate(handler_address(vector), stack_for(vector),
                          open_to_user ? RING_3 : RING_0);
}

/* The usual handler would return with interrupts off. */
void descriptors_fault_on_interrupts(struct descriptors *descriptors, bool faults)
{
    struct wide_descriptor gate = interrupt_gate((uintptr_t)interrupt_as_fault, IST_NONE, RING_0);

    for (unsigned vector = EXCEPTION_VECTORS; vector < IDT_VECTORS; vector++)
        descriptors->idt[vector] = faults ? gate : usual_gate(vector);
}

void descriptors_init(struct descriptors *descriptors, const struct stack_tops *stacks)
{
    struct tss *tss = &descriptors->tss;

    tss->rsp[0] = (uintptr_t)stacks->from_user;
    /* During the swap, the platform firmware's NMI gate may name any of them. */
    for (size_t i = 0; i < COUNT_OF(tss->ist); i++)
        tss->ist[i] = (uintptr_t)stacks->nmi;
    tss->ist[IST_ABORT - 1] = (uintptr_t)stacks->abort;
    tss->io_map_base = sizeof *tss;
    fill_gdt(descriptors->gdt, tss);
    for (unsigned vector = 0; vector < IDT_VECTORS; vector++)
        descriptors->idt[vector] = usual_gate(vector);
}

/* The CPU reads the entry, so it is written in one piece, and in order with the loads of CR3. */
void descriptors_move_nmi_stack(struct descriptors *descriptors, uint64_t top)
{
    __asm__ volatile("mov %1, %0" : "=m"(descriptors->tss.ist[IST_NMI - 1]) : "r"(top) : "memory");
}

static void load_gdt(struct table_register gdtr)
{
    __asm__ volatile("lgdt %0" : : "m"(gdtr) : "memory");
}

static void load_idt(struct table_register idtr)
{
    __asm__ volatile("lidt %0" : : "m"(idtr) : "memory");
}

static void load_task_register(uint16_t selector)
{
    __asm__ volatile("ltr %0" : : "r"(selector) : "memory");
}

static void load_segment(enum segment segment, uint16_t selector)
{
    if (segment == SEGMENT_SS)
        __asm__ volatile("mov %0, %%ss" : : "r"(selector) : "memory");
    else if (segment == SEGMENT_DS)
        __asm__ volatile("mov %0, %%ds" : : "r"(selector) : "memory");
    else if (segment == SEGMENT_ES)
        __asm__ volatile("mov %0, %%es" : : "r"(selector) : "memory");
    else if (segment == SEGMENT_FS)
        __asm__ volatile("mov %0, %%fs" : : "r"(selector) : "memory");
    else if (segment == SEGMENT_GS)
        __asm__ volatile("mov %0, %%gs" : : "r"(selector) : "memory");
    else
        __asm__ volatile("push %0; lea 1f(%%rip), %%rax; push %%rax; lretq; 1:"
                         :
                         : "r"((uint64_t)selector)
                         : "rax", "memory");
}

/* A descriptor's type and flags in their places, or 0 if the selector does not reach one. */
static uint64_t access_rights(uint16_t selector)
{
    uint32_t rights = 0;
    bool reached;

    __asm__ volatile("lar %2, %0"
                     : "+r"(rights), "=@ccz"(reached)
                     : "r"((uint32_t)selector)
                     : "memory");
    return reached ? (uint64_t)rights << 32 : 0;
}

/* A register keeps working after its descriptor has left the table, but cannot be loaded with
 * the same selector again (SDM 3A 3.4.3, and 5.4 to 5.7 for the checks). */
static bool is_stale(enum segment segment, uint16_t selector)
{
    const uint64_t usable = DESCRIPTOR_PRESENT | TYPE_IS_SEGMENT;
    const uint64_t kind = TYPE_EXECUTABLE | DESCRIPTOR_DPL(3);
    uint64_t rights = access_rights(selector);

    if (selector <= SELECTOR_RPL)
        return segment == SEGMENT_CS;
    if ((rights & usable) != usable)
        return true;
    if (segment == SEGMENT_CS)
        return (rights & (kind | DESCRIPTOR_LONG | DESCRIPTOR_BIG)) !=
               (TYPE_EXECUTABLE | DESCRIPTOR_LONG);
    if (segment == SEGMENT_SS)
        return (rights & (kind | TYPE_READ_WRITE)) != TYPE_READ_WRITE;
    return (rights & (TYPE_EXECUTABLE | TYPE_READ_WRITE)) == TYPE_EXECUTABLE;
}

static bool is_in_copy(uint16_t selector)
{
    return !(selector & SELECTOR_IN_LDT) && GDT_INDEX(selector) && selector < SELECTOR_KERNEL_CODE;
}

/* UEFI's segments are flat, so a flat descriptor stands in for one that is gone. Where the copy
 * has no place for it, a null selector works as well in 64-bit mode (SDM 3A 3.4.4). */
static void restore_segment(uint64_t *gdt, enum segment segment, uint16_t selector)
{
    if (!is_stale(segment, selector)) {
        load_segment(segment, selector);
    } else if (is_in_copy(selector)) {
        uint64_t copied = gdt[GDT_INDEX(selector)];

        gdt[GDT_INDEX(selector)] = (segment == SEGMENT_CS ? CODE_SEGMENT : DATA_SEGMENT) |
                                   DESCRIPTOR_DPL(selector & SELECTOR_RPL);
        load_segment(segment, selector);
        gdt[GDT_INDEX(selector)] = copied;
    } else {
        load_segment(segment, 0);
    }
}

static void save(struct descriptor_state *found)
{
    uint16_t *in = found->selectors;

    __asm__ volatile("sgdt %0; sidt %1; str %2"
                     : "=m"(found->gdtr), "=m"(found->idtr), "=m"(found->tr));
    __asm__ volatile("mov %%cs, %0; mov %%ss, %1; mov %%ds, %2"
                     : "=r"(in[SEGMENT_CS]), "=r"(in[SEGMENT_SS]), "=r"(in[SEGMENT_DS]));
    __asm__ volatile("mov %%es, %0; mov %%fs, %1; mov %%gs, %2"
                     : "=r"(in[SEGMENT_ES]), "=r"(in[SEGMENT_FS]), "=r"(in[SEGMENT_GS]));
    found->fs_base = rdmsr(IA32_FS_BASE);
    found->gs_base = rdmsr(IA32_GS_BASE);
}

void descriptors_load(struct descriptors *descriptors, void *gs_base,
                      struct descriptor_state *found)
{
    /* A null GS keeps its base in ring 3, so no entry needs SWAPGS. */
    static const uint16_t own[SEGMENTS] = {
        [SEGMENT_SS] = SELECTOR_KERNEL_DATA,
        [SEGMENT_CS] = SELECTOR_KERNEL_CODE,
    };

    save(found);
    memcpy(descriptors->gdt, (const void *)found->gdtr.base,
           MIN(found->gdtr.limit + 1, SELECTOR_KERNEL_CODE));
    descriptors->gdt[GDT_INDEX(SELECTOR_TSS)] &= ~TSS_BUSY;
    load_gdt((struct table_register){sizeof descriptors->gdt - 1, (uintptr_t)descriptors->gdt});
    for (enum segment segment = 0; segment < SEGMENTS; segment++)
        load_segment(segment, own[segment]);
    wrmsr(IA32_GS_BASE, (uintptr_t)gs_base);
    load_task_register(SELECTOR_TSS);
    load_idt((struct table_register){sizeof descriptors->idt - 1, (uintptr_t)descriptors->idt});
}

/* LTR raises #GP for a null selector, and for the one that an earlier window left behind. It wants
 * the busy bit clear and then sets it. The firmware's GDT may be read-only, so the copy serves. */
static void restore_task_register(struct descriptors *descriptors,
                                  const struct descriptor_state *found)
{
    size_t index = GDT_INDEX(found->tr);
    size_t last_byte = index * sizeof(uint64_t) + sizeof(struct wide_descriptor) - 1;

    if (!index || last_byte > found->gdtr.limit || last_byte >= SELECTOR_KERNEL_CODE)
        return;
    descriptors->gdt[index] &= ~TSS_BUSY;
    if ((descriptors->gdt[index] & (TYPE_BITS | DESCRIPTOR_PRESENT)) ==
        (TYPE_TSS | DESCRIPTOR_PRESENT))
        load_task_register(found->tr);
}

void descriptors_restore(struct descriptors *descriptors, const struct descriptor_state *found)
{
    load_idt(found->idtr);
    restore_task_register(descriptors, found);
    for (enum segment segment = 0; segment < SEGMENTS; segment++)
        restore_segment(descriptors->gdt, segment, found->selectors[segment]);
    wrmsr(IA32_FS_BASE, found->fs_base);
    wrmsr(IA32_GS_BASE, found->gs_base);
    load_gdt(found->gdtr);
}

static bool can_restore(enum segment segment, uint16_t selector)
{
    if (is_stale(segment, selector))
        return segment != SEGMENT_CS || is_in_copy(selector);
    return selector & SELECTOR_IN_LDT || selector < SELECTOR_KERNEL_CODE;
}

bool descriptors_can_be_borrowed(void)
{
    struct descriptor_state found;

    save(&found);
    for (enum segment segment = 0; segment < SEGMENTS; segment++)
        if (!can_restore(segment, found.selectors[segment]))
            return false;
    return found.tr == SELECTOR_TSS ||
           found.tr + sizeof(struct wide_descriptor) <= SELECTOR_KERNEL_CODE;
}
