/* Records with a choice of groups. In a DS area a counter's adaptive bit adds those that
 * MSR_PEBS_DATA_CFG names. With architectural PEBS, each counter's CFG_C names its own. */
#include "arch/cpu.h"
#include "drivers/pmu/counter.h"
#include "tests/framework/case.h"
#include "tests/pebs/sled.h"
#include "tests/pebs/workloads.h"
#include "tests/support/sampling.h"

#define SOURCE "Linux, arch/x86/events/intel/ds.c"

#define FEW_LBR_ENTRIES 5

/* One for each kind of register that makes the choice. */
static uint64_t adaptive_counters(struct trial *t, uint64_t groups)
{
    if (!pebs_has_groups(t->pmu))
        skip(t, CAUSE_ABSENT, "the CPU has no adaptive PEBS");
    if (!pebs_offers(t->pmu, groups))
        skip(t, CAUSE_ABSENT, "leaf 0x23 does not offer this group");
    if (pebs_is_architectural(t->pmu))
        return sled_counters(t);
    return BIT(sled_counter(t)) | (pebs_fixed_counters(t->pmu) & BIT(FIXED_INSTRUCTIONS));
}

static void plain_counters_write_basic_records(struct trial *t)
{
    FOR_EACH_BIT (counter, adaptive_counters(t, 0)) {
        struct sled_run run = sled_run_on(t, counter);

        run.plan.groups = PEBS_GROUP_GPRS;
        run.plan.basic = true;
        sled_sample(t, &run);

        struct pebs_layout basic = pebs_layout_of(t->pebs);
        size_t size = pebs_read(t->pebs, 0).size;

        if (!pebs_is_architectural(t->pmu) &&
            size == pebs_record_size((struct pebs_layout){basic.format, run.plan.groups})) {
            expect_equal(t, RECORDS_OF(counter), (int64_t)pebs_record_size(basic), (int64_t)size,
                         "bytes in a record without the adaptive bit");
            blame(t, ERRATUM_PEBS_ALWAYS_ADAPTIVE);
        } else {
            sled_verify(t, &run);
        }
    }
}
CASE("pebs.adaptive.basic", plain_counters_write_basic_records, .needs = NEEDS_PEBS,
     .summary =
         "A counter without its adaptive bit writes basic records, whatever groups are chosen",
     .source = SOURCE "; CVE-2024-26992");

static size_t sample_groups(struct trial *t, unsigned counter, uint64_t groups)
{
    struct sled_run run = sled_run_on(t, counter);

    run.plan.groups = groups;
    if (groups & PEBS_GROUP_XMM)
        run.workload = groups & PEBS_GROUP_YMM ? pebs_sled_with_ymm : pebs_sled_with_xmm;
    sled_sample(t, &run);
    return sled_verify(t, &run);
}

static void groups_come_as_chosen(struct trial *t)
{
    FOR_EACH_BIT (counter, adaptive_counters(t, PEBS_USUAL_GROUPS)) {
        sample_groups(t, counter, 0);
        sample_groups(t, counter, PEBS_GROUP_MEMORY);
        sample_groups(t, counter, PEBS_GROUP_GPRS);
    }
}
CASE("pebs.adaptive.groups", groups_come_as_chosen, .needs = NEEDS_PEBS,
     .summary = "An adaptive record has the memory group, the GPR group or neither, as chosen",
     .source = SOURCE);

static uint64_t planted_vector(size_t word)
{
    return ~PLANTED_BASE - word * PLANTED_STRIDE;
}

/* `first` is the group's first word on the data page. */
static void require_vectors(const struct record_check *check, const char *kind,
                            const uint64_t (*registers)[2], size_t first)
{
    for (size_t word = 0; word < PEBS_XMM_WORDS; word++) {
        char name[32];

        FORMAT(name, "quadword %zu of %s%zu", word % 2 + (first ? 2 : 0), kind, word / 2);
        require_field(check, name, planted_vector(first + word), registers[word / 2][word % 2]);
    }
}

/* The parts of XSAVE's state that the CPU lacks, for users and for the kernel (Linux, xstate.c). */
static uint64_t absent_state(void)
{
    struct cpuid user = cpuid(CPUID_XSTATE, 0), kernel = cpuid(CPUID_XSTATE, 1);

    return ~((uint64_t)(user.edx | kernel.edx) << 32 | user.eax | kernel.ecx);
}

