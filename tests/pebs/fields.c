#include "tests/pebs/fields.h"

#include "arch/cpu.h"
#include "drivers/pmu/counter.h"
#include "tests/pebs/workloads.h"
#include "tests/support/sampling.h"

/* IF, IOPL, NT, AC and ID, which ring 0 inherits from the platform firmware and ring 3 starts
 * without. Bit 1 is always set (SDM 3A figure 2-5). */
#define INHERITED_FLAGS (BIT(9) | BITS(14, 12) | BIT(18) | BIT(21))
#define CONSTANT_FLAGS  BIT(1)
/* The SDM says what RF is in the frame of a fault or trap, and not what it is in a record. */
#define RESUME_FLAG BIT(16)

/* Linux takes a sample's weight and flags from these, on an Atom too (__setup_pebs_meminfo_group).
 */
#define TX_READ_BY_LINUX BITS(39, 0)

/* A copy of the global status may have these beside the counters' bits. */
#define STATUS_INDICATORS (~(GLOBAL_STATUS_TRACE_TOPA - 1))

void require_sound_buffer(struct trial *t, unsigned counter, struct pebs_harvest harvest)
{
    if (harvest.defect)
        require(t, expect_that(t, RECORDS_OF(counter), false, "a sound PEBS buffer",
                               "%s (index %ld)", harvest.defect, harvest.index));
}

void check_record(struct record_check *check, size_t number)
{
    check->number = number;
    check->record = pebs_read(check->t->pebs, number);
}

/* Hundreds of fields that match would crowd out the figures that matter. */
void require_field(const struct record_check *check, const char *field, uint64_t expected,
                   uint64_t measured)
{
    if (measured != expected)
        require(check->t, expect_hex(check->t, RECORDS_OF(check->counter), expected, measured,
                                     "as %s of record %zu", field, check->number));
}

void require_common_fields(const struct record_check *check)
{
    const struct pmu *pmu = check->t->pmu;
    const struct pebs_record *record = &check->record;
    uint64_t indicators = record->fields & PEBS_HAS_STATUS ? STATUS_INDICATORS : 0;
    uint64_t stale = pmu->selector_mask & EVTSEL_IN_TX ? TX_CYCLES : 0;
    uint64_t defined = !pebs_design_of(pmu)->lacks_tx_abort ? UINT64_MAX
                       : pebs_is_architectural(pmu)         ? TX_READ_BY_LINUX
                                                            : 0;

    if (record->fields & (PEBS_HAS_STATUS | PEBS_HAS_COUNTERS))
        require_field(check, "the applicable counters", BIT(check->counter),
                      record->applicable_counters & ~indicators);
    require_field(check, "the TX abort information", 0, record->tx_abort & defined & ~stale);
    if (record->fields & PEBS_HAS_HEADER)
        require_field(check, "the groups", (uint32_t)pebs_layout_of(check->t->pebs).groups,
                      record->groups);
}

void require_tsc(const struct record_check *check, uint64_t after, uint64_t before)
{
    uint64_t tsc = check->record.tsc;

    if (check->record.fields & PEBS_HAS_TSC && (tsc <= after || tsc > before))
        require(check->t, expect_that(check->t, RECORDS_OF(check->counter), false,
                                      "a TSC that rises, within the run",
                                      "%#lx in record %zu, outside %#lx to %#lx", tsc,
                                      check->number, after, before));
}

void require_planted(const struct record_check *check, uint64_t rax, uint64_t base, uint64_t rsp)
{
    static const char *const names[PEBS_REGISTERS] = {
        "RAX", "RBX", "RCX", "RDX", "RSI", "RDI", "RBP", "RSP",
        "R8",  "R9",  "R10", "R11", "R12", "R13", "R14", "R15",
    };
    const struct pebs_record *record = &check->record;
    uint64_t inherited = check->ring == RING_0 ? read_rflags() & INHERITED_FLAGS : 0;

    require_field(check, "the flags", PLANTED_FLAGS | CONSTANT_FLAGS | inherited,
                  record->rflags & ~RESUME_FLAG);
    require_field(check, names[PEBS_RAX], rax, record->registers[PEBS_RAX]);
    for (unsigned index = PEBS_RBX; index < PEBS_REGISTERS; index++)
        require_field(check, names[index], index == PEBS_RSP ? rsp : base + index * PLANTED_STRIDE,
                      record->registers[index]);
}
