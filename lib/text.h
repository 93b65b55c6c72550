/* Formatting into fixed buffers. The conversions are printf's %c, %s, %d, %u, %x and %%, with
 * the flags 0, - and #, a width, a precision for strings, and the length modifiers l and z.
 * Unlike printf, %#x writes zero as 0x0. */
#pragma once

#include <stdarg.h>

#include "lib/base.h"

struct text {
    char *data; /* always terminated */
    size_t capacity;
    size_t length;
    bool truncated;
};

/* An empty text in a buffer of at least one byte. */
struct text text_in(char *buffer, size_t capacity);
#define TEXT_IN(array) text_in(array, sizeof(array))

/* The text that a buffer already holds, to append to. */
struct text text_resume(char *buffer, size_t capacity);
#define TEXT_RESUME(array) text_resume(array, sizeof(array))

void text_put(struct text *text, char character);
void text_append(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_append_list(struct text *text, const char *format, va_list arguments);

/* Replaces the buffer's contents, and returns the buffer. */
char *text_format(char *buffer, size_t capacity, const char *format, ...) PRINTF_LIKE(3, 4);
#define FORMAT(array, ...) text_format(array, sizeof(array), __VA_ARGS__)
