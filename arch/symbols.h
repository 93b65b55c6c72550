/* The names of the image's own code. */
#pragma once

#include "lib/text.h"

/* Appends "function+0x12 (image+0x1234)" for an address in .text. addr2line takes the latter. */
void symbol_describe(struct text *text, const char *code);

/* Appends "function", or "function+0x12" for an address inside it. It passes over local labels. */
void symbol_name(struct text *text, const char *code);
