#include "buffers.h"

#include "base/integers.h"
#include "base/memory.h"
#include "machine/memory_limits.h"
#include "node_rates.h"
#include "payload.h"
#include "runtime/text.h"

#include <limits.h>
#include <string.h>

enum { DEFAULT_DEPTH = 64, FLAGS_BYTES = 2 * SEGMENT_ALIGNMENT };
/* Defaults stay within these, so that they fit the libraries' default heaps. */
#define DEFAULT_BYTES_IN_FLIGHT (32 * MIB)
#define DEFAULT_SEGMENT (2 * DEFAULT_BYTES_IN_FLIGHT + FLAGS_BYTES)

int depth_for(const Bench *bench, int64_t bytes) {
    int64_t depth = bench->request->given.depth;
    return (int)(depth != UNSET ? depth
                                : max64(1, min64(DEFAULT_DEPTH, DEFAULT_BYTES_IN_FLIGHT / bytes)));
}

/* The segment holds the flags, the sources, the targets, and the binary exchange's staging. */
static Loop basic_loop(Bench *bench, int64_t bytes, int64_t area) {
    area = round_up(area, SEGMENT_ALIGNMENT);
    return (Loop){.transport = bench->job->transport,
                  .segment = bench->segment,
                  .rank = bench->job->rank,
                  .size = bench->job->size,
                  .bytes = bytes,
                  .source = FLAGS_BYTES,
                  .target = FLAGS_BYTES + area,
                  .staging = FLAGS_BYTES + 2 * area,
                  .sequence = bench->sequence,
                  .yield = bench->job->oversubscribed};
}

Loop pair_loop(Bench *bench, int64_t bytes, int depth, Flow flow) {
    return pair_loop_of(bench, bench->pairing, bytes, depth, flow);
}

Loop pair_loop_of(Bench *bench, Pairing pairing, int64_t bytes, int depth, Flow flow) {
    int64_t stride = bench->request->given.buffers == ROTATE ? round_up(bytes, 64) : 0;
    Loop loop = basic_loop(bench, bytes, (depth - 1) * stride + bytes);
    bool active = flow.all_pairs ? pairing.pair >= 0 : pairing.pair == 0;
    loop.peer = pairing.peer;
    loop.initiates = active && (flow.both_ways || pairing.initiates);
    loop.is_target = active && (flow.both_ways || !pairing.initiates);
    loop.depth = depth;
    loop.stride = stride;
    return loop;
}

Loop all_to_all_loop(Bench *bench, int64_t bytes) {
    Loop loop = basic_loop(bench, bytes, bench->job->size * bytes);
    loop.initiates = loop.is_target = true;
    loop.depth = 1;
    return loop;
}

static int64_t segment_needed(const Bench *bench, Test test, int64_t bytes) {
    Bench scratch = *bench;
    if (is_local(test))
        return FLAGS_BYTES;
    if (test != ALLTOALL)
        return pair_loop(&scratch, bytes, test == LATENCY ? 1 : depth_for(bench, bytes), (Flow){0})
            .staging;
    if (bytes >
        (INT64_C(1) << 56) / bench->job->size) /* beyond any machine, and about to overflow */
        return INT64_C(1) << 60;
    Loop loop = all_to_all_loop(&scratch, bytes);
    return binary_inbox(&loop, 2 * binary_steps(loop.size));
}

Sizes sizes_for(const Bench *bench, Test test) {
    Sizes sizes = bench->request->sizes;
    if (sizes.count)
        return sizes;
    if (test == BUS)
        return (Sizes){3, {64 * KIB, 2 * MIB, 64 * MIB}};
    if (test == LOAD)
        return (Sizes){3, {4 * KIB, 512 * KIB, 4 * MIB}};
    if (test == MEMORY) { /* well past a node's caches, and alike on all nodes */
        int64_t node_ranks = ceil_div(bench->job->size, bench->job->nodes);
        return (Sizes){1, {MIB * max64(32, min64(256, 1024 / node_ranks))}};
    }
    for (int64_t bytes = 8; bytes <= 4 * MIB; bytes *= 2)
        if (test != ALLTOALL || bytes == 8 || segment_needed(bench, test, bytes) <= DEFAULT_SEGMENT)
            sizes.bytes[sizes.count++] = bytes;
    return sizes;
}

