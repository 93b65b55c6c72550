#include "drivers/events/perf_encode.h"

#include "drivers/cores/core.h"
#include "drivers/events/perf_names.h"
#include "drivers/pebs/design.h"
#include "drivers/pmu/counter.h"
#include "drivers/pmu/extra_registers.h"
#include "lib/match.h"

/* The driver's own, which Linux also drops from a raw event such as r5301c2. */
#define DRIVER_BITS (EVTSEL_ALL_RINGS | EVTSEL_INT | EVTSEL_EN)

/* How Intel's lists write the events of fixed counters 0 and 1. */
#define LISTED_INSTRUCTIONS PSEUDO_EVENT_FIXED(0)
#define LISTED_CORE_CYCLES  PSEUDO_EVENT_FIXED(1)

/* Where each term goes in `config`, as in the format folder of Linux's PMU. */
static const uint64_t intel_fields[TERM_CONFIG1] = {
    [TERM_EVENT] = EVTSEL_EVENT(0xff, 0),
    [TERM_UMASK] = EVTSEL_EVENT(0, 0xff) | EVTSEL_UMASK2(0xff),
    [TERM_EDGE] = EVTSEL_EDGE,
    [TERM_PC] = EVTSEL_PC,
    [TERM_ANY] = EVTSEL_ANY,
    [TERM_INV] = EVTSEL_INV,
    [TERM_CMASK] = EVTSEL_CMASK(0xff),
    [TERM_IN_TX] = EVTSEL_IN_TX,
    [TERM_IN_TX_CP] = EVTSEL_IN_TXCP,
    [TERM_EQ] = EVTSEL_EQ,
};
static const uint64_t amd_fields[TERM_CONFIG1] = {
    [TERM_EVENT] = AMD_EVTSEL_EVENT(0xfff, 0),
    [TERM_UMASK] = EVTSEL_EVENT(0, 0xff),
    [TERM_EDGE] = EVTSEL_EDGE,
    [TERM_INV] = EVTSEL_INV,
    [TERM_CMASK] = EVTSEL_CMASK(0xff),
};

/* The extra registers that each term may be meant for. */
static const uint64_t registers_of[TERM_PERIOD] = {
    [TERM_CONFIG1] = BIT(EXTRA_REGISTER_COUNT) - 1, [TERM_OFFCORE_RSP] = EXTRA_OFFCORE,
    [TERM_OFFMODULE_RSP] = EXTRA_OFFCORE,           [TERM_LDLAT] = BIT(EXTRA_LOAD_LATENCY),
    [TERM_FRONTEND] = BIT(EXTRA_FRONTEND),
};

struct encoder {
    const struct pmu *pmu;
    const struct event_list *list;
    const struct perf_event *event;
    struct event *out;
    struct text *error;
    const uint64_t *fields;
    uint64_t config_mask;
    struct counter_pool pool;
};

#define fail(encoder, ...) perf_refuse((encoder)->error, (encoder)->event, __VA_ARGS__)

static bool check_unit(struct encoder *encoder)
{
    const struct pmu *pmu = encoder->pmu;
    enum perf_unit wanted = encoder->event->unit;
    bool is_atom = pmu->core->traits & TRAIT_ATOM || pmu->cpu.core_type == CORE_TYPE_ATOM;
    enum perf_unit own = is_atom ? UNIT_ATOM : UNIT_CORE;

    if (pmu->kind != PMU_ARCHITECTURAL)
        own = UNIT_CPU;
    if (encoder->event->given & IBS_TERMS)
        return fail(encoder, "%s is a term of ibs_op or ibs_fetch",
                    perf_term_names[lowest_bit(encoder->event->given & IBS_TERMS)]);
    return wanted == UNIT_CPU || wanted == own ||
           fail(encoder, "this core is %s, not %s", perf_unit_names[own], perf_unit_names[wanted]);
}

/* As in perf, the first two fixed events become architectural ones, which more counters take. */
static uint64_t listed_config(const struct pmu *pmu, const struct listed_event *listed)
{
    uint64_t selector = listed->ways[0].selector;
    uint64_t code = selector & EVTSEL_EVENT(0xff, 0xff), architectural = 0;

    if (listed->counters & GENERAL_COUNTERS) /* AMD has a real event 0 */
        return selector;
    if (code == LISTED_INSTRUCTIONS && !glob_matches(span_of("*.prec_dist"), listed->name))
        architectural = pmu->events[EVENT_INSTRUCTIONS];
    if (code == LISTED_CORE_CYCLES)
        architectural = pmu->events[EVENT_CORE_CYCLES];
    return architectural ? (selector ^ code) | architectural : selector;
}

