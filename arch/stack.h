#pragma once

/* `top` is the end of the stack, and a multiple of 16. */
void call_on_stack(void (*function)(void *context), void *context, void *top);
