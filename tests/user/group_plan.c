#include "tests/user/group_plan.h"

#include "drivers/events/perf_encode.h"
#include "drivers/lbr/design.h"
#include "drivers/pmu/counter.h"

static bool add_ibs_event(const struct pmu *pmu, const struct event_list *list,
                          const struct perf_event *typed, const char *name, struct group_plan *plan,
                          struct text *error)
{
    struct ibs_event event;

    if (!perf_encode_ibs(pmu, list, typed, &event, error))
        return false;

    struct ibs_event *place = &plan->ibs[event.plan.engine];

    if (place->name) {
        text_append(error, "it cannot fit: %s, %s compete for %s", place->name, name,
                    ibs_engines[event.plan.engine].name);
        return false;
    }
    *place = event;
    place->name = name;
    return true;
}

/* Up to Skylake, Linux's tables admit flags on a precise event only in their own stand-ins for
 * cycles. What the others do is a fair question, so they go where the plain event would. Returns
 * the flags that it took off. Plain cycles would be replaced by a stand-in, so they keep theirs. */
static uint64_t lift_flags(const struct counter_pool *pool, const struct pmu *pmu,
                           struct event *event)
{
    uint64_t flags = event->selector & PEBS_UNDEFINED_FLAGS;
    uint64_t general = event->pinned_to ? event->pinned_to & GENERAL_COUNTERS : GENERAL_COUNTERS;
    bool is_cycles = (event->selector & EVTSEL_EVENT(0xff, 0xff)) == pmu->events[EVENT_CORE_CYCLES];
    struct event unforced = *event;

    unforced.is_forced = false;
    if (!event->precise || !flags || is_cycles || !general || event_counters(pool, &unforced))
        return 0;
    event->selector ^= flags;
    event->pinned_to = general;
    return flags;
}

static bool explain_counter(const struct group_plan *plan, const struct pmu *pmu,
                            const struct perf_event *typed, struct event event, struct text *error)
{
    struct counter_name wanted = counter_name(lowest_bit(event.pinned_to));

    event.is_forced = true;

    bool can_be_forced = event_counters(&plan->pool, &event);

    event.is_forced = false;
    event.pinned_to = 0;
    lift_flags(&plan->pool, pmu, &event);
    return perf_refuse(error, typed, "%s cannot %s it; the tables allow %s%s", wanted.text,
                       event.precise ? "sample" : "count",
                       counter_names(event_counters(&plan->pool, &event)).text,
                       can_be_forced ? PERF_FORCE_HINT : "");
}

static bool add_event(const struct pmu *pmu, const struct event_list *list,
                      const struct perf_event *typed, const char *name, struct group_plan *plan,
                      struct text *error)
{
    size_t number = plan->count++;
    struct event *event = &plan->events[number];
    bool names_counter = perf_event_has(typed, TERM_COUNTER);
    bool roams = names_counter && typed->values[TERM_COUNTER] == PERF_EACH_COUNTER;

    if (!perf_encode(pmu, list, typed, event, error))
        return false;
    event->name = name;
    plan->periods[number] = (uint32_t)typed->values[TERM_PERIOD];
    plan->roaming |= roams ? BIT(number) : 0;
    if (names_counter && !roams)
        plan->pool.present |= event->pinned_to;

    struct event as_typed = *event;

    plan->lifted[number] = lift_flags(&plan->pool, pmu, event);
    plan->bends_tables |= plan->lifted[number] != 0;
    return !names_counter || roams || event_counters(&plan->pool, event) ||
           explain_counter(plan, pmu, typed, as_typed, error);
}

static bool encode_events(const struct perf_group *group, const struct pmu *pmu,
                          const struct event_table *lists, struct group_plan *plan,
                          struct text *error)
{
    struct event_list list = event_table_pick(lists, &pmu->cpu);
    struct text names = TEXT_IN(plan->names);

