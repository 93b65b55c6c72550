#include "lib/json_text.h"

#include "lib/unicode.h"

/* A journal would take three bytes for a percent sign, and a text must not outgrow its room. */
static bool needs_escape(uint32_t character)
{
    return character < ' ' || character > '~' || character == '"' || character == '\\' ||
           character == '<' || character == '%';
}

void json_append_string(struct text *text, const char *value)
{
    text_put(text, '"');
    for (struct span rest = span_of(value); rest.length;) {
        uint32_t character = utf8_take(&rest);

        if (needs_escape(character))
            text_append(text, "\\u%04x",
                        character > UINT16_MAX ? REPLACEMENT_CHARACTER : character);
        else
            text_put(text, (char)character);
    }
    text_put(text, '"');
}

bool json_append_item(struct text *list, const struct text *item)
{
    if (item->truncated || list->length + item->length + sizeof "[]" > list->capacity)
        return false;
    if (list->length)
        list->data[list->length - 1] = ',';
    text_append(list, "%s%s]", list->length ? "" : "[", item->data);
    return true;
}
