/* The last exception record keeps the branch that came before an exception, so that it outlasts the
 * handler's own. It is on together with the LBR, or on AMD with the single record before LBR v2. */
#include "arch/msr.h"
#include "tests/framework/case.h"
#include "tests/lbr/trace.h"
#include "tests/support/hops.h"
#include "tests/support/register_bits.h"

/* For a misprediction, a transaction and its abort. */
#define INFO_FLAGS BITS(63, 61)

#define FEW_HOPS 3

static void need_bare_metal(struct trial *t)
{
    if (claims_hypervisor(&t->pmu->claims))
        skip(t, CAUSE_ABSENT, "a hypervisor need not pass the last exception record on");
}

static struct gate recording_gate(struct trial *t)
{
    const struct pmu *pmu = t->pmu;

    need_bare_metal(t);
    if (pmu->kind != PMU_ARCHITECTURAL)
        return (struct gate){IA32_DEBUGCTL, pmu->idle_debugctl | DEBUGCTL_LBR, pmu->idle_debugctl};

    struct unmet_need unmet = needs_unmet(NEEDS_LBR, pmu, t->apic);

    if (unmet.reason)
        skip(t, unmet.cause, "%s", unmet.reason);
    lbr_prepare(&pmu->lbr, LBR_ALL_BRANCHES);
    return lbr_gate(pmu, LBR_ALL_BRANCHES);
}

static struct branch record_of(struct trial *t, struct hops hops, fault_t ending)
{
    struct call call = hops_call(hops);
    struct branch record = {0};

    SAMPLE (t) {
        call.gate = recording_gate(t);
        require_ending(t, ending, call_workload(&call));
        record = (struct branch){msr_read(MSR_LER_FROM_LIP), msr_read(MSR_LER_TO_LIP)};
    }
    return record;
}

/* Some of Intel's formats keep flags in the upper bits (SDM 3B 17.4.8.1), and so does AMD's
 * (kvm-unit-tests, AMD_LBR_RECORD_IP_BITS). */
static uint64_t address_bits(const struct pmu *pmu)
{
    return pmu->cpu.vendor == VENDOR_AMD ? BITS(56, 0) : BITS(47, 0);
}

static bool is_address(const struct trial *t, uint64_t logged, uint64_t address)
{
    return !((logged ^ address) & address_bits(t->pmu));
}

static void check_trap(struct trial *t, enum ring ring, uint64_t trap)
{
    struct hops hops = {ring, FEW_HOPS, trap};
    struct branch last = hops_branch(hops, FEW_HOPS + 1);
    struct branch record = record_of(t, hops, FAULT_UD);
    uint64_t bits = address_bits(t->pmu);

    expect_hex(t, IN_MSR(MSR_LER_FROM_LIP), last.from & bits, record.from & bits,
               "after #UD in ring %d", ring);
    expect_hex(t, IN_MSR(MSR_LER_TO_LIP), last.to & bits, record.to & bits, "after #UD in ring %d",
               ring);
}

/* An invalid opcode follows each jump of the chain, so the targets can differ in many bits. */
static void branch_before_exception_is_kept(struct trial *t)
{
    check_trap(t, RING_3, hops_address(hops_trap, RING_3));
    check_trap(t, RING_0, hops_address(hops_exit, RING_0) - sizeof(uint16_t));
    check_trap(t, RING_0, (uintptr_t)hops_exit - (size_t)HOPS / 3 * HOP_SIZE - sizeof(uint32_t));
}
CASE("lbr.exception.record", branch_before_exception_is_kept, .needs = NEEDS_PMU,
     .summary = "The last exception record has the branch before an exception, not its handler's",
     .source = "Intel SDM 3B 17.4.8.3, 17.11.3; AMD APM 2 13.1.1");

/* Ring 0 runs the chain at each of the code's three addresses. */
static void latest_branch_is_kept(struct trial *t)
{
    const uint64_t offsets[] = {0, code_address(hops_read, RING_3) - (uintptr_t)hops_read,
                                hops_address(hops_read, RING_0) - (uintptr_t)hops_read};
    uint64_t *page = call_data(), bits = address_bits(t->pmu);

    if (t->pmu->cpu.vendor != VENDOR_AMD)
        skip(t, CAUSE_ABSENT, "only AMD has a single branch record");
    need_bare_metal(t);
    /* A #GP here names the register, which one in the workload would not. */
    msr_read(AMD_LAST_BRANCH_FROM_IP);
    msr_read(AMD_LAST_BRANCH_TO_IP);
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        struct call call = {.workload = workload_hops + offsets[i],
                            .argument = FEW_HOPS,
                            .ring = RING_0,
                            .gate = recording_gate(t)};
        struct branch last = {(uintptr_t)hops_exit + offsets[i], (uintptr_t)hops_read + offsets[i]};

        page[0] = last.to;
        SAMPLE_UNTIL (t, is_address(t, page[1], last.from) && is_address(t, page[2], last.to))
            require_fault(t, NO_FAULT, call_workload(&call));
        expect_hex(t, IN_MSR(AMD_LAST_BRANCH_FROM_IP), last.from & bits, page[1] & bits,
                   "after a jump");
        expect_hex(t, IN_MSR(AMD_LAST_BRANCH_TO_IP), last.to & bits, page[2] & bits,
                   "after a jump");
    }
}
CASE("lbr.exception.single", latest_branch_is_kept, .needs = NEEDS_PMU,
     .summary = "AMD's single branch record, which an exception copies, has the latest branch",
     .source = "AMD APM 2 13.1.1");

