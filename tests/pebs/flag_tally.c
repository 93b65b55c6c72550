#include "tests/pebs/flag_tally.h"

#include "drivers/pmu/counter.h"

const char *flag_event_name(enum flag_event event)
{
    static const char *const names[FLAG_EVENTS] = {
        [FLAG_INSTRUCTIONS] = "instructions",
        [FLAG_UOPS] = "uops",
        [FLAG_PLAIN_INSTRUCTIONS] = "instructions",
        [FLAG_BRANCHES] = "branches",
        [FLAG_LOADS] = "loads",
    };

    return names[event];
}

struct selector_words selector_in_words(const char *event, uint64_t selector)
{
    uint64_t cmask = (selector & EVTSEL_CMASK(0xff)) / EVTSEL_CMASK(1);
    char threshold[16];
    const char *flags[] = {
        cmask ? FORMAT(threshold, "CMASK=%lu", cmask) : NULL, selector & EVTSEL_INV ? "INV" : NULL,
        selector & EVTSEL_EDGE ? "EDGE" : NULL, selector & EVTSEL_ANY ? "ANY" : NULL};
    struct selector_words words;
    struct text text = TEXT_IN(words.text);
    const char *link = "with";

    text_append(&text, "%s (%#06lx)", event, selector & UEVENT_BITS);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (flags[i]) {
            text_append(&text, " %s %s", link, flags[i]);
            link = "and";
        }
    }
    return words;
}

void cell_draw(struct trial *t, const struct cell *cell, const char *subject,
               const struct hypotheses *hypotheses)
{
    char label[96];
    struct prediction row = {
        .label = FORMAT(label, "%s on %s%s", subject, counter_name(cell->sampler.counter).text,
                        cell->plan.decides ? "" : " (undecided)"),
        .selector = cell->sampler.selector,
        .records = cell->records,
        .predicted = {cell->plan.records.honoured, cell->plan.records.ignored},
        .runs = FLAG_RUNS,
        .spread = {cell->fewest_in_a_run, cell->most_in_a_run},
    };

    for (size_t i = 0; i < COUNT_OF(row.fits); i++)
        row.fits[i] = !cell->defect && records_fit(row.records, row.predicted[i]);
    figure_prediction(&t->figure, "PEBS records, and what counting predicts", hypotheses->answers,
                      &row);
}

void cell_note(struct trial *t, const struct cell *cell, const char *subject,
               const struct hypotheses *hypotheses)
{
    struct counter_name counter = counter_name(cell->sampler.counter);
    char spread[48];

    if (cell->fewest_in_a_run == cell->most_in_a_run)
        FORMAT(spread, "%lu", cell->most_in_a_run);
    else
        FORMAT(spread, "%lu to %lu", cell->fewest_in_a_run, cell->most_in_a_run);
    if (cell->defect)
        note(t, "when %s sampled %s, %s", counter.text, subject, cell->defect);
    else
        note(t,
             "%s sampled %s and wrote %lu records (%s in each of %u runs), where counting "
             "predicts %lu if %s and %lu if %s",
             counter.text, subject, cell->records, spread, FLAG_RUNS, cell->plan.records.honoured,
             hypotheses->clauses[0], cell->plan.records.ignored, hypotheses->clauses[1]);
}

/* Calls cell_draw() or cell_note(). */
static void present(struct trial *t, const struct cell_tally *tally, enum flag_event event,
                    const struct cell *cell, __typeof__(cell_note) *how)
{
    char obeys[24];
    struct hypotheses hypotheses = {
        {flag_answer_name(FLAG_HONOURED), flag_answer_name(FLAG_IGNORED)},
        {FORMAT(obeys, "PEBS obeys %s", tally->flag), "it does not"},
    };

    how(t, cell, selector_in_words(flag_event_name(event), cell->sampler.selector).text,
        &hypotheses);
}

bool tally_add(struct trial *t, struct cell_tally *tally, enum flag_event event,
               const struct cell *cell)
{
    struct cell_group *group = &tally->groups[cell->answer][event];

    if (tally->is_drawn)
        present(t, tally, event, cell, cell_draw);
    if (!cell->plan.decides && !cell->defect) {
        tally->last_undecided = *cell;
        tally->undecided++;
        return false;
    }
    if (!group->counters)
        group->first = *cell;
    group->counters |= BIT(cell->sampler.counter);
    tally->decided_counters |= BIT(cell->sampler.counter);
    return true;
}

bool tally_answer(const struct cell_tally *tally, enum flag_answer *answer)
{
    uint64_t seen = 0;

    for (enum flag_answer each = 0; each < FLAG_ANSWERS; each++) {
        for (enum flag_event event = 0; event < FLAG_EVENTS; event++)
            seen |= tally->groups[each][event].counters ? BIT(each) : 0;
    }
    *answer = seen == BIT(FLAG_HONOURED)  ? FLAG_HONOURED
              : seen == BIT(FLAG_IGNORED) ? FLAG_IGNORED
                                          : FLAG_ERRATIC;
    return seen != 0;
}

static void note_counters(struct trial *t, const char *opening, uint64_t counters)
{
    if (counters)
        note(t, "%s %s", opening, counter_names(counters).text);
}

void tally_conclude(struct trial *t, const struct cell_tally *tally)
{
    struct flag_predictions last = tally->last_undecided.plan.records;
    enum flag_answer answer;

    if (!tally_answer(tally, &answer)) {
        if (!tally->undecided)
            skip(t, CAUSE_BLOCKED,
                 "even without flags, PEBS does not give the records that counting predicts");
        skip(t, CAUSE_BLOCKED, "none of %u cells can decide: the last predicts %lu records and %lu",
             tally->undecided, last.honoured, last.ignored);
    }
    for (enum flag_answer each = 0; each < FLAG_ANSWERS; each++) {
        for (enum flag_event event = 0; event < FLAG_EVENTS; event++) {
            const struct cell_group *group = &tally->groups[each][event];

            if (!group->counters)
                continue;
            present(t, tally, event, &group->first, cell_note);
            note_counters(t, "that event gave the same answer on",
                          group->counters & ~BIT(group->first.sampler.counter));
        }
    }
    if (tally->undecided)
        note(t, "counting could not tell the two apart in %u more %s", tally->undecided,
             tally->undecided == 1 ? "experiment" : "experiments");
    note_counters(t, "there is no answer for",
                  flag_all_counters(t->pmu) & ~tally->decided_counters);
    observe(t, "%s", flag_answer_name(answer));
}
