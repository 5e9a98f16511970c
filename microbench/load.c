/* The bandwidth that a node keeps while all nodes send, beside that of a lone pair. */
#include "load.h"

#include "base/integers.h"
#include "buffers.h"
#include "sampling.h"

#include <math.h>

enum { MOST_PATTERNS = 8 };

int streams_of_a_node(const Job *job) {
    return (int)job_spread(job, job->node_ranks).min;
}

Loop load_loop(Bench *bench, int partner, int streams, int64_t bytes) {
    const Job *job = bench->job;
    return pair_loop_of(bench, pair_nodes(job->node_of, job->size, job->rank, partner, streams),
                        bytes, (int)ceil_div(depth_for(bench, bytes), streams),
                        (Flow){.both_ways = true});
}

/* The seconds of each sample, for which `samples` has the count and the repeats. */
static bool sample_pattern(Bench *bench, const Loop *loop, Samples *samples) {
    const Operation *flood = bench->loops.flood;
    pair_fill(bench, loop);
    time_once(bench, loop, flood->run, 1);
    for (int i = 0; i < samples->count; i++)
        samples->values[i] = time_once(bench, loop, flood->run, samples->repeats);
    return pair_check(bench, loop, flood);
}

int measure_load(Bench *bench, int64_t bytes, Result *results) {
    const Job *job = bench->job;
    int node = job->node_of[job->rank];
    int streams = streams_of_a_node(job);
    int rounds = tournament_rounds(job->nodes);
    int patterns = (int)min64(rounds, MOST_PATTERNS);
    Loop lone = load_loop(bench, node < 2 ? 1 - node : -1, streams, bytes);
    Samples alone = {0};
    double seconds =
        choose_repeats(bench, &lone, bench->loops.flood->run, LONG_SAMPLE, &alone.repeats);
    alone.count = choose_sample_count(bench, seconds * patterns);
    Samples mean = alone;
    Samples worst = alone;
    bool verified = sample_pattern(bench, &lone, &alone);
    for (int pattern = 0; pattern < patterns; pattern++) {
        int partner = tournament_partner(job->nodes, pattern * rounds / patterns, node);
        Loop loop = load_loop(bench, partner, streams, bytes);
        Samples own = alone;
        verified &= sample_pattern(bench, &loop, &own);
        for (int i = 0; i < own.count; i++) {
            mean.values[i] += own.values[i] / patterns;
            worst.values[i] = fmax(worst.values[i], own.values[i]);
        }
    }
    const char *names[] = {"lone_pair", "all_nodes", "worst_pattern"};
    Samples *found[] = {&alone, &mean, &worst};
    for (int i = 0; i < COUNT_OF(names); i++) {
        scale_samples(found[i], 1e-6 * (double)(bytes * lone.depth * streams * alone.repeats),
                      true);
        results[i] = summarise(names[i], "MB/s", true, &lone, found[i]);
        results[i].verified = verified;
    }
    return COUNT_OF(names);
}
