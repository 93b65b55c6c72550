/* Taking one sample from one run of a workload. An engine holds its sample, so this needs no NMI.
 *
 * No source says how many ops lead to a workload, or how many of them are on a wrong path. A tag
 * may also go to an op that never retires, and an SMI counts too. So a case takes many shots,
 * leaves out those that land outside its sled, and needs most of the others to be right. */
#pragma once

#include "drivers/ibs/ibs.h"
#include "tests/framework/trial.h"
#include "tests/ibs/sleds.h"
#include "tests/support/hops.h"

#define IBS_SOURCE "Linux, arch/x86/events/amd/ibs.c"

#define SHOTS         32
#define STRAYS(shots) ((shots) / 8)

/* More than the ops, or the cycles, from the start of an engine to a sled's first step. */
#define MOST_LEAD_IN 512
/* After a tag that did not retire, the count starts below this (Linux, IBS_OP_CUR_CNT_RAND). */
#define RANDOM_START 128

#define OF_ENGINE(engine)                                                                          \
    ABOUT(.control = ibs_engines[engine].control_msr, .facilities = FACILITY_IBS)
#define IN_IBS_MSR(address) ABOUT(.msr = (address), .facilities = FACILITY_IBS)

struct sled {
    const char *workload, *end;
    size_t steps;
    enum ring ring; /* ring 0 runs it in the upper half */
    uint64_t operand;
    uint64_t destination; /* unless 0, where it jumps in the end, and faults */
};

#define SLED(name, count, in_ring) ((struct sled){name, name##_end, count, in_ring, .operand = 0})
#define SLED_OF_HOPS(in_ring)      ((struct sled){workload_hops, hops_exit, HOPS, in_ring, .operand = 0})

#define NO_SAMPLE (-1)
#define OFF_SLED  (-2)

struct shot {
    struct ibs_sample sample;
    int64_t step; /* of the run, from 0, that has the sample's address; or one of the two above */
};

void need_ibs_features(struct trial *t, unsigned features, const char *what);

/* It counts ops where it can. Plans of different numbers tag different ops. */
struct ibs_plan op_plan(const struct trial *t, uint32_t period, unsigned number);

struct call sled_call(const struct sled *sled);
uint64_t sled_step_address(const struct sled *sled, int64_t step);

/* False if the run gave no sample. */
bool shoot_call(struct trial *t, const struct ibs_plan *plan, struct call call,
                struct ibs_sample *sample);
struct shot shoot(struct trial *t, const struct ibs_plan *plan, const struct sled *sled);

/* The median step of a few shots. One without a sample counts as the sled's end, and one that came
 * elsewhere as its start. */
int64_t median_step(struct trial *t, const struct ibs_plan *plan, const struct sled *sled);

/* The control of most cases: skips unless the engine samples a plain sled. */
void need_working_engine(struct trial *t, enum ibs_engine engine);

/* Unmasks IBS's entry of the extended LVT, and counts NMIs in t->pmi until pmi_stop(). */
void count_ibs_nmis(struct trial *t, pmi_hook *hook, void *context);
