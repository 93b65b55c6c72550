#include "lib/text.h"

#include "lib/string.h"

struct conversion {
    bool left_aligned, zero_padded, prefixed, is_long;
    size_t width, precision;
};

struct text text_in(char *buffer, size_t capacity)
{
    buffer[0] = '\0';
    return (struct text){.data = buffer, .capacity = capacity};
}

struct text text_resume(char *buffer, size_t capacity)
{
    return (struct text){.data = buffer, .capacity = capacity, .length = strlen(buffer)};
}

void text_put(struct text *text, char character)
{
    if (text->length + 1 >= text->capacity) {
        text->truncated = true;
        return;
    }
    text->data[text->length++] = character;
    text->data[text->length] = '\0';
}

static void put_padding(struct text *text, char filler, size_t used, size_t width)
{
    for (; used < width; used++)
        text_put(text, filler);
}

static void put_field(struct text *text, const struct conversion *how, const char *prefix,
                      const char *body, size_t length)
{
    size_t used = length;

    for (const char *c = prefix; *c; c++)
        used++;
    if (!how->left_aligned && !how->zero_padded)
        put_padding(text, ' ', used, how->width);
    while (*prefix)
        text_put(text, *prefix++);
    if (!how->left_aligned && how->zero_padded)
        put_padding(text, '0', used, how->width);
    for (size_t i = 0; i < length; i++)
        text_put(text, body[i]);
    if (how->left_aligned)
        put_padding(text, ' ', used, how->width);
}

static void put_number(struct text *text, const struct conversion *how, const char *prefix,
                       uint64_t value, unsigned base)
{
    char digits[20];
    size_t first = sizeof digits;

    do {
        digits[--first] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    put_field(text, how, prefix, digits + first, sizeof digits - first);
}

static size_t read_amount(const char **format, va_list *arguments)
{
    size_t amount = 0;

    if (**format == '*') {
        ++*format;
        return (size_t)va_arg(*arguments, int);
    }
    for (; **format >= '0' && **format <= '9'; ++*format)
        amount = amount * 10 + (size_t)(**format - '0');
    return amount;
}

static struct conversion read_conversion(const char **format, va_list *arguments)
{
    struct conversion how = {.precision = SIZE_MAX};

    for (; **format == '-' || **format == '0' || **format == '#'; ++*format) {
        how.left_aligned |= **format == '-';
        how.zero_padded |= **format == '0';
        how.prefixed |= **format == '#';
    }
    how.width = read_amount(format, arguments);
    if (**format == '.') {
        ++*format;
        how.precision = read_amount(format, arguments);
    }
    for (; **format == 'l' || **format == 'z'; ++*format)
        how.is_long = true;
    return how;
}

static void put_argument(struct text *text, const struct conversion *how, char kind,
                         va_list *arguments)
{
    if (kind == 's') {
        const char *string = va_arg(*arguments, const char *);
        size_t length = 0;

        while (length < how->precision && string[length])
            length++;
        put_field(text, how, "", string, length);
    } else if (kind == 'd') {
        int64_t value = how->is_long ? va_arg(*arguments, int64_t) : va_arg(*arguments, int);

        put_number(text, how, value < 0 ? "-" : "", value < 0 ? -(uint64_t)value : (uint64_t)value,
                   10);
    } else if (kind == 'u' || kind == 'x') {
        uint64_t value = how->is_long ? va_arg(*arguments, uint64_t) : va_arg(*arguments, unsigned);

        put_number(text, how, how->prefixed ? "0x" : "", value, kind == 'x' ? 16 : 10);
    } else if (kind == 'c') {
        text_put(text, (char)va_arg(*arguments, int));
    } else {
        text_put(text, kind);
    }
}

void text_append_list(struct text *text, const char *format, va_list arguments)
{
    va_list rest;

    va_copy(rest, arguments);
    while (*format) {
        if (*format != '%') {
            text_put(text, *format++);
            continue;
        }
        format++;
        struct conversion how = read_conversion(&format, &rest);
        if (*format)
            put_argument(text, &how, *format++, &rest);
    }
    va_end(rest);
}

void text_append(struct text *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_append_list(text, format, arguments);
    va_end(arguments);
}

char *text_format(char *buffer, size_t capacity, const char *format, ...)
{
    struct text text = text_in(buffer, capacity);
    va_list arguments;

    va_start(arguments, format);
    text_append_list(&text, format, arguments);
    va_end(arguments);
    return buffer;
}
