/* Runs the window as OVMF does not: with a real TR, SMEP, SMAP, a GS base, a running counter, and
 * five levels of paging where the CPU has them. Then it runs cases that go wrong on purpose,
 * crowds the page tables, lets its selectors go stale, and leaves what pmucheck must decline.
 * selftest/boots/test_window.py reads its lines. */
#include "selftest/boots/programs/program.h"

#include "arch/cpu.h"
#include "arch/cpuid.h"
#include "arch/descriptors.h"
#include "arch/msr.h"
#include "arch/paging.h"
#include "lib/span.h"
#include "lib/string.h"
#include "selftest/boots/programs/broken_cases.h"
#include "tests/framework/case.h"
#include "tests/framework/matrix.h"
#include "tests/framework/test_cpu.h"
#include "tests/platform/workloads.h"

#define AVAILABLE_TSS    (UINT64_C(0x89) << 40)
#define MARK             0x1200
#define FLAT_CODE_32     UINT64_C(0x00cf9b000000ffff)
#define FLAT_DATA        UINT64_C(0x00cf93000000ffff)
#define FLAT_CODE_64     UINT64_C(0x00af9b000000ffff)
#define LOCAL_TABLE      (UINT64_C(0x82) << 40)
#define PRESENT          BIT(47)
#define READ_WRITE       BIT(41)
#define CPUID_7_ECX_LA57 BIT(16)

/* Selectors in this program's GDT, which starts as a copy of OVMF's. */
#define OWN_CODE_32  0x100
#define OWN_TSS      0x108
#define OWN_LDT      0x118
#define OWN_DATA     0x128
#define OWN_CODE     0x130
#define OWN_FAR_DATA 0x1000
#define DATA_IN_LDT  0x4

static uint64_t gdt[OWN_FAR_DATA / 8 + 1];

struct data_selectors {
    uint16_t ss, ds, es, fs, gs;
};

struct __attribute__((packed)) machine_state {
    struct table_register gdtr, idtr;
    uint16_t tr, ldtr, cs;
    struct data_selectors data;
    uint64_t interrupts, cr3, cr4;
    uint64_t msrs[10];
};

/* From before the first window, so that a change that every window makes shows too. */
static struct machine_state before;

static struct machine_state machine_state(void)
{
    static const uint32_t msrs[] = {
        IA32_EFER,        IA32_STAR,       IA32_LSTAR,
        IA32_FMASK,       IA32_GS_BASE,    IA32_FIXED_CTR_CTRL,
        IA32_PERFEVTSEL0, IA32_FIXED_CTR0, IA32_PERF_GLOBAL_CTRL,
        IA32_FS_BASE,
    };
    struct machine_state now = {
        .interrupts = read_rflags() & RFLAGS_IF,
        .cr3 = read_cr3(),
        .cr4 = read_cr4(),
    };

    __asm__ volatile("sgdt %0; sidt %1; str %2" : "=m"(now.gdtr), "=m"(now.idtr), "=m"(now.tr));
    __asm__ volatile("sldt %0; mov %%cs, %1; mov %%ss, %2; mov %%ds, %3"
                     : "=m"(now.ldtr), "=m"(now.cs), "=m"(now.data.ss), "=m"(now.data.ds));
    __asm__ volatile("mov %%es, %0; mov %%fs, %1; mov %%gs, %2"
                     : "=m"(now.data.es), "=m"(now.data.fs), "=m"(now.data.gs));
    for (size_t i = 0; i < COUNT_OF(msrs); i++)
        now.msrs[i] = rdmsr(msrs[i]);
    return now;
}

static void describe_table(uint16_t selector, uint64_t type, const void *table, size_t size)
{
    uint64_t base = (uintptr_t)table;

    gdt[selector / 8] =
        (size - 1) | bit_field(base, 23, 0) << 16 | type | bit_field(base, 31, 24) << 56;
    gdt[selector / 8 + 1] = base >> 32;
}

static void load_own_gdt(size_t size)
{
    struct table_register gdtr = {(uint16_t)(size - 1), (uintptr_t)gdt};

    __asm__ volatile("lgdt %0" : : "m"(gdtr) : "memory");
}

static void load_own_gdt_and_task_register(void)
{
    static struct tss tss;
    struct table_register gdtr = machine_state().gdtr;

    memcpy(gdt, (const void *)gdtr.base, gdtr.limit + 1);
    gdt[OWN_CODE_32 / 8] = FLAT_CODE_32;
    describe_table(OWN_TSS, AVAILABLE_TSS, &tss, sizeof tss);
    load_own_gdt(sizeof gdt);
    __asm__ volatile("ltr %0" : : "r"((uint16_t)OWN_TSS) : "memory");
}

