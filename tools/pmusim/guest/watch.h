/* Switches between running the guest freely and showing the PMU each instruction, and keeps the
 * guest's clock. Once software programs the PMU, the TSC follows the model and never the host,
 * until the CPU runs freely with interrupts on. It then catches up. */
#pragma once

#include "tools/pmusim/guest/vcpu.h"

void watch_update(struct vcpu *vcpu);

/* Leaves the host's time, without watching. */
void watch_keep_time(struct vcpu *vcpu);

/* Watches a CPU on which nothing counts, until it runs with interrupts on. One that keeps them off
 * is let go when it starts afresh, by INIT or with another task register. */
void watch_closely(struct vcpu *vcpu);
void watch_relax(struct vcpu *vcpu);
void watch_note_progress(struct vcpu *vcpu, unsigned instructions);

uint64_t watch_tsc(struct vcpu *vcpu);

/* As the guest reads it. Where instructions go unseen, only these reads take time. */
uint64_t watch_read_tsc(struct vcpu *vcpu);

/* Brings the TSC of a free CPU level with the other CPUs' and the timers'. */
void watch_catch_up(struct vcpu *vcpu);
