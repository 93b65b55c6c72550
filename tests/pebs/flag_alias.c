/* Linux's precise `cycles` is a retirement event with INV and CMASK 16. A workload with far more
 * cycles than events shows which of the two it samples. Where fixed counter 1 can sample, Linux
 * uses that instead, so it is tried beside the aliases. */
#include "tests/framework/case.h"
#include "tests/pebs/flag_evidence.h"
#include "tests/pebs/flag_tally.h"
#include "tests/pebs/flag_workloads.h"
#include "tests/support/sampling.h"

/* From intel_pebs_aliases_*() in Linux's events/intel/core.c. */
#define ALIAS_OF(event)            ((event) | ALIAS_FLAGS | EVTSEL_USR)
#define ALIAS_INSTRUCTIONS         ALIAS_OF(EVTSEL_EVENT(0xc0, 0x00))
#define ALIAS_UOPS                 ALIAS_OF(EVTSEL_EVENT(0xc2, 0x01))
#define ALIAS_PRECISE_INSTRUCTIONS ALIAS_OF(EVTSEL_EVENT(0xc0, 0x01))

static const struct hypotheses cycles_or_events = {
    {"cycles", "events"},
    {"it samples cycles", "it samples retired events"},
};

uint64_t alias_asked(const struct pmu *pmu)
{
    uint64_t used = pmu->core->constraints.precise_cycles & UEVENT_BITS;

    return used ? ALIAS_OF(used) : ALIAS_INSTRUCTIONS;
}

const char *alias_event_name(uint64_t selector)
{
    return flag_event_name(selector == ALIAS_UOPS ? FLAG_UOPS : FLAG_INSTRUCTIONS);
}

/* Some designs list an alias as precise but not its event alone, so any event is the control. */
bool alias_sampler(struct trial *t, uint64_t selector, struct pebs_sampler *sampler)
{
    uint64_t counters = pebs_counters(t->pmu, selector);
    unsigned counter = counters ? lowest_bit(counters) : 0;

    *sampler = flag_sampler(t->pmu, counter, selector, LONG_PERIOD);
    for (enum flag_event event = 0; event < FLAG_EVENTS && counters; event++) {
        if (flag_counters(t->pmu, event) & BIT(counter))
            return plain_pebs_works(t, counter, flag_selector(t->pmu, event));
    }
    return false;
}

static bool add_cell(struct trial *t, struct pebs_sampler flagged, struct pebs_sampler plain,
                     const char *subject, enum flag_answer *answer)
{
    struct cell cell = cell_run(t, flagged, plain, alias_slow);

    if (!cell.plan.decides && !cell.defect) {
        note(t, "counting cannot tell cycles from events for %s", subject);
        return false;
    }
    cell_draw(t, &cell, subject, &cycles_or_events);
    cell_note(t, &cell, subject, &cycles_or_events);
    *answer = cell.answer;
    return true;
}

bool alias_try(struct trial *t, uint64_t selector, enum flag_answer *answer)
{
    struct selector_words words = selector_in_words(alias_event_name(selector), selector);
    struct pebs_sampler flagged;

    if (!alias_sampler(t, selector, &flagged)) {
        note(t, "no counter samples %s", words.text);
        return false;
    }

    struct pebs_sampler plain = {flagged.counter, .selector = selector & ~ALIAS_FLAGS};

    return add_cell(t, flagged, plain, words.text, answer);
}

static void alias_samples_cycles(struct trial *t)
{
    static const uint64_t aliases[] = {ALIAS_INSTRUCTIONS, ALIAS_UOPS, ALIAS_PRECISE_INSTRUCTIONS};
    uint64_t asked = alias_asked(t->pmu);
    enum flag_answer answer;

    need_instruction_records(t);
    note(t, "%s, and the answer is for event %#06lx",
         t->pmu->core->constraints.precise_cycles ? "Linux uses an alias on this core"
                                                  : "Linux needs no alias on this core",
         asked & UEVENT_BITS);
    if (!alias_try(t, asked, &answer))
        skip(t, CAUSE_BLOCKED,
             "alias %#06lx cannot be sampled, or counting cannot tell its two readings apart",
             asked & UEVENT_BITS);
    observe(t, "%s",
            answer == FLAG_ERRATIC ? flag_answer_name(answer)
                                   : cycles_or_events.answers[answer == FLAG_IGNORED]);

    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (aliases[i] != asked)
            alias_try(t, aliases[i], &answer);
    }
    if (pebs_fixed_counters(t->pmu) & BIT(FIXED_CORE_CYCLES))
        add_cell(t, (struct pebs_sampler){FIXED_CORE_CYCLES, EVTSEL_USR, LONG_PERIOD},
                 (struct pebs_sampler){FIXED_INSTRUCTIONS, .selector = EVTSEL_USR}, "core cycles",
                 &answer);
}
CASE("pebs.alias.measures", alias_samples_cycles, .needs = NEEDS_PEBS, .risk = RISK_UNDEFINED,
     .summary = "What does Linux's precise cycles alias sample?", .source = ALIAS_SOURCE,
     .question = {8, "what precise cycles samples"});