static void check_vectors(struct trial *t, unsigned counter, uint64_t groups)
{
    struct record_check check = {.t = t, .counter = counter};
    const struct pebs_record *record = &check.record;
    uint64_t *page = call_data(), absent = absent_state();

    for (size_t word = 0; word < 2 * PEBS_XMM_WORDS; word++)
        page[word] = planted_vector(word);

    size_t records = sample_groups(t, counter, groups);

    for (size_t number = 0; number < records; number++) {
        check_record(&check, number);
        require_vectors(&check, "XMM", record->xmm, 0);
        if (!(groups & PEBS_GROUP_YMM))
            continue;
        require_vectors(&check, "YMM", record->upper_ymm, PEBS_XMM_WORDS);
        require_field(&check, "the mask of vector state", XCR0_SSE | XCR0_AVX,
                      record->vector_state & (XCR0_SSE | XCR0_AVX | absent));
    }
}

static void xmm_group_is_exact(struct trial *t)
{
    FOR_EACH_BIT (counter, adaptive_counters(t, PEBS_GROUP_XMM)) {
        check_vectors(t, counter, PEBS_GROUP_XMM);
        check_vectors(t, counter, PEBS_GROUP_XMM | PEBS_USUAL_GROUPS);
    }
}
CASE("pebs.adaptive.xmm", xmm_group_is_exact, .needs = NEEDS_PEBS,
     .summary = "The XMM group of an adaptive record has all 16 registers", .source = SOURCE);

static void ymm_group_is_exact(struct trial *t)
{
    const uint64_t groups = PEBS_GROUP_XMM | PEBS_GROUP_YMM;

    if (!pebs_is_architectural(t->pmu) || !cpuid_offers_avx())
        skip(t, CAUSE_ABSENT, "the group needs architectural PEBS and AVX");
    FOR_EACH_BIT (counter, adaptive_counters(t, groups))
        check_vectors(t, counter, groups | PEBS_USUAL_GROUPS);
}
CASE("pebs.adaptive.ymm", ymm_group_is_exact, .needs = NEEDS_PEBS,
     .summary = "The YMM group of an architectural record has the upper halves of all 16 registers",
     .source = "Linux, struct arch_pebs_header; Dapeng Mi, LKML, sampling of SIMD registers");

/* The LBR's own entry for a jump that led to the sled, of which 0 is the last. */
static struct lbr_entry entry_in_registers(struct trial *t, unsigned age)
{
    uint64_t from =
        code_address(pebs_sled_hops, RING_3) + (uint64_t)(SLED_HOPS - 1 - age) * SLED_STEP_SIZE;

    for (unsigned index = 0; index < t->pmu->lbr.depth; index++) {
        struct lbr_entry entry = lbr_read_entry(&t->pmu->lbr, index);

        if (entry.from == from)
            return entry;
    }
    skip(t, CAUSE_BLOCKED, "the LBR itself lacks a branch: see lbr.stack.exact");
}

static void check_lbr(struct trial *t, unsigned counter, uint64_t other_groups, unsigned count)
{
    struct record_check check = {.t = t, .counter = counter};
    size_t records =
        sample_groups(t, counter, other_groups | PEBS_GROUP_LBR | PEBS_LBR_ENTRIES(count));
    struct lbr_entry entries[LBR_MAX_DEPTH] = {0};

    for (unsigned age = 0; age < t->pmu->lbr.depth; age++)
        entries[age] = entry_in_registers(t, age);
    for (size_t number = 0; number < records; number++) {
        check_record(&check, number);
        if (count == t->pmu->lbr.depth)
            require_field(&check, "the number of LBR entries", count, check.record.lbr_count);
        for (unsigned age = 0; age < MIN(count, t->pmu->lbr.depth); age++) {
            const struct lbr_entry *entry = &check.record.lbr[age];

            require_field(&check, "an LBR entry's FROM", entries[age].from, entry->from);
            require_field(&check, "an LBR entry's TO", entries[age].to, entry->to);
            require_field(&check, "an LBR entry's INFO", entries[age].info, entry->info);
        }
    }
}

static void lbr_group_is_exact(struct trial *t)
{
    uint64_t xmm = pebs_offers(t->pmu, PEBS_GROUP_XMM) ? PEBS_GROUP_XMM : 0;

    FOR_EACH_BIT (counter, adaptive_counters(t, PEBS_GROUP_LBR | PEBS_LBR_ENTRIES(LBR_MAX_DEPTH))) {
        check_lbr(t, counter, 0, FEW_LBR_ENTRIES);
        check_lbr(t, counter, PEBS_USUAL_GROUPS | xmm, t->pmu->lbr.depth);
    }
}
CASE("pebs.adaptive.lbr", lbr_group_is_exact, .needs = NEEDS_PEBS | NEEDS_LBR,
     .summary = "The LBR group of an adaptive record has the newest branches, newest first",
     .source = SOURCE);
