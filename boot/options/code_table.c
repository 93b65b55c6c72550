#include "boot/options/code_table.h"

#include "lib/json_check.h"
#include "lib/string.h"

#define DAMAGED "it is damaged"

static struct span take(struct span *rest, size_t size)
{
    struct span taken = {rest->start, size};

    *rest = (struct span){rest->start + size, rest->length - size};
    return taken;
}

const char *code_table_find(struct span table, struct user_code *code)
{
    if (!span_take(&table, CODE_TABLE_MAGIC))
        return "it is not from this version of pmucheck";
    while (table.length) {
        struct code_entry entry;

        if (table.length < sizeof entry)
            return DAMAGED;
        memcpy(&entry, take(&table, sizeof entry).start, sizeof entry);
        if ((uint64_t)entry.name_size + entry.code_size + entry.lines_size > table.length)
            return DAMAGED;

        struct span name = take(&table, entry.name_size), bytes = take(&table, entry.code_size);
        struct span lines = take(&table, entry.lines_size);

        if (!span_is(name, code->name))
            continue;
        if (!entry.alignment || !bytes.length || bytes.length > CODE_LIMIT ||
            (lines.length && (lines.start[0] != '[' || !json_is_embeddable(lines))))
            return DAMAGED;
        code->bytes = bytes;
        code->lines = lines;
        code->alignment = entry.alignment;
    }
    return NULL;
}
