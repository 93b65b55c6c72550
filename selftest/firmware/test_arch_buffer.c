/* Architectural PEBS records, as a CPU may split them and as a broken one may leave them. */
#include "selftest/firmware/capture.h"

#include <string.h>

#include "drivers/pebs/arch_buffer.h"
#include "selftest/firmware/sample_groups.h"

/* From struct arch_pebs_header in Linux. */
#define BASIC     BIT(63)
#define AUXILIARY BIT(62)
#define GPRS      BIT(61)
#define XMM       BIT(49)
#define LBR(code) ((uint64_t)(code) << 40)
#define COUNTERS  BIT(36)
#define CONTINUES BIT(31)

static struct arch_buffer buffer;
static size_t used; /* in words */

static void prepare(uint64_t groups, size_t capacity)
{
    arch_prepare(&buffer, (struct pebs_layout){PEBS_FORMAT_ARCHITECTURAL, groups}, capacity, NULL);
    used = 0;
}

/* Each word after the header holds its place in the fragment, plus `base`. */
static uint64_t *append(uint64_t header, size_t words, uint64_t base)
{
    uint64_t *fragment = &buffer.words[used];

    for (size_t word = 0; word < words; word++)
        fragment[word] = base + word;
    fragment[0] = header | words * 8;
    used += words;
    return fragment;
}

static struct pebs_harvest harvest(uint64_t flags)
{
    return arch_inspect(&buffer, PEBS_INDEX_ENABLE | flags | used * 8);
}

static void every_group_decodes_in_order(void **state)
{
    uint64_t groups = PEBS_USUAL_GROUPS | PEBS_GROUP_XMM | PEBS_GROUP_LBR | PEBS_LBR_ENTRIES(8) |
                      pebs_snapshot_group(BIT(1) | BIT(FIXED_INSTRUCTIONS));

    (void)state;
    prepare(groups, 0);
    assert_int_equal(arch_record_size(buffer.layout), 104 * 8);

    uint64_t *words = append(BASIC | AUXILIARY | GPRS | XMM | LBR(1) | COUNTERS, 104, 0);

    words[5] = BIT(16) | 77;
    words[100] = BIT(1) | BIT(32);
    words[101] = 0;
    assert_int_equal(harvest(0).records, 1);

    struct pebs_record record = arch_record(&buffer, 0);

    assert_int_equal(record.eventing_ip, 2);
    assert_int_equal(record.retire_latency, 77);
    assert_int_equal(record.data_address, 8);
    assert_int_equal(record.data_source, 13);
    assert_int_equal(record.rip, 17);
    assert_int_equal(record.xmm[0][0], 38);
    assert_int_equal(record.lbr_count, 8);
    assert_int_equal(record.lbr[7].info, 99);
    assert_int_equal(record.snapshot.values[1], 103);
}

static void fragments_and_padding_make_one_record(void **state)
{
    (void)state;
    prepare(PEBS_USUAL_GROUPS, 0);
    for (uint64_t base = 1000; base <= 3000; base += 1000) {
        append(0, 4, 0);
        append(BASIC | CONTINUES, 8, base);
        append(0, 2, 0);
        append(AUXILIARY | CONTINUES, 12, base + 100);
        append(GPRS, 22, base + 200);
    }
    append(0, 2, 0);
    assert_null(harvest(0).defect);
    assert_int_equal(harvest(0).records, 3);

    struct pebs_record record = arch_record(&buffer, 2);

    assert_int_equal(record.eventing_ip, 3002);
    assert_int_equal(record.data_address, 3102);
    assert_int_equal(record.rip, 3203);
}

static void assert_defect(const char *words)
{
    assert_int_equal(harvest(0).records, 0);
    assert_non_null(strstr(harvest(0).defect, words));
}

static void a_malformed_record_is_a_defect(void **state)
{
    (void)state;
    prepare(PEBS_GROUP_GPRS, 0);
    append(BASIC, 8, 0);
    assert_defect("other groups");

    prepare(PEBS_GROUP_GPRS, 0);
    append(BASIC | GPRS, 26, 0);
    assert_defect("too short");

    prepare(PEBS_GROUP_GPRS, 0);
    append(GPRS, 22, 0);
    assert_defect("basic group first");

    prepare(0, 0);
    *append(BASIC, 8, 0) = BASIC;
    assert_defect("states a size");

    prepare(0, 1);
    used = PAGE_SIZE / 8 + 2;
    assert_defect("outside the buffer");

    prepare(0, 1);
    buffer.words[ARCH_GUARD_WORDS] = 0;
    assert_defect("after the PEBS buffer");
}

static void only_a_full_buffer_may_end_inside_a_record(void **state)
{
    (void)state;
    prepare(PEBS_GROUP_GPRS, 0);
    append(BASIC | GPRS, 28, 0);
    append(BASIC | CONTINUES, 8, 0);
    assert_defect("inside a record");
    assert_int_equal(harvest(PEBS_INDEX_FULL).records, 1);
    assert_true(harvest(PEBS_INDEX_FULL).is_full);
}

static void the_registers_place_the_buffer_and_its_threshold(void **state)
{
    (void)state;
    prepare(PEBS_USUAL_GROUPS, 15);
    assert_int_equal(arch_base(&buffer), (uintptr_t)buffer.words + 1);
    assert_int_equal(arch_base(&buffer) % (2 * PAGE_SIZE), 1);
    assert_in_range(buffer.words - buffer.room, ARCH_GUARD_WORDS, 2 * ARCH_GUARD_WORDS);
    assert_int_equal(arch_first_index(&buffer, 2), BIT(32) | (UINT64_C(2) * 288 / 16 - 1) << 36);
    assert_int_equal(arch_capacity(buffer.layout), 174);
}

/* The sanitizers judge this one. */
static void random_memory_is_never_read_past_its_end(void **state)
{
    uint64_t seed = 19;

    (void)state;
    for (unsigned round = 0; round < 300; round++) {
        prepare(PEBS_USUAL_GROUPS, 0);
        for (size_t word = 0; word < ARCH_GUARD_WORDS << ARCH_BUFFER_ORDER; word++)
            buffer.words[word] = next_random(&seed) & ~(round % 2 ? BITS(15, 11) | BITS(2, 0) : 0);
        assert_in_range(arch_inspect(&buffer, next_random(&seed) & BITS(16, 0)).records, 0,
                        PEBS_MAX_RECORDS);
        assert_in_range(arch_record(&buffer, round % 64).lbr_count, 0, LBR_MAX_DEPTH);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_group_decodes_in_order),
        cmocka_unit_test(fragments_and_padding_make_one_record),
        cmocka_unit_test(a_malformed_record_is_a_defect),
        cmocka_unit_test(only_a_full_buffer_may_end_inside_a_record),
        cmocka_unit_test(the_registers_place_the_buffer_and_its_threshold),
        cmocka_unit_test(random_memory_is_never_read_past_its_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
