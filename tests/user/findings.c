#include "tests/user/findings.h"

#include "drivers/pebs/facilities.h"
#include "lib/json_text.h"

/* For a name in which every byte is escaped, and every register. */
#define ITEM_SIZE 2048

#define LANDINGS_NOTED 6

struct flag {
    uint64_t bit;
    const char *name;
};

struct lists lists_in(struct group_findings *findings, const struct workload *workload)
{
    return (struct lists){
        .workload = workload,
        .counts = TEXT_IN(findings->counts),
        .samples = TEXT_IN(findings->samples),
        .branches = TEXT_IN(findings->branches),
        .fault = TEXT_IN(findings->fault),
    };
}

static void open_item(struct text *item, const struct tally_of_event *event)
{
    text_append(item, "{\"event\":");
    json_append_string(item, event->name);
    text_append(item, ",\"counter\":\"%s\"", event->counter);
}

static void close_item(struct lists *lists, struct text *list, struct text *item)
{
    text_put(item, '}');
    lists->omitted += !json_append_item(list, item);
}

/* These leave out a field that has no value. */
static void add_hex(struct text *item, const char *name, uint64_t value)
{
    if (value)
        text_append(item, ",\"%s\":\"%#lx\"", name, value);
}

static void add_number(struct text *item, const char *name, uint64_t value)
{
    if (value)
        text_append(item, ",\"%s\":%lu", name, value);
}

static void add_offset(struct text *item, const char *name, int64_t offset)
{
    if (offset != NO_OFFSET)
        text_append(item, ",\"%s\":%ld", name, offset);
}

static void add_flags(struct text *item, uint64_t value, const struct flag *flags)
{
    for (; flags->name; flags++) {
        if (value & flags->bit)
            text_append(item, ",\"%s\":true", flags->name);
    }
}

static void add_data_address(struct text *item, const struct lists *lists, uint64_t address)
{
    add_hex(item, "data_address", address);
    add_offset(item, "scratch_offset", workload_scratch_offset(lists->workload, address));
}

void list_count(struct lists *lists, const struct tally_of_event *event)
{
    char buffer[ITEM_SIZE];
    struct text item = TEXT_IN(buffer);

    open_item(&item, event);
    text_append(&item, ",\"count\":%ld,\"least\":%ld,\"most\":%ld", event->count.usual,
                event->count.least, event->count.most);
    add_hex(&item, "selector", event->selector);
    if (event->sampling)
        text_append(&item, ",\"sampling\":\"%s\",\"period\":%u,\"samples\":%u,\"outside\":%u",
                    event->sampling, event->period, event->samples, event->outside);
    text_append(&item, "%s", event->is_throttled ? ",\"throttled\":true" : "");
    close_item(lists, &lists->counts, &item);
}

static void count_landing(struct tally_of_event *event, uint32_t offset)
{
    size_t at = 0;

    while (at < event->place_count && event->places[at].offset != offset)
        at++;
    if (at == COUNT_OF(event->places))
        return;
    if (at == event->place_count)
        event->places[event->place_count++] = (struct landing){offset, 0};
    event->places[at].samples++;
}

/* False if the sample is not to be listed. */
static bool open_sample(struct lists *lists, struct text *item, struct tally_of_event *event,
                        uint64_t address, bool is_next)
{
    int64_t offset = workload_offset(lists->workload, address, is_next);

    event->samples++;
    if (offset == NO_OFFSET) {
        event->outside++;
        return false;
    }
    count_landing(event, (uint32_t)offset);
    if (lists->listed_samples == MOST_LISTED_SAMPLES) {
        lists->omitted++;
        return false;
    }
    lists->listed_samples++;
    open_item(item, event);
    text_append(item, ",\"offset\":%ld%s", offset, is_next ? ",\"next\":true" : "");
    return true;
}

void list_pmi(struct lists *lists, struct tally_of_event *event, uint64_t address)
{
    char buffer[ITEM_SIZE];
    struct text item = TEXT_IN(buffer);

    if (open_sample(lists, &item, event, address, true))
        close_item(lists, &lists->samples, &item);
}

static void add_registers(struct text *item, const struct pebs_record *record)
{
    static const char *const names[PEBS_REGISTERS] = {
        "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "rsp",
        "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15",
    };

    text_append(item, ",\"registers\":{\"rflags\":\"%#lx\"", record->rflags);
    for (size_t i = 0; i < PEBS_REGISTERS; i++)
        add_hex(item, names[i], record->registers[i]);
    text_put(item, '}');
}

/* Only some events fill the memory fields, and what the others leave there is undefined. */
static void add_memory(struct text *item, const struct lists *lists,
                       const struct tally_of_event *event, const struct pebs_record *record)
{
    const struct pmu *pmu = lists->workload->t->pmu;
    const struct load_latency_design *design = load_latency_of(pmu);
    unsigned flags = constraint_of(&pmu->core->constraints, event->selector, true)->flags;

    if (flags & (CONSTRAINT_LOAD_LATENCY | CONSTRAINT_DATA_ADDRESS) ||
        workload_scratch_offset(lists->workload, record->data_address) != NO_OFFSET)
        add_data_address(item, lists, record->data_address);
    if (design && flags & CONSTRAINT_LOAD_LATENCY) {
        add_number(item, "latency", load_latency_cycles(design, record, LATENCY_OF_ACCESS));
        add_hex(item, "data_source", record->data_source);
    }
}

