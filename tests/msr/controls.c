/* The fixed, global and debug controls, and IA32_DS_AREA. A documented bit has to hold both
 * values. Later cores give reserved bits a meaning, so what becomes of those is an answer, except
 * where the manual promises #GP. Nothing counts here: one of its two enables is always off. */
#include "arch/msr.h"
#include "drivers/pmu/registers.h"
#include "tests/framework/case.h"
#include "tests/support/register_bits.h"

/* The counters that a Sandy Bridge thread has only with no sibling. */
#define COALESCED_COUNTERS BITS(7, 4)

/* Not canonical even with 57 address bits. */
#define BEYOND_ANY_ADDRESS BITS(63, 57)

static uint32_t fixed_ctrl(struct trial *t)
{
    return need_msr(t, t->pmu->msr.fixed_ctrl, "the PMU has no fixed counters");
}

static void expect_refused(struct trial *t, uint32_t msr, uint64_t bits)
{
    uint64_t taken = 0;

    FOR_EACH_BIT (bit, bits) {
        fault_t fault = msr_try_write(msr, BIT(bit));

        single_out(t, msr, BIT(bit));
        expect_fault(t, IN_MSR(msr), FAULT_GP, fault, "writing %#lx", BIT(bit));
        taken |= fault ? 0 : BIT(bit);
    }
    if (taken)
        figure_bits(&t->figure, t->pmu, (struct bit_map){msr, bits, 0, taken, taken});
}

/* No other bit may be set by itself either. */
static void expect_control(struct trial *t, uint32_t msr, uint64_t bits)
{
    if (expect_bits_hold(t, msr, bits))
        expect_value_holds(t, msr, 0);
}

/* A core may lack AnyThread and the adaptive bits, but not in one field alone. In the field of the
 * slots, AnyThread's bit has another use (Linux, INTEL_FIXED_3_METRICS_CLEAR). */
static uint64_t bits_of_peer_fields(const struct pmu *pmu)
{
    uint64_t fields = pmu->counters >> FIRST_FIXED_COUNTER;
    uint64_t held = probe_bits(msr_address(pmu->msr.fixed_ctrl), UINT64_MAX).held, bits = 0;
    uint64_t of_field[FIRST_FIXED_COUNTER] = {0};
    unsigned slots = FIXED_TOPDOWN_SLOTS - FIRST_FIXED_COUNTER;

    FOR_EACH_BIT (field, fields)
        of_field[field] = held >> field * FIXED_CTRL_WIDTH;
    FOR_EACH_BIT (field, fields) {
        uint64_t common = held_by_peers(of_field, fields, field) & FIXED_CTRL_ADAPTIVE;

        if (field != slots)
            common |= held_by_peers(of_field, fields & ~BIT(slots), field) & FIXED_CTRL_ANY;
        bits |= common << field * FIXED_CTRL_WIDTH;
    }
    return bits;
}

static void fixed_ctrl_bits_hold(struct trial *t)
{
    uint32_t msr = fixed_ctrl(t);

    expect_control(t, msr,
                   register_bits(t->pmu, IA32_FIXED_CTR_CTRL) | bits_of_peer_fields(t->pmu));
}
CASE("msr.fixed-ctrl.bits", fixed_ctrl_bits_hold, .needs = NEEDS_PMU,
     .summary = "IA32_FIXED_CTR_CTRL holds each fixed counter's field",
     .source = "Intel SDM 3B 18.2.2, 18.2.3");

static void fixed_ctrl_mask(struct trial *t)
{
    observe(t, "%#lx", draw_accepted_bits(t, fixed_ctrl(t), UINT64_MAX));
}
CASE("msr.fixed-ctrl.mask", fixed_ctrl_mask, .needs = NEEDS_PMU, .risk = RISK_RESERVED_BITS,
     .summary = "Which bits does IA32_FIXED_CTR_CTRL accept?", .source = "Intel SDM 3B 18.2.2");

static void global_ctrl_bits_hold(struct trial *t)
{
    const struct pmu *pmu = t->pmu;
    uint64_t missing = COALESCED_COUNTERS & ~pmu->counters;

    expect_bits_hold(t, msr_address(pmu->msr.global_ctrl),
                     register_bits(pmu, msr_address(pmu->msr.global_ctrl)));
    if (pmu->core->traits & TRAIT_COALESCED_COUNTERS) {
        expect_refused(t, msr_address(pmu->msr.global_ctrl), missing);
        expect_refused(t, msr_address(pmu->msr.global_ack), missing);
    }
}
CASE("msr.global-ctrl.bits", global_ctrl_bits_hold, .needs = NEEDS_GLOBAL_CONTROL,
     .summary = "The global control holds each counter's enable",
     .source = "Intel SDM 3B 18.2.2, 18.9.2");

