/* A plan: the steps of both directions, and the segment that their messages land in and leave from.
 * Pure, the same on every rank, and of a fixed size. */
#ifndef FTBENCH_PLAN_H
#define FTBENCH_PLAN_H

#include "geometry/nodes.h"
#include "plan/algorithm.h"
#include "plan/route.h"

typedef struct {
    Geometry geometry;
    bool own_arrays; /* field and spectrum each keep a landing array; else they share one */
    Algorithm algorithm;
    int64_t pad, batch; /* as in a Layout */
    int64_t window;     /* most messages or chunks in flight; 0 for the default */
    int64_t planes;     /* units in a chunk, for an algorithm that has them; 0 for the default */
    bool pipeline;      /* a spare array lets a second field land */
    bool aggregate;     /* in the reshapes that suit it; see leaders.h */
    bool signals;       /* the segment has room for them */
} PlanSettings;

/* In exchange, a rank computes its own block straight into place, as slabs and pencils do. In a
 * large group that saves little, and leaving the block in lets the library use its best-tuned,
 * uniform collective.
 */
enum { LARGE_GROUP = 8 };

typedef struct {
    int array;  /* the index of the array that a reshape lands in */
    bool fence; /* no earlier round tells the senders that their targets have left that array */
} Landing;

enum { NO_COLLECTIVES = -1 };

/* How one reshape's messages leave. The reshapes use the send buffers in turn, and each cuts them
 * up to suit its own messages. */
typedef struct {
    Algorithm algorithm;
    int64_t links;        /* that a rank sends on; on a process grid, those of a typical rank */
    int64_t planes;       /* units in a chunk, or 0 if it has no chunks */
    int64_t chunks;       /* of the rank that has the most */
    int64_t first_key;    /* of the collectives that may carry its chunks, or NO_COLLECTIVES */
    int64_t window;       /* most messages or chunks in flight */
    int64_t slots;        /* most writes in flight */
    int64_t buffer_bytes; /* for each of those messages or chunks; 0 with a send array */
} Departure;

typedef struct {
    PlanSettings settings; /* with the defaults filled in */
    int step_count;
    Step steps[DIRECTIONS][MOST_STEPS];
    Landing landings[DIRECTIONS][MOST_STEPS - 1];
    Departure departures[DIRECTIONS][MOST_STEPS - 1];
    /* The segment, which is laid out alike on every rank: the arrays, the send buffers, and the
     * signals. The arrays that transforms end in come first, and the spare is the last of those. */
    int end_arrays;
    int64_t array_bytes;
    int64_t send_offset;
    int64_t signal_offset;
    int64_t segment_bytes;
    int64_t slots, most_chunks; /* the most of any reshape */
    int64_t keys;               /* of all reshapes' collectives */
    /* The most that a rank has in a forward transform, padding aside and own share included. */
    int64_t messages, largest_message;
} Plan;

/* With listed boxes, any rank may need the most. `largest` then makes each of the values the
 * largest that any rank has. */
typedef struct {
    int rank;
    void (*largest)(void *state, double *values, int count);
    void *state;
} Peers;

/* `peers` may be NULL if no boxes are listed. */
Plan plan_create(PlanSettings settings, const Peers *peers);

static inline int plan_ranks(const Plan *plan) {
    return plan->settings.geometry.process_rows * plan->settings.geometry.process_columns;
}

static inline bool plan_overlaps(const Plan *plan) {
    return algorithms[plan->settings.algorithm].overlaps;
}

/* Of one direction. */
int aggregated_reshapes(const Plan *plan, Direction direction);

/* Before the signals comes a cache line, in which an aggregating rank shows how far it is. */
enum { PROGRESS_BYTES = 128 };

static inline int64_t plan_progress(const Plan *plan) {
    return plan->signal_offset;
}

/* A rank has a byte of each kind for each rank. */
typedef enum { SIGNAL_READY, SIGNAL_DONE, SIGNAL_KINDS } SignalKind;

static inline int64_t plan_signal(const Plan *plan, SignalKind kind, int sender) {
    return plan->signal_offset + PROGRESS_BYTES + (int64_t)sender * SIGNAL_KINDS + kind;
}

static inline Direction direction_to(Side side) {
    return side == SPECTRUM ? FORWARD : INVERSE;
}

/* The step that leaves the field or the spectrum. */
static inline const Step *step_leaving(const Plan *plan, Side side) {
    return &plan->steps[direction_to(side)][plan->step_count - 1];
}

/* The array that such a step reads. */
static inline int array_of(const Plan *plan, Side side) {
    return plan->landings[direction_to(side)][plan->step_count - 2].array;
}

static inline int spare_array(const Plan *plan) {
    return plan->end_arrays - 1;
}

static inline Box plan_box(const Plan *plan, Side side, int rank) {
    const Step *step = step_leaving(plan, side);
    return tiling_box(&step->slicing.tiling, step->data[side].grid, rank);
}

/* Of all ranks, at 5 n log2 n for an FFT of n complex numbers. */
double step_flops(const Step *step);

/* What one rank sends in one reshape, padding aside. */
typedef struct {
    int64_t messages, largest_message;                           /* its own share included */
    int64_t messages_out, largest_out, bytes_out, peers, chunks; /* to other nodes */
} Sending;

Sending plan_sending(const Plan *plan, Direction direction, int index, int rank, Nodes nodes);

/* The start of the segment, up to the ring of send buffers. */
static inline int64_t plan_arrays_bytes(const Plan *plan) {
    bool has_ring = plan->departures[FORWARD][0].buffer_bytes && !plan->settings.aggregate;
    return has_ring ? plan->send_offset : plan->signal_offset;
}

#endif
