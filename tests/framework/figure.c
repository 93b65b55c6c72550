#include "tests/framework/figure.h"

#include "drivers/pmu/counter.h"
#include "drivers/pmu/extra_registers.h"
#include "drivers/pmu/registers.h"
#include "lib/json_text.h"
#include "lib/string.h"

#define CAPACITY       sizeof((struct result *)0)->figure
#define LONGEST_ENDING "],\"omitted\":4294967295}"
#define MOST_BINS      16

/* What precedes the rows, up to their opening bracket, and one row. */
struct draft {
    struct text head, row;
    char head_buffer[512], row_buffer[1024];
};

static void begin(struct draft *draft, const char *kind, const char *title)
{
    draft->head = TEXT_IN(draft->head_buffer);
    draft->row = TEXT_IN(draft->row_buffer);
    text_append(&draft->head, "{\"kind\":\"%s\",\"title\":", kind);
    json_append_string(&draft->head, title);
}

static void add(struct figure *figure, const struct draft *draft)
{
    const struct text *head = &draft->head, *row = &draft->row;

    if (head->truncated)
        return;
    if (!figure->head_length) {
        memcpy(figure->json, head->data, head->length);
        figure->head_length = figure->rows_end = head->length;
    }
    if (head->length != figure->head_length || memcmp(figure->json, head->data, head->length) != 0)
        return;

    struct text rest = text_in(figure->json + figure->rows_end, CAPACITY - figure->rows_end);

    if (row->truncated || 1 + row->length + sizeof LONGEST_ENDING > rest.capacity)
        figure->omitted++;
    else
        text_append(&rest, "%s%s", figure->rows_end > figure->head_length ? "," : "", row->data);
    figure->rows_end += rest.length;
    if (figure->omitted)
        text_append(&rest, "],\"omitted\":%u}", figure->omitted);
    else
        text_append(&rest, "]}");
}

void figure_prediction(struct figure *figure, const char *title, const char *const hypotheses[2],
                       const struct prediction *row)
{
    const char *matches[] = {"neither", hypotheses[0], hypotheses[1], "both"};
    struct draft draft;

    begin(&draft, "predictions", title);
    text_append(&draft.head, ",\"unit\":\"records\",\"hypotheses\":[\"%s\",\"%s\"],\"rows\":[",
                hypotheses[0], hypotheses[1]);
    text_append(&draft.row, "{\"label\":");
    json_append_string(&draft.row, row->label);
    text_append(&draft.row, ",\"selector\":\"%#lx\",\"measured\":%lu,\"predicted\":[%lu,%lu]",
                row->selector, row->records, row->predicted[0], row->predicted[1]);
    text_append(&draft.row, ",\"runs\":%lu,\"spread\":[%lu,%lu],\"matches\":\"%s\"}", row->runs,
                row->spread[0], row->spread[1], matches[row->fits[0] + 2 * row->fits[1]]);
    add(figure, &draft);
}

/* Distances are unsigned, because a broken CPU may give values that are any way apart. */
static void append_bins(struct text *text, const int64_t *values, size_t count)
{
    int64_t least = INT64_MAX, most = INT64_MIN;
    unsigned bins[MOST_BINS] = {0};

    for (size_t i = 0; i < count; i++) {
        least = MIN(least, values[i]);
        most = MAX(most, values[i]);
    }

    uint64_t range = (uint64_t)most - (uint64_t)least, width = range / MOST_BINS + 1;

    for (size_t i = 0; i < count; i++)
        bins[((uint64_t)values[i] - (uint64_t)least) / width]++;
    for (uint64_t bin = 0; bin <= range / width; bin++) {
        uint64_t low = (uint64_t)least + bin * width;

        text_append(text, "%s[%ld,%ld,%u]", bin ? "," : "", (int64_t)low,
                    (int64_t)(low + MIN(width - 1, range - bin * width)), bins[bin]);
    }
}

void figure_histogram(struct figure *figure, const char *title, const char *unit, const char *label,
                      const int64_t *values, size_t count)
{
    struct draft draft;

    if (!count)
        return;
    begin(&draft, "histogram", title);
    text_append(&draft.head, ",\"unit\":\"%s\",\"series\":[", unit);
    text_append(&draft.row, "{\"label\":");
    json_append_string(&draft.row, label);
    text_append(&draft.row, ",\"bins\":[");
    append_bins(&draft.row, values, count);
    text_append(&draft.row, "]}");
    add(figure, &draft);
}