/* Only the architectural record has a third register, with the LBR's flags and type. */
static uint64_t info_bits(const struct pmu *pmu)
{
    return pmu->lbr.format == LBR_FORMAT_ARCHITECTURAL
               ? lbr_defined_bits(pmu).info & (INFO_FLAGS | LBR_INFO_TYPE_BITS)
               : 0;
}

static void require_written(struct trial *t, uint64_t address, uint64_t info)
{
    uint64_t defined = info_bits(t->pmu);

    require(t, expect_value_holds(t, MSR_LER_FROM_LIP, address));
    require(t, expect_value_holds(t, MSR_LER_TO_LIP, address));
    if (!defined)
        return;
    msr_write(IA32_LER_INFO, info & defined);
    require(t, expect_hex(t, IN_MSR(IA32_LER_INFO), info & defined,
                          msr_read(IA32_LER_INFO) & defined, "to stay"));
}

static void require_replaced(struct trial *t, uint64_t address, uint64_t info)
{
    const struct lbr_design *lbr = &t->pmu->lbr;
    struct hops hops = {RING_3, FEW_HOPS, hops_address(hops_trap, RING_3)};
    struct branch last = hops_branch(hops, FEW_HOPS + 1);
    uint64_t defined = info_bits(t->pmu);
    struct lbr_stack stack;

    lbr_prepare(lbr, LBR_ALL_BRANCHES);
    require_written(t, address, info);
    require_ending(t, FAULT_UD, lbr_record(t, LBR_ALL_BRANCHES, hops_call(hops)));
    lbr_read(lbr, &stack);

    size_t position = lbr_find(&stack, last);

    if (position == stack.count)
        skip(t, CAUSE_BLOCKED, "the LBR itself lacks the branch: see lbr.stack.exact");
    expect_hex(t, IN_MSR(MSR_LER_FROM_LIP), last.from, msr_read(MSR_LER_FROM_LIP), "after #UD");
    expect_hex(t, IN_MSR(MSR_LER_TO_LIP), last.to, msr_read(MSR_LER_TO_LIP), "after #UD");
    if (defined)
        expect_hex(t, IN_MSR(IA32_LER_INFO),
                   lbr_read_entry(lbr, stack.info[position].index).info & defined,
                   msr_read(IA32_LER_INFO) & defined, "as in the LBR's entry for that branch,");
}

/* Before the formats with LBR_INFO, the manuals call some of these registers read-only, and Xen has
 * to mend their upper bits. */
static void record_is_writable(struct trial *t)
{
    need_bare_metal(t);
    if (!msr_exists(t->pmu->lbr.info))
        skip(t, CAUSE_ABSENT, "the record may be read-only, since the LBR has no LBR_INFO");
    require_replaced(t, UINT64_MAX, INFO_FLAGS | LBR_INFO_TYPE(LBR_TYPE_INDIRECT_CALL));
    require_replaced(t, 0, LBR_INFO_TYPE(LBR_TYPE_RELATIVE_CALL));
    require_replaced(t, LOWER_HALF, LBR_INFO_TYPE(LBR_TYPE_OTHER));
}
CASE("lbr.exception.write", record_is_writable, .needs = NEEDS_LBR,
     .summary = "The last exception record reads back what was written, until an exception comes",
     .source = "Intel SDM 4, IA32_LER_FROM_IP to IA32_LER_INFO; Xen, vmx.c");

static void faulting_target_is_kept(struct trial *t)
{
    struct hops control = {RING_3, FEW_HOPS, hops_address(hops_trap, RING_3)};
    struct hops hops = {RING_3, FEW_HOPS, target_address(TARGET_SUPERVISOR)};

    if (!is_address(t, record_of(t, control, FAULT_UD).to, control.destination))
        skip(t, CAUSE_BLOCKED, "an ordinary jump was not kept: see lbr.exception.record");

    struct branch record = record_of(t, hops, fault_of_fetch(PF_PRESENT | PF_USER));
    bool in_source = is_address(t, record.from, hops.destination);
    bool in_target = is_address(t, record.to, hops.destination);

    note(t, "ring 3 jumped from %#lx to the kernel address %#lx, and the record has %#lx to %#lx",
         hops_branch(hops, FEW_HOPS + 1).from, hops.destination, record.from, record.to);
    observe(t, "%s", in_source ? "source" : in_target ? "target" : "neither");
}
CASE("lbr.exception.fault", faulting_target_is_kept, .needs = NEEDS_PMU,
     .summary =
         "Which end of the last exception record can ring 3 plant by jumping to a bad address?",
     .source = "Andi Kleen, LKML, 24 April 2013");
