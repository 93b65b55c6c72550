/* What a PEBS record holds: SDM table 18-55 for formats 0 to 3, and for adaptive and architectural
 * records Linux 7.3 arch/x86/include/asm/perf_event.h. */
#include "tools/pmusim/pmu/random.h"
#include "tools/pmusim/pmu/state.h"

/* Formats 0 to 3 have RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, then R8 to R15. */
static const uint8_t encoding_of[] = {0, 3, 1, 2, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15};

struct access {
    uint64_t address, source, latency;
};

/* The threshold goes by the time from dispatch to completion, which "may be longer than just the
 * memory latency": Intel's lists, MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4. */
static uint64_t cache_latency(const struct pmu *pmu, uint64_t instruction_latency)
{
    return pmu->noise.is_on ? instruction_latency - 1 : instruction_latency;
}

static struct access describe_access(const struct pmu *pmu, uint64_t counters,
                                     const struct retirement *retirement)
{
    const struct pebs_design *pebs = &pmu->config.design->pebs;
    const struct traits *traits = retirement->traits;
    enum cache_level level = pmu->pipeline.level;
    struct access access = {0};
    unsigned flags = 0;

    FOR_EACH_BIT (number, counters)
        flags |= pmu->counters[number].program.event_flags;
    /* Format 1 describes an access only for its two facilities: SDM 18.9.4.2 and 18.9.4.3. */
    if (pebs->format < PEBS_FORMAT_EVENTING_IP &&
        !(flags & (EVENT_LOAD_LATENCY | EVENT_PRECISE_STORE)))
        return access;
    if (!(flags & EVENT_DATA_ADDRESS) || !(traits->loads || traits->stores))
        return access;

    access.address = retirement->data_address;
    if (flags & EVENT_DATA_SOURCE) {
        access.source = pebs->data_sources[level];
        access.latency = pmu->pipeline.timing.load_latency[level];
        if (pebs->splits_latency)
            access.latency |= cache_latency(pmu, access.latency) << ADAPTIVE_CACHE_LATENCY_SHIFT;
    } else if (flags & EVENT_STORE_STATUS && (level == LEVEL_L1 || traits->loads)) {
        access.source = STORE_STATUS_L1_HIT;
    }
    return access;
}

/* Before format 3 the field is a copy of the status, and so shows every counter that has
 * overflowed, whether or not the record is its own: intel_pmu_drain_pebs_nhm() in Linux. */
static uint64_t counters_field(const struct pmu *pmu, uint64_t counters)
{
    if (pmu->config.pebs_format >= PEBS_FORMAT_APPLICABLE_COUNTERS)
        return counters;
    return counters | pmu->armed | register_value(pmu, REG_STATUS);
}

static void add_group(struct pebs_record *record, uint64_t header_bits, unsigned start,
                      const uint64_t *end)
{
    record->groups[record->group_count++] = (struct record_group){
        header_bits, record->words + start, (size_t)(end - (record->words + start)) * sizeof(*end)};
}

static void fill_fixed_layout(struct pmu *pmu, uint64_t counters,
                              const struct retirement *retirement, uint64_t *record)
{
    struct access access = describe_access(pmu, counters, retirement);
    struct pmu_registers registers;

    pmu->port.registers(pmu->port.cpu, &registers);
    record[PEBS_FLAGS] = registers.flags;
    record[PEBS_IP] = retirement->next_ip;
    for (size_t i = 0; i < COUNT_OF(encoding_of); i++)
        record[PEBS_GENERAL_REGISTERS + i] = registers.general[encoding_of[i]];
    record[PEBS_COUNTERS] = counters_field(pmu, counters);
    record[PEBS_DATA_ADDRESS] = access.address;
    record[PEBS_DATA_SOURCE] = access.source;
    record[PEBS_LATENCY] = access.latency;
    record[PEBS_EVENTING_IP] = retirement->ip;
    record[PEBS_TSC] = pmu->port.tsc(pmu->port.cpu);
    /* Silvermont and Goldmont reserve these fields: tables 18-13 and 18-20. */
    if (pmu->noise.is_on && pmu->config.design->pebs.reserves_access_fields) {
        record[PEBS_DATA_SOURCE] = record[PEBS_LATENCY] = record[PEBS_TX_ABORT] =
            random_below(&pmu->noise.random, UINT64_MAX);
    }
}

/* Each of these returns the end of its group. */
static uint64_t *add_memory(struct access access, uint64_t *next)
{
    *next++ = access.address;
    *next++ = access.source;
    *next++ = access.latency;
    *next++ = 0; /* about transactions */
    return next;
}

static uint64_t *add_general_registers(struct pmu *pmu, uint64_t next_ip, uint64_t *next)
{
    struct pmu_registers registers;

    pmu->port.registers(pmu->port.cpu, &registers);
    *next++ = registers.flags;
    *next++ = next_ip;
    for (size_t i = 0; i < COUNT_OF(registers.general); i++)
        *next++ = registers.general[i];
    return next;
}