void figure_table(struct figure *figure, const char *title, const struct table_cell *cells)
{
    struct draft draft;

    begin(&draft, "table", title);
    text_append(&draft.head, ",\"rows\":[");
    for (const struct table_cell *cell = cells; cell->column; cell++) {
        text_append(&draft.row, "%s\"%s\":", cell == cells ? "{" : ",", cell->column);
        if (cell->text)
            json_append_string(&draft.row, cell->text);
        else
            text_append(&draft.row, "%ld", cell->number);
    }
    text_put(&draft.row, '}');
    add(figure, &draft);
}

struct field {
    const char *name;
    unsigned low, high;
};

/* SDM 3B figure 18-6 and table 18-59. AMD's selectors have no AnyThread. */
static const struct field selector_fields[] = {
    {"EVENT", 0, 7}, {"UMASK", 8, 15}, {"USR", 16, 16}, {"OS", 17, 17},    {"EDGE", 18, 18},
    {"INT", 20, 20}, {"EN", 22, 22},   {"INV", 23, 23}, {"CMASK", 24, 31}, {0}};
static const struct field frontend_fields[] = {
    {"EVTSEL", 0, 7}, {"IDQ_Bubble_Length", 8, 19}, {"IDQ_Bubble_Width", 20, 22}, {0}};

static void append_fields(struct text *text, const struct pmu *pmu, uint32_t msr)
{
    const struct field *fields = msr == MSR_PEBS_FRONTEND ? frontend_fields : NULL;

    FOR_EACH_BIT (counter, pmu_general_counters(pmu)) {
        if (msr == counter_selector_msr(pmu, counter))
            fields = selector_fields;
    }
    if (!fields)
        return;
    for (const struct field *each = fields; each->name; each++)
        text_append(text, "%s[\"%s\",%u,%u]", each == fields ? ",\"fields\":[" : ",", each->name,
                    each->low, each->high);
    text_put(text, ']');
}

void figure_bits(struct figure *figure, const struct pmu *pmu, struct bit_map row)
{
    struct draft draft;

    begin(&draft, "bits", "The bits that each register accepts");
    text_append(&draft.head, ",\"registers\":[");
    text_append(&draft.row, "{\"name\":\"%s\",\"address\":\"%#x\"",
                register_name(pmu, row.msr).text, row.msr);
    text_append(&draft.row, ",\"documented\":\"%#lx\",\"accepted\":\"%#lx\",\"wrong\":\"%#lx\"",
                row.documented, row.accepted, row.wrong);
    if (row.tried != UINT64_MAX)
        text_append(&draft.row, ",\"tried\":\"%#lx\"", row.tried);
    append_fields(&draft.row, pmu, row.msr);
    text_put(&draft.row, '}');
    add(figure, &draft);
}

void figure_branch(struct figure *figure, const char *title, struct branch branch, const char *note,
                   bool marked)
{
    struct draft draft;

    begin(&draft, "lbr", title);
    text_append(&draft.head, ",\"entries\":[");
    text_append(&draft.row, "{\"from\":\"%#lx\",\"to\":\"%#lx\"", branch.from, branch.to);
    if (note) {
        text_append(&draft.row, ",\"note\":");
        json_append_string(&draft.row, note);
    }
    text_append(&draft.row, "%s}", marked ? ",\"marked\":true" : "");
    add(figure, &draft);
}

static void append_counters(struct text *text, const char *name, uint64_t counters)
{
    text_append(text, ",\"%s\":[", name);
    FOR_EACH_BIT (counter, counters)
        text_append(text, "%s\"%s\"", counter == lowest_bit(counters) ? "" : ",",
                    counter_name(counter).text);
    text_put(text, ']');
}

void figure_placement(struct figure *figure, const struct pmu *pmu, const char *title,
                      struct placement row)
{
    struct draft draft;

    begin(&draft, "placement", title);
    append_counters(&draft.head, "counters", pmu->counters);
    text_append(&draft.head, ",\"events\":[");
    text_append(&draft.row, "{\"name\":");
    json_append_string(&draft.row, row.name);
    append_counters(&draft.row, "allowed", row.allowed);
    if (row.placed)
        text_append(&draft.row, ",\"placed\":\"%s\"", counter_name(lowest_bit(row.placed)).text);
    append_counters(&draft.row, "counted", row.counted);
    if (row.tried) {
        append_counters(&draft.row, "tried", row.tried);
        text_append(&draft.row, ",\"count\":%ld", row.count);
    }
    text_put(&draft.row, '}');
    add(figure, &draft);
}
