#include "tests/framework/setup.h"

#include "drivers/pmu/counter.h"
#include "drivers/pmu/registers.h"
#include "drivers/sched/scheduler.h"
#include "lib/string.h"

static uint64_t oldest(const struct msr_log *log)
{
    return log->count - MIN(log->count, MSR_LOG_SIZE);
}

static const struct msr_log_entry *entry_at(const struct msr_log *log, uint64_t at)
{
    return &log->entries[at % MSR_LOG_SIZE];
}

static uint32_t control_of(const struct pmu *pmu, unsigned counter)
{
    return counter_is_fixed(counter) ? msr_address(pmu->msr.fixed_ctrl)
                                     : counter_selector_msr(pmu, counter);
}

static bool programs(unsigned counter, uint64_t control)
{
    if (!counter_is_fixed(counter))
        return control;
    return control >> (counter - FIRST_FIXED_COUNTER) * FIXED_CTRL_WIDTH &
           low_bits(FIXED_CTRL_WIDTH);
}

/* The position just after the measurement: a workload's run or, failing that, the opening of the
 * global control, or the last write before the counter was stopped. */
static uint64_t end_of_measurement(const struct pmu *pmu, const struct msr_log *log,
                                   unsigned counter)
{
    uint32_t control = counter == NO_COUNTER ? 0 : control_of(pmu, counter);
    uint64_t run = 0, opened = 0, last_on = 0;
    bool is_on = !control;

    for (uint64_t at = oldest(log); at < log->count; at++) {
        const struct msr_log_entry *entry = entry_at(log, at);

        if (control && entry->msr == control)
            is_on = programs(counter, entry->value);
        if (!is_on)
            continue;
        last_on = at + 1;
        if (entry->is_run)
            run = at + 1;
        else if (control && msr_is_at(pmu->msr.global_ctrl, entry->msr) && entry->value)
            opened = at + 1;
    }
    if (run || opened)
        return run ? run : opened;
    return last_on ? last_on : log->count;
}

bool setup_was_measured(const struct msr_log *log)
{
    for (uint64_t at = oldest(log); at < log->count; at++) {
        if (entry_at(log, at)->is_run)
            return true;
    }
    return false;
}

struct setup_register *setup_find(struct setup *setup, uint32_t msr)
{
    for (size_t i = 0; i < setup->count; i++) {
        if (setup->registers[i].msr == msr)
            return &setup->registers[i];
    }
    return NULL;
}

static void drop(struct setup *setup, struct setup_register *each)
{
    memmove(each, each + 1, (size_t)(&setup->registers[--setup->count] - each) * sizeof *each);
}

static struct setup_register *append(struct setup *setup, uint32_t msr, uint64_t value)
{
    if (setup->count == SETUP_REGISTERS)
        drop(setup, setup->registers);
    setup->registers[setup->count] = (struct setup_register){.msr = msr, .value = value};
    return &setup->registers[setup->count++];
}

/* The stack is emptied before each capture, which would crowd out all else. */
static bool is_lbr_entry(const struct lbr_design *lbr, uint32_t msr)
{
    uint32_t span = lbr->depth * lbr->stride;

    return msr - lbr->from < span || msr - lbr->to < span ||
           (msr_exists(lbr->info) && msr - msr_address(lbr->info) < span);
}

static bool took_part(struct setup *setup, const struct pmu *pmu, const struct setup_register *each)
{
    struct register_name name = register_name(pmu, each->msr);

    if (name.role == REGISTER_COUNTER) {
        const struct setup_register *control = setup_find(setup, control_of(pmu, name.counter));

        return control && programs(name.counter, control->value);
    }
    if (msr_is_at(pmu->msr.ds_area, each->msr) || msr_is_at(pmu->msr.pebs_data_cfg, each->msr)) {
        const struct setup_register *enable =
            setup_find(setup, pmu->msr.pebs_enable.address_or_zero);

        const struct setup_register *debugctl = setup_find(setup, IA32_DEBUGCTL);

        return (enable && enable->value) ||
               (each->msr == IA32_DS_AREA && debugctl && debugctl->value & DEBUGCTL_BTS);
    }
    return !msr_is_at(pmu->msr.global_ack, each->msr) &&
           (each->value || name.role != REGISTER_CONTROL);
}

void setup_from_log(struct setup *setup, const struct pmu *pmu, const struct msr_log *log,
                    unsigned counter)
{
    uint64_t end = end_of_measurement(pmu, log, counter);

    *setup = (struct setup){0};
    if (end && entry_at(log, end - 1)->is_run >= MSR_LOG_CALL) {
        setup->call = log->calls[(end - 1) % MSR_LOG_SIZE];
        setup->ring = entry_at(log, end - 1)->is_run - MSR_LOG_CALL;
    }
    for (uint64_t at = oldest(log); at < end; at++) {
        const struct msr_log_entry *entry = entry_at(log, at);
        struct setup_register *earlier = setup_find(setup, entry->msr);

        if (earlier)
            drop(setup, earlier);
        /* The gate of an earlier run has closed again. */
        if (!entry->msr || (entry->is_run && at + 1 != end))
            continue;
        if (entry->value || !is_lbr_entry(&pmu->lbr, entry->msr))
            append(setup, entry->msr, entry->value);
    }
    for (size_t i = setup->count; i--;) {
        const struct msr_log_entry *last = entry_at(log, end - 1);
        bool is_gate = last->is_run && last->msr == setup->registers[i].msr;

        if (!is_gate && !took_part(setup, pmu, &setup->registers[i]))
            drop(setup, &setup->registers[i]);
    }
}