static uint64_t *add_branches(struct pmu *pmu, uint64_t entries, uint64_t *next)
{
    for (unsigned age = 0; age < MIN(entries, MAX_PER_KIND); age++) {
        struct lbr_entry entry = lbr_entry(pmu, age);

        *next++ = entry.from;
        *next++ = entry.to;
        *next++ = entry.info;
    }
    return next;
}

/* The record's own counters are not yet reloaded: __setup_pebs_counter_group() in Linux. The
 * metrics start anew, since intel_update_topdown_event() adds up all that records have. */
static uint64_t *add_snapshot(struct pmu *pmu, uint64_t counters, bool has_metrics, uint64_t *next)
{
    *next++ = counters;
    *next++ = has_metrics ? SNAPSHOT_HAS_METRICS : 0;
    FOR_EACH_BIT (number, counters)
        *next++ = *count_of(pmu, number);
    if (has_metrics) {
        *next++ = *count_of(pmu, SLOTS_COUNTER);
        *next++ = metrics_read(pmu);
        register_store(pmu, counter_register(SLOTS_COUNTER), 0);
        metrics_write(pmu, 0);
    }
    return next;
}

/* A shared record has the groups if any of its counters asks for them. */
static uint64_t groups_for(const struct pmu *pmu, uint64_t counters)
{
    FOR_EACH_BIT (number, counters) {
        if (pmu->counters[number].program.adaptive)
            return register_value(pmu, REG_PEBS_DATA_CFG);
    }
    return 0;
}

static uint64_t counters_selected(const struct pmu *pmu, uint64_t data_cfg)
{
    uint64_t general = (data_cfg & DATA_CFG_GENERAL) >> DATA_CFG_GENERAL_SHIFT;
    uint64_t fixed = (data_cfg & DATA_CFG_FIXED) >> DATA_CFG_FIXED_SHIFT;

    if (!(data_cfg & DATA_CFG_COUNTERS))
        return 0;
    return (general | fixed << FIRST_FIXED_COUNTER) & pmu->config.counters;
}

static void fill_adaptive(struct pmu *pmu, uint64_t counters, const struct retirement *retirement,
                          struct pebs_record *record)
{
    uint64_t groups = groups_for(pmu, counters);
    uint64_t *words = record->words, *next = words + 1;

    *next++ = retirement->ip;
    *next++ = counters;
    *next++ = pmu->port.tsc(pmu->port.cpu);
    if (groups & DATA_CFG_MEMORY)
        next = add_memory(describe_access(pmu, counters, retirement), next);
    if (groups & DATA_CFG_GPRS)
        next = add_general_registers(pmu, retirement->next_ip, next);
    if (groups & DATA_CFG_XMMS) {
        pmu->port.xmm_registers(pmu->port.cpu, next);
        next += ADAPTIVE_XMM_WORDS;
    }
    if (groups & DATA_CFG_LBRS)
        next = add_branches(pmu, ((groups & DATA_CFG_LBR_ENTRIES) >> DATA_CFG_LBR_SHIFT) + 1, next);
    add_group(record, 0, 0, next);
    if (groups & (DATA_CFG_COUNTERS | DATA_CFG_METRICS))
        add_group(record, 0, ADAPTIVE_SNAPSHOT_WORD,
                  add_snapshot(pmu, counters_selected(pmu, groups), groups & DATA_CFG_METRICS,
                               words + ADAPTIVE_SNAPSHOT_WORD));

    uint64_t size = record->groups[0].size + record->groups[1].size;

    words[0] = (groups & DATA_CFG_GROUPS) | size << ADAPTIVE_SIZE_SHIFT;
    if (pmu->config.capabilities & CAPABILITY_PEBS_TIMING_INFO)
        words[0] |= (uint64_t)pmu->pipeline.waited << ADAPTIVE_RETIRE_LATENCY_SHIFT;
}

/* A shared record has every group that one of its counters asks for, and the longest LBR. */
static uint64_t architectural_groups_for(const struct pmu *pmu, uint64_t counters)
{
    uint64_t groups = 0, lbr = 0;

    FOR_EACH_BIT (number, counters) {
        uint64_t asked = register_at(pmu, cfg_c_register(number)) & pmu->config.pebs_groups;

        groups |= asked & ~CFG_C_LBR;
        lbr = MAX(lbr, asked & CFG_C_LBR);
    }
    return groups | lbr;
}

/* A counter is in the snapshot even while it is disabled: intel_pmu_disable_event_ext() in Linux.
 */
static uint64_t counters_allowed(const struct pmu *pmu, uint64_t groups)
{
    uint64_t allowed = 0;

    FOR_EACH_BIT (number, pmu->config.counters) {
        if (groups & (number < FIRST_FIXED_COUNTER ? CFG_C_GENERAL : CFG_C_FIXED) &&
            register_at(pmu, cfg_c_register(number)) & CFG_C_ALLOW_IN_RECORD)
            allowed |= BIT(number);
    }
    return allowed;
}

