/* The two cases of discovery: their set-up, their control and their result. */
#include "tests/user/sweep_discovery.h"

#include "arch/msr.h"
#include "arch/window.h"
#include "drivers/pebs/design.h"
#include "drivers/pmu/registers.h"
#include "drivers/pmu/tsx.h"
#include "drivers/sched/scheduler.h"
#include "lib/text.h"
#include "tests/support/measure.h"
#include "tests/user/sweep.h"
#include "tests/user/wide_pmu.h"

/* tools/pmucheck/discoveries.py reads these columns. */
static const char *const behaviour_names[BEHAVIOUR_COUNT] = {
    [SERVES] = "counters",       [SILENT] = "silent",   [OTHER] = "other",
    [UNRECORDED] = "unrecorded", [REFUSED] = "refused", [UNFIT] = "unfit",
};

/* The ordinary case judges a register that refuses its value. */
static void load_extra_registers(struct trial *t, const struct listed_event *event)
{
    for (unsigned way = 0; way < sweep_way_count(event) && event->ways[way].extra_msr; way++) {
        uint32_t msr = event->ways[way].extra_msr;
        bool is_disputed = event->extra_value & ~register_bits(t->pmu, msr);

        preserve_msr(t, msr);
        if (msr_try_write(msr, event->extra_value))
            skip(t, is_disputed ? CAUSE_ABSENT : CAUSE_BLOCKED, "MSR %#x refuses its value", msr);
    }
}

/* Returns the counters that count an architectural event alike, and gives those that moved. */
static uint64_t count_alike(struct trial *t, uint64_t counters, enum arch_event event,
                            uint64_t *moved)
{
    struct counter_set set = counter_set_of(counters, t->pmu->events[event]);
    struct counts counts = sweep_count(t, &set, false, 1);
    uint64_t alike = 0;

    *moved = counters_above(counters, &counts, 0);
    FOR_EACH_BIT (counter, counters)
        counter_stop(t->pmu, counter);
    FOR_EACH_BIT (counter, *moved) {
        int64_t own = counts.of[counter];

        if ((counter_is_fixed(counter) || own >= COMMON_EVENT) &&
            counts_agree(own, median_count(*moved, &counts), AGREEING_PERCENT))
            alike |= BIT(counter);
    }
    return alike;
}

/* The control: a counter that miscounts would pass for a constraint on any event. One that is
 * silent gets a second event, because the first may have a constraint too. */
static uint64_t fit_counters(struct trial *t, uint64_t candidates)
{
    uint64_t moved, fit = count_alike(t, candidates, EVENT_INSTRUCTIONS, &moved);
    uint64_t silent = candidates & ~moved;

    if (silent && t->pmu->events[EVENT_CORE_CYCLES])
        fit |= silent & count_alike(t, candidates, EVENT_CORE_CYCLES, &moved);
    return fit;
}

static void prepare_pebs(struct discovery *discovery)
{
    struct trial *t = discovery->t;

    /* On such cores the bits that would enable them belong to load latency. */
    if (discovery->candidates & ~GENERAL_COUNTERS && !pebs_fixed_counters(t->pmu))
        skip(t, CAUSE_ABSENT, "this core has no PEBS for fixed counters");
    widen_pmu(t, (struct widening){.samplers = discovery->candidates});
}

static void choose_counters(struct discovery *discovery)
{
    struct trial *t = discovery->t;
    uint64_t listed = listed_counters(discovery->event, t->pmu);
    uint64_t tables = sweep_table_counters(discovery->event, t->pmu, false);

    /* A fixed counter has no selector, and its pseudo-event means nothing to a general one. */
    discovery->candidates = listed & GENERAL_COUNTERS ? pmu_general_counters(t->pmu) : listed;
    if (discovery->precise)
        prepare_pebs(discovery);
    if (discovery->candidates & counter_pool_of(t->pmu).borrowed_by_tsx) {
        preserve_msr(t, MSR_TSX_FORCE_ABORT);
        tsx_force_aborts(true);
    }
    discovery->fit = fit_counters(t, discovery->candidates);
    discovery->agreed = discovery->fit & listed & tables;
    discovery->allowed = discovery->fit & (listed | tables);
    if (!discovery->allowed)
        skip(t, CAUSE_BLOCKED, "none of its counters works: see counter.each.counts");
}

