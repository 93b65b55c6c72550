#include "drivers/pmu/bit_probe.h"

#include "arch/msr.h"

static fault_t write_and_read(uint32_t msr, uint64_t value, uint64_t *read)
{
    fault_t fault = msr_try_write(msr, value);

    return fault ? fault : msr_try_read(msr, read);
}

/* Returns the mask that the bit belongs in. */
static uint64_t *try_bit(struct bit_probe *probe, uint32_t msr, uint64_t bit, uint64_t others)
{
    uint64_t set = 0, cleared = 0;

    if (write_and_read(msr, others | bit, &set) || write_and_read(msr, others & ~bit, &cleared))
        return &probe->rejected;
    if (cleared & bit)
        return &probe->stuck;
    if (!(set & bit))
        return &probe->dropped;
    return (set ^ cleared) == bit ? &probe->held : &probe->coupled;
}

static struct bit_probe probe_keeping(uint32_t msr, uint64_t bits, uint64_t kept)
{
    struct bit_probe probe = {0};
    uint64_t found;

    if (msr_try_read(msr, &found))
        return (struct bit_probe){.absent = true};
    FOR_EACH_BIT (bit, bits)
        *try_bit(&probe, msr, BIT(bit), found & kept) |= BIT(bit);
    msr_try_write(msr, found);
    return probe;
}

struct bit_probe probe_bits(uint32_t msr, uint64_t bits)
{
    return probe_keeping(msr, bits, 0);
}

struct bit_probe probe_bits_in_place(uint32_t msr, uint64_t bits)
{
    return probe_keeping(msr, bits, UINT64_MAX);
}
