/* Running a case's attempts in one CPU's window. */
#include "tests/framework/test_cpu.h"

#include "arch/cpu.h"

void describe_breakdown(struct result *result, fault_t fault, const char *activity)
{
    struct text reason = TEXT_IN(result->reason);

    result->verdict = VERDICT_ERROR;
    text_append(&reason, "unexpected ");
    fault_describe(&reason, fault);
    text_append(&reason, " while %s", activity);
}

static void run_case_function(void *context)
{
    struct test_cpu *cpu = context;

    cpu->body(&cpu->trial);
}

static void attempt_in_window(void *context)
{
    struct test_cpu *cpu = context;
    const struct pmu *pmu = &cpu->pmu;
    struct trial *t = &cpu->trial;

    t->smis_accounted = pmu_smi_count(pmu);
    pmu_save(pmu, &cpu->found);
    pmu_silence(pmu);
    apic_acquire(&cpu->apic);
    cpu->evidence.log = &cpu->window.msr_log;
    cpu->evidence.log->count = 0;
    cpu->evidence.is_paired = cpu->seat;

    fault_t fault = window_try(run_case_function, cpu);

    if (cpu->seat && !cpu->is_assisting && cpu->pair->overlap_rounds)
        note(t, "overlapped for %lu rounds", cpu->pair->overlap_rounds);
    /* First, because silencing may fault on the same register and replace the fault's site. */
    if (fault)
        trial_end_by_fault(t, fault);
    if (t->checks->mismatched)
        evidence_name_suspects(t->evidence, pmu, t->checks);
    pmu_silence(pmu);
    cpu->disturbed = pmu_smi_count(pmu) != t->smis_accounted;
    pmi_stop(&cpu->pmi);
    apic_timer_release(&t->timer);
    apic_release_extended(&cpu->apic, &t->extended_lvt);
    if (t->found_xcr0)
        write_xcr0(t->found_xcr0);
    if (t->checks->mismatched)
        evidence_conclude(t->evidence, pmu, &t->checks->result);
    evidence_list_checked(pmu, t->checks);
    pmu_restore(&cpu->found);
    apic_release(&cpu->apic);
}

static const struct result *attempt(struct test_cpu *cpu)
{
    static const struct result disturbed = {
        .verdict = VERDICT_INCONCLUSIVE,
        .reason = "SMIs disturbed the samples",
    };
    struct checks *checks = &cpu->checks;

    /* The sibling's body owes no verdict. */
    *checks = (struct checks){.checked = cpu->is_assisting};
    cpu->pmi = (struct pmi){.pmu = &cpu->pmu, .apic = &cpu->apic};
    pebs_attach(&cpu->pebs, &cpu->pmu);
    cpu->trial = (struct trial){
        .pmu = &cpu->pmu,
        .apic = &cpu->apic,
        .pmi = &cpu->pmi,
        .pebs = &cpu->pebs,
        .settings = cpu->settings,
        .peer_with_pmu = cpu->peer_with_pmu,
        .data = cpu->data,
        .figure.json = checks->result.figure,
        .checks = checks,
        .evidence = &cpu->evidence,
        .seat = cpu->seat,
        .found = &cpu->found,
        .memory = cpu->memory,
    };

    fault_t fault = window_run(&cpu->window, attempt_in_window, cpu);

    if (cpu->seat)
        pair_leave(cpu->seat);
    if (fault) {
        describe_breakdown(&checks->result, fault, "borrowing or returning the PMU");
        return &checks->result;
    }

    const struct result *result = checks_conclude(checks);

    return cpu->disturbed && result->verdict != VERDICT_ERROR ? &disturbed : result;
}

/* The sibling's objection outranks all but an error: without its part, a check means nothing. */
static const struct result *attempt_with_sibling(struct test_cpu *cpu)
{
    struct pair *pair = cpu->pair;

    pair_call_attempt(pair);

    const struct result *own = attempt(cpu);

    if (!pair_collect_attempt(pair))
        return NULL;
    if (pair->objection.reason[0] && own->verdict != VERDICT_ERROR && own->verdict != VERDICT_SKIP)
        return &pair->objection;
    return own;
}

static const struct result *run_attempts(struct test_cpu *cpu, const struct test_case *test_case)
{
    static const struct result out_of_step = {
        .verdict = VERDICT_INCONCLUSIVE,
        .reason = "the sibling did not run at the same time",
    };
    const struct result *decided = NULL;

    cpu->body = test_case->run;
    cpu->data = test_case->data;
    cpu->is_assisting = false;
    cpu->seat = test_case->run_on_sibling ? &cpu->pair->seats[ROLE_JUDGED] : NULL;
    cpu->attempts = (struct attempts){0};
    while (!decided) {
        const struct result *result = cpu->seat ? attempt_with_sibling(cpu) : attempt(cpu);

        decided = result ? attempts_add(&cpu->attempts, result) : &out_of_step;
    }
    if (cpu->seat)
        pair_end(cpu->pair);
    return decided;
}

/* A defect of the sibling is for its own cases to report, so here it only causes a skip. */
static void raise_objection(const struct test_cpu *sibling, const struct result *found)
{
    struct result *objection = &sibling->pair->objection;
    bool broke_a_rule = found->verdict == VERDICT_FAIL || found->verdict == VERDICT_ERRATUM;

    *objection = (struct result){.verdict = broke_a_rule ? VERDICT_SKIP : found->verdict,
                                 .cause = broke_a_rule ? CAUSE_BLOCKED : found->cause};
    if (broke_a_rule)
        FORMAT(objection->reason, "on the sibling, cpu %u: expected %s, measured %s",
               sibling->index, found->expected, found->measured);
    else if (found->reason[0])
        FORMAT(objection->reason, "on the sibling, cpu %u: %s", sibling->index, found->reason);
}

void test_cpu_assist(struct test_cpu *sibling, const struct test_case *test_case, struct pair *pair)
{
    sibling->pair = pair;
    sibling->body = test_case->run_on_sibling;
    sibling->data = test_case->data;
    sibling->is_assisting = true;
    sibling->seat = &sibling->pair->seats[ROLE_SIBLING];
    while (pair_await_attempt(sibling->pair)) {
        raise_objection(sibling, attempt(sibling));
        pair_answer_attempt(sibling->pair);
    }
}

bool test_cpu_can_run(const struct test_cpu *cpu, const struct test_case *test_case)
{
    return !cpu->unfit.reason[0] && !needs_unmet(test_case->needs, &cpu->pmu, &cpu->apic).reason;
}

void test_cpu_run_case(struct test_cpu *cpu, const struct test_case *test_case, struct pair *pair,
                       struct result *result)
{
    struct unmet_need unmet = needs_unmet(test_case->needs, &cpu->pmu, &cpu->apic);

    if (cpu->unfit.reason[0]) {
        *result = cpu->unfit;
    } else if (unmet.reason) {
        *result = (struct result){.verdict = VERDICT_SKIP, .cause = unmet.cause};
        FORMAT(result->reason, "%s", unmet.reason);
    } else {
        cpu->pair = pair;
        *result = *run_attempts(cpu, test_case);
    }
    result->cpu = cpu->index;
    FORMAT(result->id, "%s", test_case->id);
    FORMAT(result->source, "%s", test_case->source);
}
