/* The state that the tests share, and the table of tests. */
#ifndef FTBENCH_BENCH_H
#define FTBENCH_BENCH_H

#include "device/device.h"
#include "loops.h"
#include "pairing.h"
#include "request.h"
#include "runtime/disturbance.h"
#include "runtime/fabric.h"
#include "runtime/statistics.h"

typedef struct {
    const Job *job;
    const NetRequest *request;
    Loops loops;
    Pairing pairing;
    bool across_nodes;
    Rates rates;
    Fabric fabric;           /* of the last test, */
    Disturbance disturbance; /* like this */
    char *segment;
    Device *device; /* for the bus test, with its own memory on the host */
    char *pinned;
    uint64_t sequence[FLAG_COUNT];
    int64_t measurements; /* so far; it salts the payloads */
    double timer_seconds; /* to read the clock once */
} Bench;

typedef struct {
    const char *operation, *unit;
    int64_t bytes;
    int depth;
    int64_t repeats; /* in a sample */
    int samples;
    double median;
    Interval ci95;
    double tail; /* the worst percentile */
    bool verified;
} Result;

enum { MOST_RESULTS_PER_SIZE = 6 };

typedef struct {
    const char *name;
    bool needs_pair;
    /* Collective. Returns how many results it added. */
    int (*measure)(Bench *bench, int64_t bytes, Result *results);
} TestKind;

extern const TestKind test_kinds[TESTS];

int measure_latency(Bench *bench, int64_t bytes, Result *results);
int measure_flood(Bench *bench, int64_t bytes, Result *results);
int measure_overlap(Bench *bench, int64_t bytes, Result *results);
int measure_alltoall(Bench *bench, int64_t bytes, Result *results);
int measure_load(Bench *bench, int64_t bytes, Result *results);
int measure_memory(Bench *bench, int64_t bytes, Result *results);
int measure_bus(Bench *bench, int64_t bytes, Result *results);

/* Collective. For sizes up to `largest`. */
void open_bus(Bench *bench, int64_t largest);

#endif
