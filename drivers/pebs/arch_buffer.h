/* The memory that architectural PEBS writes to, at a physical address. A record there is one
 * fragment or several, each with a header that names its groups. Nothing in it is trusted.
 * The formats are those of Linux 7.3's perf_event.h, and the rules those of its ds.c. */
#pragma once

#include "drivers/pebs/pebs.h"

/* IA32_PEBS_BASE has the buffer's address, and its size in pages as a power of two. */
#define ARCH_BUFFER_ORDER 4
#define ARCH_GUARD_WORDS  (PAGE_SIZE / sizeof(uint64_t))

/* IA32_PEBS_INDEX. Its two offsets count in units of 16 bytes. */
#define PEBS_INDEX_WRITE     BITS(26, 4)
#define PEBS_INDEX_FULL      BIT(31)
#define PEBS_INDEX_ENABLE    BIT(32)
#define PEBS_INDEX_THRESHOLD BITS(58, 36)

/* In a counter's CFG_C. Leaf 0x23 offers them, and a header names them, by the same bits. */
#define CFG_C_IN_SNAPSHOTS BIT(35)
#define CFG_C_GENERAL      BIT(36)
#define CFG_C_FIXED        BIT(37)
#define CFG_C_METRICS      BIT(38)
#define CFG_C_LBR          BITS(41, 40)
#define CFG_C_XMM          BIT(49)
#define CFG_C_YMM          BIT(50)
#define CFG_C_GPRS         BIT(61)
#define CFG_C_AUXILIARY    BIT(62)
#define CFG_C_PEBS         BIT(63)

struct arch_buffer {
    _Alignas(PAGE_SIZE) uint64_t room[ARCH_GUARD_WORDS * (1 + 2 * BIT(ARCH_BUFFER_ORDER))];
    uint64_t *words; /* the buffer, which has a page of canaries on each side */
    struct pebs_layout layout;
    unsigned order;
    const char *lost; /* which register did not keep its value, or NULL */
};

/* The CFG_C_ bits for a layout's groups. */
uint64_t arch_groups_of(struct pebs_layout layout);

/* In a single fragment. */
size_t arch_record_size(struct pebs_layout layout);

/* The records that surely fit in the largest buffer, though they may be split. */
size_t arch_capacity(struct pebs_layout layout);

/* Empties the buffer. Unless `capacity` is 0, it is the smallest that holds so many records.
 * With a `page` it is just that one. */
void arch_prepare(struct arch_buffer *buffer, struct pebs_layout layout, size_t capacity,
                  uint64_t *page);

/* The values for the two registers. With a `threshold` of 0, only a full buffer reaches it. */
uint64_t arch_base(const struct arch_buffer *buffer);
uint64_t arch_first_index(const struct arch_buffer *buffer, size_t threshold);

struct pebs_harvest arch_inspect(const struct arch_buffer *buffer, uint64_t index);

/* `number` is below the harvest's count. */
struct pebs_record arch_record(const struct arch_buffer *buffer, size_t number);
