/* The window's page tables: the firmware's top level, and one more branch (SDM 3A 4.5). */
#pragma once

#include "lib/base.h"

#define TABLE_ENTRIES     512
#define MAX_PAGING_LEVELS 5

#define PAGE_PRESENT    BIT(0)
#define PAGE_WRITABLE   BIT(1)
#define PAGE_USER       BIT(2)
#define PAGE_PWT        BIT(3)
#define PAGE_PCD        BIT(4)
#define PAGE_ACCESSED   BIT(5)
#define PAGE_DIRTY      BIT(6)
#define PAGE_LARGE      BIT(7) /* PS, in any table but the lowest */
#define PAGE_FRAME      BITS(51, 12)
#define PAGE_NO_EXECUTE BIT(63)

/* PAT entry 3, which is UC after reset (SDM 3A table 11-12). */
#define PAGE_UNCACHED (PAGE_PCD | PAGE_PWT)

/* Page-aligned. tables[0] maps the added pages, and each further one points to the one before. */
struct paging {
    uint64_t tables[MAX_PAGING_LEVELS][TABLE_ENTRIES];
};

/* Sets one of the TABLE_ENTRIES added pages. */
void paging_map(struct paging *paging, size_t page, const void *memory, uint64_t flags);

/* The same in a table of the caller's, and hangs that behind the added pages. NULL takes it away.
 */
void paging_map_further(uint64_t *table, size_t page, const void *memory, uint64_t flags);
void paging_attach(struct paging *paging, const uint64_t *table);

/* Copies the inherited top level for ring 0, and hangs the added pages in a slot that it does not
 * use. That may be in either half, but is never the last. Returns the address of added page 0. */
uint64_t paging_inherit(struct paging *paging, const uint64_t *inherited, unsigned levels);

/* After paging_inherit(), shows the added pages once more in the upper half, to ring 0 only. That
 * takes another slot, and never the last. They are at its end, so that their two addresses differ
 * in most bits. Returns the address of added page 0 there. */
uint64_t paging_add_kernel_alias(struct paging *paging, unsigned levels);

/* Copies the slots of the identity map and of the added pages to another top-level table. */
void paging_share(const struct paging *paging, unsigned levels, uint64_t *other_top);

/* The value for CR3. */
uint64_t paging_root(const struct paging *paging, unsigned levels);

/* The entry that maps an address in identity-mapped tables, or 0 if none does. */
uint64_t paging_walk(uint64_t root, unsigned levels, uint64_t address);
