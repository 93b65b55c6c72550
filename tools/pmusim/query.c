/* The model's plain C as a workstation program, so that the host command needs no PMU logic.
 * It prints tab-separated rows, or a problem on standard error with exit status 2.
 *
 *   cpus    each profile: name, brand, what the model covers on each core type
 *   faults  each fault: spec, class, profile, summary
 *   check   each CPU that the machine description on standard input boots: number, coverage
 *   cpuid   what a guest reads on each of those CPUs, if the emulator answers with zeros
 *   events  each listed event on each of those CPUs: number, selector, MSR, value, whether the
 *           writes are accepted, the counters listed, those that have a signal for it, and those
 *           that would without the list
 *   knows   for each SELECTOR that follows, on each of those CPUs: number, selector, the counters
 * that have a signal for it, and whether that is only for some values of an extra register defects
 * each family of generic defects on each of those CPUs: number, core design, group, kind, spec, the
 * bits that its MASK may have, and why it has no visible effect
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/pmusim/cpuid/leaves.h"
#include "tools/pmusim/faults/faults.h"
#include "tools/pmusim/faults/named.h"
#include "tools/pmusim/machine/machine.h"
#include "tools/pmusim/machine/profiles.h"
#include "tools/pmusim/pmu/state.h"
#include "tools/pmusim/population.h"

#define EXIT_REFUSED    2
#define MAX_DESCRIPTION (16 << 20)
#define LEAVES_SHOWN    0x30U /* of each range */
#define SUBLEAVES_SHOWN 8U

static int refuse(const char *problem)
{
    (void)fprintf(stderr, "%s\n", problem);
    return EXIT_REFUSED;
}

static void print_coverage(struct cpuid_table cpuid)
{
    char buffer[256];
    struct text line = TEXT_IN(buffer);

    catalogue_describe_cpu(cpuid, &line);
    printf("%s", buffer);
}

static int list_cpus(void)
{
    for (size_t i = 0; profile_at(i); i++) {
        const struct profile *profile = profile_at(i);
        struct cpuid_row rows[PROFILE_MAX_ROWS];

        printf("%s\t%.*s", profile->name, SPAN_ARGS(span_trim(span_of(profile->brand))));
        for (unsigned type = 0; type < profile_core_types(profile); type++) {
            printf(type ? " | " : "\t");
            print_coverage(
                (struct cpuid_table){.rows = rows, .count = profile_expand(profile, type, rows)});
        }
        putchar('\n');
    }
    return EXIT_SUCCESS;
}

static int list_faults(void)
{
    for (size_t i = 0; named_fault(i); i++) {
        const struct named_fault_entry *fault = &named_fault(i)->entry;

        printf("%s\t%s\t%s\t%s\n", fault->id, fault->class_name, fault->profile, fault->summary);
    }
    for (size_t i = 0; catalogue_generic_fault(i); i++) {
        const struct generic_fault_entry *fault = catalogue_generic_fault(i);

        printf("%s\tgeneric\tany\t%s\n", fault->syntax, fault->summary);
    }
    return EXIT_SUCCESS;
}

static void show_coverage(const struct machine *machine, unsigned cpu)
{
    printf("%u\t", cpu);
    print_coverage(machine_pmu_setup(machine, cpu).cpuid);
    putchar('\n');
}

static void show_cpuid(const struct machine *machine, unsigned cpu)
{
    for (uint32_t i = 0; i < 2 * LEAVES_SHOWN; i++) {
        uint32_t leaf = i < LEAVES_SHOWN ? i : LEAF_EXTENDED + i - LEAVES_SHOWN;

        for (uint32_t subleaf = 0; subleaf < SUBLEAVES_SHOWN; subleaf++) {
            struct cpuid_values values =
                machine_cpuid(machine, cpu, leaf, subleaf, (struct cpuid_values){0});

            printf("%u\t%#x\t%#x\t%#x\t%#x\t%#x\t%#x\n", cpu, leaf, subleaf, values.eax, values.ebx,
                   values.ecx, values.edx);
        }
    }
}

static void show_event(struct pmu *pmu, const struct listed_event *event)
{
    bool is_accepted = !event->msr || pmu_write_msr(pmu, event->msr, event->msr_value) == MSR_DONE;
    uint64_t present = pmu->config.registers[REG_PMC].present, with_list = 0, without_list = 0;

    FOR_EACH_BIT (counter, present) {
        if (event->counters & BIT(counter))
            is_accepted &=
                !(event->selector & ~pmu->config.registers[REG_EVTSEL].writable[counter]);
        if (pmu_find_event(pmu, counter, event->selector))
            with_list |= BIT(counter);
        if (config_find_event(&pmu->config, counter, event->selector))
            without_list |= BIT(counter);
    }
    printf("%u\t%#lx\t%#x\t%#lx\t%d\t%#lx\t%#lx\t%#lx\n", pmu->cpu, event->selector, event->msr,
           event->msr_value, is_accepted, event->counters & present, with_list, without_list);
}

