#include "drivers/pebs/arch_buffer.h"

#include "drivers/pmu/canary.h"
#include "lib/string.h"

#define INDEX_UNIT 16

/* A fragment's first word. Only the first fragment has the basic group. One with nothing but its
 * size is padding, and is always followed by more. */
#define HEADER_SIZE      BITS(15, 0)
#define HEADER_CONTINUES BIT(31)
#define HEADER_COUNTERS  BITS(39, 35)
#define HEADER_VECTORS   (CFG_C_XMM | CFG_C_YMM)
#define HEADER_BASIC     BIT(63)

#define HEADER_WORDS     2
#define BASIC_WORDS      6
#define AUXILIARY_WORDS  8
#define GPR_WORDS        20
#define XSTATE_WORDS     2
#define LBR_HEADER_WORDS 6

#define RETIRE_LATENCY_VALID BIT(16)

/* The LBR field counts eights, and its highest value takes the LBR's whole depth. */
#define LBR_STEP        8
#define LBR_WHOLE_DEPTH 3
#define LBR_DEPTH_WORD  2

/* Room for each group of a usual record to have a header of its own, and some padding. */
#define SPLIT_ALLOWANCE ((size_t)4 * INDEX_UNIT)

static unsigned lbr_field(uint64_t groups)
{
    return (unsigned)MIN((pebs_lbr_entries(groups) + LBR_STEP - 1) / LBR_STEP, LBR_WHOLE_DEPTH);
}

uint64_t arch_groups_of(struct pebs_layout layout)
{
    uint64_t groups = layout.groups, snapshot = pebs_snapshot_counters(groups);

    return (groups & PEBS_GROUP_MEMORY ? CFG_C_AUXILIARY : 0) |
           (groups & PEBS_GROUP_GPRS ? CFG_C_GPRS : 0) | (groups & PEBS_GROUP_XMM ? CFG_C_XMM : 0) |
           (groups & PEBS_GROUP_YMM ? CFG_C_YMM : 0) |
           (uint64_t)lbr_field(groups) << lowest_bit(CFG_C_LBR) |
           (snapshot & GENERAL_COUNTERS ? CFG_C_GENERAL : 0) |
           (snapshot & ~GENERAL_COUNTERS ? CFG_C_FIXED : 0) |
           (groups & PEBS_GROUP_METRICS ? CFG_C_METRICS : 0);
}

size_t arch_record_size(struct pebs_layout layout)
{
    uint64_t groups = layout.groups;
    size_t entries = align_up(pebs_lbr_entries(groups), LBR_STEP);
    size_t vectors = bit_count(groups & (PEBS_GROUP_XMM | PEBS_GROUP_YMM));
    size_t words = HEADER_WORDS + BASIC_WORDS + (groups & PEBS_GROUP_MEMORY ? AUXILIARY_WORDS : 0) +
                   (groups & PEBS_GROUP_GPRS ? GPR_WORDS : 0) +
                   (vectors ? XSTATE_WORDS + vectors * PEBS_XMM_WORDS : 0) +
                   (entries ? LBR_HEADER_WORDS + entries * PEBS_LBR_ENTRY_WORDS : 0) +
                   pebs_snapshot_words(groups);

    return align_up(words * sizeof(uint64_t), INDEX_UNIT);
}

/* Linux leaves a page for the record that may be on its way (intel_ds.h). */
size_t arch_capacity(struct pebs_layout layout)
{
    size_t bytes = (PAGE_SIZE << ARCH_BUFFER_ORDER) - PAGE_SIZE;

    return MIN(bytes / (arch_record_size(layout) + SPLIT_ALLOWANCE), PEBS_MAX_RECORDS);
}

static size_t size_of(const struct arch_buffer *buffer)
{
    return PAGE_SIZE << buffer->order;
}

static const uint64_t *word_at(const struct arch_buffer *buffer, size_t offset)
{
    return &buffer->words[offset / sizeof(uint64_t)];
}