static uint64_t *add_aux(struct access access, uint64_t *words)
{
    words[ARCH_AUX] = access.address;
    words[ARCH_DATA_SOURCE] = access.source;
    words[ARCH_LATENCY] = access.latency;
    return words + ARCH_GPR;
}

/* The first quadword says which parts hold state, as XSAVE's does. Linux 7.3 reads only the XMM
 * registers; the rest is from the patches on LKML that sample YMM registers. */
static uint64_t *add_vectors(struct pmu *pmu, uint64_t groups, uint64_t *words)
{
    uint64_t *next = words + ARCH_XMM;

    if (groups & CFG_C_XMM) {
        pmu->port.xmm_registers(pmu->port.cpu, next);
        words[ARCH_XSTATE] |= ARCH_XSTATE_SSE;
        next += ADAPTIVE_XMM_WORDS;
    }
    if (groups & CFG_C_YMMH) {
        if (pmu->port.upper_ymm_registers(pmu->port.cpu, next))
            words[ARCH_XSTATE] |= ARCH_XSTATE_YMM;
        next += ADAPTIVE_XMM_WORDS;
    }
    return next;
}

static uint64_t *add_lbr_state(struct pmu *pmu, uint64_t lbr, uint64_t *words)
{
    uint64_t *next = words + ARCH_LBR + 1;

    *next++ = register_value(pmu, REG_LBR_CTL);
    *next++ = lbr_depth(pmu);
    *next++ = pmu->registers[REG_LER][0];
    *next++ = pmu->registers[REG_LER][1];
    *next++ = register_value(pmu, REG_LER_INFO);
    return add_branches(
        pmu, lbr == CFG_C_LBR ? lbr_depth(pmu) : (lbr >> CFG_C_LBR_SHIFT) * LBR_DEPTH_UNIT, next);
}

static void vary_reserved_fields(struct pmu *pmu, uint64_t *words)
{
    for (unsigned word = ARCH_HEADER + 1; word < ARCH_SNAPSHOT + SNAPSHOT_HEADER_WORDS; word++) {
        uint64_t reserved = config_pebs_reserved_bits(&pmu->config, word);

        if (reserved)
            words[word] ^= random_below(&pmu->noise.random, UINT64_MAX) & reserved;
    }
}

static void fill_architectural(struct pmu *pmu, uint64_t counters,
                               const struct retirement *retirement, struct pebs_record *record)
{
    uint64_t groups = architectural_groups_for(pmu, counters), *words = record->words;

    words[ARCH_BASIC] = retirement->ip;
    words[ARCH_BASIC + 1] = counters;
    words[ARCH_BASIC + 2] = pmu->port.tsc(pmu->port.cpu);
    words[ARCH_RETIRE_LATENCY] = MIN(pmu->pipeline.waited, ARCH_RETIRE_CYCLES) | ARCH_RETIRE_VALID;
    add_group(record, ARCH_HEADER_BASIC, ARCH_BASIC, words + ARCH_AUX);
    if (groups & CFG_C_AUX)
        add_group(record, CFG_C_AUX, ARCH_AUX,
                  add_aux(describe_access(pmu, counters, retirement), words));
    if (groups & CFG_C_GPR) {
        add_general_registers(pmu, retirement->next_ip, words + ARCH_GPR);
        add_group(record, CFG_C_GPR, ARCH_GPR, words + ARCH_XSTATE); /* SSP is zero without CET */
    }
    if (groups & CFG_C_VECTORS)
        add_group(record, groups & CFG_C_VECTORS, ARCH_XSTATE, add_vectors(pmu, groups, words));
    if (groups & CFG_C_LBR)
        add_group(record, groups & CFG_C_LBR, ARCH_LBR,
                  add_lbr_state(pmu, groups & CFG_C_LBR, words));
    if (groups & CFG_C_SNAPSHOT)
        add_group(record, groups & CFG_C_SNAPSHOT, ARCH_SNAPSHOT,
                  add_snapshot(pmu, counters_allowed(pmu, groups), groups & CFG_C_METRICS,
                               words + ARCH_SNAPSHOT));
    if (pmu->noise.is_on)
        vary_reserved_fields(pmu, words);
}

void pebs_fill_record(struct pmu *pmu, uint64_t counters, const struct retirement *retirement,
                      struct pebs_record *record)
{
    if (config_has_arch_pebs(&pmu->config)) {
        fill_architectural(pmu, counters, retirement, record);
    } else if (pmu->config.pebs_format >= PEBS_FORMAT_ADAPTIVE) {
        fill_adaptive(pmu, counters, retirement, record);
    } else {
        fill_fixed_layout(pmu, counters, retirement, record->words);
        add_group(record, 0, 0, record->words + config_pebs_words(&pmu->config));
    }
}
