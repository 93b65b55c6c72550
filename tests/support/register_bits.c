#include "tests/support/register_bits.h"

#include "arch/msr.h"

#define PHRASE_SIZE 160

/* On AMD these hand four of the package's pins to the counters. */
#define AMD_DEBUGCTL_PINS BITS(5, 2)

static void describe_shortfall(struct text *text, const struct bit_probe *probe)
{
    const struct {
        uint64_t bits;
        const char *fate;
    } fates[] = {
        {probe->rejected, "raises #GP"},
        {probe->dropped, "reads as 0"},
        {probe->stuck, "reads as 1"},
        {probe->coupled, "changes other bits"},
    };

    if (probe->absent)
        text_append(text, "reading it raises #GP");
    for (size_t i = 0; i < COUNT_OF(fates); i++) {
        if (fates[i].bits)
            text_append(text, "%s%#lx %s", text->length ? ", " : "", fates[i].bits, fates[i].fate);
    }
}

void draw_bits(struct trial *t, uint32_t msr, uint64_t tried, uint64_t documented, uint64_t held)
{
    figure_bits(&t->figure, t->pmu,
                (struct bit_map){msr, tried, documented, held, documented & tried & ~held});
}

/* A bit that is stuck at 1 shows when 0 is written, and any other when it is written alone. */
static uint64_t lowest_telling_value(const struct bit_probe *probe, uint64_t bits)
{
    uint64_t wrong = bits & ~probe->held;

    return wrong & -wrong & ~probe->stuck;
}

bool expect_bits_hold(struct trial *t, uint32_t msr, uint64_t bits)
{
    struct bit_probe probe = probe_bits(msr, bits);
    char expected[PHRASE_SIZE], buffer[PHRASE_SIZE];
    struct text shortfall = TEXT_IN(buffer);

    describe_shortfall(&shortfall, &probe);
    if (bits & ~probe.held && !probe.absent)
        single_out(t, msr, lowest_telling_value(&probe, bits));
    if (shortfall.length)
        draw_bits(t, msr, bits, bits, probe.held);
    FORMAT(expected, "bits %#lx to hold", bits);
    return expect_that(t, IN_MSR(msr), !shortfall.length, expected, "%s",
                       shortfall.length ? buffer : "held");
}

bool expect_value_holds(struct trial *t, uint32_t msr, uint64_t value)
{
    fault_t fault = msr_try_write(msr, value);

    single_out(t, msr, value);

    uint64_t read = fault ? 0 : msr_read(msr);

    if (fault || read != value)
        figure_bits(&t->figure, t->pmu,
                    (struct bit_map){msr, value, value, read & value, read ^ value});
    if (fault)
        return expect_fault(t, IN_MSR(msr), NO_FAULT, fault, "writing %#lx", value);
    return expect_hex(t, IN_MSR(msr), value, read, "to stay");
}

uint64_t bits_safe_to_try(const struct pmu *pmu, uint32_t msr)
{
    return msr == IA32_DEBUGCTL && pmu->kind != PMU_ARCHITECTURAL ? ~AMD_DEBUGCTL_PINS : UINT64_MAX;
}

void note_shortfall(struct trial *t, uint32_t msr, const struct bit_probe *probe)
{
    char buffer[PHRASE_SIZE];
    struct text shortfall = TEXT_IN(buffer);

    describe_shortfall(&shortfall, probe);
    if (shortfall.length)
        note(t, "in %s, each bit of %s", register_name(t->pmu, msr).text, buffer);
}

uint64_t try_bits(struct trial *t, uint32_t msr, uint64_t bits)
{
    struct bit_probe probe = probe_bits(msr, bits);

    if (probe.absent)
        skip(t, CAUSE_BLOCKED, "reading %s (MSR %#x) raises #GP", register_name(t->pmu, msr).text,
             msr);
    note_shortfall(t, msr, &probe);
    return probe.held;
}

uint64_t held_by_peers(const uint64_t *held, uint64_t set, unsigned own)
{
    uint64_t peers = set & ~BIT(own), common = peers ? UINT64_MAX : 0;

    FOR_EACH_BIT (peer, peers)
        common &= held[peer];
    return common;
}

uint64_t draw_accepted_bits(struct trial *t, uint32_t msr, uint64_t tried)
{
    uint64_t held = try_bits(t, msr, tried);

    draw_bits(t, msr, tried, register_bits(t->pmu, msr), held);
    return held;
}
