/* The grammar, with blanks allowed between any two pieces:
 *
 *     group = "{" events "}" [":" modifiers] | events
 *     event = word [":" modifiers] | word "/" [terms] "/" [[":"] modifiers]
 *     term  = word ["=" value]
 */
#include "drivers/events/perf_syntax.h"

#include "drivers/pmu/pmu.h"
#include "lib/match.h"

const char *const perf_unit_names[UNIT_COUNT] = {
    [UNIT_CPU] = "cpu",       [UNIT_CORE] = "cpu_core",       [UNIT_ATOM] = "cpu_atom",
    [UNIT_IBS_OP] = "ibs_op", [UNIT_IBS_FETCH] = "ibs_fetch", [UNIT_MSR] = "msr",
};

const char *const perf_term_names[TERM_COUNT] = {
    [TERM_CONFIG] = "config",
    [TERM_EVENT] = "event",
    [TERM_UMASK] = "umask",
    [TERM_EDGE] = "edge",
    [TERM_PC] = "pc",
    [TERM_ANY] = "any",
    [TERM_INV] = "inv",
    [TERM_CMASK] = "cmask",
    [TERM_IN_TX] = "in_tx",
    [TERM_IN_TX_CP] = "in_tx_cp",
    [TERM_EQ] = "eq",
    [TERM_CONFIG1] = "config1",
    [TERM_OFFCORE_RSP] = "offcore_rsp",
    [TERM_OFFMODULE_RSP] = "offmodule_rsp",
    [TERM_LDLAT] = "ldlat",
    [TERM_FRONTEND] = "frontend",
    [TERM_PERIOD] = "period",
    [TERM_NAME] = "name",
    [TERM_COUNTER] = "counter",
    [TERM_FREQ] = "freq",
    [TERM_PERCORE] = "percore",
    [TERM_CNT_CTL] = "cnt_ctl",
    [TERM_L3MISSONLY] = "l3missonly",
    [TERM_RAND_EN] = "rand_en",
    [TERM_SWFILT] = "swfilt",
};

struct parser {
    struct span rest;
    struct text *error;
};

PRINTF_LIKE(2, 3) static bool fail(struct parser *parser, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_append_list(parser->error, format, arguments);
    va_end(arguments);
    return false;
}

bool perf_refuse(struct text *error, const struct perf_event *event, const char *format, ...)
{
    va_list arguments;

    text_append(error, "%.*s: ", PERF_EXCERPT(event->label));
    va_start(arguments, format);
    text_append_list(error, format, arguments);
    va_end(arguments);
    return false;
}

static bool expected(struct parser *parser, const char *what)
{
    struct span found = span_trim(parser->rest);

    if (!found.length)
        return fail(parser, "expected %s at the end", what);
    return fail(parser, "expected %s, found \"%.*s\"", what, PERF_EXCERPT(found));
}

static bool take(struct parser *parser, const char *mark)
{
    struct span rest = span_trim(parser->rest);

    if (!span_take(&rest, mark))
        return false;
    parser->rest = rest;
    return true;
}

static bool ends_word(char character)
{
    for (const char *mark = "{},/:='\""; *mark; mark++) {
        if (character == *mark)
            return true;
    }
    return (unsigned char)character <= ' ';
}

/* If there is none, it is empty and the parser stays where it was. */
static struct span take_word(struct parser *parser)
{
    struct span rest = span_trim(parser->rest), word = {rest.start, 0};

    while (word.length < rest.length && !ends_word(rest.start[word.length]))
        word.length++;
    if (word.length)
        parser->rest = (struct span){rest.start + word.length, rest.length - word.length};
    return word;
}

static bool is_at_setting(struct parser parser)
{
    struct span word = take_word(&parser);

    return word.length && (take(&parser, "=") || name_matches(word, PERF_FORCE));
}

static size_t index_of(struct span word, const char *const *names, size_t count)
{
    size_t index = 0;

    while (index < count && !name_matches(word, names[index]))
        index++;
    return index;
}

static bool unknown(struct parser *parser, const char *what, struct span word,
                    const char *const *names, size_t count)
{
    return fail(parser, "unknown %s \"%.*s\"; the nearest is \"%s\"", what, PERF_EXCERPT(word),
                names[nearest_name(word, names, count)]);
}

static unsigned idle_modifier(char letter)
{
    for (unsigned i = 0; IDLE_MODIFIERS[i]; i++) {
        if (IDLE_MODIFIERS[i] == letter)
            return 1U << i;
    }
    return 0;
}