/* LA57 changes only while paging is off, which takes 32-bit code. All memory is below 4 GiB. */
static void use_five_levels(void)
{
    static _Alignas(PAGE_SIZE) uint64_t top[TABLE_ENTRIES];

    top[0] = (read_cr3() & PAGE_FRAME) | PAGE_PRESENT | PAGE_WRITABLE;
    __asm__ volatile("cli; mov %%cs, %%ecx; lea 2f(%%rip), %%rdx\n"
                     "push %0; lea 1f(%%rip), %%rax; push %%rax; lretq\n"
                     ".code32\n"
                     "1: mov %%cr0, %%eax; btr $31, %%eax; mov %%eax, %%cr0\n"
                     "mov %%edi, %%cr4; mov %%esi, %%cr3\n"
                     "bts $31, %%eax; mov %%eax, %%cr0\n"
                     "push %%ecx; push %%edx; lret\n"
                     ".code64\n"
                     "2: sti"
                     :
                     : "i"(OWN_CODE_32), "S"(top), "D"(read_cr4() | CR4_LA57)
                     : "rax", "rcx", "rdx", "memory", "cc");
}

static void make_harsh(void)
{
    load_own_gdt_and_task_register();
    if (cpuid(CPUID_STRUCTURED, 0).ecx & CPUID_7_ECX_LA57)
        use_five_levels();
    write_cr4((read_cr4() | CR4_SMEP | CR4_SMAP) & ~CR4_MCE);
    wrmsr(IA32_GS_BASE, MARK);
    wrmsr(IA32_FIXED_CTR0, MARK);
    /* Enabled, but for ring 3 only, so that they stay still between the cases. */
    wrmsr(IA32_PERFEVTSEL0, EVTSEL_EVENT(0x3c, 0) | EVTSEL_USR | EVTSEL_EN);
    wrmsr(IA32_FIXED_CTR_CTRL, FIXED_CTRL_USR);
    wrmsr(IA32_PERF_GLOBAL_CTRL, BIT(0) | BIT(FIXED_INSTRUCTIONS));
}

static void say_nothing(struct trial *t)
{
    (void)t;
}

static void recurse_in_handler(void *context, const struct interrupt_frame *frame)
{
    (void)frame;
    recurse(context);
}

static void recurse_in_nmi(struct trial *t)
{
    await_own_nmi(t, recurse_in_handler);
}

static void trap_in_ring_3(struct trial *t)
{
    require_fault(t, NO_FAULT, user_call(workload_undefined, 0));
}

/* The emulator lets software fill the registers as an error would. */
static void machine_check(struct trial *t)
{
    (void)t;
    wrmsr(IA32_MCG_STATUS, MCG_STATUS_MCIP);
    wrmsr(IA32_MCI_STATUS(3), MCI_STATUS_VAL | MCI_STATUS_UC | MARK);
    __asm__ volatile("int %0" : : "i"(VECTOR_MC));
}

static void after_machine_check(struct trial *t)
{
    expect_hex(t, OF_THE_RUN, 0, rdmsr(IA32_MCG_STATUS), "in IA32_MCG_STATUS");
    expect_hex(t, OF_THE_RUN, CR4_MCE, read_cr4() & CR4_MCE, "in CR4");
}

/* Faults with the next NMI pending, which must wait for this handler to end. */
static void probe_in_handler(void *context, const struct interrupt_frame *frame)
{
    struct trial *t = context;
    uint64_t value;

    (void)frame;
    if (window_nmi_count() > 1)
        return;
    apic_send_self_nmi(t->apic);
    expect_fault(t, OF_THE_RUN, FAULT_UD, kernel_call(workload_undefined, 0), "in the handler");
    msr_try_read(MSR_NEVER_IMPLEMENTED, &value);
    expect_equal(t, OF_THE_RUN, 1, (int64_t)window_nmi_count(), "NMIs so far");
}

static void probe_in_nmi(struct trial *t)
{
    window_on_nmi(probe_in_handler, t);
    apic_send_self_nmi(t->apic);
    while (window_nmi_count() < 2)
        cpu_pause();
}

static void write_on_entry(struct trial *t)
{
    window_write_on_entry(IA32_FMASK, MARK);
    require_fault(t, FAULT_UD, user_call(workload_undefined, 0));
    expect_hex(t, OF_THE_RUN, MARK, rdmsr(IA32_FMASK), "after an exception");
    wrmsr(IA32_FMASK, 0);
    await_own_nmi(t, NULL);
    expect_hex(t, OF_THE_RUN, MARK, rdmsr(IA32_FMASK), "after an NMI");
}

static void mismatch_once(struct trial *t)
{
    static int attempts;

    expect_equal(t, OF_THE_RUN, 0, !attempts++, "strays");
}

