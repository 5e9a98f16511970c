#include "node_rates.h"

#include "machine/clock.h"
#include "machine/stores.h"
#include "runtime/allocate.h"
#include "runtime/usage.h"

#include <fftw3.h>
#include <math.h>
#include <stdlib.h>

enum { LENGTH = 512, LINES = 16, TRIALS = 2 };
/* Many time slices, so that a CPU which is shared with another program shows it. */
#define TRIAL_SECONDS 0.1

static void copy(void *buffer) {
    copy_bytes((char *)buffer + NODE_COPY_BYTES, buffer, NODE_COPY_BYTES, true);
    fence_streams();
}

static void transform(void *plan) {
    fftw_execute(plan);
}

static double calls_a_second(const Job *job, void (*work)(void *), void *state) {
    double best = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        job_barrier(job);
        double start = clock_seconds();
        double seconds = 0;
        int64_t calls = 0;
        for (; seconds < TRIAL_SECONDS; calls++) {
            work(state);
            seconds = clock_seconds() - start;
        }
        best = fmax(best, (double)calls / seconds);
    }
    return best;
}

NodeRates measure_node_rates(const Job *job) {
    char *buffer = allocate(2, NODE_COPY_BYTES);
    fftw_complex *lines = (fftw_complex *)buffer;
    /* Estimated, so that equal nodes run equal plans. */
    fftw_plan plan = fftw_plan_many_dft(1, (int[]){LENGTH}, LINES, lines, NULL, 1, LENGTH,
                                        lines + (int64_t)LENGTH * LINES, NULL, 1, LENGTH,
                                        FFTW_FORWARD, FFTW_ESTIMATE);
    for (int i = 0; i < LENGTH * LINES; i++)
        lines[i][0] = lines[i][1] = i % 7;
    Usage usage = {0};
    usage_resume(&usage);
    NodeRates mine = {.fft = 5e-6 * LENGTH * LINES * log2(LENGTH) *
                             calls_a_second(job, transform, plan)};
    mine.memory = 1e-6 * NODE_COPY_BYTES * calls_a_second(job, copy, buffer);
    usage_pause(&usage);
    mine.lost_share = fmin(1, (usage_lost(&usage, 1) + usage.stolen) / usage.wall);
    fftw_destroy_plan(plan);
    free(buffer);
    NodeRates *all = job_gather(job, &mine, sizeof mine);
    for (int rank = 0; rank < job->size; rank++)
        if (job->node_of[rank] == job->node_of[job->rank])
            mine = (NodeRates){fmin(mine.memory, all[rank].memory), fmin(mine.fft, all[rank].fft),
                               fmax(mine.lost_share, all[rank].lost_share)};
    free(all);
    return mine;
}
