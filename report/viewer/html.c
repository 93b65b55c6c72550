/* report.html: the viewer of report/viewer/, and the JSON that it shows. */
#include "report/files.h"
#include "report/json/json.h"

/* All of the page before the JSON, from html_opening.asm. */
extern const char html_opening[];

struct script_sink {
    struct sink sink;
    struct sink *to;
};

/* A `<` could end the script element. JSON has it only in strings, where it may be escaped. */
static void write_in_script(struct sink *sink, struct span bytes)
{
    struct sink *to = ((struct script_sink *)sink)->to;

    while (bytes.length) {
        size_t length = bytes.length;
        struct span plain = span_cut(&bytes, '<');

        to->write(to, plain);
        if (plain.length < length)
            sink_print(to, "\\u003c");
    }
}

void html_write(struct sink *sink, const struct report *report)
{
    struct script_sink script = {{write_in_script}, sink};

    sink->write(sink, span_of(html_opening));
    json_write_folded(&script.sink, report);
    sink_print(sink, "</script>\n");
}
