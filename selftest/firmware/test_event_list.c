/* The reader of pmucheck.events. selftest/host/test_events.py holds it against the writer. */
#include <stdlib.h>
#include <string.h>

#include "drivers/events/event_table_format.h"
#include "drivers/pmu/extra_registers.h"
#include "selftest/firmware/capture.h"

#define TEXT "\0big\0small\0a.any\0b.offcore"
enum {
    BIG = 1,
    SMALL = 5,
    A_ANY = 11,
    B_OFFCORE = 17
};

struct __attribute__((packed)) file {
    struct stored_header header;
    struct stored_cpu cpus[2];
    struct stored_list lists[2];
    struct stored_event events[3];
    char text[sizeof TEXT];
};

static const struct file sample = {
    .header = {{'p', 'm', 'u', 'e', 'v', 'e', 'n', 't'}, 1, 0, 2, 2, 3, sizeof TEXT},
    .cpus = {{6, 0x97, 0xffff, CORE_TYPE_CORE, STORED_INTEL, 1, 0},
             {6, 0x97, 0x0004, CORE_TYPE_ATOM, STORED_INTEL, 1, 1}},
    .lists = {{BIG, 0, 0, 2}, {SMALL, 0, 2, 1}},
    .events =
        {
            {.name = A_ANY, .counters = 0xf, .counters_smt_off = 0xff, .way_count = 1},
            {.name = B_OFFCORE,
             .modifiers = EVTSEL_INV,
             .way_count = 2,
             .codes = {0x01b7, 0x01bb},
             .extra_msrs = {MSR_OFFCORE_RSP_0, MSR_OFFCORE_RSP_1}},
            {.name = A_ANY, .way_count = 1, .extra_msrs = {0x1b}},
        },
    .text = TEXT,
};

static struct event_table table;

static void seal(struct file *file)
{
    uint64_t low = 1, high = 0;

    for (size_t i = sizeof file->header; i < sizeof *file; i++) {
        low += ((const uint8_t *)file)[i];
        high += low;
    }
    file->header.checksum = (uint32_t)(high % 65521 << 16 | low % 65521);
}

static const char *open_sealed(struct file *file)
{
    seal(file);
    return event_table_open(&table, (struct span){(const char *)file, sizeof *file});
}

static struct event_list pick(unsigned stepping, unsigned core_type, unsigned native_model)
{
    struct cpu_identity cpu = {.vendor = VENDOR_INTEL, .family = 6, .model = 0x97};

    cpu.stepping = stepping;
    cpu.core_type = core_type;
    cpu.native_model = native_model;
    return event_table_pick(&table, &cpu);
}

static void each_core_type_gets_its_list(void **state)
{
    struct file file = sample;

    (void)state;
    assert_null(open_sealed(&file));
    assert_string_equal(pick(2, CORE_TYPE_CORE, 1).name, "big");
    assert_string_equal(pick(2, CORE_TYPE_ATOM, 1).name, "small");
    assert_string_equal(pick(2, 0, 0).name, "big");
    assert_null(pick(3, CORE_TYPE_ATOM, 1).name);
    assert_null(pick(2, CORE_TYPE_ATOM, 2).name);

    struct cpu_identity amd = {.vendor = VENDOR_AMD, .family = 6, .model = 0x97};

    assert_null(event_table_pick(&table, &amd).name);
}

static void events_are_found_by_whole_name_in_any_case(void **state)
{
    struct file file = sample;
    struct listed_event event;

    (void)state;
    assert_null(open_sealed(&file));

    struct event_list list = pick(0, CORE_TYPE_CORE, 1);

    assert_true(event_list_find(&list, span_of("B.OffCore"), &event));
    assert_int_equal(event.ways[1].selector, EVTSEL_INV | 0x01bb);
    assert_int_equal(event.ways[1].extra_msr, MSR_OFFCORE_RSP_1);
    assert_false(event_list_find(&list, span_of("b.off"), &event));
    assert_false(event_list_find(&list, BYTES("b.offcore\0x"), &event));

    assert_true(event_list_find(&list, span_of("a.any"), &event));
    assert_int_equal(listed_counters(&event, &(struct pmu){.counters = 0x7}), 0x7);
    assert_int_equal(listed_counters(&event, &(struct pmu){.counters = 0xff}), 0xff);
}

