/* pmucheck.code: the user's files as the command has assembled them. tools/pmucheck/user_code.py
 * writes it. After the magic come the entries, each a header and then its three parts. */
#pragma once

#include "tests/user/group.h"

#define CODE_TABLE_MAGIC "pmucode1"
#define CODE_TABLE_LIMIT (UINT64_C(16) << 20)

struct code_entry {
    uint32_t alignment, name_size, code_size, lines_size;
};

/* Fills in the code of that name, if the table has it. Returns why any bytes are refused, or NULL.
 * They must outlive the code. */
const char *code_table_find(struct span table, struct user_code *code);
