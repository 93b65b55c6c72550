#include "tests/framework/evidence.h"

#include "arch/msr.h"
#include "arch/symbols.h"
#include "drivers/pmu/counter.h"
#include "lib/json_text.h"
#include "tests/framework/solo.h"

#define LONGEST_REGISTER                                                                           \
    "{\"name\":\"PERF_CNTR_GLOBAL_STATUS_CLR\",\"address\":\"0xc0000302\","                        \
    "\"value\":\"0xffffffffffffffff\",\"read\":\"0xffffffffffffffff\"},"

void evidence_note_mismatch(struct evidence *evidence, const struct pmu *pmu,
                            const struct checks *checks, struct about about)
{
    if (checks->unexplained.expected[0] || checks->awaits_blame)
        return;
    setup_from_log(&evidence->unexplained, pmu, evidence->log, lowest_bit(about.counters));
    if (!checks->mismatched)
        evidence->first = evidence->unexplained;
}

void evidence_name_suspects(struct evidence *evidence, const struct pmu *pmu, struct checks *checks)
{
    const struct check_list *list = checks_mismatches(checks);
    struct suspects *named = &evidence->named;

    evidence->shown = list == &checks->blamed ? &evidence->first : &evidence->unexplained;
    evidence->lone_counter = NO_COUNTER;
    /* An erratum is often an interaction, and a sibling's counters may be part of one. */
    if (bit_count(list->involved.counters) == 1 && !list->involved.msrs[0] &&
        list != &checks->blamed && !evidence->is_paired)
        evidence->lone_counter = lowest_bit(list->involved.counters);
    named->count = 0;
    suspects_add_involved(named, pmu, &list->involved, evidence->shown);
    for (size_t i = 0; i < named->count; i++) {
        if (!named->all[i].msr)
            continue;

        struct setup_register *each =
            setup_include(evidence->shown, evidence->log, named->all[i].msr);

        if (each->is_unwritten)
            each->faults = msr_try_read(each->msr, &each->value);
    }
}

/* By now the case has overwritten the value, and the hardware may have too, so it is written once
 * more. With every other control off and the counters at 0, one register alone starts nothing
 * but the trace store. Its DS area may be gone, so that bit is left out. */
static void read_back(const struct pmu *pmu, struct setup_register *each)
{
    enum register_role role = register_name(pmu, each->msr).role;
    bool holds_its_value = role == REGISTER_CONTROL || role == REGISTER_SETTING;
    uint64_t left_out = each->msr == IA32_DEBUGCTL ? each->value & DEBUGCTL_BTS : 0, found;

    if (each->is_unwritten || (!holds_its_value && role != REGISTER_COUNTER))
        return;
    each->faults = msr_try_read(each->msr, &found);
    if (each->faults)
        return;
    each->faults =
        msr_try_write(each->msr, each->value & ~left_out) || msr_try_read(each->msr, &each->read);
    each->read |= left_out;
    each->reads_otherwise = holds_its_value && !each->faults && each->read != each->value;
    msr_try_write(each->msr, found);
}

static void write_register(struct text *text, const struct pmu *pmu,
                           const struct setup_register *each, uint64_t left_out)
{
    text_append(text, "{\"name\":\"%s\",\"address\":\"%#x\",\"value\":\"%#lx\"",
                register_name(pmu, each->msr).text, each->msr, each->value);
    if (each->reads_otherwise)
        text_append(text, ",\"read\":\"%#lx\"", each->read);
    if (each->faults)
        text_append(text, ",\"fault\":\"#GP\"");
    if (each->is_unwritten)
        text_append(text, ",\"written\":false");
    if (left_out)
        text_append(text, ",\"left_out\":\"%s\"", counter_names(left_out).text);
    text_put(text, '}');
}

