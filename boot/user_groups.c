#include "boot/user_groups.h"

#include "tests/framework/case.h"

static struct test_case cases[GROUPS_LIMIT];
static struct case_batch batch = {.cases = cases};

void groups_add(const struct options *options)
{
    batch.count = options->group_count;
    for (size_t i = 0; i < batch.count; i++) {
        cases[i] = (struct test_case){
            .id = options->groups[i].id,
            .run = user_group_run,
            .needs = NEEDS_PMU,
            .source = "The option group",
            .data = &options->groups[i].group,
            .keeps_figures = true,
        };
    }
    matrix_add(&batch);
}

static bool is_selected(const struct run *run, const struct test_case *test_case)
{
    size_t number = 0;

    while (matrix_case(number) != test_case)
        number++;
    return run->selected[number];
}

/* One CPU stands for its core type. NULL for the others, and for one without a PMU to ask. */
static const struct pmu *pmu_to_ask(const struct run *run, size_t position,
                                    const struct test_case *test_case)
{
    const struct cpu_inventory *cpus = run->report.cpus;
    const struct test_cpu *test_cpu = run->workers[cpus[position].index]->test_cpu;

    for (size_t i = 0; i < position; i++) {
        if (cpus[i].type == cpus[position].type)
            return NULL;
    }
    return test_cpu && test_cpu_can_run(test_cpu, test_case) ? &test_cpu->pmu : NULL;
}

/* Returns how many core types take the group. Unless `refusals` is NULL, the others say why. */
static unsigned try_types(const struct run *run, const struct group_request *request,
                          struct test_case *test_case, struct options *refusals)
{
    unsigned takers = 0;

    for (size_t i = 0; i < run->report.cpu_count; i++) {
        const struct pmu *pmu = pmu_to_ask(run, i, test_case);
        char buffer[SINK_PRINT_LIMIT];
        struct text error = TEXT_IN(buffer);
        struct group_plan plan;

        if (!pmu)
            continue;
        if (user_group_plan(&request->group, pmu, run->settings.events, &plan, &error)) {
            if (group_plan_is_undefined(&plan))
                test_case->risk = RISK_UNDEFINED;
            takers++;
        } else if (refusals) {
            options_refuse(refusals, request->origin, "group on cpu %u: %s",
                           run->report.cpus[i].index, buffer);
        }
    }
    return takers;
}

void groups_check(struct options *options, const struct run *run)
{
    for (size_t i = 0; i < batch.count; i++) {
        if (is_selected(run, &cases[i]) && !try_types(run, &options->groups[i], &cases[i], NULL))
            try_types(run, &options->groups[i], &cases[i], options);
    }
}
