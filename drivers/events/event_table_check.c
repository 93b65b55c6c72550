/* Everything that drivers/events/event_list.c relies on is checked here, once. */
#include "drivers/events/event_table_format.h"
#include "lib/string.h"

#define ADLER_MODULUS 65521 /* RFC 1950 */

/* Pin control, above all, must never come from a file. */
#define COMMON_MODIFIERS (EVTSEL_EDGE | EVTSEL_INV | EVTSEL_CMASK(0xff))

/* The same upper bits mean other things to each vendor. */
static const uint64_t modifiers_of[STORED_VENDORS] = {
    [STORED_INTEL] = COMMON_MODIFIERS | EVTSEL_ANY | EVTSEL_EQ | EVTSEL_UMASK2(0xff),
    [STORED_AMD] = COMMON_MODIFIERS | AMD_EVTSEL_EVENT(0xf00, 0),
};

static uint32_t adler32(const char *bytes, size_t size)
{
    uint32_t low = 1, high = 0;

    for (size_t i = 0; i < size; i++) {
        low = (low + (uint8_t)bytes[i]) % ADLER_MODULUS;
        high = (high + low) % ADLER_MODULUS;
    }
    return high << 16 | low;
}

static bool text_is_plain(const struct event_table *table)
{
    for (size_t i = 0; i < table->text_size; i++) {
        if (table->text[i] && (table->text[i] < ' ' || table->text[i] > '~'))
            return false;
    }
    return table->text_size && !table->text[table->text_size - 1];
}

static bool is_name(const struct event_table *table, uint32_t offset)
{
    size_t length = 0;

    if (offset >= table->text_size)
        return false;
    for (const char *at = table->text + offset; *at; at++) {
        bool is_alphanumeric = (*at >= 'a' && *at <= 'z') || (*at >= '0' && *at <= '9');

        if (++length > EVENT_NAME_LIMIT || !(is_alphanumeric || *at == '_' || *at == '.'))
            return false;
    }
    return length > 0;
}

/* Those that suit every CPU which takes the list. */
static uint64_t allowed_modifiers(const struct event_table *table, size_t list)
{
    uint64_t allowed = modifiers_of[STORED_INTEL] | modifiers_of[STORED_AMD];

    for (size_t i = 0; i < table->cpu_count; i++) {
        if (table->cpus[i].list == list)
            allowed &= modifiers_of[table->cpus[i].vendor];
    }
    return allowed;
}

static const char *check_events(const struct event_table *table, size_t index)
{
    const struct stored_list *list = &table->lists[index];
    uint64_t allowed = allowed_modifiers(table, index);
    const char *previous = "";

    for (size_t i = 0; i < list->count; i++) {
        const struct stored_event *event = &table->events[list->first + i];

        if (!is_name(table, event->name) || event->errata >= table->text_size)
            return "an event has a bad name";
        if (strcmp(previous, table->text + event->name) >= 0)
            return "a list's events are repeated or out of order";
        if (event->modifiers & ~allowed || !event->way_count || event->way_count > EVENT_WAYS)
            return "an event has a bad encoding";
        previous = table->text + event->name;
    }
    return NULL;
}

static const char *check_contents(const struct event_table *table)
{
    uint32_t next = 0;

    if (!text_is_plain(table))
        return "its names are not plain text";
    for (size_t i = 0; i < table->cpu_count; i++) {
        if (table->cpus[i].list >= table->list_count)
            return "a CPU refers to a list that is not there";
        if (table->cpus[i].vendor >= STORED_VENDORS)
            return "a CPU has an unknown vendor";
    }
    for (size_t i = 0; i < table->list_count; i++) {
        const struct stored_list *list = &table->lists[i];

        if (!is_name(table, list->name) || list->version >= table->text_size)
            return "a list has a bad name";
        if (list->first != next || !list->count || list->count > table->event_count - next)
            return "a list refers to events that are not its own";

        const char *problem = check_events(table, i);

        if (problem)
            return problem;
        next += list->count;
    }
    return next == table->event_count ? NULL : "some events are in no list";
}

static const char *check_header(struct span bytes)
{
    const struct stored_header *header = (const void *)bytes.start;

    if (bytes.length > EVENT_TABLE_LIMIT)
        return "it is over the limit of 16 MiB";
    if (bytes.length < sizeof *header ||
        memcmp(header->magic, EVENT_TABLE_MAGIC, sizeof header->magic) != 0)
        return "it is no event table";
    if (header->version < EVENT_TABLE_OLDEST_VERSION || header->version > EVENT_TABLE_VERSION)
        return "its format is that of another version of pmucheck";
    if (header->cpu_count > EVENT_TABLE_CPUS || header->list_count > EVENT_TABLE_LISTS ||
        header->event_count > EVENT_TABLE_EVENTS)
        return "it is over the limit of 4096 CPUs, 256 lists or 100000 events";

    size_t body = header->cpu_count * sizeof(struct stored_cpu) +
                  header->list_count * sizeof(struct stored_list) +
                  header->event_count * sizeof(struct stored_event) + header->text_size;

    if (bytes.length - sizeof *header != body)
        return bytes.length - sizeof *header < body ? "it is cut short" : "it has bytes left over";
    if (adler32(bytes.start + sizeof *header, body) != header->checksum)
        return "it is damaged: the checksum is wrong";
    return NULL;
}

const char *event_table_open(struct event_table *table, struct span bytes)
{
    const struct stored_header *header = (const void *)bytes.start;
    const char *problem = check_header(bytes);

    *table = (struct event_table){0};
    if (problem)
        return problem;

    struct event_table found = {
        .cpu_count = header->cpu_count,
        .list_count = header->list_count,
        .event_count = header->event_count,
        .text_size = header->text_size,
        .cpus = (const void *)(header + 1),
    };

    found.lists = (const void *)(found.cpus + found.cpu_count);
    found.events = (const void *)(found.lists + found.list_count);
    found.text = (const void *)(found.events + found.event_count);
    problem = check_contents(&found);
    if (!problem)
        *table = found;
    return problem;
}
