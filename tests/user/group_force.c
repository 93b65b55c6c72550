/* `force`: programming what a table, a mask or CPUID rules out. */
#include "tests/user/group_run.h"

#include "arch/msr.h"
#include "drivers/pmu/registers.h"
#include "tests/user/wide_pmu.h"

void group_widen_pmu(struct group_run *run)
{
    struct widening more = {.counters = run->plan.pool.present, .samplers = run->plan.pool.present};

    for (size_t i = 0; i < run->plan.count; i++)
        more.selector_bits |= run->plan.events[i].selector;
    widen_pmu(run->t, more);
}

static void compare(struct group_run *run, uint32_t msr, uint64_t written)
{
    uint64_t read = msr_read(msr);

    if (read == written)
        return;
    run->drops_bits = true;
    note(run->t, "%s reads %#lx after %#lx was written", register_name(run->t->pmu, msr).text, read,
         written);
}

void group_read_back(struct group_run *run)
{
    const struct schedule *schedule = &run->plan.turn.schedule;

    FOR_EACH_BIT (event, run->plan.reported) {
        size_t place = place_in_turn(&run->plan, event);
        const struct setting *setting = &schedule->setting_of[place];

        if (setting->extra_msr)
            compare(run, setting->extra_msr, setting->extra_value);
        if (counter_is_fixed(schedule->counter_of[place]))
            continue;

        uint32_t msr = counter_selector_msr(run->t->pmu, schedule->counter_of[place]);

        msr_write(msr, setting->selector);
        compare(run, msr, setting->selector);
        msr_write(msr, 0);
    }
}

void group_note_refusal(struct group_run *run, const struct fault_site *site)
{
    struct trial *t = run->t;
    struct register_name name = register_name(t->pmu, site->msr.index);

    run->was_refused = true;
    if (site->msr.write) {
        single_out(t, site->msr.index, site->msr.value);
        note(t, "writing %#lx to %s raises #GP", site->msr.value, name.text);
    } else {
        note(t, "reading %s raises #GP", name.text);
    }
}
