/* Which counters count an event. One that must not may read zero, or count whatever has the same
 * code on its own inputs, so each is compared with those that the sources allow. */
#include "tests/user/sweep_discovery.h"

#include "tests/support/measure.h"

#define RUNS 3

/* No source says how far an event may differ from one run to the next. This bound is a
 * choice, and nothing fails by it. */
#define ALIKE_APART_PERCENT 200

static bool is_taken_alone(const struct discovery *discovery)
{
    return discovery->event->flags & LISTED_TAKEN_ALONE;
}

/* With INV, a counter that never sees the event counts every cycle, much as the others may. So
 * they count the remaining cycles instead. */
static struct counts count(const struct discovery *discovery, unsigned way, unsigned passes)
{
    const struct pmu *pmu = discovery->t->pmu;
    struct counter_set set = {.counters = discovery->fit};

    FOR_EACH_BIT (counter, set.counters)
        set.selectors[counter] = sweep_selector(discovery->event, pmu, counter, way) & ~EVTSEL_INV;
    return sweep_count(discovery->t, &set, is_taken_alone(discovery), passes);
}

/* Both sources may be wrong about most of their counters, so silent ones have no say. One that is
 * in dispute may count something else, so it speaks only if they agree on none. */
static int64_t usual_count(const struct discovery *discovery, const struct counts *counts,
                           int64_t silence)
{
    uint64_t trusted = discovery->agreed ? discovery->agreed : discovery->allowed;

    return median_count(counters_above(trusted, counts, silence), counts);
}

static unsigned passes_needed(const struct discovery *discovery, unsigned way)
{
    struct counts counts = count(discovery, way, 1);
    int64_t usual = usual_count(discovery, &counts, 0);

    if (!usual)
        skip(discovery->t, CAUSE_UNEXERCISED,
             counters_above(discovery->fit, &counts, COMMON_EVENT - 1)
                 ? "only counters that a source forbids moved"
                 : "not exercised");
    return (unsigned)MIN(INT64_C(2) * COMMON_EVENT / usual + 1, MOST_PASSES);
}

static struct behaviours compare(const struct discovery *discovery, const struct counts *counts)
{
    int64_t usual = usual_count(discovery, counts, AGREEING_SLACK);
    int64_t percent = is_taken_alone(discovery) ? ALIKE_APART_PERCENT : AGREEING_PERCENT;
    struct behaviours found = {0};

    if (usual < COMMON_EVENT)
        skip(discovery->t, CAUSE_UNEXERCISED, "too rare to tell");
    FOR_EACH_BIT (counter, discovery->fit) {
        int64_t own = counts->of[counter];

        if (own <= AGREEING_SLACK)
            found.of[SILENT] |= BIT(counter);
        else
            found.of[counts_agree(own, usual, percent) ? SERVES : OTHER] |= BIT(counter);
    }
    return found;
}

struct behaviours discover_by_counting(const struct discovery *discovery, unsigned way)
{
    struct trial *t = discovery->t;
    unsigned passes = passes_needed(discovery, way);
    struct behaviours found = {0};

    for (unsigned run = 0; run < RUNS; run++) {
        struct counts counts = count(discovery, way, passes);
        struct behaviours now = compare(discovery, &counts);

        if (run && now.of[SERVES] != found.of[SERVES])
            skip(t, CAUSE_UNEXERCISED, "too unsteady to tell");
        found.of[SERVES] = now.of[SERVES];
        found.of[OTHER] |= now.of[OTHER];
        found.of[SILENT] = now.of[SILENT] & ~found.of[OTHER];
    }
    if (discovery->event->flags & LISTED_PEBS_ONLY && discovery->agreed & ~found.of[SERVES])
        skip(t, CAUSE_UNEXERCISED, "the list defines it only with PEBS");
    return found;
}