static bool resolve_symbol(struct encoder *encoder)
{
    struct span name = encoder->event->symbol;
    struct event *out = encoder->out;
    struct generic_event generic;
    struct listed_event listed;

    if (!name.length)
        return true;
    if (perf_generic_config(encoder->pmu, name, &generic)) {
        out->selector = generic.selector;
        out->extra = generic.extra;
        return out->selector || fail(encoder, "this core has no such event");
    }
    if (!event_list_find(encoder->list, name, &listed))
        return fail(encoder, "unknown event; the nearest is \"%s\"%s",
                    event_list_nearest(encoder->list, name, perf_nearest_generic(name)),
                    encoder->list->name ? "" : " (no --events list has this core)");
    if (listed.unknown_msr)
        return fail(encoder, "it needs MSR %#x, which no driver knows", listed.unknown_msr);
    out->selector = listed_config(encoder->pmu, &listed);
    out->extra = listed.extra_value;
    out->precise = (listed.flags & LISTED_PEBS_ONLY) != 0;
    if (listed.counters & GENERAL_COUNTERS && !perf_event_has(encoder->event, TERM_UMASK))
        out->pinned_to = listed_counters(&listed, encoder->pmu) | ~GENERAL_COUNTERS;
    return true;
}

/* Spreads the value's bits over the field's, lowest first. */
static uint64_t deposit(uint64_t value, uint64_t field)
{
    uint64_t bits = 0;

    FOR_EACH_BIT (bit, field) {
        bits |= (value & 1) << bit;
        value >>= 1;
    }
    return bits;
}

static bool outside_mask(struct encoder *encoder, const char *field)
{
    return fail(encoder, "%s is outside this core's config mask, %#lx%s", field,
                encoder->config_mask, encoder->event->is_forced ? "" : PERF_FORCE_HINT);
}

static bool refuse_pin_control(struct encoder *encoder)
{
    return fail(encoder, "pc, bit 19, drives a pin of the package while the counter runs");
}

static bool apply_field(struct encoder *encoder, enum perf_term term)
{
    uint64_t value = encoder->event->values[term];
    uint64_t field = encoder->fields[term] & encoder->config_mask;
    unsigned width = bit_count(field);

    if (value && term == TERM_PC)
        return refuse_pin_control(encoder);
    if (value && !field)
        return outside_mask(encoder, perf_term_names[term]);
    if (value > low_bits(width))
        return fail(encoder, "%s=%#lx is too wide: on this core the field has %u bit%s",
                    perf_term_names[term], value, width, width == 1 ? "" : "s");
    encoder->out->selector = (encoder->out->selector & ~field) | deposit(value, field);
    return true;
}

/* A raw or a listed event brings its bits without naming them. */
static bool check_config(struct encoder *encoder)
{
    uint64_t strays = encoder->out->selector & ~encoder->config_mask;
    char name[sizeof "config bit NN"];

    if (strays & EVTSEL_PC)
        return refuse_pin_control(encoder);
    if (strays & encoder->fields[TERM_UMASK])
        return outside_mask(encoder, "the second byte of umask");
    for (enum perf_term term = TERM_EVENT; term < TERM_CONFIG1; term++) {
        if (strays & encoder->fields[term])
            return outside_mask(encoder, perf_term_names[term]);
    }
    return !strays || outside_mask(encoder, FORMAT(name, "config bit %u", lowest_bit(strays)));
}

static bool apply_config(struct encoder *encoder)
{
    if (perf_event_has(encoder->event, TERM_CONFIG))
        encoder->out->selector = encoder->event->values[TERM_CONFIG] & ~DRIVER_BITS;
    for (enum perf_term term = TERM_EVENT; term < TERM_CONFIG1; term++) {
        if (perf_event_has(encoder->event, term) && !apply_field(encoder, term))
            return false;
    }
    return check_config(encoder);
}

/* The register that the event reads, or else the first that the term can stand for. */
static bool force_extra(struct encoder *encoder, enum perf_term term, enum extra_register source)
{
    struct extra_registers extra = *encoder->pool.extra;

    if (term == TERM_CONFIG1 && source == EXTRA_REGISTER_COUNT)
        return fail(encoder, "config1 names no register for this event; use the register's term");
    if (!(registers_of[term] & BIT(source)))
        source = (enum extra_register)lowest_bit(registers_of[term]);
    if (term != TERM_CONFIG1)
        extra.off_module = term == TERM_OFFMODULE_RSP;
    encoder->out->forced_msr = extra_register_msr(&extra, source);
    return true;
}

static uint64_t mask_of_register(const struct extra_registers *extra, enum extra_register source)
{
    if (BIT(source) & EXTRA_OFFCORE)
        return extra->offcore[0] | extra->offcore[1] | extra->offcore_disputed;
    if (source == EXTRA_LOAD_LATENCY)
        return extra->load_latency;
    return source == EXTRA_FRONTEND ? extra->frontend : UINT64_MAX;
}

