#include "arch/paging.h"

#define PAGE_OFFSET_BITS 12
#define TABLE_INDEX_BITS 9
#define FIRST_UPPER_SLOT (TABLE_ENTRIES / 2)
#define LAST_SLOT        (TABLE_ENTRIES - 1)

/* Accessed and Dirty start out set: setting them takes an assist, which counters can see. */
void paging_map_further(uint64_t *table, size_t page, const void *memory, uint64_t flags)
{
    table[page] = (uintptr_t)memory | flags | PAGE_PRESENT | PAGE_ACCESSED | PAGE_DIRTY;
}

void paging_map(struct paging *paging, size_t page, const void *memory, uint64_t flags)
{
    paging_map_further(paging->tables[0], page, memory, flags);
}

/* The lower half comes first, because that is where user programs live. The last slot is left to
 * cases that map the top of the address space. */
static size_t spare_slot(const uint64_t *top)
{
    for (size_t step = 0; step < LAST_SLOT; step++) {
        size_t slot = step < FIRST_UPPER_SLOT ? FIRST_UPPER_SLOT - 1 - step : step;

        if (!(top[slot] & PAGE_PRESENT))
            return slot;
    }
    /* Some firmware fills every slot. An address in the upper half cannot equal a physical one,
     * so UEFI's identity map has no use for this one. */
    return FIRST_UPPER_SLOT;
}

static uint64_t pointer_to(const uint64_t *table)
{
    return (uintptr_t)table | PAGE_PRESENT | PAGE_WRITABLE | PAGE_USER | PAGE_ACCESSED;
}

void paging_attach(struct paging *paging, const uint64_t *table)
{
    paging->tables[1][1] = table ? pointer_to(table) : 0;
}

static uint64_t slot_address(size_t slot, unsigned levels)
{
    unsigned width = PAGE_OFFSET_BITS + levels * TABLE_INDEX_BITS;

    return sign_extend((uint64_t)slot << (width - TABLE_INDEX_BITS), width);
}

uint64_t paging_inherit(struct paging *paging, const uint64_t *inherited, unsigned levels)
{
    unsigned top = levels - 1;
    size_t slot = spare_slot(inherited);

    for (unsigned level = 1; level < top; level++)
        paging->tables[level][0] = pointer_to(paging->tables[level - 1]);
    /* Some firmware opens its pages to ring 3, and cases count on a fault there. */
    for (size_t each = 0; each < TABLE_ENTRIES; each++)
        paging->tables[top][each] = inherited[each] & ~PAGE_USER;
    paging->tables[top][slot] = pointer_to(paging->tables[top - 1]);
    return slot_address(slot, levels);
}

/* Without a free slot it borrows one as spare_slot() does. Only the added pages' is a user's. */
static size_t kernel_slot(const uint64_t *top)
{
    for (size_t slot = FIRST_UPPER_SLOT; slot < LAST_SLOT; slot++) {
        if (!(top[slot] & PAGE_PRESENT))
            return slot;
    }
    return top[FIRST_UPPER_SLOT] & PAGE_USER ? FIRST_UPPER_SLOT + 1 : FIRST_UPPER_SLOT;
}

uint64_t paging_add_kernel_alias(struct paging *paging, unsigned levels)
{
    uint64_t *top = paging->tables[levels - 1];
    size_t slot = kernel_slot(top);

    for (unsigned level = 1; level < levels - 1; level++)
        paging->tables[level][LAST_SLOT] = pointer_to(paging->tables[level - 1]) & ~PAGE_USER;
    top[slot] = pointer_to(paging->tables[levels - 2]) & ~PAGE_USER;
    return slot_address(slot + 1, levels) - TABLE_ENTRIES * PAGE_SIZE;
}

void paging_share(const struct paging *paging, unsigned levels, uint64_t *other_top)
{
    const uint64_t *top = paging->tables[levels - 1];

    for (size_t slot = 0; slot < TABLE_ENTRIES; slot++)
        if (slot < FIRST_UPPER_SLOT || top[slot] & PAGE_USER)
            other_top[slot] = top[slot];
}

uint64_t paging_root(const struct paging *paging, unsigned levels)
{
    return (uintptr_t)paging->tables[levels - 1];
}

uint64_t paging_walk(uint64_t root, unsigned levels, uint64_t address)
{
    unsigned shift = PAGE_OFFSET_BITS + levels * TABLE_INDEX_BITS;
    uint64_t entry = root;

    if (sign_extend(address, shift) != address)
        return 0;
    do {
        shift -= TABLE_INDEX_BITS;
        entry = ((const uint64_t *)(entry & PAGE_FRAME))[(address >> shift) % TABLE_ENTRIES];
        if (!(entry & PAGE_PRESENT))
            return 0;
    } while (shift > PAGE_OFFSET_BITS && !(entry & PAGE_LARGE));
    return entry;
}
