/* The user's code: pmucheck.code beside the program, and raw files there. */
#pragma once

#include "boot/arena.h"
#include "boot/options/options.h"

/* Loads what the groups name, into the arena. A file that cannot be used is a refusal. */
void code_files_load(struct options *options, struct arena *arena);
