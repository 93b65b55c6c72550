/* The x87 and vector registers, which the firmware's own code never touches. */
#pragma once

#include "tests/framework/trial.h"

/* As FXSAVE writes it (SDM 1 10.5.1). */
struct vector_image {
    _Alignas(16) uint16_t x87_control;
    uint8_t x87_rest[22];
    uint32_t mxcsr;
    uint8_t registers[484];
};

struct found_vectors {
    struct vector_image image;
    uint64_t cr0;
};

/* Turns on those of these XCR0_ bits that the CPU has, if it has AVX, until the attempt ends. */
void enable_vector_state(struct trial *t, uint64_t wanted);

/* The first lets a workload use every such register, and the last gives the platform firmware its
 * own back. Between them, vectors_reset() leaves them as a program finds them at its start. */
void vectors_borrow(struct trial *t, struct found_vectors *found);
void vectors_reset(const struct trial *t);
void vectors_return(const struct trial *t, const struct found_vectors *found);