/* Linux's buffer is aligned to its size, and no source says that it need not be. */
void arch_prepare(struct arch_buffer *buffer, struct pebs_layout layout, size_t capacity,
                  uint64_t *page)
{
    buffer->layout = layout;
    buffer->lost = NULL;
    buffer->order = 0;
    while (!page && buffer->order < ARCH_BUFFER_ORDER &&
           (!capacity || size_of(buffer) < capacity * arch_record_size(layout)))
        buffer->order++;

    uintptr_t start = (uintptr_t)buffer->room;
    size_t skipped = align_up(start + PAGE_SIZE, size_of(buffer)) - start;

    buffer->words = page ? page : &buffer->room[skipped / sizeof(uint64_t)];
    canaries_plant(buffer->words - ARCH_GUARD_WORDS,
                   size_of(buffer) / sizeof(uint64_t) + 2 * ARCH_GUARD_WORDS);
}

uint64_t arch_base(const struct arch_buffer *buffer)
{
    return (uintptr_t)word_at(buffer, 0) | buffer->order;
}

/* The threshold lies inside the last of those records, so that reaching it and passing it are the
 * same. Linux never clears the enable, so neither does this. */
uint64_t arch_first_index(const struct arch_buffer *buffer, size_t threshold)
{
    size_t bytes =
        threshold ? threshold * arch_record_size(buffer->layout) - INDEX_UNIT : size_of(buffer);

    return PEBS_INDEX_ENABLE | bytes / INDEX_UNIT << lowest_bit(PEBS_INDEX_THRESHOLD);
}

/* The words of one fragment that have not been decoded yet. */
struct fragment {
    const uint64_t *next, *end;
    bool is_short;
};

/* NULL if the fragment has no room for them. */
static const uint64_t *take(struct fragment *fragment, bool is_named, size_t words)
{
    const uint64_t *group = fragment->next;

    if (!is_named)
        return NULL;
    fragment->is_short |= words > (size_t)(fragment->end - group);
    if (fragment->is_short)
        return NULL;
    fragment->next += words;
    return group;
}

/* Linux 7.3 reads only the XMM registers. The rest is from Intel's patches on LKML that sample the
 * wider ones. */
static void decode_vectors(struct fragment *fragment, uint64_t header, struct pebs_record *record)
{
    const uint64_t *state = take(fragment, header & HEADER_VECTORS, XSTATE_WORDS);
    const uint64_t *xmm = take(fragment, header & CFG_C_XMM, PEBS_XMM_WORDS);
    const uint64_t *upper_ymm = take(fragment, header & CFG_C_YMM, PEBS_XMM_WORDS);

    if (state)
        record->vector_state |= state[0];
    if (xmm)
        memcpy(record->xmm, xmm, sizeof(record->xmm));
    if (upper_ymm)
        memcpy(record->upper_ymm, upper_ymm, sizeof(record->upper_ymm));
}

static void decode_lbr(struct fragment *fragment, uint64_t field, struct pebs_record *record)
{
    const uint64_t *header = take(fragment, field, LBR_HEADER_WORDS);

    if (!header)
        return;

    size_t count = field == LBR_WHOLE_DEPTH ? (uint8_t)header[LBR_DEPTH_WORD] : field * LBR_STEP;
    const uint64_t *entries = take(fragment, true, count * PEBS_LBR_ENTRY_WORDS);

    if (!entries)
        return;
    record->lbr_count = MIN(count, LBR_MAX_DEPTH);
    memcpy(record->lbr, entries, record->lbr_count * sizeof(record->lbr[0]));
}

static void decode_fragment(struct fragment *fragment, uint64_t header, struct pebs_record *record)
{
    const uint64_t *basic = take(fragment, header & HEADER_BASIC, BASIC_WORDS);
    const uint64_t *auxiliary = take(fragment, header & CFG_C_AUXILIARY, AUXILIARY_WORDS);
    const uint64_t *gprs = take(fragment, header & CFG_C_GPRS, GPR_WORDS);

    if (basic) {
        record->eventing_ip = basic[0];
        record->applicable_counters = basic[1];
        record->tsc = basic[2];
        record->retire_latency = basic[3] & RETIRE_LATENCY_VALID ? (uint16_t)basic[3] : 0;
    }
    if (auxiliary) {
        record->data_address = auxiliary[0];
        record->data_source = auxiliary[5];
        record->latency = auxiliary[6];
        record->tx_abort = auxiliary[7];
    }
    if (gprs)
        pebs_decode_gprs(gprs, record);
    decode_vectors(fragment, header, record);
    decode_lbr(fragment, (header & CFG_C_LBR) >> lowest_bit(CFG_C_LBR), record);
    if (header & HEADER_COUNTERS)
        fragment->is_short |=
            !pebs_decode_snapshot(fragment->next, (size_t)(fragment->end - fragment->next), record);
}

