/* The sizes that each test runs, where its buffers lie, and the checks on their contents. */
#ifndef FTBENCH_BUFFERS_H
#define FTBENCH_BUFFERS_H

#include "bench.h"

Sizes sizes_for(const Bench *bench, Test test);
int depth_for(const Bench *bench, int64_t bytes);

/* What the requested tests need of each rank's segment. */
int64_t segment_bytes(const Bench *bench);

/* Collective. Allocates what the requested tests need, or ends the job with an error. */
void buffers_allocate(Bench *bench);

/* Start from zeros: the first pair alone, one way. */
typedef struct {
    bool all_pairs, both_ways;
} Flow;

/* A rank outside the chosen pairs neither initiates nor is a target. */
Loop pair_loop(Bench *bench, int64_t bytes, int depth, Flow flow);
Loop pair_loop_of(Bench *bench, Pairing pairing, int64_t bytes, int depth, Flow flow);
Loop all_to_all_loop(Bench *bench, int64_t bytes);

/* Collective. Before a measurement, and after it: whether every rank got the right bytes. */
void pair_fill(Bench *bench, const Loop *loop);
bool pair_check(const Bench *bench, const Loop *loop, const Operation *operation);
void all_to_all_fill(Bench *bench, const Loop *loop);
bool all_to_all_check(const Bench *bench, const Loop *loop);

#endif
