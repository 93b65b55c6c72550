#include "drivers/pebs/pebs.h"

#include "arch/msr.h"
#include "drivers/pebs/state.h"
#include "drivers/pmu/counter.h"

/* Events from the overflow, which only arms PEBS, to the one that is recorded (SDM 3B 18.8.1.1). */
#define TRIGGER_LAG 1

void pebs_attach(struct pebs *pebs, const struct pmu *pmu)
{
    pebs->pmu = pmu;
}

struct pebs_plan pebs_plan_of(const struct pebs_sampler *sampler)
{
    return (struct pebs_plan){.count = 1, .samplers = {*sampler}, .groups = PEBS_USUAL_GROUPS};
}

uint64_t pebs_plan_counters(const struct pebs_plan *plan)
{
    uint64_t counters = 0;

    for (size_t i = 0; i < plan->count; i++)
        counters |= BIT(plan->samplers[i].counter);
    return counters;
}

struct pebs_sampler pebs_instruction_sampler(const struct pmu *pmu, uint64_t rings, uint32_t period)
{
    struct pebs_event event = pebs_event_of(pmu, PEBS_INSTRUCTIONS);

    return (struct pebs_sampler){event.counters ? lowest_bit(event.counters) : 0,
                                 event.selector | rings, period};
}

uint64_t pebs_interval(uint32_t period)
{
    return (uint64_t)period + TRIGGER_LAG;
}

uint64_t pebs_sampler_interval(const struct pmu *pmu, const struct pebs_sampler *sampler)
{
    return pebs_has_no_skid(pmu, sampler->counter, sampler->selector)
               ? sampler->period
               : pebs_interval(sampler->period);
}

size_t pebs_capacity(const struct pmu *pmu)
{
    struct pebs_layout layout = {pmu->pebs_format, pebs_has_groups(pmu) ? PEBS_USUAL_GROUPS : 0};

    return pebs_is_architectural(pmu) ? arch_capacity(layout) : ds_capacity(layout);
}

unsigned pebs_basic_fields(const struct pmu *pmu)
{
    return pebs_record_fields((struct pebs_layout){pmu->pebs_format, 0});
}

/* Linux reads that capability only for the formats that have no eventing IP. */
bool pebs_is_trap(const struct pmu *pmu)
{
    return pmu->capabilities & PERF_CAP_PEBS_TRAP || pebs_is_architectural(pmu);
}

/* counter_program() neither sets this bit nor clears it. */
static void set_fixed_adaptive(const struct pmu *pmu, unsigned counter, bool adaptive)
{
    if (!counter_is_fixed(counter) || !msr_exists(pmu->msr.pebs_data_cfg))
        return;

    uint64_t bit = FIXED_CTRL_ADAPTIVE << (counter - FIRST_FIXED_COUNTER) * FIXED_CTRL_WIDTH;

    msr_write(msr_address(pmu->msr.fixed_ctrl),
              (msr_read(msr_address(pmu->msr.fixed_ctrl)) & ~bit) | (adaptive ? bit : 0));
}

static void program_sampler(const struct pmu *pmu, const struct pebs_plan *plan, size_t i,
                            uint64_t flags)
{
    const struct pebs_sampler *sampler = &plan->samplers[i];

    counter_program(pmu, sampler->counter, sampler->selector | flags,
                    -(int64_t)(plan->first_periods[i] ? plan->first_periods[i] : sampler->period));
}

static uint64_t reload_value(const struct pmu *pmu, const struct pebs_sampler *sampler)
{
    return -(uint64_t)sampler->period & counter_value_mask(pmu, sampler->counter);
}

static void start_in_ds_area(struct pebs *pebs, const struct pebs_plan *plan)
{
    const struct pmu *pmu = pebs->pmu;
    struct ds_area *area = &pebs->area;
    bool adaptive = pebs_has_groups(pmu) && !plan->basic;

    ds_prepare(area, pebs->layout, plan->capacity);
    if (plan->threshold)
        ds_interrupt_at(area, plan->threshold);
    area->is_lost = !msr_write_confirmed(IA32_DS_AREA, (uintptr_t)&area->management);
    if (area->is_lost)
        return;
    if (msr_exists(pmu->msr.pebs_data_cfg))
        msr_write(msr_address(pmu->msr.pebs_data_cfg), plan->groups);
    for (size_t i = 0; i < plan->count; i++) {
        const struct pebs_sampler *sampler = &plan->samplers[i];

        *ds_counter_reset(area, sampler->counter) = reload_value(pmu, sampler);
        program_sampler(pmu, plan, i, adaptive ? EVTSEL_ADAPTIVE : 0);
        set_fixed_adaptive(pmu, sampler->counter, adaptive);
    }
    msr_write(msr_address(pmu->msr.pebs_enable), pebs->counters | plan->extra_enables);
}

