/* Borrowing the local APIC's timer to end a HLT or a workload, inside a window (SDM 3A 10.5.4).
 * Meanwhile the platform firmware's interrupts stay pending, and it gets them once the window has
 * closed. */
#pragma once

#include "drivers/platform/apic.h"

/* One delay of apic_timer_arm(), in ticks of the TSC: one or two milliseconds. */
#define APIC_TIMER_DELAY ((int64_t)BIT(22))

/* Starts as zeros. */
struct apic_timer {
    const struct apic *apic; /* NULL unless the timer is borrowed */
    uint32_t delay;          /* APIC_TIMER_DELAY in the timer's own ticks */
    struct {
        uint32_t tpr, lint0, lvt, divider, count;
        uint64_t deadline;
    } found;
};

/* Saves the timer, holds off every other interrupt, and proves that a one-shot arrives. Returns
 * why not, or NULL if it does. Release the timer either way. */
const char *apic_timer_acquire(struct apic_timer *timer, const struct apic *apic);

bool apic_timer_stops_in_halt(void);

/* Does nothing unless the timer is borrowed. */
void apic_timer_release(struct apic_timer *timer);

/* Starts a one-shot of so many delays. The interrupt turns interrupts off again as it returns. */
void apic_timer_arm(const struct apic_timer *timer, unsigned delays);

/* Stops the one-shot, and acknowledges it if it came. */
void apic_timer_cancel(const struct apic_timer *timer);

/* Acknowledges the one-shot, after waiting for it if need be. False if it never came. */
bool apic_timer_finish(const struct apic_timer *timer);