/* No counter is ever started and no fault is on, so the PMU needs no port. */
static struct pmu *healthy_pmu(const struct machine *machine, unsigned cpu)
{
    static struct pmu pmu;
    struct pmu_setup setup = machine_pmu_setup(machine, cpu);

    setup.fault_count = 0;
    memset(&pmu, 0, sizeof(pmu));
    pmu_create_with_faults(&pmu, &setup, &(struct pmu_port){0});
    return &pmu;
}

static void show_events(const struct machine *machine, unsigned cpu)
{
    struct pmu *pmu = healthy_pmu(machine, cpu);

    for (size_t select = 0; pmu->event_list && select <= EVTSEL_EVENT; select++) {
        const struct listed_event *event = pmu->event_list->by_event_select[select];

        for (; event; event = event->next) {
            if (event->core == pmu->config.identity.core)
                show_event(pmu, event);
        }
    }
}

static char **selectors_asked; /* ends with NULL */

static void show_known(const struct machine *machine, unsigned cpu)
{
    const unsigned partly = EVENT_FRONTEND | EVENT_OFFCORE_0 | EVENT_OFFCORE_1 | EVENT_OFF_MODULE;
    const struct pmu *pmu = healthy_pmu(machine, cpu);

    for (char **asked = selectors_asked; *asked; asked++) {
        uint64_t selector = strtoull(*asked, NULL, 0), counters = 0;
        unsigned flags = 0;

        FOR_EACH_BIT (counter, pmu->config.registers[REG_PMC].present) {
            const struct event_row *row = pmu_find_event(pmu, counter, selector);

            counters |= row ? BIT(counter) : 0;
            flags |= row ? row->flags : 0;
        }
        printf("%u\t%#lx\t%#lx\t%d\n", cpu, selector, counters, (flags & partly) != 0);
    }
}

static void show_family(const struct defect_family *family, void *prefix)
{
    printf("%s\t%s\t%s\t%s\t%#lx\t%s\n", (const char *)prefix, family->group, family->kind,
           family->form, family->bits,
           family->invisible ? family->invisible
           : family->healthy ? family->healthy
                             : "");
}

static void show_defects(const struct machine *machine, unsigned cpu)
{
    struct pmu_config config;
    char prefix[64];

    config_from_cpuid(&config, machine_pmu_setup(machine, cpu).cpuid);
    FORMAT(prefix, "%u\t%s", cpu, config.design->name);
    population_list(
        &(struct population){&config, machine_sibling(machine, cpu) != cpu, show_family, prefix});
}

static int show_each_cpu(void (*show)(const struct machine *machine, unsigned cpu))
{
    static char input[MAX_DESCRIPTION + 1];
    struct span description = {input, fread(input, 1, sizeof(input), stdin)};
    char buffer[1024];
    struct text problem = TEXT_IN(buffer);

    if (description.length > MAX_DESCRIPTION)
        return refuse("the machine description is too long");
    void *memory = calloc(1, machine_size(description));

    if (!memory)
        return refuse("out of memory");
    const struct machine *machine = machine_parse(memory, description, &problem);
    int status = machine ? EXIT_SUCCESS : refuse(buffer);

    for (unsigned cpu = 0; machine && cpu < machine_cpu_count(machine); cpu++)
        show(machine, cpu);
    free(memory);
    return status;
}

int main(int argc, char **argv)
{
    const char *command = argc == 2 ? argv[1] : "";

    if (argc > 2 && strcmp(argv[1], "knows") == 0) {
        selectors_asked = argv + 2;
        return show_each_cpu(show_known);
    }
    if (strcmp(command, "cpus") == 0)
        return list_cpus();
    if (strcmp(command, "faults") == 0)
        return list_faults();
    if (strcmp(command, "check") == 0)
        return show_each_cpu(show_coverage);
    if (strcmp(command, "cpuid") == 0)
        return show_each_cpu(show_cpuid);
    if (strcmp(command, "events") == 0)
        return show_each_cpu(show_events);
    if (strcmp(command, "defects") == 0)
        return show_each_cpu(show_defects);
    return refuse("usage: pmusim-query cpus | faults | {check | cpuid | events | defects | knows "
                  "SELECTOR...} < DESCRIPTION");
}