static bool apply_modifiers(struct parser *parser, struct span word, struct perf_event *event)
{
    for (size_t i = 0; i < word.length; i++) {
        char letter = word.start[i];

        if (letter == 'u')
            event->user = true;
        else if (letter == 'k')
            event->kernel = true;
        else if (letter == 'p')
            event->precise++;
        else if (letter == 'P')
            event->most_precise = true;
        else if (letter == 'W')
            event->is_weak = true;
        else if (idle_modifier(letter))
            event->idle_modifiers |= idle_modifier(letter);
        else
            return fail(parser,
                        "unknown modifier in \"%.*s\" (valid: the letters ukpPW" IDLE_MODIFIERS ")",
                        PERF_EXCERPT(word));
    }
    return event->precise <= PERF_MAX_PRECISE || fail(parser, "ppp is the most precise there is");
}

/* The colon may be left out after a slash. */
static bool take_modifiers(struct parser *parser, bool needs_colon, struct span *word)
{
    bool has_colon = take(parser, ":");

    *word = (struct span){0};
    if ((has_colon || !needs_colon) && !is_at_setting(*parser))
        *word = take_word(parser);
    return word->length || !has_colon || expected(parser, "modifiers");
}

static bool give(struct parser *parser, struct perf_event *event, enum perf_term term,
                 uint64_t value)
{
    if (perf_event_has(event, term))
        return fail(parser, "%s is given twice", perf_term_names[term]);
    if (term == TERM_PERIOD && (!value || value > PERF_MAX_PERIOD))
        return fail(parser, "period must be from 1 to %d", PERF_MAX_PERIOD);
    event->given |= (uint32_t)BIT(term);
    event->values[term] = value;
    return true;
}

static bool is_raw(struct span word, uint64_t *config)
{
    char buffer[32];
    struct text number = TEXT_IN(buffer);

    if (!span_take(&word, "r") && !span_take(&word, "R"))
        return false;
    span_take(&word, "0x");
    text_append(&number, "0x%.*s", SPAN_ARGS(word));
    return !number.truncated && span_to_number(span_of(buffer), config);
}

/* What the terms then change: a name, or a raw event. */
static bool set_base(struct parser *parser, struct perf_event *event, struct span word)
{
    uint64_t config;

    if (event->symbol.length)
        return unknown(parser, "term", word, perf_term_names, TERM_COUNT);
    if (is_raw(word, &config))
        return give(parser, event, TERM_CONFIG, config);
    event->symbol = word;
    return true;
}

static bool parse_label(struct parser *parser, struct perf_event *event)
{
    bool is_single = take(parser, "'");

    if (is_single || take(parser, "\"")) {
        size_t available = parser->rest.length;

        event->label = span_cut(&parser->rest, is_single ? '\'' : '"');
        if (event->label.length == available)
            return fail(parser, "a quote is not closed");
    } else {
        event->label = take_word(parser);
    }
    return event->label.length ? give(parser, event, TERM_NAME, 0) : expected(parser, "a name");
}

static bool parse_counter(struct parser *parser, struct perf_event *event)
{
    struct span word = take_word(parser);
    char name[sizeof "fixedNN"];

    if (name_matches(word, "each"))
        return give(parser, event, TERM_COUNTER, PERF_EACH_COUNTER);
    for (unsigned number = 0; number < FIRST_FIXED_COUNTER; number++) {
        if (name_matches(word, FORMAT(name, "%u", number)) ||
            name_matches(word, FORMAT(name, "pmc%u", number)))
            return give(parser, event, TERM_COUNTER, number);
        if (name_matches(word, FORMAT(name, "fixed%u", number)))
            return give(parser, event, TERM_COUNTER, FIXED_COUNTER(number));
    }
    return fail(parser, "counter takes a number such as 5, fixed1 or each, not \"%.*s\"",
                PERF_EXCERPT(word));
}

