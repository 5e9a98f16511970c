/* Whether a launch had the machine to itself while it was being timed. */
#ifndef FTBENCH_DISTURBANCE_H
#define FTBENCH_DISTURBANCE_H

#include "runtime/json.h"
#include "runtime/rates.h"
#include "runtime/usage.h"

/* Shares are of the time, and like the switches they are the worst of any rank. */
typedef struct {
    const char *cause; /* NULL if it was left alone */
    int ranks;         /* that were disturbed */
    int rank;          /* that lost most */
    double cpu_share, lost_share, stolen_share, switches;
    Rates rates;
} Disturbance;

/* Collective. */
Disturbance disturbance_of(const Job *job, const Usage *usage, int threads, Rates rates);

/* Collective. */
static inline bool was_disturbed(const Job *job, const Usage *usage, int threads) {
    return disturbance_of(job, usage, threads, (Rates){0}).cause;
}

void disturbance_record(Text *json, const Disturbance *disturbance);

/* For one that has a cause. The caller frees it. */
Text disturbance_text(const Disturbance *disturbance);

#endif
