#include "tests/user/own_code.h"

#include "arch/cpu.h"
#include "arch/cpuid.h"
#include "lib/string.h"

/* The copies stay within this many bytes, so that they fit every core's cache of uops. */
#define UNROLLED_SIZE 1024

#define OPCODE_INT3 0xcc

extern const char own_code_enter[], own_code_exit[];

/* Leaves a page unmapped after each piece, and before the first. */
static uint64_t map(struct own_memory *memory, size_t *page, const void *piece, size_t size,
                    bool is_code)
{
    uint64_t address = map_user_pages(memory->table, *page + 1, piece, size, is_code);

    *page += 1 + align_up(size, PAGE_SIZE) / PAGE_SIZE;
    return address;
}

uint64_t own_trap_address(const struct own_code *own, enum own_trap trap)
{
    return own->parts[0].start - PAGE_SIZE / 2 + trap;
}

static uint64_t copies_of(const struct user_group *group)
{
    const struct user_code *code = &group->code;
    uint64_t copies = MIN(UNROLLED_SIZE / code->bytes.length, MOST_COPIES);

    if (group->copies)
        copies = MIN(group->copies, CODE_LIMIT / code->bytes.length);
    else if (code->bytes.length % code->alignment)
        copies = 1;
    return MAX(MIN(copies, group->rounds), 1);
}

struct emitter {
    uint8_t *next;
    uint64_t address; /* of that byte, as the code sees it */
};

static void emit(struct emitter *emitter, const void *bytes, size_t size)
{
    memcpy(emitter->next, bytes, size);
    emitter->next += size;
    emitter->address += size;
}

/* An instruction that ends in its target's distance from the next one. */
static void emit_relative(struct emitter *emitter, const char *opcode, uint64_t target)
{
    emit(emitter, opcode, strlen(opcode));

    uint32_t distance = (uint32_t)(target - emitter->address - sizeof distance);

    emit(emitter, &distance, sizeof distance);
}

/* A count in memory alone would make each idle pass wait for the store of the one before, which
 * in a full pass hides behind the code. The copy there only shows whether the code changed R15. */
static void emit_loop(struct emitter *emitter, const struct own_code *own, uint64_t start)
{
    uint64_t passes = own->state + offsetof(struct own_state, passes);

    emit_relative(emitter, "\x4c\x3b\x3d", passes); /* cmp r15, [passes] */
    emit_relative(emitter, "\x0f\x85", own_trap_address(own, TRAP_CHANGED_R15)); /* jne */
    emit(emitter, "\x49\xff\xcf", 3);                                            /* dec r15 */
    emit_relative(emitter, "\x4c\x89\x3d", passes); /* mov [passes], r15 */
    emit_relative(emitter, "\x0f\x85", start);      /* jnz */
}

/* The first pass starts part of the way in, so that the code runs exactly `rounds` times. */
static void lay_out(struct own_code *own, enum own_part part, struct span bytes, uint64_t copies,
                    uint64_t rounds)
{
    struct own_layout *layout = &own->parts[part];
    uint8_t *room = own->group->memory->code[part];
    struct emitter emitter = {room, layout->start};

    memset(room, OPCODE_INT3, sizeof own->group->memory->code[part]);
    layout->size = bytes.length;
    layout->copies = copies;
    layout->passes = (rounds + copies - 1) / copies;
    layout->entry = layout->start + (layout->passes * copies - rounds) * bytes.length;
    for (uint64_t copy = 0; copy < copies && bytes.length; copy++)
        emit(&emitter, bytes.start, bytes.length);
    layout->end = emitter.address;

    if (part != OWN_SETUP)
        emit_loop(&emitter, own, layout->start);

    /* mov [state.rdi], rdi; lea rdi, [state]; jmp [rdi + state.exit] */
    emit_relative(&emitter, "\x48\x89\x3d", own->state + offsetof(struct own_state, rdi));
    emit_relative(&emitter, "\x48\x8d\x3d", own->state);
    emit(&emitter, "\xff\x27", 2);
}

void own_code_open(struct own_code *own, struct trial *t, const struct user_group *group)
{
    struct own_memory *memory = group->memory;
    const char *obstacle = apic_timer_acquire(&t->timer, t->apic);
    size_t page = 0;

    if (obstacle)
        skip(t, CAUSE_BLOCKED, "nothing could stop the code: %s", obstacle);
    *own = (struct own_code){.t = t, .group = group};
    for (enum own_part part = 0; part < OWN_PARTS; part++)
        own->parts[part].start =
            map(memory, &page, memory->code[part], sizeof memory->code[part], true);
    own->state = map(memory, &page, &memory->state, sizeof memory->state, false);
    own->stack = map(memory, &page, memory->stack, sizeof memory->stack, false);
    own->scratch = map(memory, &page, memory->scratch, sizeof memory->scratch, false);

    lay_out(own, OWN_SETUP, group->setup.bytes, 1, 1);
    lay_out(own, OWN_EMPTY, (struct span){0}, 1, 1);
    lay_out(own, OWN_IDLE, (struct span){0}, copies_of(group), group->rounds);
    lay_out(own, OWN_WORKLOAD, group->code.bytes, copies_of(group), group->rounds);
    memset(memory->stack, 0, sizeof memory->stack);
    memset(memory->scratch, 0, sizeof memory->scratch);
    /* The code is about to be fetched through another address (SDM 3A 11.6). */
    cpuid(0, 0);
    /* The handlers find the window through GS. The window restores CR4. */
    write_cr4(read_cr4() & ~CR4_FSGSBASE);
    vectors_borrow(t, &own->found);
}

void own_code_close(struct own_code *own)
{
    own_code_end(own);
    vectors_return(own->t, &own->found);
    unmap_user_pages();
}

void own_code_reset(struct own_code *own)
{
    own->group->memory->state =
        (struct own_state){.rdi = own->scratch, .rsi = own->scratch, .r14 = own->scratch};
    vectors_reset(own->t);
}

struct call own_code_begin(struct own_code *own, enum own_part part)
{
    struct own_memory *memory = own->group->memory;
    enum ring ring = own->group->in_ring_3 ? RING_3 : RING_0;
    uint64_t return_address = own_trap_address(own, TRAP_RETURNED);

    memory->state.exit = code_address(own_code_exit, ring);
    memory->state.entry = own->parts[part].entry;
    memory->state.r15 = memory->state.passes = own->parts[part].passes;
    memory->state.stack = own->stack + OWN_STACK_SIZE / 2;
    memcpy(memory->stack + OWN_STACK_SIZE / 2, &return_address, sizeof return_address);
    window_interrupt_workloads(true);
    apic_timer_arm(&own->t->timer, OWN_TICKS_LIMIT / APIC_TIMER_DELAY);
    return (struct call){.workload = own_code_enter, .argument = own->state, .ring = ring};
}

void own_code_end(struct own_code *own)
{
    window_interrupt_workloads(false);
    apic_timer_cancel(&own->t->timer);
}