    for (size_t i = 0; i < group->count; i++) {
        const struct perf_event *typed = &group->events[i];

        /* The labels are pieces of the text with something between them, so all of them fit. */
        if (i)
            text_put(&names, '\0');

        const char *name = names.data + names.length;

        text_append(&names, "%.*s", SPAN_ARGS(typed->label));
        plan->idle_modifiers |= typed->idle_modifiers;
        plan->idle_terms |= typed->given & IDLE_TERMS;
        if (typed->unit == UNIT_MSR && plan->tsc_name)
            return perf_refuse(error, typed, "the group has the TSC already");
        if (typed->unit == UNIT_MSR)
            plan->tsc_name = name;
        else if (!(perf_is_for_ibs(pmu, &list, typed) ? add_ibs_event : add_event)(
                     pmu, &list, typed, name, plan, error))
            return false;
    }
    return true;
}

static bool fits(const struct group_plan *plan, const struct event *events, size_t count,
                 struct text *error)
{
    struct schedule schedule;
    const struct shortage *shortage = &schedule.shortage;

    if (schedule_group(&plan->pool, events, count, &schedule))
        return true;
    text_append(error, "it cannot fit: ");
    schedule_explain(error, events, &schedule);
    if (!shortage->counters && events[lowest_bit(shortage->events)].precise)
        text_append(error, " that samples it with PEBS");
    return false;
}

static bool place(struct group_plan *plan, bool may_rotate, struct text *error)
{
    struct schedule *scratch = &plan->turn.schedule;

    plan->fits_greedily = schedule_greedily(&plan->pool, plan->events, plan->count, scratch);
    plan->rotates = may_rotate && !schedule_group(&plan->pool, plan->events, plan->count, scratch);
    if (!plan->rotates)
        return fits(plan, plan->events, plan->count, error);
    for (size_t i = 0; i < plan->count; i++) {
        if (!fits(plan, &plan->events[i], 1, error))
            return false;
    }
    return true;
}

/* A metric is a share of the slots counter, which has one control and starts from zero. */
static bool check_metric(const struct group_plan *plan, unsigned metric, struct text *error)
{
    FOR_EACH_BIT (other, plan->turn.groups) {
        const struct event *event = &plan->events[other];

        if (plan->turn.schedule.counter_of[place_in_turn(plan, other)] != FIXED_TOPDOWN_SLOTS)
            continue;
        if (event->precise || plan->periods[other]) {
            text_append(error, "%s: slots and topdown metrics cannot sample together", event->name);
            return false;
        }
        if ((event->selector ^ plan->events[metric].selector) & EVTSEL_ALL_RINGS) {
            text_append(error, "%s and %s share a counter, and so need the same u and k",
                        event->name, plan->events[metric].name);
            return false;
        }
    }
    return true;
}

/* The scheduler shares out only the registers that the tables give events. */
static bool check_forced_register(const struct group_plan *plan, unsigned forced,
                                  struct text *error)
{
    const struct event *event = &plan->events[forced];

    FOR_EACH_BIT (other, plan->turn.groups) {
        const struct setting *setting = &plan->turn.schedule.setting_of[place_in_turn(plan, other)];

        if (setting->extra_msr == event->forced_msr && setting->extra_value != event->extra) {
            text_append(error, "it cannot fit: %s, %s need different values in MSR %#x",
                        event->name, plan->events[other].name, event->forced_msr);
            return false;
        }
    }
    return true;
}

static bool check_turn(struct group_plan *plan, struct text *error)
{
    FOR_EACH_BIT (event, plan->turn.groups) {
        const struct setting *setting = &plan->turn.schedule.setting_of[place_in_turn(plan, event)];

        plan->is_undefined |=
            plan->events[event].precise && setting->selector & PEBS_UNDEFINED_FLAGS;
        if ((setting->metric >= 0 && !check_metric(plan, event, error)) ||
            (plan->events[event].forced_msr && !check_forced_register(plan, event, error)))
            return false;
    }
    return true;
}

/* The leading event must run, on `counter` unless that is 0. A group that rotates adds the events
 * after it while they fit, as perf does. Any other needs them all. */
