/* `only` and `skip`, applied to the ids of the matrix. */
#include "boot/options/options.h"

#include "lib/match.h"
#include "lib/text.h"
#include "report/console/screen.h"
#include "tests/user/sweep.h"

struct selection {
    const char *const *ids;
    size_t count;
    bool *selected;
};

static const char *key_of(const struct options *options, const struct patterns *patterns)
{
    return patterns == &options->only ? "only" : "skip";
}

/* No id holds a blank, a semicolon or a quote, so each of them can only end a pattern. */
void options_set_patterns(struct options *options, struct patterns *patterns, struct origin origin,
                          struct span value)
{
    if (value.length && patterns->list[0] && origin.line &&
        origin.source == patterns->origin.source)
        message_warning(options->messages,
                        "%s line %u: this %s replaces that of line %u; one line lists them all",
                        origin.source, origin.line, key_of(options, patterns),
                        patterns->origin.line);
    FORMAT(patterns->list, "%.*s", SPAN_ARGS(value));
    patterns->origin = origin;
    for (char *at = patterns->list; *at; at++) {
        if (*at == ' ' || *at == '\t' || *at == ';' || *at == '"' || *at == '\'')
            *at = ',';
    }
}

/* Returns whether the pattern matched any case. */
static bool mark(const struct selection *selection, struct span pattern, bool selected)
{
    bool matched = false;

    for (size_t i = 0; i < selection->count; i++) {
        if (glob_matches(pattern, selection->ids[i])) {
            selection->selected[i] = selected;
            matched = true;
        }
    }
    return matched;
}

/* An area's bare name, such as "lbr", is nearest to the glob for that area. */
static void explain_miss(struct text *text, const struct selection *selection, struct span pattern)
{
    char buffer[SINK_PRINT_LIMIT / 8];
    struct span widened = span_of(FORMAT(buffer, "%.*s.*", EXCERPT_ARGS(pattern)));

    text_append(text, "\"%.*s\" matches no case", EXCERPT_ARGS(pattern));
    if (!selection->count)
        return;

    const char *nearest = selection->ids[nearest_name(widened, selection->ids, selection->count)];
    if (glob_matches(widened, nearest))
        nearest = buffer;
    else
        nearest = selection->ids[nearest_name(pattern, selection->ids, selection->count)];
    text_append(text, "; the nearest is \"%s\"", nearest);
}

/* A stale `skip` is only a warning: it leaves out nothing that the user wanted. The search for
 * the nearest id is slow, so it is made only for what is shown. */
static void apply(struct options *options, const struct selection *selection,
                  const struct patterns *patterns)
{
    bool is_only = patterns == &options->only;
    struct span list = span_of(patterns->list), pattern;
    unsigned misses = 0;

    while (options_take_item(&list, &pattern)) {
        char buffer[SINK_PRINT_LIMIT / 2];
        struct text miss = TEXT_IN(buffer);

        if (mark(selection, pattern, is_only) || ++misses > REFUSALS_SHOWN)
            continue;
        explain_miss(&miss, selection, pattern);
        if (is_only)
            options_refuse(options, patterns->origin, "only: %s", buffer);
        else
            message_warning(options->messages, "skip: %s", buffer);
    }
    if (misses > REFUSALS_SHOWN)
        message_warning(options->messages, "%s: %u more patterns match no case",
                        key_of(options, patterns), misses - REFUSALS_SHOWN);
}

static bool any_selected(const struct selection *selection)
{
    for (size_t i = 0; i < selection->count; i++) {
        if (selection->selected[i])
            return true;
    }
    return false;
}

static bool has_sweep(const struct selection *selection)
{
    for (size_t i = 0; i < selection->count; i++) {
        if (span_is(span_of(selection->ids[i]), SWEEP_LIST_ID))
            return true;
    }
    return false;
}

/* Whoever writes a group or a probe wants it run, unless `only` picks among them by their ids. */
static void keep_all(const struct options *options, const struct selection *selection,
                     const char *const *ids, size_t count)
{
    struct span list = span_of(options->only.list), pattern;

    while (options_take_item(&list, &pattern)) {
        for (size_t i = 0; i < count; i++) {
            if (glob_matches(pattern, ids[i]))
                return;
        }
    }
    for (size_t i = 0; i < count; i++)
        mark(selection, span_of(ids[i]), true);
}

static void keep_users_cases(const struct options *options, const struct selection *selection)
{
    const char *groups[GROUPS_LIMIT], *probes[PROBES_LIMIT];

    for (size_t i = 0; i < options->group_count; i++)
        groups[i] = options->groups[i].id;
    for (size_t i = 0; i < options->probe_count; i++)
        probes[i] = options->probes[i].id;
    keep_all(options, selection, groups, options->group_count);
    keep_all(options, selection, probes, options->probe_count);
}

void options_select(struct options *options, const char *const *ids, size_t count, bool *selected)
{
    const struct selection selection = {ids, count, selected};
    unsigned earlier_refusals = options->refusals;

    if (options->discovers_constraints && !has_sweep(&selection))
        options_refuse(
            options, options->constraints_origin,
            "constraints=discover needs the event lists that --events puts on the stick");
    for (size_t i = 0; i < count; i++)
        selected[i] = !options->only.list[0];
    if (options->has_refused_case)
        return;
    apply(options, &selection, &options->only);
    if (options->refusals != earlier_refusals)
        return;
    if (options->only.list[0] && !any_selected(&selection)) {
        options_refuse(options, options->only.origin, "only leaves no case to run");
        return;
    }
    keep_users_cases(options, &selection);
    apply(options, &selection, &options->skip);
    if (options->skip.list[0] && !any_selected(&selection))
        options_refuse(options, options->skip.origin, "skip leaves no case to run");
}