static void write_workload(struct result *result, const struct setup *setup)
{
    struct text text = TEXT_IN(result->workload);
    uintptr_t address = (uintptr_t)setup->call.workload;
    uintptr_t offset =
        MIN(address - (uintptr_t)text_start, address - (uintptr_t)in_upper_half(text_start));

    if (offset >= (uintptr_t)text_end - (uintptr_t)text_start)
        return;
    text_append(&text, "{\"name\":\"");
    symbol_name(&text, text_start + offset);
    text_append(&text, "\",\"ring\":%u,\"argument\":%lu}", setup->ring, setup->call.argument);
}

static void write_setup(struct result *result, const struct pmu *pmu, const struct setup *setup)
{
    struct text text = TEXT_IN(result->registers);

    for (size_t i = 0; i < setup->count; i++) {
        text_put(&text, i ? ',' : '[');
        write_register(&text, pmu, &setup->registers[i], i ? 0 : setup->left_out);
        if (text.length + 2 * sizeof LONGEST_REGISTER > text.capacity)
            break;
    }
    if (text.length)
        text_put(&text, ']');
    /* A user's group has named its own. */
    if (!result->findings)
        write_workload(result, setup);
}

void evidence_note_answer(struct evidence *evidence, const struct pmu *pmu, struct checks *checks)
{
    if (checks->mismatched || !setup_was_measured(evidence->log))
        return;
    setup_from_log(&evidence->first, pmu, evidence->log, NO_COUNTER);
    write_setup(&checks->result, pmu, &evidence->first);
}

/* Leaves out a name that does not fit. */
static void list_name(struct text *list, const char *name)
{
    char buffer[sizeof(struct register_name) + 2];
    struct text item = TEXT_IN(buffer);

    json_append_string(&item, name);
    json_append_item(list, &item);
}

void evidence_list_checked(const struct pmu *pmu, struct checks *checks)
{
    const struct involved *involved = &checks->involved;
    struct text list = TEXT_IN(checks->result.checked);

    for (size_t i = 0; i < MOST_SUSPECTS && involved->msrs[i]; i++)
        list_name(&list, register_name(pmu, involved->msrs[i]).text);
    FOR_EACH_BIT (counter, involved->counters)
        list_name(&list, register_name(pmu, counter_msr(pmu, counter)).text);
}

/* The other counters may be what it takes to show the fault, so they stay unless this one is seen
 * to be faulty without them. */
static void leave_out_bystanders(struct setup *setup, const struct pmu *pmu, unsigned counter)
{
    uint64_t needed = setup_needed_by(setup, pmu, counter);
    bool misreads = false;

    if (needed == setup_counters(setup, pmu))
        return;
    for (size_t i = 0; i < setup->count; i++) {
        const struct setup_register *each = &setup->registers[i];

        if (!each->reads_otherwise && !each->faults)
            continue;
        if (!is_register_of(pmu, each->msr, counter))
            return;
        misreads = true;
    }
    if (misreads || miscounts_alone(pmu, counter))
        setup_narrow(setup, pmu, needed);
}

void evidence_conclude(struct evidence *evidence, const struct pmu *pmu, struct result *result)
{
    struct setup *setup = evidence->shown;
    struct suspects suspects = {0};
    struct text names = TEXT_IN(result->suspects);

    FOR_EACH_BIT (counter, pmu->counters)
        msr_try_write(counter_msr(pmu, counter), 0);
    /* A register that does not hold its value explains more than the check can, so it leads. */
    for (struct setup_register *each = setup->registers; each < setup->registers + setup->count;
         each++) {
        read_back(pmu, each);
        if (each->reads_otherwise || each->faults)
            suspects_add_msr(&suspects, pmu, each->msr);
    }
    for (size_t i = 0; i < evidence->named.count; i++)
        suspects_add(&suspects, &evidence->named.all[i]);
    if (evidence->lone_counter != NO_COUNTER)
        leave_out_bystanders(setup, pmu, evidence->lone_counter);
    write_setup(result, pmu, setup);
    for (size_t i = 0; i < suspects.count; i++)
        list_name(&names, suspects.all[i].name.text);
}
