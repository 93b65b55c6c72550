#include "selftest/firmware/capture.h"

#include "lib/tftp.h"

static void a_missing_file_is_not_denied(void **state)
{
    (void)state;
    assert_false(tftp_error_denies_access(0, "File not found"));
    assert_false(tftp_error_denies_access(0, "file /srv/denied/pmucheck.cfg not found"));
    assert_false(tftp_error_denies_access(1, "No such file, or no permission"));
    assert_false(tftp_error_denies_access(0, ""));
}

static void the_code_or_the_words_show_a_denial(void **state)
{
    (void)state;
    assert_true(tftp_error_denies_access(2, ""));
    assert_true(tftp_error_denies_access(0, "Access violation"));
    assert_true(tftp_error_denies_access(0, "cannot access /srv/pmucheck.cfg: Permission denied"));
    assert_true(tftp_error_denies_access(0, "File must have global read permissions"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_file_is_not_denied),
        cmocka_unit_test(the_code_or_the_words_show_a_denial),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
