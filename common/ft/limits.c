#include "ft/limits.h"

#include "algorithm/threads.h"
#include "engine/stores.h"

#include <math.h>

typedef struct {
    char *from, *to;
    bool stream;
} Copy;

static void copy_block(void *state, int thread, int64_t first, int64_t count) {
    const Copy *copy = state;
    (void)thread;
    copy_bytes(copy->to + first, copy->from + first, count, copy->stream);
}

/* The best of streamed and plain copies, of up to a size that no cache holds. */
double measure_copy_seconds(const Job *job, const Transformer *transformer) {
    const Plan *plan = &transformer->plan;
    double share = (double)grid_elements(plan->settings.grid) *
                   plan->settings.layout.element_bytes / job->size;
    int64_t bytes = min64(plan->array_bytes, 256 * MIB);
    double best = INFINITY;
    for (int trial = 0; trial < 4; trial++) {
        Copy copy = {transformer->segment, transformer->segment + plan->array_bytes, trial % 2};
        job_barrier(job);
        double start = clock_seconds();
        for_each_block(transformer->workspace.threads, bytes, MIB, copy_block, &copy);
        fence_streams();
        best = fmin(best, job_spread(job, clock_seconds() - start).max);
    }
    return best * share / (double)bytes;
}

double measure_job_flops(const Job *job, const Transformer *transformer) {
    double flops = transformer->workspace.threads *
                   measure_peak_flops(transformer->plan.settings.layout.element_bytes);
    job_sum(job, &flops, 1);
    return flops;
}

static double fft_levels(const Plan *plan, Direction direction, int index) {
    const Pass *pass = &plan->transforms[direction].passes[index];
    return (pass->along_columns ? log2((double)pass->rows.count) : 0) +
           (pass->along_rows ? log2((double)plan->settings.grid.n[X]) : 0);
}

Profile profile_of(const Request *request, const Results *results) {
    Plan plan = plan_create(results->setup.variant.plan, 0);
    double elements = (double)grid_elements(request->grid);
    double inverses = (double)request->iterations;
    double copying = (inverses + 1) * results->setup.copy_seconds;
    Profile profile = {plan.pass_count, .ceiling_seconds = plan.pass_count * copying};
    for (int i = 0; i < plan.pass_count; i++) {
        Phase phase = pass_phase(&plan, i);
        double seconds = results->phases[phase].mean;
        double flops = 5 * elements *
                       (fft_levels(&plan, FORWARD, i) + inverses * fft_levels(&plan, INVERSE, i)) /
                       seconds;
        profile.passes[i] =
            (PassRate){phase, 2 * elements * request->element_bytes * (inverses + 1) / seconds,
                       flops, copying / seconds, flops / results->setup.peak_flops};
    }
    return profile;
}
