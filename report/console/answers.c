#include "report/console/answers.h"

#include "lib/string.h"

#define ANSWERS_SHOWN 3 /* for one question */

/* What the CPUs that got as far as an answer said to one question. */
struct poll {
    const struct stored_result *answers[ANSWERS_SHOWN];
    size_t count;
    bool has_more, differs_within_type;
};

static const char *answer_of(const struct stored_result *result)
{
    return result->answer[0] ? result->answer : verdict_name(result->verdict);
}

static bool answers(const struct stored_result *result, const char *id)
{
    return result->verdict != VERDICT_SKIP && !strcmp(result->id, id);
}

static bool differs_from_its_type(const struct report *report, const struct stored_result *result)
{
    int32_t type = report_cpu(report, result->cpu)->type;
    const struct stored_result *first = report->results;

    while (!answers(first, result->id) || report_cpu(report, first->cpu)->type != type)
        first++;
    return !results_agree(first, result);
}

static struct poll poll_cpus(const struct report *report, const char *id)
{
    struct poll poll = {0};

    for (size_t i = 0; i < report->result_count; i++) {
        const struct stored_result *result = &report->results[i];
        size_t known = 0;

        if (!answers(result, id))
            continue;
        poll.differs_within_type |= !result->is_folded && differs_from_its_type(report, result);
        while (known < poll.count && !results_agree(poll.answers[known], result))
            known++;
        if (known == ANSWERS_SHOWN)
            poll.has_more = true;
        else if (known == poll.count)
            poll.answers[poll.count++] = result;
    }
    return poll;
}

static void write_headline(struct page *page, const char *heading, const struct question *question,
                           const char *answer)
{
    char wide[2 * SCREEN_COLUMNS];

    FORMAT(wide, "%-25s %-28s %s", question->id, question->headline, answer);
    if (strlen(wide) <= ROW_COLUMNS)
        page_row(page, heading, "%s", wide);
    else
        page_row(page, heading, "%-25s %s", question->id, answer);
}

/* As many answers to a row as fit. */
static void write_each_answer(struct page *page, const struct report *report,
                              const struct poll *poll)
{
    char buffer[2 * SCREEN_COLUMNS], item[2 * SCREEN_COLUMNS];
    struct text row = TEXT_IN(buffer);

    for (size_t i = 0; i < poll->count; i++) {
        FORMAT(item, "%s: %s%s", list_cpus_like(report, poll->answers[i]).text,
               answer_of(poll->answers[i]),
               poll->has_more && i + 1 == poll->count ? "; and others" : "");
        if (row.length && row.length + strlen("; ") + strlen(item) > ROW_COLUMNS) {
            page_row(page, "", "%s", buffer);
            row = TEXT_IN(buffer);
        }
        text_append(&row, "%s%s", row.length ? "; " : "  ", item);
    }
    page_row(page, "", "%s", buffer);
}

static void write_question(struct page *page, const char *heading, const struct report *report,
                           const struct question *question, const struct poll *poll)
{
    if (poll->count == 1) {
        write_headline(page, heading, question, answer_of(poll->answers[0]));
    } else if (poll->count) {
        page_row(page, heading, "%-25s differs by %s", question->id,
                 poll->differs_within_type ? "CPU" : "core type");
        write_each_answer(page, report, poll);
    }
}

/* Drops questions from the end until the rest fit, and returns how many went. */
static unsigned make_room(const struct report *report, struct poll *polls, unsigned room)
{
    unsigned rows[MOST_QUESTIONS], total = 0, dropped = 0;

    for (size_t i = 0; i < MOST_QUESTIONS; i++) {
        struct page dry_run = {0};

        write_question(&dry_run, "", report, &report->questions[i], &polls[i]);
        rows[i] = dry_run.rows_used;
        total += rows[i];
    }
    for (size_t answer_count = 1; answer_count <= ANSWERS_SHOWN; answer_count++) {
        for (size_t i = MOST_QUESTIONS; i-- && total + (dropped > 0) > room;) {
            if (polls[i].count == answer_count) {
                polls[i].count = 0;
                total -= rows[i];
                dropped++;
            }
        }
    }
    return dropped;
}

void answers_write(struct page *page, const struct report *report, unsigned last_row)
{
    struct poll polls[MOST_QUESTIONS];
    unsigned first_row = page->rows_used;

    for (size_t i = 0; i < MOST_QUESTIONS; i++)
        polls[i] =
            report->questions[i].id ? poll_cpus(report, report->questions[i].id) : (struct poll){0};

    unsigned dropped = make_room(report, polls, last_row - first_row);

    for (size_t i = 0; i < MOST_QUESTIONS; i++)
        write_question(page, page->rows_used == first_row ? "Answers" : "", report,
                       &report->questions[i], &polls[i]);
    if (dropped)
        page_row(page, "", "and %u more in the report", dropped);
}