void list_pebs_record(struct lists *lists, struct tally_of_event *event,
                      const struct pebs_record *record)
{
    bool has_own_address = record->fields & PEBS_HAS_EVENTING_IP;
    char buffer[ITEM_SIZE];
    struct text item = TEXT_IN(buffer);

    if (!open_sample(lists, &item, event, has_own_address ? record->eventing_ip : record->rip,
                     !has_own_address && pebs_is_trap(lists->workload->t->pmu)))
        return;
    add_hex(&item, "tsc", record->tsc);
    if (record->fields & PEBS_HAS_MEMORY)
        add_memory(&item, lists, event, record);
    if (record->fields & PEBS_HAS_REGISTERS)
        add_registers(&item, record);
    close_item(lists, &lists->samples, &item);
}

static void add_op(struct text *item, const struct lists *lists, const struct ibs_sample *sample)
{
    static const struct flag of_branches[] = {{IBS_BRANCH, "branch"},
                                              {IBS_TAKEN, "taken"},
                                              {IBS_MISPREDICTED, "mispredicted"},
                                              {IBS_RETURN, "return"},
                                              {0}};
    static const struct flag of_accesses[] = {
        {IBS_LOAD, "load"},     {IBS_STORE, "store"},           {IBS_CACHE_MISS, "cache_miss"},
        {IBS_LOCKED, "locked"}, {IBS_MISALIGNED, "misaligned"}, {0}};

    add_number(item, "cycles", IBS_TAG_TO_RETIRE(sample->data));
    if (sample->data & IBS_BRANCH) {
        add_flags(item, sample->data, of_branches);
        add_hex(item, "to", sample->branch_target);
        add_offset(item, "to_offset",
                   workload_offset(lists->workload, sample->branch_target, true));
    }
    if (!(sample->access & (IBS_LOAD | IBS_STORE)))
        return;
    add_flags(item, sample->access, of_accesses);
    add_data_address(item, lists, sample->data_address);
    if (sample->access & IBS_LOAD && sample->access & IBS_CACHE_MISS) {
        add_number(item, "latency", IBS_MISS_LATENCY(sample->access));
        add_hex(item, "data_source", ibs_source_of(lists->workload->t->pmu, sample));
    }
}

void list_ibs_sample(struct lists *lists, struct tally_of_event *event, enum ibs_engine engine,
                     const struct ibs_sample *sample)
{
    static const struct flag of_fetches[] = {
        {IBS_FETCH_COMPLETE, "complete"}, {IBS_FETCH_TLB_MISS, "tlb_miss"}, {0}};
    char buffer[ITEM_SIZE];
    struct text item = TEXT_IN(buffer);

    if (!open_sample(lists, &item, event, sample->address, false))
        return;
    if (engine == IBS_OP) {
        add_op(&item, lists, sample);
    } else {
        add_number(&item, "latency", IBS_FETCH_LATENCY(sample->control));
        add_flags(&item, sample->control, of_fetches);
    }
    close_item(lists, &lists->samples, &item);
}

void list_branch(struct lists *lists, struct branch branch, struct branch_info info,
                 enum branch_class kind)
{
    static const char *const kinds[BRANCH_CLASSES] = {
        [BRANCH_UNKNOWN] = "unknown",
        [BRANCH_INTERRUPT] = "interrupt",
        [BRANCH_CONDITIONAL] = "conditional",
        [BRANCH_JUMP] = "jump",
        [BRANCH_INDIRECT_JUMP] = "indirect jump",
        [BRANCH_FAR_JUMP] = "far jump",
        [BRANCH_CALL] = "call",
        [BRANCH_ZERO_LENGTH_CALL] = "call",
        [BRANCH_INDIRECT_CALL] = "indirect call",
        [BRANCH_FAR_CALL] = "far call",
        [BRANCH_RETURN] = "return",
        [BRANCH_FAR_RETURN] = "far return",
        [BRANCH_SYSCALL] = "syscall",
        [BRANCH_SYSRET] = "sysret",
        [BRANCH_INT] = "int",
        [BRANCH_IRET] = "iret",
    };
    char buffer[ITEM_SIZE];
    struct text item = TEXT_IN(buffer);

    text_append(&item, "{\"from\":\"%#lx\",\"to\":\"%#lx\",\"kind\":\"%s\"", branch.from, branch.to,
                kinds[kind]);
    add_offset(&item, "from_offset", workload_offset(lists->workload, branch.from, false));
    add_offset(&item, "to_offset", workload_offset(lists->workload, branch.to, true));
    add_number(&item, "cycles", info.cycles);
    text_append(&item, "%s%s%s", info.mispredicted ? ",\"mispredicted\":true" : "",
                info.in_transaction ? ",\"in_transaction\":true" : "",
                info.abort ? ",\"abort\":true" : "");
    close_item(lists, &lists->branches, &item);
}

void note_landings(struct trial *t, struct tally_of_event *event)
{
    char buffer[200];
    struct text text = TEXT_IN(buffer);
    unsigned elsewhere = event->samples - event->outside;

    for (size_t noted = 0; noted < MIN(event->place_count, LANDINGS_NOTED); noted++) {
        struct landing *most = event->places;

        for (struct landing *each = most; each < event->places + event->place_count; each++)
            most = each->samples > most->samples ? each : most;
        text_append(&text, "%s%u at offset %u", noted ? ", " : "", most->samples, most->offset);
        elsewhere -= most->samples;
        most->samples = 0;
    }
    if (elsewhere)
        text_append(&text, ", %u at others", elsewhere);
    if (event->outside)
        text_append(&text, "%s%u outside the workload", text.length ? ", " : "", event->outside);
    if (text.length)
        note(t, "landed: %s", buffer);
}