static bool apply_config1(struct encoder *encoder)
{
    const struct extra_registers *extra = encoder->pool.extra;
    enum extra_register source = event_extra_register(&encoder->pool, encoder->out->selector);
    uint64_t responses = mask_of_register(extra, EXTRA_OFFCORE_0);
    const uint64_t masks[TERM_PERIOD] = {
        [TERM_CONFIG1] = mask_of_register(extra, source),
        [TERM_OFFCORE_RSP] = extra->off_module ? 0 : responses,
        [TERM_OFFMODULE_RSP] = extra->off_module ? responses : 0,
        [TERM_LDLAT] = extra->load_latency,
        [TERM_FRONTEND] = extra->frontend,
    };

    if (bit_count(encoder->event->given & BITS(TERM_FRONTEND, TERM_CONFIG1)) > 1)
        return fail(encoder,
                    "give only one of config1, offcore_rsp, offmodule_rsp, ldlat and frontend");
    for (enum perf_term term = TERM_CONFIG1; term < TERM_PERIOD; term++) {
        uint64_t value = encoder->event->values[term];

        if (!perf_event_has(encoder->event, term))
            continue;
        encoder->out->extra = value;

        bool is_its_register = !value || registers_of[term] & BIT(source);

        if (masks[term] && !(value & ~masks[term]) && is_its_register)
            return true;
        if (encoder->pmu->kind != PMU_ARCHITECTURAL)
            return fail(encoder, "this core has no %s", perf_term_names[term]);
        if (encoder->event->is_forced)
            return force_extra(encoder, term, source);
        if (!masks[term])
            return fail(encoder, "this core has no %s" PERF_FORCE_HINT, perf_term_names[term]);
        if (value & ~masks[term])
            return fail(encoder, "%s=%#lx is outside this core's mask for it, %#lx" PERF_FORCE_HINT,
                        perf_term_names[term], value, masks[term]);
        return fail(encoder, "this event takes no %s" PERF_FORCE_HINT, perf_term_names[term]);
    }
    return true;
}

/* A counter that CPUID does not list can be forced only where no other register has its address. */
static bool apply_counter(struct encoder *encoder)
{
    const struct pmu *pmu = encoder->pmu;
    const struct perf_event *event = encoder->event;
    struct event *out = encoder->out;
    uint64_t number = event->values[TERM_COUNTER];
    uint64_t possible = pmu->kind == PMU_ARCHITECTURAL ? pmu_addressable_counters(pmu->version) : 0;

    if (!perf_event_has(event, TERM_COUNTER))
        return true;
    if (event->is_forced)
        out->pinned_to = 0;
    if (number == PERF_EACH_COUNTER)
        return true;
    if (!(BIT(number) & (pmu->counters | (event->is_forced ? possible : 0))))
        return fail(encoder, "this core has no %s, only %s%s", counter_name((unsigned)number).text,
                    counter_names(pmu->counters).text,
                    BIT(number) & possible ? PERF_FORCE_HINT : "");
    if (out->pinned_to && !(out->pinned_to & BIT(number)))
        return fail(encoder, "the event list allows it only %s" PERF_FORCE_HINT,
                    counter_names(out->pinned_to & GENERAL_COUNTERS).text);
    out->pinned_to = BIT(number);
    return true;
}

/* The cores without Linux's pebs_prec_dist are those that have a stand-in for precise cycles, but
 * none for `ppp`. */
static unsigned most_precise(const struct encoder *encoder)
{
    const struct constraints *tables = encoder->pool.constraints;

    if (!pebs_design_of(encoder->pmu))
        return 0;
    return PRECISE_SKIDLESS - (tables->precise_cycles && !tables->skidless_cycles);
}

static bool apply_precision(struct encoder *encoder)
{
    struct event *out = encoder->out;
    unsigned least = MAX(out->precise, encoder->event->precise);
    unsigned most = most_precise(encoder);

    if (least && encoder->pmu->ibs)
        return fail(encoder, "on this core only cycles and r0c1 can be precise, through IBS");
    if (least && !most)
        return fail(encoder, "this core has no PEBS that the driver knows");
    if (least > most)
        return fail(encoder, "pp is the most precise on this core");
    out->precise = encoder->event->most_precise ? most : least;
    while (out->precise > least && !event_counters(&encoder->pool, out))
        out->precise--;
    out->is_forced = encoder->event->is_forced;
    return true;
}

bool perf_encode(const struct pmu *pmu, const struct event_list *list,
                 const struct perf_event *event, struct event *encoded, struct text *error)
{
    bool is_intel = pmu->kind == PMU_ARCHITECTURAL;
    uint64_t takes = is_intel ? counter_selector_mask(pmu, IN_TXCP_COUNTER) &
                                    ~(EVTSEL_ADAPTIVE | EVTSEL_NO_USER_RDPMC)
                              : pmu->selector_mask;
    struct encoder encoder = {
        .pmu = pmu,
        .list = list,
        .event = event,
        .out = encoded,
        .error = error,
        .fields = is_intel ? intel_fields : amd_fields,
        .config_mask = (event->is_forced ? ~EVTSEL_PC : takes) & ~DRIVER_BITS,
        .pool = counter_pool_of(pmu),
    };

    *encoded = (struct event){0};
    if (!check_unit(&encoder) || !resolve_symbol(&encoder) || !apply_config(&encoder) ||
        !apply_config1(&encoder) || !apply_counter(&encoder))
        return false;
    encoded->selector |= (event->user || !event->kernel ? EVTSEL_USR : 0) |
                         (event->kernel || !event->user ? EVTSEL_OS : 0);
    return apply_precision(&encoder);
}