static bool fill_turn(struct group_plan *plan, unsigned lead, uint64_t counter)
{
    struct event_group groups[PERF_MAX_EVENTS];
    struct event leading = plan->events[lead];
    struct rotation rotation = {&plan->pool, groups, plan->count, .first = lead};

    leading.pinned_to = counter ? counter : leading.pinned_to;
    for (size_t i = 0; i < plan->count; i++)
        groups[i] = (struct event_group){i == lead ? &leading : &plan->events[i], 1,
                                         .pinned = i == lead || !plan->rotates};
    rotation_plan(&rotation, &plan->turn);
    FOR_EACH_BIT (event, plan->turn.groups)
        plan->turn.schedule.setting_of[place_in_turn(plan, event)].selector |= plan->lifted[event];
    return plan->rotates || plan->turn.groups == low_bits((unsigned)plan->count);
}

bool group_plan_advance(struct group_plan *plan)
{
    while (plan->pending) {
        uint64_t roaming = plan->pending & plan->roaming;
        unsigned lead = lowest_bit(roaming ? roaming : plan->pending);
        uint64_t *left = &plan->counters_left[lead], counter = *left & -*left;

        *left &= ~counter;
        if (!*left)
            plan->pending &= ~BIT(lead);
        if (!fill_turn(plan, lead, counter)) {
            plan->crowded_out[lead] |= counter;
            continue;
        }
        plan->reported = BIT(lead) | (plan->turn.groups & plan->pending & ~plan->roaming);
        plan->pending &= ~plan->reported | plan->roaming;
        plan->turns_taken++;
        return true;
    }
    return false;
}

static uint64_t counters_to_roam(const struct group_plan *plan, const struct pmu *pmu,
                                 const struct event *event)
{
    uint64_t counters = 0;

    FOR_EACH_BIT (counter, event->pinned_to ? pmu->counters & event->pinned_to : pmu->counters) {
        struct event pinned = *event;

        pinned.pinned_to = BIT(counter);
        counters |= event_counters(&plan->pool, &pinned);
    }
    return counters;
}

/* A group with no event on a counter has one turn too. */
static void plan_first_turn(struct group_plan *plan, const struct pmu *pmu)
{
    plan->pending = low_bits((unsigned)plan->count);
    plan->turns_taken = !plan->count;
    FOR_EACH_BIT (event, plan->roaming)
        plan->counters_left[event] = counters_to_roam(plan, pmu, &plan->events[event]);
    group_plan_advance(plan);
}

static bool check_branch_wishes(const struct user_group *group, const struct pmu *pmu,
                                struct text *error)
{
    const struct lbr_design *lbr = lbr_design_of(pmu);
    uint64_t of_transactions = BIT(WISH_ABORT_TX) | BIT(WISH_IN_TX);

    if (!group->branch_wishes)
        return true;
    if (!lbr)
        text_append(error, "lbr: this core has no LBR that the driver knows");
    else if (group->branch_wishes & BIT(WISH_STACK) && !(lbr->controls & LBR_CALL_STACK))
        text_append(error, "lbr: this core's LBR has no call-stack mode");
    else if (group->branch_wishes & of_transactions && !(lbr->fields & LBR_HAS_TSX))
        text_append(error, "lbr: this core's records say nothing of transactions");
    return !error->length;
}

bool user_group_plan(const struct user_group *group, const struct pmu *pmu,
                     const struct event_table *lists, struct group_plan *plan, struct text *error)
{
    struct span text = span_of(group->text);
    struct perf_group parsed;
    bool is_weak = false;

    *plan = (struct group_plan){.pool = counter_pool_of(pmu)};
    if (!perf_parse_group(&text, &parsed, error) || !check_branch_wishes(group, pmu, error))
        return false;
    for (size_t i = 0; i < parsed.count; i++) {
        parsed.events[i].is_forced = group->is_forced;
        is_weak |= parsed.events[i].is_weak;
    }
    if (!encode_events(&parsed, pmu, lists, plan, error) ||
        !place(plan, is_weak || !parsed.has_braces, error))
        return false;
    plan_first_turn(plan, pmu);
    do {
        if (!check_turn(plan, error))
            return false;
    } while (group_plan_advance(plan));
    plan->turn_count = plan->turns_taken;
    plan_first_turn(plan, pmu);
    return true;
}
