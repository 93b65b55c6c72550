/* pmucheck.code, whole and damaged. */
#include "selftest/firmware/sample_group.h"

#include <stdlib.h>
#include <string.h>

#include "boot/options/code_table.h"
#include "lib/json_check.h"

static const char table[] = CODE_TABLE_MAGIC "\1\0\0\0\5\0\0\0\1\0\0\0\0\0\0\0"
                                             "a.bin\x90"
                                             "\x10\0\0\0\5\0\0\0\2\0\0\0\3\0\0\0"
                                             "b.asm\x0f\x0b[1]";
#define TABLE_SIZE (sizeof table - 1)

static void code_is_found_by_its_name(void **state)
{
    struct user_code source = {.name = "b.asm"}, other = {.name = "c.asm"};

    (void)state;
    assert_null(code_table_find((struct span){table, TABLE_SIZE}, &source));
    assert_true(span_is(source.bytes, "\x0f\x0b") && span_is(source.lines, "[1]"));
    assert_int_equal(source.alignment, 16);
    assert_null(code_table_find((struct span){table, TABLE_SIZE}, &other));
    assert_int_equal(other.bytes.length, 0);
    assert_non_null(code_table_find((struct span){table, TABLE_SIZE - 1}, &other));
}

/* The sanitizers watch the ends of the copy. */
static void damage_gives_a_refusal_or_usable_code(void **state)
{
    (void)state;
    for (unsigned round = seeded_rounds(20000); round; round--) {
        size_t size = seeded_below(2) ? TABLE_SIZE : 1 + seeded_below(TABLE_SIZE);
        char *copy = memcpy(malloc(size), table, size);
        struct user_code code = {.name = "b.asm"};

        copy[seeded_below(size)] = (char)seeded_below(256);
        if (!code_table_find((struct span){copy, size}, &code) && code.bytes.length) {
            assert_true(code.alignment && code.bytes.start + code.bytes.length <= copy + size);
            assert_true(!code.lines.length || json_is_embeddable(code.lines));
        }
        free(copy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_is_found_by_its_name),
        cmocka_unit_test(damage_gives_a_refusal_or_usable_code),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
