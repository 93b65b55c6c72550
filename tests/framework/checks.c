#include "tests/framework/checks.h"

#include "lib/string.h"

#define SEPARATOR "; "
#define ELLIPSIS  "..."

#define APPEND_ITEM(list, item) append_item(list, sizeof(list), item)
#define HAS_ROOM(list, item)                                                                       \
    (strlen(list) + strlen(item) + sizeof(SEPARATOR SEPARATOR ELLIPSIS) <= sizeof(list))

static void append_item(char *list, size_t capacity, const char *item)
{
    struct text text = text_resume(list, capacity);

    text_append(&text, "%s%s", text.length ? SEPARATOR : "", item);
}

static bool has_item(const char *list, const char *item)
{
    size_t length = strlen(item);

    for (size_t left = strlen(list); left >= length; left--, list++) {
        if (!memcmp(list, item, length) && (!list[length] || list[length] == SEPARATOR[0]))
            return true;
    }
    return false;
}

static void add_once(uint32_t list[MOST_SUSPECTS], uint32_t value)
{
    for (size_t i = 0; i < MOST_SUSPECTS && list[i] != value && value; i++) {
        if (!list[i]) {
            list[i] = value;
            return;
        }
    }
}

static void involve(struct involved *involved, struct about about)
{
    involved->counters |= about.counters;
    involved->facilities |= about.facilities;
    add_once(involved->msrs, about.msr);
    add_once(involved->msrs, about.control);
    add_once(involved->leaves, about.leaf);
}

static void list_check(struct check_list *list, struct about about, const char *expected,
                       const char *measured)
{
    involve(&list->involved, about);
    if (list->full)
        return;
    list->full = list->expected[0] &&
                 (!HAS_ROOM(list->expected, expected) || !HAS_ROOM(list->measured, measured));
    APPEND_ITEM(list->expected, list->full ? ELLIPSIS : expected);
    APPEND_ITEM(list->measured, list->full ? ELLIPSIS : measured);
}

static void file_latest(struct checks *checks, struct check_list *list)
{
    if (checks->awaits_blame)
        list_check(list, checks->latest_about, checks->latest.expected, checks->latest.measured);
    checks->awaits_blame = false;
}

void checks_add(struct checks *checks, struct about about, bool holds, const char *expected,
                const char *measured)
{
    file_latest(checks, &checks->unexplained);
    checks->checked = true;
    involve(&checks->involved, about);
    if (holds) {
        list_check(&checks->held, about, expected, measured);
        return;
    }
    checks->mismatched = checks->awaits_blame = true;
    checks->latest_about = about;
    FORMAT(checks->latest.expected, "%s", expected);
    FORMAT(checks->latest.measured, "%s", measured);
}

void checks_blame(struct checks *checks, const char *erratum, const char *workaround)
{
    if (!checks->awaits_blame)
        return;
    if (!checks->workaround)
        checks->workaround = workaround;
    if (!has_item(checks->result.erratum, erratum))
        APPEND_ITEM(checks->result.erratum, erratum);
    file_latest(checks, &checks->blamed);
}

void checks_add_note(struct checks *checks, const char *note)
{
    APPEND_ITEM(checks->notes, note);
}

void checks_end(struct checks *checks, enum verdict verdict, const char *reason)
{
    checks->ended = true;
    checks->result.verdict = verdict;
    FORMAT(checks->result.reason, "%s", reason);
}

const struct check_list *checks_mismatches(struct checks *checks)
{
    file_latest(checks, &checks->unexplained);

    bool explained = checks->result.erratum[0] && !checks->unexplained.expected[0];

    return explained ? &checks->blamed : &checks->unexplained;
}

const struct result *checks_conclude(struct checks *checks)
{
    struct result *result = &checks->result;
    bool broke_down = checks->ended && result->verdict == VERDICT_ERROR;
    const struct check_list *mismatches = checks_mismatches(checks);
    bool explained = mismatches == &checks->blamed;
    const struct check_list *shown = checks->mismatched ? mismatches : &checks->held;

    /* Checks that held say nothing about why the case broke down. */
    if (checks->mismatched || !broke_down) {
        FORMAT(result->expected, "%s", shown->expected);
        FORMAT(result->measured, "%s", shown->measured);
    }
    if (checks->mismatched && !broke_down)
        checks_end(checks, explained ? VERDICT_ERRATUM : VERDICT_FAIL, "");
    if (!checks->ended && !checks->checked && !result->answer[0])
        checks_end(checks, VERDICT_ERROR, "the case gave no verdict");
    if (!checks->ended)
        result->verdict = result->answer[0] ? VERDICT_OBSERVED : VERDICT_PASS;
    if (result->verdict != VERDICT_OBSERVED)
        result->answer[0] = '\0';
    if (result->verdict != VERDICT_OBSERVED && !checks->mismatched) {
        result->registers[0] = '\0';
        if (!result->findings)
            result->workload[0] = '\0';
    }
    /* Such a result stands while later attempts write over the findings. */
    if (checks->mismatched)
        result->findings = NULL;
    if (result->verdict == VERDICT_ERRATUM)
        FORMAT(result->reason, "workaround: %s", checks->workaround);
    else
        result->erratum[0] = '\0';
    if (broke_down)
        result->registers[0] = result->workload[0] = result->suspects[0] = result->checked[0] =
            '\0';
    if (checks->notes[0])
        APPEND_ITEM(result->measured, checks->notes);
    return result;
}
