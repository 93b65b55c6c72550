/* What a driver should do with flags on a precise event, going by this CPU's own behaviour. */
#include "tests/framework/case.h"
#include "tests/pebs/flag_evidence.h"
#include "tests/support/sampling.h"

static bool flag_is_honoured(struct trial *t, enum selector_flag flag)
{
    enum flag_answer answer;

    if (!flag_try(t, flag, &answer))
        skip(t, CAUSE_BLOCKED, "no cell can decide whether PEBS obeys one of the flags");
    return answer == FLAG_HONOURED;
}

/* Where only instructions are sampled, the next raw event is next to the flagged one. */
static bool flags_are_attributed(struct trial *t)
{
    enum flag_answer answer = FLAG_HONOURED;

    if (samples_sparse_events(t->pmu) && !flag_attribution_try(t, &answer))
        skip(t, CAUSE_BLOCKED, "no workload can show which event PEBS records");
    return answer == FLAG_HONOURED;
}

static bool flags_work(struct trial *t)
{
    return flag_is_honoured(t, FLAG_CMASK) && flag_is_honoured(t, FLAG_INV) &&
           flag_is_honoured(t, FLAG_EDGE) && flags_are_attributed(t);
}

static bool linuxs_alias_samples_cycles(struct trial *t)
{
    enum flag_answer answer;

    return t->pmu->core->constraints.precise_cycles && alias_try(t, alias_asked(t->pmu), &answer) &&
           answer == FLAG_HONOURED;
}

/* Whoever may set the flags can build the alias, so one that blames the wrong code rules out all.
 */
static bool alias_misleads(struct trial *t)
{
    enum flag_answer answer;

    if (!pebs_counters(t->pmu, alias_asked(t->pmu)) || lacks_instruction_records(t))
        return false;
    if (!alias_attribution_try(t, &answer))
        skip(t, CAUSE_BLOCKED, "the alias cannot be sampled: see pebs.alias.attribution");
    return answer != FLAG_HONOURED;
}

static void policy_is_supported(struct trial *t)
{
    bool is_isolated = flags_are_isolated(t);

    note(t, "the flags %s", is_isolated ? "leave other counters alone" : "disturb other counters");

    bool is_harmless = is_isolated && !alias_misleads(t);

    if (is_harmless && flags_work(t))
        observe(t, "allow-flags");
    else if (is_harmless && linuxs_alias_samples_cycles(t))
        observe(t, "allow-aliases");
    else
        observe(t, "refuse-flags");
}
CASE("pebs.flags.policy", policy_is_supported, .needs = NEEDS_PEBS | NEEDS_BRANCHES,
     .risk = RISK_UNDEFINED,
     .summary = "Should a driver allow flags on precise events, only the aliases, or none?",
     .source = FLAGS_SOURCE);
