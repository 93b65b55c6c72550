#include "drivers/platform/apic_timer.h"

#include "arch/cpu.h"
#include "arch/cpuid.h"
#include "arch/msr.h"

/* SDM 3A table 10-1. ISR and IRR are the words for vectors 224 to 255. */
#define APIC_TPR           0x80U
#define APIC_EOI           0xb0U
#define APIC_ISR_TOP       0x170U
#define APIC_IRR_TOP       0x270U
#define APIC_LVT_TIMER     0x320U
#define APIC_LVT_LINT0     0x350U
#define APIC_INITIAL_COUNT 0x380U
#define APIC_CURRENT_COUNT 0x390U
#define APIC_DIVIDER       0x3e0U

/* SDM 3A figures 10-8 and 10-10, and 10.5.4.1. */
#define LVT_MASK           0x10000U
#define TIMER_PERIODIC     BIT(17)
#define TIMER_TSC_DEADLINE BIT(18)
#define DIVIDE_BY_1        0xbU
#define IA32_TSC_DEADLINE  0x6e0U

/* The top vector that is not the usual spurious one, and a priority that blocks all below 0xF0. */
#define WAKE_VECTOR   0xfeU
#define WAKE_BIT      BIT(WAKE_VECTOR % 32)
#define WAKE_PRIORITY 0xe0U

/* AMD's erratum 400: up to family 11h the timer stops in C1E, which HLT enters if the platform
 * firmware says so here (Linux's arch_post_acpi_subsys_init and init_amd). */
#define MSR_K8_INT_PENDING_MSG   0xc0010055U
#define INT_PENDING_C1E_ACTIVE   BITS(28, 27)
#define LAST_FAMILY_WITH_C1E_BUG 0x11

#define CALIBRATION_TICKS (APIC_TIMER_DELAY / 16)
/* Long enough for a virtual CPU whose host is busy. */
#define PATIENCE_TICKS (APIC_TIMER_DELAY * 256)

bool apic_timer_stops_in_halt(void)
{
    struct cpu_identity cpu;
    uint64_t message = 0;

    cpu_identify(&cpu);
    if (cpu.vendor == VENDOR_AMD && cpu.family <= LAST_FAMILY_WITH_C1E_BUG)
        msr_try_read(MSR_K8_INT_PENDING_MSG, &message);
    return message & INT_PENDING_C1E_ACTIVE;
}

static void save(struct apic_timer *timer)
{
    const struct apic *apic = timer->apic;
    uint32_t lvt = apic_read(apic, APIC_LVT_TIMER);

    timer->found.lvt = lvt;
    timer->found.tpr = apic_read(apic, APIC_TPR);
    timer->found.lint0 = apic_read(apic, APIC_LVT_LINT0);
    timer->found.divider = apic_read(apic, APIC_DIVIDER);
    /* A one-shot goes on with the time that it had left. */
    timer->found.count =
        apic_read(apic, lvt & TIMER_PERIODIC ? APIC_INITIAL_COUNT : APIC_CURRENT_COUNT);
    timer->found.deadline = lvt & TIMER_TSC_DEADLINE ? rdmsr(IA32_TSC_DEADLINE) : 0;
}

/* No register gives the timer's rate on every CPU. Returns 0 if it does not run. */
static uint32_t measure_delay(const struct apic *apic)
{
    apic_write(apic, APIC_INITIAL_COUNT, UINT32_MAX);

    uint64_t start = rdtsc();

    wait_ticks(CALIBRATION_TICKS);

    uint64_t passed = UINT32_MAX - apic_read(apic, APIC_CURRENT_COUNT);
    uint64_t elapsed = rdtsc() - start;

    apic_write(apic, APIC_INITIAL_COUNT, 0);
    return (uint32_t)MIN(passed * APIC_TIMER_DELAY / elapsed, UINT32_MAX);
}

const char *apic_timer_acquire(struct apic_timer *timer, const struct apic *apic)
{
    if (apic->mode == APIC_ABSENT)
        return "the local APIC is disabled";

    timer->apic = apic;
    save(timer);
    apic_write(apic, APIC_TPR, WAKE_PRIORITY);
    /* The 8259's interrupts come in here, and ignore the priority. */
    if (!(timer->found.lint0 & LVT_MASK))
        apic_write(apic, APIC_LVT_LINT0, timer->found.lint0 | LVT_MASK);
    apic_write(apic, APIC_INITIAL_COUNT, 0);
    apic_write(apic, APIC_LVT_TIMER, WAKE_VECTOR);
    apic_write(apic, APIC_DIVIDER, DIVIDE_BY_1);

    timer->delay = measure_delay(apic);
    if (!timer->delay)
        return "the APIC timer does not run";
    apic_write(apic, APIC_INITIAL_COUNT, timer->delay / 16 + 1);
    return apic_timer_finish(timer) ? NULL : "the APIC timer's interrupt does not arrive";
}

void apic_timer_arm(const struct apic_timer *timer, unsigned delays)
{
    apic_write(timer->apic, APIC_INITIAL_COUNT,
               (uint32_t)MIN((uint64_t)timer->delay * delays, UINT32_MAX));
}

/* Takes the interrupt if it is pending, and acknowledges it if it has been taken. */
static bool acknowledge(const struct apic *apic)
{
    if (apic_read(apic, APIC_IRR_TOP) & WAKE_BIT)
        admit_interrupt();
    if (!(apic_read(apic, APIC_ISR_TOP) & WAKE_BIT))
        return false;
    apic_write(apic, APIC_EOI, 0);
    return true;
}

void apic_timer_cancel(const struct apic_timer *timer)
{
    apic_write(timer->apic, APIC_INITIAL_COUNT, 0);
    acknowledge(timer->apic);
}

bool apic_timer_finish(const struct apic_timer *timer)
{
    uint64_t start = rdtsc();

    while (!acknowledge(timer->apic)) {
        if (rdtsc() - start > PATIENCE_TICKS)
            return acknowledge(timer->apic);
        cpu_pause();
    }
    return true;
}

void apic_timer_release(struct apic_timer *timer)
{
    const struct apic *apic = timer->apic;

    if (!apic)
        return;
    /* A case that ended early may have left a one-shot, and the firmware has no handler for it. */
    apic_timer_cancel(timer);

    apic_write(apic, APIC_DIVIDER, timer->found.divider);
    apic_write(apic, APIC_LVT_TIMER, timer->found.lvt);
    if (timer->found.lvt & TIMER_TSC_DEADLINE) {
        /* WRMSR may overtake the store that chose the mode (SDM 3A 10.5.4.1). */
        __asm__ volatile("mfence" : : : "memory");
        wrmsr(IA32_TSC_DEADLINE, timer->found.deadline);
    } else {
        apic_write(apic, APIC_INITIAL_COUNT, timer->found.count);
    }
    if (!(timer->found.lint0 & LVT_MASK))
        apic_write(apic, APIC_LVT_LINT0, timer->found.lint0);
    apic_write(apic, APIC_TPR, timer->found.tpr);
    timer->apic = NULL;
}
