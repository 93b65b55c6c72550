/* Shares out the extra registers. That is a matching too, of distinct values to registers. It is
 * independent of the counters, because all offcore events of a design have the same constraint.
 * Where each register serves one counter, the counter decides. */
#include "drivers/sched/parts.h"

/* The first event with each value claims a register for all that have it. */
struct claims {
    uint64_t users, claimants;
    uint64_t usable[GROUP_MAX_EVENTS]; /* by claimant */
    uint8_t named[GROUP_MAX_EVENTS];
    uint8_t claimant_of[GROUP_MAX_EVENTS];
};

uint32_t extra_register_msr(const struct extra_registers *extra, enum extra_register which)
{
    static const uint32_t msrs[EXTRA_REGISTER_COUNT + 1] = {
        [EXTRA_LOAD_LATENCY] = MSR_PEBS_LD_LAT_THRESHOLD,
        [EXTRA_FRONTEND] = MSR_PEBS_FRONTEND,
        [EXTRA_SNOOP_0] = MSR_SNOOP_RSP_0,
        [EXTRA_SNOOP_1] = MSR_SNOOP_RSP_1,
    };

    return BIT(which) & EXTRA_OFFCORE ? offcore_msr(extra, which - EXTRA_OFFCORE_0) : msrs[which];
}

enum extra_register event_extra_register(const struct counter_pool *pool, uint64_t selector)
{
    for (const struct extra_event *row = pool->constraints->extra_events; row && row->uevent;
         row++) {
        if (row->uevent == (selector & UEVENT_BITS))
            return row->source;
    }
    return EXTRA_REGISTER_COUNT;
}

/* An off-module event keeps its code, and names the register by its umask (Linux, intel_fixup_er).
 */
static uint64_t reading(const struct counter_pool *pool, uint64_t selector,
                        enum extra_register which)
{
    const struct extra_event *row = pool->constraints->extra_events;

    if (pool->extra->off_module)
        return with_uevent(selector, EVTSEL_EVENT(selector & 0xff, BIT(which - EXTRA_OFFCORE_0)));
    while (row->uevent && row->source != which)
        row++;
    return with_uevent(selector, row->uevent);
}

static bool takes(const struct extra_registers *extra, unsigned which, uint64_t value)
{
    uint64_t bits = UINT64_MAX;

    if (BIT(which) & EXTRA_OFFCORE)
        bits = extra->offcore[which - EXTRA_OFFCORE_0] | extra->offcore_disputed;
    else if (which == EXTRA_LOAD_LATENCY)
        bits = extra->load_latency;
    else if (which == EXTRA_FRONTEND)
        bits = extra->frontend;
    return bits && !(value & ~bits);
}

static uint64_t interchangeable(const struct extra_registers *extra, unsigned which)
{
    if (!(BIT(which) & EXTRA_OFFCORE) || extra->offcore_per_counter)
        return BIT(which);
    return low_bits(offcore_count(extra)) << EXTRA_OFFCORE_0;
}

static void claim(const struct counter_pool *pool, const struct event *events, unsigned event,
                  struct claims *claims)
{
    uint64_t registers = interchangeable(pool->extra, claims->named[event]);

    FOR_EACH_BIT (other, claims->claimants) {
        if (registers & BIT(claims->named[other]) && events[other].extra == events[event].extra) {
            claims->claimant_of[event] = (uint8_t)other;
            return;
        }
    }
    claims->claimants |= BIT(event);
    claims->claimant_of[event] = (uint8_t)event;
    claims->usable[event] = 0;
    FOR_EACH_BIT (which, registers)
        claims->usable[event] |= takes(pool->extra, which, events[event].extra) ? BIT(which) : 0;
}

/* Swaps nothing if every claimant can have the register that it names. */
static bool match_registers(const struct claims *claims, uint8_t *register_of,
                            struct shortage *shortage)
{
    uint64_t taken = 0;

    FOR_EACH_BIT (event, claims->claimants) {
        if (!(claims->usable[event] & ~taken & BIT(claims->named[event])))
            return match_counters(claims->usable, claims->claimants, 0, register_of, shortage);
        register_of[event] = claims->named[event];
        taken |= BIT(claims->named[event]);
    }
    return true;
}

bool assign_extra_registers(const struct counter_pool *pool, const struct event *events,
                            size_t count, struct schedule *schedule)
{
    struct claims claims;
    uint8_t register_of[GROUP_MAX_EVENTS] = {0};

    claims.users = claims.claimants = 0;
    for (unsigned event = 0; event < count; event++) {
        claims.named[event] = (uint8_t)event_extra_register(pool, events[event].selector);
        if (BIT(claims.named[event]) & EXTRA_OFFCORE && pool->extra->offcore_per_counter)
            claims.named[event] = EXTRA_OFFCORE_0 + schedule->counter_of[event];
        if (events[event].forced_msr) {
            schedule->setting_of[event].extra_msr = events[event].forced_msr;
            schedule->setting_of[event].extra_value = events[event].extra;
        } else if (claims.named[event] != EXTRA_REGISTER_COUNT) {
            claims.users |= BIT(event);
            claim(pool, events, event, &claims);
        }
    }
    if (!match_registers(&claims, register_of, &schedule->shortage)) {
        struct shortage *shortage = &schedule->shortage;

        schedule->extra = pool->extra;
        schedule->refusal = shortage->counters ? REFUSAL_EXTRA_REGISTERS : REFUSAL_EXTRA_VALUE;
        if (!shortage->counters)
            shortage->counters =
                BIT(event_extra_register(pool, events[__builtin_ctzll(shortage->events)].selector));
        return false;
    }
    FOR_EACH_BIT (event, claims.users) {
        struct setting *setting = &schedule->setting_of[event];
        enum extra_register which = register_of[claims.claimant_of[event]];

        setting->extra_msr = extra_register_msr(pool->extra, which);
        setting->extra_value = events[event].extra;
        if (BIT(which) & EXTRA_OFFCORE)
            setting->selector = reading(pool, setting->selector, which);
    }
    return true;
}