static bool parse_term(struct parser *parser, struct perf_event *event)
{
    struct span word = take_word(parser);
    enum perf_term term = (enum perf_term)index_of(word, perf_term_names, TERM_COUNT);
    uint64_t value;

    if (!word.length)
        return expected(parser, "a term");
    if (!take(parser, "=")) {
        if (term == TERM_COUNT)
            return set_base(parser, event, word);
        return term == TERM_NAME || term == TERM_COUNTER ? expected(parser, "\"=\"")
                                                         : give(parser, event, term, 1);
    }
    if (term == TERM_COUNT)
        return unknown(parser, "term", word, perf_term_names, TERM_COUNT);
    if (term == TERM_NAME)
        return parse_label(parser, event);
    if (term == TERM_COUNTER)
        return parse_counter(parser, event);
    word = take_word(parser);
    if (!span_to_number(word, &value))
        return fail(parser, "%s takes a decimal or 0x number of up to 64 bits, not \"%.*s\"",
                    perf_term_names[term], PERF_EXCERPT(word));
    return give(parser, event, term, value);
}

static bool parse_terms(struct parser *parser, struct perf_event *event)
{
    if (take(parser, "/"))
        return true;
    do {
        if (!parse_term(parser, event))
            return false;
    } while (take(parser, ","));
    return take(parser, "/") || expected(parser, "\",\" or \"/\"");
}

/* A name that comes with an event code of its own is a mistyped PMU or term. */
static bool check_base(struct parser *parser, const struct perf_event *event, struct span first)
{
    bool has_code = perf_event_has(event, TERM_EVENT) || perf_event_has(event, TERM_CONFIG);

    if (event->unit == UNIT_IBS_OP || event->unit == UNIT_IBS_FETCH)
        return !event->symbol.length ||
               unknown(parser, "term", event->symbol, perf_term_names, TERM_COUNT);
    if (event->unit == UNIT_MSR)
        return (name_matches(event->symbol, "tsc") && !(event->given & ~BIT(TERM_NAME))) ||
               fail(parser, "msr/tsc/ is the only event of that PMU, and name its only term");
    if (!event->symbol.length)
        return has_code || fail(parser, "%.*s/.../ names no event", PERF_EXCERPT(first));
    if (!has_code)
        return true;
    if (event->symbol.start == first.start)
        return unknown(parser, "PMU", first, perf_unit_names, UNIT_COUNT);
    return unknown(parser, "term", event->symbol, perf_term_names, TERM_COUNT);
}

static bool parse_event(struct parser *parser, struct perf_event *event)
{
    if (is_at_setting(*parser))
        return expected(parser, "an event, with its terms inside cpu/.../");

    struct span first = take_word(parser), modifiers;
    size_t unit = index_of(first, perf_unit_names, UNIT_COUNT);

    if (!first.length)
        return expected(parser, "an event");

    bool has_terms = take(parser, "/");

    *event = (struct perf_event){0};
    if (has_terms && unit < UNIT_COUNT)
        event->unit = (enum perf_unit)unit;
    else if (!set_base(parser, event, first))
        return false;
    if ((has_terms && !parse_terms(parser, event)) || !check_base(parser, event, first) ||
        !take_modifiers(parser, !has_terms, &modifiers))
        return false;
    if (!perf_event_has(event, TERM_NAME))
        event->label = (struct span){first.start, (size_t)(parser->rest.start - first.start)};
    if (event->label.length > PERF_MAX_LABEL)
        return fail(parser, "\"%.*s...\" is longer than %d bytes; give it a short name=",
                    PERF_EXCERPT(event->label), PERF_MAX_LABEL);
    return apply_modifiers(parser, modifiers, event);
}

static bool parse_events(struct parser *parser, struct perf_group *group)
{
    group->count = 0;
    do {
        if (group->count == PERF_MAX_EVENTS)
            return fail(parser, "a group has at most %d events", PERF_MAX_EVENTS);
        if (!parse_event(parser, &group->events[group->count++]))
            return false;
    } while (take(parser, ","));
    return true;
}

/* As in perf, the group's modifiers add to those of each event. */
static bool close_group(struct parser *parser, struct perf_group *group)
{
    struct span modifiers;

    if (!take(parser, "}"))
        return expected(parser, "\",\" or \"}\"");
    if (!take_modifiers(parser, true, &modifiers))
        return false;
    for (size_t i = 0; i < group->count; i++) {
        if (!apply_modifiers(parser, modifiers, &group->events[i]))
            return false;
    }
    return !take(parser, ",") || fail(parser, "give each group a line of its own");
}

bool perf_parse_group(struct span *rest, struct perf_group *group, struct text *error)
{
    struct parser parser = {*rest, error};

    group->has_braces = take(&parser, "{");
    if (!parse_events(&parser, group) || (group->has_braces && !close_group(&parser, group)))
        return false;
    *rest = span_trim(parser.rest);
    return !rest->length || is_at_setting(parser) || expected(&parser, "the end of the group");
}