static void global_ctrl_mask(struct trial *t)
{
    observe(t, "%#lx", draw_accepted_bits(t, msr_address(t->pmu->msr.global_ctrl), UINT64_MAX));
}
CASE("msr.global-ctrl.mask", global_ctrl_mask, .needs = NEEDS_GLOBAL_CONTROL,
     .risk = RISK_RESERVED_BITS, .summary = "Which bits does the global control accept?",
     .source = "Intel SDM 3B 18.2.2");

/* Linux, vmx_is_valid_debugctl() and svm_set_msr(). With nested SVM, AMD's LBR bit is dropped too.
 */
static uint64_t lost_as_under_kvm(const struct pmu *pmu, uint64_t bits)
{
    struct bit_probe probe = probe_bits(msr_address(pmu->msr.debugctl), bits);
    bool has_lbr = PERF_CAP_LBR_FORMAT(pmu->capabilities);
    uint64_t dropped = DEBUGCTL_BTF | (has_lbr ? 0 : DEBUGCTL_LBR);
    uint64_t rejected = DEBUGCTL_FREEZE_PERFMON_ON_PMI | DEBUGCTL_TR | trace_store_bits(pmu) |
                        (has_lbr ? 0 : DEBUGCTL_FREEZE_LBRS_ON_PMI);

    return (probe.dropped & dropped) | (probe.rejected & rejected);
}

static void debugctl_bits_hold(struct trial *t)
{
    uint32_t msr = msr_address(t->pmu->msr.debugctl);
    uint64_t store = trace_store_bits(t->pmu);
    /* Where the trace store is unavailable its bits may be gone, but not just some of them. */
    uint64_t bits =
        register_bits(t->pmu, IA32_DEBUGCTL) | (probe_bits(msr, store).held ? store : 0);
    uint64_t lost = has_erratum(t->pmu, ERRATUM_KVM_DEBUGCTL) ? lost_as_under_kvm(t->pmu, bits) : 0;

    expect_control(t, msr, bits & ~lost);
    if (lost && !expect_bits_hold(t, msr, lost))
        blame(t, ERRATUM_KVM_DEBUGCTL);
    /* The old enable then takes a write, and means nothing (Like Xu, LKML, guest Arch LBR). */
    if (msr_exists(t->pmu->msr.lbr_ctl))
        expect_hex(t, IN_MSR(msr), 0, probe_bits(msr, DEBUGCTL_LBR).rejected,
                   "as the bits that raise #GP beside the architectural LBR");
}
CASE("msr.debugctl.bits", debugctl_bits_hold, .needs = NEEDS_PMU,
     .summary = "IA32_DEBUGCTL holds the bits of the features on offer",
     .source = "Intel SDM 3C table 35-2");

static void debugctl_mask(struct trial *t)
{
    uint32_t msr = msr_address(t->pmu->msr.debugctl);

    observe(t, "%#lx", draw_accepted_bits(t, msr, bits_safe_to_try(t->pmu, msr)));
}
CASE("msr.debugctl.mask", debugctl_mask, .needs = NEEDS_PMU, .risk = RISK_RESERVED_BITS,
     .summary = "Which bits does IA32_DEBUGCTL accept?", .source = "Intel SDM 3B 17.4.1");

/* PEBS and the trace store are off, so nothing follows the pointer. */
static void ds_area_holds_addresses(struct trial *t)
{
    uint32_t msr = need_msr(t, t->pmu->msr.ds_area, "CPUID offers no debug store");

    if (!expect_bits_hold(t, msr, LOWER_HALF))
        return;
    expect_value_holds(t, msr, UPPER_HALF);
    expect_value_holds(t, msr, 0);
    expect_refused(t, msr, BEYOND_ANY_ADDRESS);
}
CASE("msr.ds-area.bits", ds_area_holds_addresses, .needs = NEEDS_PMU,
     .summary = "IA32_DS_AREA holds a canonical address, and refuses any other",
     .source = "Intel SDM 3C table 35-2; SDM 2, WRMSR");
