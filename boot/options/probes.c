/* The key `probe`: an MSR's address, and perhaps `force`. */
#include "boot/options/options.h"

#include "drivers/events/perf_syntax.h"
#include "lib/match.h"

static bool read_probe(struct options *options, struct origin origin, struct span value,
                       struct user_probe *probe)
{
    struct span address = options_take_word(&value);
    uint64_t msr;

    if (!span_to_number(address, &msr) || msr > UINT32_MAX) {
        options_refuse(options, origin, "probe: \"%.*s\" is not an MSR's address, such as 0x3f7",
                       EXCERPT_ARGS(address));
        return false;
    }
    *probe = (struct user_probe){(uint32_t)msr, name_matches(value, PERF_FORCE)};
    if (value.length && !probe->is_forced)
        options_refuse(options, origin,
                       "probe: only " PERF_FORCE " may follow the address, not \"%.*s\"; give each "
                       "register a line of its own",
                       EXCERPT_ARGS(value));
    return !value.length || probe->is_forced;
}

/* A register has one result, so a second line for it replaces the first. */
void options_add_probe(struct options *options, struct origin origin, struct span value)
{
    struct probe_request request = {.origin = origin};
    size_t place = 0;

    value = span_trim(value);
    if (!value.length) {
        options->probe_count = 0;
        return;
    }
    if (!read_probe(options, origin, value, &request.probe)) {
        options->has_refused_case = true;
        return;
    }
    FORMAT(request.id, "msr.probe.%#x", request.probe.msr);
    while (place < options->probe_count && options->probes[place].probe.msr != request.probe.msr)
        place++;
    if (place == PROBES_LIMIT) {
        options_refuse(options, origin, "there are more than %d probes", PROBES_LIMIT);
        return;
    }
    options->probes[place] = request;
    options->probe_count = MAX(options->probe_count, place + 1);
}