static void experiment(void *context)
{
    struct discovery *discovery = context;
    struct trial *t = discovery->t;

    if (claims_hypervisor(&t->pmu->claims))
        skip(t, CAUSE_ABSENT, "a hypervisor may put a guest's counter on any real one");
    sweep_skip_if_impossible(t, discovery->event);
    load_extra_registers(t, discovery->event);
    choose_counters(discovery);
    for (unsigned way = 0; way < sweep_turn_count(discovery->event, t->pmu); way++) {
        discovery->found[way] = discovery->precise ? discover_by_sampling(discovery, way)
                                                   : discover_by_counting(discovery, way);
        discovery->found[way].of[UNFIT] |= discovery->candidates & ~discovery->fit;
    }
}

/* What the encodings show between them. */
static uint64_t in_any_way(const struct discovery *discovery, enum behaviour behaviour)
{
    uint64_t counters = 0;

    for (unsigned way = 0; way < EVENT_WAYS; way++)
        counters |= discovery->found[way].of[behaviour];
    return counters;
}

struct row {
    size_t count;
    struct table_cell cells[BEHAVIOUR_COUNT + 5]; /* with the event, the sources and the end */
    char texts[BEHAVIOUR_COUNT + 4][sizeof "0xffffffffffffffff"];
};

static void add_cell(struct row *row, const char *column, uint64_t value)
{
    row->cells[row->count] =
        (struct table_cell){column, .text = FORMAT(row->texts[row->count], "%#lx", value)};
    row->count++;
}

static void add_measurement(struct row *row, const struct discovery *discovery, unsigned way)
{
    const struct listed_event *event = discovery->event;
    const struct pmu *pmu = discovery->t->pmu;
    uint64_t listed = discovery->precise ? event->pebs_counters : listed_counters(event, pmu);

    for (enum behaviour each = 0; each < BEHAVIOUR_COUNT; each++) {
        if (each == SERVES || in_any_way(discovery, each))
            add_cell(row, behaviour_names[each], discovery->found[way].of[each]);
    }
    add_cell(row, "table",
             sweep_table_counters(event, pmu, discovery->precise) & discovery->candidates);
    if (!(event->flags &
          (discovery->precise ? LISTED_WITHOUT_PEBS_COUNTERS : LISTED_WITHOUT_COUNTERS)))
        add_cell(row, "list", listed & discovery->candidates);
}

/* An unknown event gets its rows too, because no range of codes may reach over it. */
static void draw(const struct discovery *discovery, bool is_known)
{
    struct trial *t = discovery->t;
    const struct constraint_table *table = &counter_pool_of(t->pmu).constraints->counting;

    for (unsigned way = 0; way < sweep_turn_count(discovery->event, t->pmu); way++) {
        uint64_t selector = discovery->event->ways[way].selector;
        struct row row = {0};

        add_cell(&row, "selector", selector);
        if (discovery->event->counters & GENERAL_COUNTERS)
            add_cell(&row, "code",
                     constraint_key(table, selector) & low_bits(table->split_event ? 12 : 8));
        if (is_known)
            add_measurement(&row, discovery, way);
        figure_table(&t->figure, "Counters", row.cells);
    }
}

/* Whatever else a counter counts may occur in one run and not in the next, so only the figure
 * tells such a counter from a silent one. */
static void answer(const struct discovery *discovery)
{
    char buffer[sizeof((struct result *)0)->answer];
    struct text text = TEXT_IN(buffer);

    for (unsigned way = 0; way < sweep_turn_count(discovery->event, discovery->t->pmu); way++)
        text_append(&text, "%s%#lx", way ? "," : "", discovery->found[way].of[SERVES]);
    for (enum behaviour each = REFUSED; each <= UNFIT; each++) {
        if (in_any_way(discovery, each))
            text_append(&text, " %s=%#lx", behaviour_names[each], in_any_way(discovery, each));
    }
    observe(discovery->t, "%s", buffer);
}

void sweep_discover(struct trial *t, const struct listed_event *event, bool precise)
{
    struct discovery *discovery = TRIAL_NEW(t, struct discovery);

    discovery->t = t;
    discovery->event = event;
    discovery->precise = precise;

    fault_t fault = window_try(experiment, discovery);
    struct fault_site site = *window_last_fault();
    bool is_known = !fault && !trial_has_ended(t);

    if (is_known)
        answer(discovery);
    draw(discovery, is_known);
    if (fault && site.msr.refused)
        skip(t, CAUSE_BLOCKED, "an access to %s raises #GP",
             register_name(t->pmu, site.msr.index).text);
    if (fault)
        trial_end_by_fault(t, fault);
}
