/* The two things that cases do with a register: hold it to a rule, or say what it takes. */
#pragma once

#include "drivers/pmu/bit_probe.h"
#include "drivers/pmu/registers.h"
#include "tests/framework/trial.h"

/* With 48 address bits, any of the first can be set alone and stay canonical, and the second only
 * together. */
#define LOWER_HALF BITS(46, 0)
#define UPPER_HALF BITS(63, 47)

/* Each of the bits must hold both values. Returns whether they did. */
bool expect_bits_hold(struct trial *t, uint32_t msr, uint64_t bits);

/* The register must take the value and read it back. It is left holding it. */
bool expect_value_holds(struct trial *t, uint32_t msr, uint64_t value);

/* All but those that would drive a pin, even when set alone. */
uint64_t bits_safe_to_try(const struct pmu *pmu, uint32_t msr);

/* Notes what became of the bits that did not hold. */
void note_shortfall(struct trial *t, uint32_t msr, const struct bit_probe *probe);

/* Tries the bits, notes what became of those that do not hold, and returns those that do.
 * If the register is absent, the case is skipped: its `bits` case reports that. */
uint64_t try_bits(struct trial *t, uint32_t msr, uint64_t bits);

/* Adds the register to the figure. A documented bit that was tried and did not hold is wrong. */
void draw_bits(struct trial *t, uint32_t msr, uint64_t tried, uint64_t documented, uint64_t held);

/* try_bits(), drawn against the bits of the register table. */
uint64_t draw_accepted_bits(struct trial *t, uint32_t msr, uint64_t tried);

/* The bits that each of a set of like registers holds, `own` aside. None if it has no peer. */
uint64_t held_by_peers(const uint64_t *held, uint64_t set, unsigned own);
