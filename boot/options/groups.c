/* The key `group`: a group in perf's syntax, and the settings that may follow it. */
#include "boot/options/options.h"

#include "drivers/events/perf_syntax.h"
#include "lib/match.h"

static bool ends_in(struct span name, const char *pattern)
{
    char copy[GROUP_TEXT_LIMIT + 1];

    return glob_matches(span_of(pattern), FORMAT(copy, "%.*s", SPAN_ARGS(name)));
}

bool is_source_file(const char *name)
{
    return ends_in(span_of(name), "*.asm");
}

static bool name_file(struct options *options, const struct group_request *request,
                      struct user_code *code, struct span name)
{
    if (!ends_in(name, "?*.asm") && !ends_in(name, "?*.bin"))
        options_refuse(options, request->origin,
                       "\"%.*s\" must end in .asm for NASM source, or in .bin for raw bytes",
                       EXCERPT_ARGS(name));
    else if (name.length > CODE_NAME_LIMIT)
        options_refuse(options, request->origin, "a file's name may have %d bytes",
                       CODE_NAME_LIMIT);
    else
        FORMAT(code->name, "%.*s", SPAN_ARGS(name));
    return code->name[0];
}

static bool set_workload(struct options *options, struct group_request *request, struct span value)
{
    request->group.code.name[0] = '\0';
    if (ends_in(value, "*.*"))
        return name_file(options, request, &request->group.code, value);

    size_t chosen = options_choose(options, request->origin, "workload", value,
                                   group_workload_names, GROUP_WORKLOADS);

    request->group.workload = (enum group_workload)chosen;
    return chosen < GROUP_WORKLOADS;
}

static bool set_setup(struct options *options, struct group_request *request, struct span value)
{
    request->group.setup.name[0] = '\0';
    return name_file(options, request, &request->group.setup, value);
}

static bool set_ring(struct options *options, struct group_request *request, struct span value)
{
    static const char *const names[] = {[false] = "0", [true] = "3"};
    size_t chosen = options_choose(options, request->origin, "ring", value, names, COUNT_OF(names));

    request->group.in_ring_3 = chosen;
    request->names_ring = true;
    return chosen < COUNT_OF(names);
}

static bool set_rounds(struct options *options, struct group_request *request, struct span value)
{
    return options_take_count(options, request->origin, "rounds", value, MOST_ROUNDS,
                              &request->group.rounds);
}

static bool set_unroll(struct options *options, struct group_request *request, struct span value)
{
    return options_take_count(options, request->origin, "unroll", value, MOST_COPIES,
                              &request->group.copies);
}

/* As in perf, filters that name no kind of branch stand for `any`. */
static bool set_lbr(struct options *options, struct group_request *request, struct span value)
{
    uint32_t wishes = 0;

    for (struct span word; options_take_item(&value, &word);) {
        size_t chosen = options_choose(options, request->origin, "lbr filter", word,
                                       branch_wish_names, BRANCH_WISHES);

        if (chosen == BRANCH_WISHES)
            return false;
        wishes |= 1U << chosen;
    }
    if (wishes & BIT(WISH_STACK) && bit_count(wishes & WISHES_FOR_KINDS) > 1) {
        options_refuse(options, request->origin, "lbr: stack goes with no other kind of branch");
        return false;
    }
    request->group.branch_wishes = wishes & WISHES_FOR_KINDS ? wishes : wishes | 1U << WISH_ANY;
    return true;
}

/* A value in quotes may hold blanks, and so may a list after a comma. */
static struct span take_value(struct span *rest)
{
    struct span value = {rest->start, 0};

    if (span_take(rest, "\"") || span_take(rest, "'"))
        return span_cut(rest, value.start[0]);
    while (value.length < rest->length && ((unsigned char)rest->start[value.length] > ' ' ||
                                           (value.length && rest->start[value.length - 1] == ',')))
        value.length++;
    *rest = (struct span){rest->start + value.length, rest->length - value.length};
    return value;
}

static bool take_setting(struct options *options, struct group_request *request, struct span *rest)
{
    static const char *const names[] = {"workload", "setup", "ring",    "rounds",
                                        "unroll",   "lbr",   PERF_FORCE};
    static bool (*const setters[COUNT_OF(names)])(struct options *, struct group_request *,
                                                  struct span) = {
        set_workload, set_setup, set_ring, set_rounds, set_unroll, set_lbr};
    struct span name = options_take_word(rest);
    size_t chosen =
        options_choose(options, request->origin, "group setting", name, names, COUNT_OF(names));
    bool has_value = span_take(rest, "=");

    if (chosen == COUNT_OF(names))
        return false;
    if (has_value != (setters[chosen] != NULL)) {
        options_refuse(options, request->origin, "%s takes %s value", names[chosen],
                       has_value ? "no" : "a");
        return false;
    }
    *rest = span_trim(*rest);
    request->group.is_forced |= !has_value;
    return !has_value || setters[chosen](options, request, take_value(rest));
}

/* An event with `u` alone would see nothing in ring 0. */
static bool wants_ring_3(const struct perf_group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        if (group->events[i].user && !group->events[i].kernel)
            return true;
    }
    return false;
}

static bool read_request(struct options *options, struct group_request *request, struct span value)
{
    char buffer[SINK_PRINT_LIMIT / 2];
    struct text error = TEXT_IN(buffer);
    struct perf_group parsed;
    struct span rest = value;

    if (!perf_parse_group(&rest, &parsed, &error)) {
        options_refuse(options, request->origin, "group: %s", buffer);
        return false;
    }

    struct user_group *group = &request->group;

    FORMAT(group->text, "%.*s",
           SPAN_ARGS(span_trim((struct span){value.start, value.length - rest.length})));
    for (; rest.length; rest = span_trim(rest)) {
        if (!take_setting(options, request, &rest))
            return false;
    }
    if (!request->names_ring)
        group->in_ring_3 = group_has_code(group) || wants_ring_3(&parsed);
    if (group_has_code(group) || (!group->setup.name[0] && !group->copies))
        return true;
    options_refuse(options, request->origin, "setup and unroll need code of your own in workload");
    return false;
}

void options_add_group(struct options *options, struct origin origin, struct span value)
{
    struct group_request request = {.group.rounds = USUAL_ROUNDS, .origin = origin};
    unsigned earlier_refusals = options->refusals;

    FORMAT(request.id, "sched.group.%zu", options->group_count + 1);
    value = span_trim(value);
    if (!value.length)
        options->group_count = 0;
    else if (options->group_count == GROUPS_LIMIT)
        options_refuse(options, origin, "there are more than %d groups", GROUPS_LIMIT);
    else if (value.length > GROUP_TEXT_LIMIT)
        options_refuse(options, origin, "the group is longer than %d bytes", GROUP_TEXT_LIMIT);
    else if (read_request(options, &request, value))
        options->groups[options->group_count++] = request;
    options->has_refused_case |= options->refusals != earlier_refusals;
}
