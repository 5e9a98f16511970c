/* The tests that time a library's loop as it is: latency, flood and alltoall. */
#include "buffers.h"
#include "sampling.h"

int measure_latency(Bench *bench, int64_t bytes, Result *results) {
    Loop loop = pair_loop(bench, bytes, 1, (Flow){0});
    int count = 0;
    for (const Operation *operation = bench->loops.latency; operation->name; operation++) {
        Samples samples;
        pair_fill(bench, &loop);
        take_samples(bench, &loop, operation->run, 0, false, &samples);
        scale_samples(&samples, 1e6, false);
        results[count] = summarise(operation->name, "us", false, &loop, &samples);
        results[count++].verified = pair_check(bench, &loop, operation);
    }
    return count;
}

int measure_flood(Bench *bench, int64_t bytes, Result *results) {
    const NetRequest *request = bench->request;
    Loop loop = pair_loop(
        bench, bytes, depth_for(bench, bytes),
        (Flow){.all_pairs = request->given.all_pairs, .both_ways = request->given.both_ways});
    int streams =
        (request->given.all_pairs ? bench->pairing.pairs : 1) * (request->given.both_ways ? 2 : 1);
    int count = 0;
    for (const Operation *operation = bench->loops.flood; operation->name; operation++) {
        Samples samples;
        pair_fill(bench, &loop);
        take_samples(bench, &loop, operation->run, LONG_SAMPLE, streams > 1, &samples);
        scale_samples(&samples, 1e-6 * (double)bytes * loop.depth * streams, true);
        results[count] = summarise(operation->name, "MB/s", true, &loop, &samples);
        results[count++].verified = pair_check(bench, &loop, operation);
    }
    return count;
}

int measure_alltoall(Bench *bench, int64_t bytes, Result *results) {
    Loop loop = all_to_all_loop(bench, bytes);
    int count = 0;
    for (const Operation *operation = bench->loops.alltoall; operation->name; operation++) {
        if (operation->multiple && bytes % operation->multiple)
            continue;
        Samples samples;
        all_to_all_fill(bench, &loop);
        take_samples(bench, &loop, operation->run, LONG_SAMPLE, true, &samples);
        scale_samples(&samples, 1e6, false);
        results[count] = summarise(operation->name, "us", false, &loop, &samples);
        results[count++].verified = all_to_all_check(bench, &loop);
    }
    return count;
}