struct setup_register *setup_include(struct setup *setup, const struct msr_log *log, uint32_t msr)
{
    struct setup_register *added = setup_find(setup, msr);

    if (added)
        return added;
    append(setup, msr, 0);
    added = setup->registers;
    memmove(added + 1, added, (setup->count - 1) * sizeof *added);
    *added = (struct setup_register){.msr = msr, .is_unwritten = true};
    for (uint64_t at = log->count; at-- > oldest(log) && !added->value;) {
        if (entry_at(log, at)->msr == msr) {
            added->is_unwritten = false;
            added->value = entry_at(log, at)->value;
        }
    }
    return added;
}

static uint64_t value_of(struct setup *setup, uint32_t msr)
{
    const struct setup_register *found = setup_find(setup, msr);

    return found ? found->value : 0;
}

uint64_t setup_counters(struct setup *setup, const struct pmu *pmu)
{
    uint64_t counters = 0;

    FOR_EACH_BIT (counter, pmu->counters)
        counters |= programs(counter, value_of(setup, control_of(pmu, counter))) ? BIT(counter) : 0;
    return counters;
}

bool is_register_of(const struct pmu *pmu, uint32_t msr, unsigned counter)
{
    struct register_name name = register_name(pmu, msr);

    return (name.role == REGISTER_COUNTER && name.counter == counter) ||
           (!counter_is_fixed(counter) && msr == counter_selector_msr(pmu, counter));
}

/* Bits of fixed counter 0's field, moved to this counter's. */
static uint64_t in_field_of(unsigned counter, uint64_t bits)
{
    return bits << (counter - FIRST_FIXED_COUNTER) * FIXED_CTRL_WIDTH;
}

/* A selector without its enables. 0 for a fixed counter that no peer is compared with. */
static uint64_t event_of(struct setup *setup, const struct pmu *pmu, unsigned counter)
{
    static const enum arch_event fixed[] = {EVENT_INSTRUCTIONS, EVENT_CORE_CYCLES,
                                            EVENT_REFERENCE_CYCLES, EVENT_TOPDOWN_SLOTS};

    if (!counter_is_fixed(counter))
        return value_of(setup, control_of(pmu, counter)) & ~(EVTSEL_ALL_RINGS | EVTSEL_EN);
    return counter <= FIXED_TOPDOWN_SLOTS ? pmu->events[fixed[counter - FIRST_FIXED_COUNTER]] : 0;
}

/* An interrupt or a record freezes other counters or adds to them, and an overflow reloads them. */
static bool counters_interact(struct setup *setup, const struct pmu *pmu, uint64_t counters)
{
    FOR_EACH_BIT (counter, counters) {
        uint64_t interrupts =
            counter_is_fixed(counter) ? in_field_of(counter, FIXED_CTRL_PMI) : EVTSEL_INT;

        if (value_of(setup, control_of(pmu, counter)) & interrupts)
            return true;
    }
    FOR_EACH_BIT (counter, counters_with_cfg_c(pmu)) {
        if (value_of(setup, counter_cfg_c_msr(pmu, counter)))
            return true;
    }
    return value_of(setup, pmu->msr.pebs_enable.address_or_zero);
}

uint64_t setup_needed_by(struct setup *setup, const struct pmu *pmu, unsigned counter)
{
    uint64_t own = BIT(counter);
    uint64_t running = setup_counters(setup, pmu), event = event_of(setup, pmu, counter);
    bool is_relative = event & (EVTSEL_CMASK(0xff) | EVTSEL_INV | EVTSEL_EDGE | EVTSEL_ANY);
    bool is_merged = running & own << 1 && event_of(setup, pmu, counter + 1) == AMD_MERGE_EVENT;

    if (!(running & own) || is_relative || is_merged || counters_interact(setup, pmu, running))
        return running;
    if (!event || event == pmu->events[EVENT_INSTRUCTIONS] || event == pmu->events[EVENT_BRANCHES])
        return own;
    FOR_EACH_BIT (peer, running & ~own) {
        if (event_of(setup, pmu, peer) == event)
            return own | BIT(peer);
    }
    return own;
}

static void clear_bits(struct setup *setup, struct optional_msr msr, uint64_t bits)
{
    struct setup_register *shared = setup_find(setup, msr.address_or_zero);

    if (!shared || !(shared->value & bits))
        return;
    shared->value &= ~bits;
    if (!shared->value)
        drop(setup, shared);
}

void setup_narrow(struct setup *setup, const struct pmu *pmu, uint64_t kept)
{
    uint64_t field = low_bits(FIXED_CTRL_WIDTH) | FIXED_CTRL_ADAPTIVE | FIXED_CTRL_NO_USER_RDPMC;

    setup->left_out = setup_counters(setup, pmu) & ~kept;
    FOR_EACH_BIT (counter, setup->left_out) {
        bool is_slots = counter == FIXED_TOPDOWN_SLOTS;

        for (size_t i = setup->count; i--;) {
            uint32_t msr = setup->registers[i].msr;

            if (is_register_of(pmu, msr, counter) || (is_slots && msr_is_at(pmu->msr.metrics, msr)))
                drop(setup, &setup->registers[i]);
        }
        if (counter_is_fixed(counter))
            clear_bits(setup, pmu->msr.fixed_ctrl, in_field_of(counter, field));
        clear_bits(setup, pmu->msr.global_ctrl,
                   BIT(counter) | (is_slots ? GLOBAL_PERF_METRICS : 0));
    }
}
