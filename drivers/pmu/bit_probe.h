/* Finding out, one bit at a time and under a #GP handler, which bits a register holds. */
#pragma once

#include "lib/base.h"

/* Each bit that was tried is in exactly one of the masks, unless the register is absent. */
struct bit_probe {
    bool absent;       /* reading it faults */
    uint64_t held;     /* reads back as 1 and as 0 */
    uint64_t rejected; /* setting it faults */
    uint64_t dropped;  /* reads as 0 after it is set */
    uint64_t stuck;    /* reads as 1 after it is cleared */
    uint64_t coupled;  /* setting it changes other bits too */
};

/* Runs inside a window, and puts the register's value back. No write has two bits set, so a
 * selector never counts, and never has pin control together with its enable. */
struct bit_probe probe_bits(uint32_t msr, uint64_t bits);

/* For a register of unknown use: every other bit keeps the value that it had. */
struct bit_probe probe_bits_in_place(uint32_t msr, uint64_t bits);
