/* The calls of libftbench that only a benchmark needs: to watch transforms, to check them, and to
 * set them against the machine's limits. ftbench.h includes this file. */
#ifndef FTBENCH_BENCHMARK_CALLS_H
#define FTBENCH_BENCHMARK_CALLS_H

#include "ftbench.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The plan that ftb_describe describes, as rank 0 would have it. It has boxes, and serves
 * ftb_plan_info, ftb_print_plan and ftb_destroy, but cannot transform. */
ftb_status ftb_plan_outline(ftb_plan **plan, const int64_t sizes[3], int ranks,
                            ftb_options *options);

/* Fills this rank's landing arrays with NaN, so that stale data cannot pass a check. */
void ftb_clear(ftb_plan *plan);

typedef enum {
    FTB_FIRST_PASS,
    FTB_MIDDLE_PASS,
    FTB_LAST_PASS,
    FTB_STARTING_MESSAGES,
    FTB_POLLING,
    FTB_WAITING,
    FTB_BUS /* waiting for copies to or from the device */
} ftb_phase;

typedef enum { FTB_WILL_READ, FTB_WILL_OVERWRITE } ftb_advice;

/* Is told, on the calling thread, what transforms do. Either function may be NULL. */
typedef struct {
    void (*enter)(void *state, ftb_phase phase);
    /* About the shared memory, for a caller who has handed over memory that is slow to reach. */
    void (*advise)(void *state, ftb_advice advice, void *address, int64_t bytes);
    void *state;
} ftb_observer;

/* The observer is copied. NULL removes it. */
void ftb_observe(ftb_plan *plan, const ftb_observer *observer);

typedef struct {
    int64_t bytes; /* since the plan was made, padding aside */
    int stored;    /* they went by stores, not as messages */
} ftb_traffic;

/* From this rank to another, or to itself. */
ftb_traffic ftb_traffic_to(const ftb_plan *plan, int rank);

typedef struct {
    int64_t to_device, from_device;
} ftb_bus_traffic;

/* The bytes of arrays that this rank has copied so far. */
ftb_bus_traffic ftb_traffic_on_bus(const ftb_plan *plan);

/* Collective, with all ranks and threads busy. Either may be NULL, on all ranks alike. Measuring
 * the time to copy the whole grid overwrites the own arrays. */
ftb_status ftb_measure_limits(ftb_plan *plan, double *copy_seconds, double *peak_flops);

#ifdef __cplusplus
}
#endif

#endif
