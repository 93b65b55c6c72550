#include "tests/user/wide_pmu.h"

#include "drivers/pebs/pebs.h"
#include "drivers/pmu/counter.h"

void widen_pmu(struct trial *t, struct widening more)
{
    const struct pmu *described = t->pmu;
    struct pmu *wide = TRIAL_NEW(t, struct pmu);

    *wide = *described;
    wide->counters |= more.counters;
    wide->selector_mask |= more.selector_bits;
    if (pebs_is_architectural(wide))
        wide->arch_pebs.counters |= more.samplers;
    FOR_EACH_BIT (counter, wide->counters & ~described->counters) {
        if (!counter_is_fixed(counter))
            preserve_msr(t, counter_selector_msr(wide, counter));
        preserve_msr(t, counter_msr(wide, counter));
    }
    FOR_EACH_BIT (counter, counters_with_cfg_c(wide) & ~counters_with_cfg_c(described))
        preserve_msr(t, counter_cfg_c_msr(wide, counter));
    t->pmu = t->pmi->pmu = wide;
    pebs_attach(t->pebs, wide);
}
