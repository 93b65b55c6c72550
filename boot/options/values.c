/* What the readers of all keys share: lists, choices and refusals. */
#include "boot/options/options.h"

#include "lib/match.h"
#include "report/console/screen.h"

void options_refuse(struct options *options, struct origin origin, const char *format, ...)
{
    char buffer[SINK_PRINT_LIMIT];
    struct text text = TEXT_IN(buffer);
    va_list arguments;

    if (++options->refusals > REFUSALS_SHOWN) {
        if (options->refusals == REFUSALS_SHOWN + 1)
            message_error(options->messages, "further errors are not shown");
        return;
    }
    va_start(arguments, format);
    text_append_list(&text, format, arguments);
    va_end(arguments);
    if (origin.line)
        message_error(options->messages, "%s line %u: %s", origin.source, origin.line, buffer);
    else
        message_error(options->messages, "%s: %s", origin.source, buffer);
}

size_t options_choose(struct options *options, struct origin origin, const char *what,
                      struct span typed, const char *const *names, size_t count)
{
    char buffer[SINK_PRINT_LIMIT / 2];
    struct text valid = TEXT_IN(buffer);

    for (size_t i = 0; i < count; i++) {
        if (name_matches(typed, names[i]))
            return i;
        text_append(&valid, "%s%s", i ? ", " : "", names[i]);
    }
    options_refuse(options, origin, "unknown %s \"%.*s\"; the nearest is \"%s\" (valid: %s)", what,
                   EXCERPT_ARGS(typed), names[nearest_name(typed, names, count)], buffer);
    return count;
}

bool options_take_item(struct span *list, struct span *item)
{
    while (list->length) {
        *item = span_trim(span_cut(list, ','));
        if (item->length)
            return true;
    }
    return false;
}

struct span options_take_word(struct span *rest)
{
    struct span word = {rest->start, 0};

    while (word.length < rest->length && (unsigned char)rest->start[word.length] > ' ' &&
           rest->start[word.length] != '=')
        word.length++;
    *rest = span_trim((struct span){rest->start + word.length, rest->length - word.length});
    return word;
}

bool options_take_count(struct options *options, struct origin origin, const char *what,
                        struct span typed, uint32_t most, uint32_t *count)
{
    uint64_t number;

    if (!span_to_number(typed, &number) || number < 1 || number > most) {
        options_refuse(options, origin, "%s: \"%.*s\" is not a whole number from 1 to %u", what,
                       EXCERPT_ARGS(typed), most);
        return false;
    }
    *count = (uint32_t)number;
    return true;
}
