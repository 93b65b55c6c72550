/* Building JSON that json_is_embeddable() accepts, in fixed buffers. */
#pragma once

#include "lib/text.h"

/* Any bytes, as a string with its quotes. */
void json_append_string(struct text *text, const char *value);

/* Adds a value to a list, which starts as an empty text and is whole after every call. False, and
 * nothing is added, if the value was cut short or does not fit. */
bool json_append_item(struct text *list, const struct text *item);