static bool continues(uint64_t header)
{
    return header & HEADER_CONTINUES || !(header & ~HEADER_SIZE);
}

/* Linux goes by the counter group's own header, and only asks whether any of its bits is set. */
static uint64_t comparable(uint64_t groups)
{
    return (groups & (CFG_C_LBR | HEADER_VECTORS | CFG_C_GPRS | CFG_C_AUXILIARY)) |
           (groups & HEADER_COUNTERS ? HEADER_COUNTERS : 0);
}

static const char unfinished[] = "the PEBS index is inside a record";

/* Moves `offset` past the record there, and any padding before it. Returns a defect, or NULL. With
 * only padding up to `end`, the record's size stays 0. */
static const char *decode(const struct arch_buffer *buffer, size_t *offset, size_t end,
                          struct pebs_record *record)
{
    uint64_t header = 0, named = 0;

    do {
        if (*offset >= end)
            return record->size ? unfinished : NULL;
        header = *word_at(buffer, *offset);

        size_t size = header & HEADER_SIZE;
        bool is_padding = !(header & ~HEADER_SIZE);

        if (!size || size % sizeof(header) || size > end - *offset)
            return "a PEBS fragment states a size that does not fit the index";
        if (!is_padding && !(header & HEADER_BASIC) == !record->size)
            return "a PEBS record does not have its basic group first, and once";

        struct fragment fragment = {word_at(buffer, *offset), word_at(buffer, *offset + size),
                                    .is_short = false};

        take(&fragment, !is_padding, HEADER_WORDS);
        decode_fragment(&fragment, header, record);
        if (fragment.is_short)
            return "a PEBS fragment is too short for the groups that it names";
        named |= header;
        record->size += is_padding ? 0 : size;
        *offset += size;
    } while (continues(header));
    if (comparable(named) != comparable(arch_groups_of(buffer->layout)))
        return "a PEBS record has other groups than were asked for";
    return NULL;
}

static const char *find_stray_write(const struct arch_buffer *buffer, size_t used)
{
    if (buffer->lost)
        return buffer->lost;
    if (used > size_of(buffer))
        return "the PEBS index is outside the buffer";
    if (!canaries_live(buffer->words - ARCH_GUARD_WORDS, 0, ARCH_GUARD_WORDS))
        return "memory before the PEBS buffer was overwritten";
    if (!canaries_live(word_at(buffer, size_of(buffer)), 0, ARCH_GUARD_WORDS))
        return "memory after the PEBS buffer was overwritten";
    return NULL;
}

struct pebs_harvest arch_inspect(const struct arch_buffer *buffer, uint64_t index)
{
    size_t used = index & PEBS_INDEX_WRITE, offset = 0, records = 0;
    bool is_full = index & PEBS_INDEX_FULL;
    const char *defect = find_stray_write(buffer, used);
    struct pebs_record record;

    while (!defect && offset < used && records < PEBS_MAX_RECORDS) {
        record.size = 0;
        defect = decode(buffer, &offset, used, &record);
        records += !defect && record.size;
    }
    /* No source says that a record is dropped whole when its last fragment finds no room. */
    if (is_full && defect == unfinished)
        defect = NULL;
    return (struct pebs_harvest){
        .records = defect ? 0 : records,
        .is_full = !defect && (is_full || records == PEBS_MAX_RECORDS ||
                               used + arch_record_size(buffer->layout) > size_of(buffer)),
        .defect = defect,
        .index = (int64_t)used,
    };
}

struct pebs_record arch_record(const struct arch_buffer *buffer, size_t number)
{
    struct pebs_record record = {.fields = pebs_record_fields(buffer->layout)};
    size_t offset = 0;

    /* The earlier records are only stepped over. */
    while (number && offset < size_of(buffer)) {
        uint64_t header = *word_at(buffer, offset);

        number -= !continues(header);
        offset += MAX(header & HEADER_SIZE, sizeof(header));
    }
    decode(buffer, &offset, size_of(buffer), &record);
    return record;
}