static void a_file_cannot_name_another_register_or_pin_control(void **state)
{
    struct file file = sample;

    (void)state;
    assert_null(open_sealed(&file));

    struct event_list list = pick(2, CORE_TYPE_ATOM, 1);

    assert_int_equal(event_list_at(&list, 0).ways[0].extra_msr, 0);
    assert_int_equal(event_list_at(&list, 0).unknown_msr, 0x1b);
    file.events[0].modifiers = BIT(19);
    assert_string_equal(open_sealed(&file), "an event has a bad encoding");
    assert_int_equal(table.list_count, 0);
}

/* AMD's upper event bits are IN_TX, IN_TXCP and more to Intel. */
static void upper_bits_must_suit_each_vendor_that_takes_the_list(void **state)
{
    struct file file = sample;
    struct cpu_identity amd = {.vendor = VENDOR_AMD, .family = 6, .model = 0x97, .stepping = 2};

    (void)state;
    file.header.version = EVENT_TABLE_VERSION;
    file.events[2].modifiers = AMD_EVTSEL_EVENT(0x100, 0);
    assert_string_equal(open_sealed(&file), "an event has a bad encoding");
    file.cpus[1].vendor = STORED_AMD;
    file.cpus[1].core_type = 0;
    assert_null(open_sealed(&file));
    assert_string_equal(event_table_pick(&table, &amd).name, "small");
    assert_null(pick(2, CORE_TYPE_ATOM, 1).name);
    file.cpus[0].list = 1;
    assert_string_equal(open_sealed(&file), "an event has a bad encoding");
    file.cpus[0].vendor = STORED_VENDORS;
    assert_string_equal(open_sealed(&file), "a CPU has an unknown vendor");
}

static void a_refusal_names_the_cause(void **state)
{
    struct file file = sample;
    struct span bytes = {(const char *)&file, sizeof file};

    (void)state;
    assert_string_equal(event_table_open(&table, BYTES("{}")), "it is no event table");
    assert_string_equal(event_table_open(&table, bytes), "it is damaged: the checksum is wrong");
    bytes.length--;
    assert_string_equal(event_table_open(&table, bytes), "it is cut short");
    file.events[1].name = A_ANY;
    assert_string_equal(open_sealed(&file), "a list's events are repeated or out of order");
    file.header.event_count = UINT32_MAX;
    assert_non_null(strstr(open_sealed(&file), "over the limit"));
    file.header.version = EVENT_TABLE_VERSION + 1;
    assert_non_null(strstr(open_sealed(&file), "another version"));
}

static void walk(const struct event_list *list)
{
    assert_true(strlen(list->name) + strlen(list->version) < 2 * sizeof(struct file));
    for (size_t i = 0; i < list->count; i++) {
        struct listed_event event = event_list_at(list, i), found;

        assert_true(strlen(event.errata) < sizeof(struct file));
        assert_true(event_list_find(list, span_of(event.name), &found));
        assert_ptr_equal(found.name, event.name);
        assert_int_equal(event.ways[0].selector & BIT(19), 0);
    }
}

/* The copy has the exact size, so that the sanitizer sees any read past it. */
static void damage_is_refused_or_harmless(void **state)
{
    unsigned accepted = 0;

    (void)state;
    for (unsigned round = seeded_rounds(50000); round; round--) {
        struct file file = sample;
        size_t size = seeded_below(8) ? sizeof file : 1 + seeded_below(sizeof file);
        char *copy = malloc(size);

        for (size_t edits = 1 + seeded_below(3); edits; edits--)
            ((uint8_t *)&file)[seeded_below(sizeof file)] = seeded_below(round % 2 ? 256 : 5);
        seal(&file);
        memcpy(copy, &file, size);
        accepted += !event_table_open(&table, (struct span){copy, size});
        pick(2, CORE_TYPE_ATOM, 1);
        for (size_t i = 0; i < table.list_count; i++) {
            struct event_list list = event_table_list(&table, i);

            walk(&list);
        }
        free(copy);
    }
    assert_in_range(accepted, seeded_rounds(5000), seeded_rounds(45000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_core_type_gets_its_list),
        cmocka_unit_test(events_are_found_by_whole_name_in_any_case),
        cmocka_unit_test(a_file_cannot_name_another_register_or_pin_control),
        cmocka_unit_test(upper_bits_must_suit_each_vendor_that_takes_the_list),
        cmocka_unit_test(a_refusal_names_the_cause),
        cmocka_unit_test(damage_is_refused_or_harmless),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
