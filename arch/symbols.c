#include "arch/symbols.h"

#include "lib/string.h"

/* From linker.ld. Each entry is a 32-bit offset in the image and a terminated name, unaligned and
 * in order of offset. */
extern const char image_start[], symbols_start[], symbols_end[];

struct symbol {
    const char *name;
    uint32_t distance; /* from its start to the code in question */
};

static uint32_t offset_in_image(const char *code)
{
    return (uint32_t)((uintptr_t)code - (uintptr_t)image_start);
}

/* NASM spells a local label with a dot. */
static bool is_local(const char *name)
{
    while (*name && *name != '.')
        name++;
    return *name;
}

static struct symbol symbol_before(const char *code, bool takes_local)
{
    uint32_t offset = offset_in_image(code), start;
    struct symbol found = {"image", offset};
    const char *name;

    for (const char *entry = symbols_start; (uintptr_t)entry < (uintptr_t)symbols_end;
         entry = name + strlen(name) + 1) {
        memcpy(&start, entry, sizeof start);
        if (start > offset)
            break;
        name = entry + sizeof start;
        /* Of several names for one place, a workload takes the first. */
        if (takes_local || (offset - start < found.distance && !is_local(name)))
            found = (struct symbol){name, offset - start};
    }
    return found;
}

void symbol_describe(struct text *text, const char *code)
{
    struct symbol symbol = symbol_before(code, true);

    text_append(text, "%s+%#x (image+%#x)", symbol.name, symbol.distance, offset_in_image(code));
}

void symbol_name(struct text *text, const char *code)
{
    struct symbol symbol = symbol_before(code, false);

    text_append(text, "%s", symbol.name);
    if (symbol.distance)
        text_append(text, "+%#x", symbol.distance);
}