static const struct test_case own_cases[] = {
    {"silent", say_nothing, NEEDS_NOTHING, .source = ""},
    {"trap", trap, NEEDS_NOTHING, .source = ""},
    {"trap-in-nmi", trap_in_nmi, NEEDS_APIC, .source = ""},
    {"trap-in-ring-3", trap_in_ring_3, NEEDS_NOTHING, .source = ""},
    {"overflow", recurse, NEEDS_NOTHING, .source = ""},
    {"overflow-in-nmi", recurse_in_nmi, NEEDS_APIC, .source = ""},
    {"machine-check", machine_check, NEEDS_NOTHING, .source = ""},
    {"after-machine-check", after_machine_check, NEEDS_NOTHING, .source = ""},
    {"probe-in-nmi", probe_in_nmi, NEEDS_APIC, .source = ""},
    {"write-on-entry", write_on_entry, NEEDS_APIC, .source = ""},
    {"mismatch-once", mismatch_once, NEEDS_NOTHING, .source = ""},
};

static const char *state_since_before(void)
{
    struct machine_state after = machine_state();

    return memcmp(&before, &after, sizeof before) ? "changed" : "restored";
}

static void tell(EFI_SYSTEM_TABLE *system, const char *setting, const struct result *result,
                 const char *state)
{
    static const char *const verdicts[VERDICT_COUNT] = {
        [VERDICT_ERROR] = "error",       [VERDICT_PASS] = "pass",
        [VERDICT_FAIL] = "fail",         [VERDICT_SKIP] = "skip",
        [VERDICT_OBSERVED] = "observed", [VERDICT_INCONCLUSIVE] = "noise",
    };

    say(system, "case|%s%s|%s|%s|%s\r\n", setting, result->id, verdicts[result->verdict], state,
        result->reason);
}

static void run(EFI_SYSTEM_TABLE *system, struct test_cpu *test_cpu, const char *setting,
                const struct test_case *which)
{
    struct result result;

    test_cpu_run_case(test_cpu, which, NULL, &result);
    tell(system, setting, &result, state_since_before());
}

static void run_matrix(EFI_SYSTEM_TABLE *system, struct test_cpu *test_cpu, const char *setting,
                       const char *prefix)
{
    for (size_t i = 0; i < matrix_case_count(); i++) {
        struct span id = span_of(matrix_case(i)->id);

        if (span_take(&id, prefix))
            run(system, test_cpu, setting, matrix_case(i));
    }
}

/* OVMF 2022.11 uses 256 slots of the top table on a CPU with 47 physical address bits. */
static void crowd_page_tables(EFI_SYSTEM_TABLE *system, struct test_cpu *test_cpu)
{
    static const size_t slots_in_use[] = {1, 256, 300, 511, 512};
    static _Alignas(PAGE_SIZE) uint64_t top[TABLE_ENTRIES], empty[TABLE_ENTRIES];
    uint64_t found = read_cr3();
    char setting[16];

    memcpy(top, (const void *)(found & PAGE_FRAME), sizeof top);
    for (size_t i = 0; i < COUNT_OF(slots_in_use); i++) {
        for (size_t slot = 0; slot < slots_in_use[i]; slot++)
            if (!top[slot])
                top[slot] = (uintptr_t)empty | PAGE_PRESENT;
        write_cr3(before.cr3 = (uintptr_t)top);
        FORMAT(setting, "%zu-slots:", slots_in_use[i]);
        run_matrix(system, test_cpu, setting, "platform.window.");
        run_matrix(system, test_cpu, setting, "pebs.registers.ds-area");
        run_matrix(system, test_cpu, setting, "lbr.fault.from-logged");
        run_matrix(system, test_cpu, setting, "lbr.stack.upper-half");
    }
    write_cr3(before.cr3 = found);
}

static void load_selectors(uint16_t code, uint16_t data)
{
    __asm__ volatile("mov %0, %%ss; mov %0, %%ds; mov %0, %%es; mov %0, %%fs; mov %0, %%gs\n"
                     "push %1; lea 1f(%%rip), %%rax; push %%rax; lretq; 1:"
                     :
                     : "r"(data), "r"((uint64_t)code)
                     : "rax", "memory");
    wrmsr(IA32_FS_BASE, MARK + 1);
    wrmsr(IA32_GS_BASE, MARK);
}

