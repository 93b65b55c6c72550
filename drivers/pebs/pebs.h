/* Processor event-based sampling. Callers see plans and decoded records, and never the memory or
 * the registers behind them, which differ between the DS area and architectural PEBS. */
#pragma once

#include "drivers/pebs/design.h"
#include "drivers/pebs/record.h"

#define PEBS_MAX_SAMPLERS 16
#define PEBS_MAX_RECORDS  256 /* that a buffer holds: see pebs_capacity() */

/* What makes an adaptive record hold as much as one of format 3. */
#define PEBS_USUAL_GROUPS (PEBS_GROUP_MEMORY | PEBS_GROUP_GPRS)

struct pebs_sampler {
    unsigned counter;  /* general or fixed */
    uint64_t selector; /* as for counter_program() */
    uint32_t period;   /* the counter starts, and is reloaded, this far below overflow */
};

/* Samplers that run at the same time. */
struct pebs_plan {
    size_t count;
    struct pebs_sampler samplers[PEBS_MAX_SAMPLERS];
    uint32_t first_periods[PEBS_MAX_SAMPLERS]; /* unless 0, where each starts before its reloads */
    uint64_t groups;                           /* of the records, where there is a choice */
    bool basic;                                /* no counter asks for those groups */
    uint64_t extra_enables;                    /* from pebs_facility_enables() */
    size_t capacity;  /* unless 0, the buffer is the smallest that holds so many records */
    uint64_t *page;   /* unless NULL, the architectural buffer, with a spare page on each side */
    size_t threshold; /* unless 0, this many records raise a PMI */
};

struct pebs_harvest {
    size_t records; /* that are safe to read; none if there is a defect */
    bool is_full;
    const char *defect; /* what the CPU did wrong, or NULL */
    int64_t index;      /* where the next record would go, in bytes from the buffer's start */
};

struct pebs;

/* Says which CPU the buffers belong to, before any other call. */
void pebs_attach(struct pebs *pebs, const struct pmu *pmu);

/* One sampler, with PEBS_USUAL_GROUPS. */
struct pebs_plan pebs_plan_of(const struct pebs_sampler *sampler);
uint64_t pebs_plan_counters(const struct pebs_plan *plan);

/* Samples retired instructions on a general counter, in the rings of these EVTSEL_ bits. */
struct pebs_sampler pebs_instruction_sampler(const struct pmu *pmu, uint64_t rings,
                                             uint32_t period);

/* The events from one record to the next, if none is passed over while PEBS arms. The first is
 * for a counter with skid, and the second for any. */
uint64_t pebs_interval(uint32_t period);
uint64_t pebs_sampler_interval(const struct pmu *pmu, const struct pebs_sampler *sampler);

/* The records that fit in the buffer with PEBS_USUAL_GROUPS. That is PEBS_MAX_RECORDS in a DS area,
 * but 28 in format 0, and 174 with architectural PEBS. */
size_t pebs_capacity(const struct pmu *pmu);

/* The PEBS_HAS_ fields of every record. */
unsigned pebs_basic_fields(const struct pmu *pmu);

/* Whether a record has the state after its instruction, and not before it. */
bool pebs_is_trap(const struct pmu *pmu);

/* These need the global control closed: PEBS must not be reprogrammed while it counts
 * (SDM 3B 18.13.1). A selector is taken as it is, also with flags that PEBS does not promise. */
void pebs_start(struct pebs *pebs, const struct pebs_plan *plan);
struct pebs_harvest pebs_stop(struct pebs *pebs);

/* Drops the records, and lets the samplers go on from where they are. */
void pebs_empty(struct pebs *pebs);

/* The buffer as it is now, and the records that were asked for. */
struct pebs_harvest pebs_inspect(const struct pebs *pebs);
struct pebs_layout pebs_layout_of(const struct pebs *pebs);

/* `number` is below the harvest's count. Fields that the record lacks are zero. */
struct pebs_record pebs_read(const struct pebs *pebs, size_t number);