/* A sampler chooses its own groups, and each counter whether it is part of a snapshot. */
static void start_architectural(struct pebs *pebs, const struct pebs_plan *plan)
{
    const struct pmu *pmu = pebs->pmu;
    struct arch_buffer *buffer = &pebs->buffer;
    uint64_t snapshot = pebs_snapshot_counters(pebs->layout.groups);

    arch_prepare(buffer, pebs->layout, plan->capacity, plan->page);
    pebs->first_index = arch_first_index(buffer, plan->threshold);
    if (!msr_write_confirmed(IA32_PEBS_BASE, arch_base(buffer)))
        buffer->lost = "MSR 0x3f4 does not hold the buffer's address and size";
    else if (!msr_write_confirmed(IA32_PEBS_INDEX, pebs->first_index))
        buffer->lost = "MSR 0x3f5 does not hold the index of an empty buffer";
    if (buffer->lost)
        return;
    FOR_EACH_BIT (counter, snapshot & ~pebs->counters)
        msr_write(counter_cfg_c_msr(pmu, counter), CFG_C_IN_SNAPSHOTS);
    for (size_t i = 0; i < plan->count; i++) {
        const struct pebs_sampler *sampler = &plan->samplers[i];

        program_sampler(pmu, plan, i, 0);
        msr_write(counter_cfg_c_msr(pmu, sampler->counter),
                  CFG_C_PEBS | arch_groups_of(pebs->layout) |
                      (snapshot & BIT(sampler->counter) ? CFG_C_IN_SNAPSHOTS : 0) |
                      (reload_value(pmu, sampler) & CFG_C_RELOAD));
    }
}

void pebs_start(struct pebs *pebs, const struct pebs_plan *plan)
{
    const struct pmu *pmu = pebs->pmu;

    pebs->counters = pebs_plan_counters(plan);
    pebs->layout = (struct pebs_layout){pmu->pebs_format,
                                        pebs_has_groups(pmu) && !plan->basic ? plan->groups : 0};
    if (pebs_is_architectural(pmu))
        start_architectural(pebs, plan);
    else
        start_in_ds_area(pebs, plan);
}

struct pebs_harvest pebs_stop(struct pebs *pebs)
{
    const struct pmu *pmu = pebs->pmu;

    FOR_EACH_BIT (counter, pebs->counters) {
        counter_stop(pmu, counter);
        set_fixed_adaptive(pmu, counter, false);
    }
    if (pebs_is_architectural(pmu)) {
        FOR_EACH_BIT (counter, pebs->counters | pebs_snapshot_counters(pebs->layout.groups))
            msr_write(counter_cfg_c_msr(pmu, counter), 0);
    } else {
        msr_write(msr_address(pmu->msr.pebs_enable), 0);
    }
    counters_acknowledge(pmu, pebs->counters | pmu->pebs_status);
    return pebs_inspect(pebs);
}

void pebs_empty(struct pebs *pebs)
{
    if (pebs_is_architectural(pebs->pmu))
        msr_write(msr_address(pebs->pmu->msr.pebs_index), pebs->first_index);
    else
        pebs->area.management.pebs_index = pebs->area.management.pebs_base;
}

struct pebs_harvest pebs_inspect(const struct pebs *pebs)
{
    if (pebs_is_architectural(pebs->pmu))
        return arch_inspect(&pebs->buffer, msr_read(msr_address(pebs->pmu->msr.pebs_index)));
    return ds_inspect(&pebs->area);
}

struct pebs_layout pebs_layout_of(const struct pebs *pebs)
{
    return pebs->layout;
}

struct pebs_record pebs_read(const struct pebs *pebs, size_t number)
{
    return pebs_is_architectural(pebs->pmu) ? arch_record(&pebs->buffer, number)
                                            : ds_record(&pebs->area, number);
}
