/* usage: print_event_list TABLE FAMILY MODEL STEPPING CORE_TYPE NATIVE_MODEL [amd]
 *
 * Prints the list that the firmware's reader picks for a CPU, or why it refuses. */
#include <stdio.h>
#include <stdlib.h>

#include "drivers/events/event_list.h"

static char bytes[EVENT_TABLE_LIMIT + 1];

static unsigned number(const char *text)
{
    return (unsigned)strtoul(text, NULL, 0);
}

static void print_event(const struct listed_event *event)
{
    printf("%s\t%s\t%lu %lu %lu %lu %u %u", event->name, event->errata, event->counters,
           event->counters_smt_off, event->pebs_counters, event->extra_value, event->unknown_msr,
           event->flags);
    for (unsigned way = 0; way < event->way_count; way++)
        printf(" %lu %u", event->ways[way].selector, event->ways[way].extra_msr);
    printf("\n");
}

int main(int count, char **arguments)
{
    FILE *file = count == 7 || count == 8 ? fopen(arguments[1], "rb") : NULL;
    struct event_table table;

    if (!file)
        return 2;

    struct span content = {bytes, fread(bytes, 1, sizeof bytes, file)};
    const char *problem = event_table_open(&table, content);
    struct cpu_identity cpu = {
        .vendor = count == 8 ? VENDOR_AMD : VENDOR_INTEL,
        .family = number(arguments[2]),
        .model = number(arguments[3]),
        .stepping = number(arguments[4]),
        .core_type = number(arguments[5]),
        .native_model = number(arguments[6]),
    };
    struct event_list list = event_table_pick(&table, &cpu);

    (void)fclose(file);
    printf("%s\n", problem ? problem : list.name ? list.name : "none");
    for (size_t i = 0; i < list.count; i++) {
        struct listed_event event = event_list_at(&list, i);

        print_event(&event);
    }
    return problem != NULL;
}