/* What becomes of the descriptors once every segment register is loaded. */
static const struct staleness {
    const char *name;
    uint16_t data_selector;
    uint64_t data, code;
    bool past_limit, without_ldt;
    bool comes_back_null;
} stalenesses[] = {
    {"past-the-limit:", OWN_DATA, FLAT_DATA, FLAT_CODE_64, .past_limit = true},
    {"erased:", OWN_DATA, .data = 0, .code = 0},
    {"not-present:", OWN_DATA, .data = FLAT_DATA & ~PRESENT, .code = FLAT_CODE_64 & ~PRESENT},
    {"wrong-type:", OWN_DATA, .data = FLAT_CODE_64 & ~READ_WRITE, .code = FLAT_DATA},
    {"wrong-mode:", OWN_DATA, .data = FLAT_DATA & ~READ_WRITE, .code = FLAT_CODE_32},
    {"stale-ldtr:", DATA_IN_LDT, .code = FLAT_CODE_64},
    {"null-ldtr:", DATA_IN_LDT, .code = FLAT_CODE_64, .without_ldt = true, .comes_back_null = true},
    {"far:", OWN_FAR_DATA, .code = FLAT_CODE_64, .comes_back_null = true},
};

/* No interrupt could return to such selectors, so nothing calls UEFI while they are loaded. */
static void run_with_stale_selectors(EFI_SYSTEM_TABLE *system, struct test_cpu *test_cpu,
                                     const struct staleness *how)
{
    static uint64_t ldt[] = {FLAT_DATA};
    struct machine_state found = machine_state();
    struct result result;

    disable_interrupts();
    gdt[OWN_DATA / 8] = gdt[OWN_FAR_DATA / 8] = FLAT_DATA;
    gdt[OWN_CODE / 8] = FLAT_CODE_64;
    describe_table(OWN_LDT, LOCAL_TABLE, ldt, sizeof ldt);
    __asm__ volatile("lldt %0" : : "r"((uint16_t)OWN_LDT) : "memory");
    load_selectors(OWN_CODE, how->data_selector);

    gdt[OWN_DATA / 8] = how->data;
    gdt[OWN_CODE / 8] = how->code;
    gdt[OWN_LDT / 8] = gdt[OWN_FAR_DATA / 8] = 0;
    load_own_gdt(how->past_limit ? OWN_DATA : sizeof gdt);
    if (how->without_ldt)
        __asm__ volatile("lldt %0" : : "r"((uint16_t)0) : "memory");
    before = machine_state();
    if (how->comes_back_null)
        before.data = (struct data_selectors){0};

    bool declined = window_obstacle();

    test_cpu_run_case(test_cpu,
                      &(struct test_case){"rings", write_on_entry, NEEDS_APIC, .source = ""}, NULL,
                      &result);

    const char *state = declined ? "declined" : state_since_before();

    load_own_gdt(sizeof gdt);
    load_selectors(found.cs, found.data.ss);
    enable_interrupts();
    tell(system, how->name, &result, state);
}

static struct test_cpu *new_test_cpu(EFI_SYSTEM_TABLE *system, const char *name)
{
    static const struct settings settings;
    static struct cpu_inventory inventory;
    EFI_PHYSICAL_ADDRESS memory = 0;

    system->BootServices->AllocatePages(AllocateAnyPages, EfiLoaderData,
                                        EFI_SIZE_TO_PAGES(sizeof(struct test_cpu)), &memory);
    memset((void *)memory, 0, sizeof(struct test_cpu));
    before = machine_state();

    struct test_cpu *test_cpu = (void *)memory;

    test_cpu_enumerate(test_cpu, 0, &settings, &inventory);

    say(system, "cpu|%s|%s|%s\r\n", name, inventory.state == CPU_DECLINED ? "declined" : "tested",
        inventory.untested);
    return test_cpu;
}

static void leave_obstacles(EFI_SYSTEM_TABLE *system)
{
    wrmsr(IA32_MISC_ENABLE, rdmsr(IA32_MISC_ENABLE) | MISC_ENABLE_LIMIT_CPUID);
    new_test_cpu(system, "limited-cpuid");
    gdt[OWN_FAR_DATA / 8] = FLAT_DATA;
    __asm__ volatile("mov %0, %%es" : : "r"(OWN_FAR_DATA) : "memory");
    run(system, new_test_cpu(system, "far-selector"), "",
        &(struct test_case){"declined", trap, NEEDS_NOTHING, .source = ""});
}

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
    (void)image;
    make_harsh();
    say(system, "paging-levels: %u\r\n", read_cr4() & CR4_LA57 ? 5 : 4);

    struct test_cpu *test_cpu = new_test_cpu(system, "harsh");

    for (size_t i = 0; i < COUNT_OF(own_cases); i++)
        run(system, test_cpu, "", &own_cases[i]);
    run_matrix(system, test_cpu, "", "platform.");
    run_matrix(system, test_cpu, "", "counter.");
    run_matrix(system, test_cpu, "", "pmi.");
    crowd_page_tables(system, test_cpu);
    for (size_t i = 0; i < COUNT_OF(stalenesses); i++)
        run_with_stale_selectors(system, test_cpu, &stalenesses[i]);
    leave_obstacles(system);
    system->RuntimeServices->ResetSystem(EfiResetShutdown, EFI_SUCCESS, 0, NULL);
    return EFI_SUCCESS;
}