int64_t segment_bytes(const Bench *bench) {
    int64_t segment = FLAGS_BYTES;
    for (int test = 0; test < TESTS; test++) {
        Sizes sizes = sizes_for(bench, (Test)test);
        for (int i = 0; bench->request->tests[test] && i < sizes.count; i++)
            segment = max64(segment, segment_needed(bench, (Test)test, sizes.bytes[i]));
    }
    return round_up(segment, SEGMENT_ALIGNMENT);
}

void buffers_allocate(Bench *bench) {
    const Job *job = bench->job;
    int64_t segment = segment_bytes(bench);
    int64_t private_bytes = bench->request->given.links ? 2 * NODE_COPY_BYTES : 0;
    int64_t longest_message = 0;
    for (int test = 0; test < TESTS; test++) {
        Sizes sizes = sizes_for(bench, (Test)test);
        for (int i = 0; bench->request->tests[test] && i < sizes.count; i++) {
            if (is_local((Test)test))
                private_bytes = 2 * sizes.bytes[i];
            else
                longest_message =
                    max64(longest_message, sizes.bytes[i] * (test == ALLTOALL ? job->size / 2 : 1));
        }
    }
    Error error = {0};
    if (check_memory(segment + private_bytes, job->node_ranks, &error) && longest_message > INT_MAX)
        fail(&error, FTB_BAD_OPTION,
             "--sizes leads to a message of %s, and one MPI call carries less than 2 GiB; choose "
             "smaller sizes",
             size_text(longest_message).text);
    job_require(job, &error);
    SegmentRequest wanted = {.bytes = segment, .slots = 1, .node_ranks = job->node_ranks};
    if (runtime.make_segment)
        wanted.memory = runtime.make_segment(job->transport, &wanted, &error);
    job_require(job, &error);
    bench->segment = transport_attach(job->transport, &wanted, &error);
    job_require(job, &error);
    prepare_pages(bench->segment, wanted.bytes);
    memset(bench->segment, 0, FLAGS_BYTES);
    job_barrier(job);
}

static int buffer_count(const Loop *loop) {
    return loop->stride ? loop->depth : 1;
}

void pair_fill(Bench *bench, const Loop *loop) {
    int64_t salt = ++bench->measurements;
    for (int i = 0; (loop->initiates || loop->is_target) && i < buffer_count(loop); i++) {
        payload_fill(loop->segment + loop->source + i * loop->stride, loop->bytes,
                     payload_key(loop->rank, i, salt));
        payload_spoil(loop->segment + loop->target + i * loop->stride, loop->bytes,
                      payload_key(loop->peer, i, salt));
    }
    job_barrier(bench->job);
}

bool pair_check(const Bench *bench, const Loop *loop, const Operation *operation) {
    job_barrier(bench->job);
    bool receives = ((operation->pulls || operation->echoes) && loop->initiates) ||
                    (!operation->pulls && loop->is_target);
    bool right = true;
    for (int i = 0; receives && i < buffer_count(loop); i++)
        right &= payload_matches(loop->segment + loop->target + i * loop->stride, loop->bytes,
                                 payload_key(loop->peer, i, bench->measurements));
    return job_all(bench->job, right);
}

void all_to_all_fill(Bench *bench, const Loop *loop) {
    int64_t salt = ++bench->measurements;
    for (int peer = 0; peer < loop->size; peer++) {
        payload_fill(loop->segment + loop->source + peer * loop->bytes, loop->bytes,
                     payload_key(loop->rank, peer, salt));
        payload_spoil(loop->segment + loop->target + peer * loop->bytes, loop->bytes,
                      payload_key(peer, loop->rank, salt));
    }
    job_barrier(bench->job);
}

bool all_to_all_check(const Bench *bench, const Loop *loop) {
    job_barrier(bench->job);
    bool right = true;
    for (int peer = 0; peer < loop->size; peer++)
        right &= payload_matches(loop->segment + loop->target + peer * loop->bytes, loop->bytes,
                                 payload_key(peer, loop->rank, bench->measurements));
    return job_all(bench->job, right);
}
