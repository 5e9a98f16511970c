/* A plan: the steps of both directions, the reshapes between them, and the segment that their
 * messages land in and leave from. Pure, the same on every rank, and of a fixed size. */
#ifndef FTBENCH_PLAN_H
#define FTBENCH_PLAN_H

#include "plan/reshape.h"
#include "plan/route.h"

typedef struct {
    Geometry geometry;
    bool own_arrays; /* field and spectrum each keep a landing array; else they share one */
    Algorithm algorithm;
    int64_t pad, message_rows; /* as in a Layout */
    bool pads_short_rows;
    int64_t window;        /* most messages or chunks in flight; 0 for the default */
    int64_t chunk_units;   /* for the algorithm chunks; 0 for the default */
    int64_t units_in_hand; /* that the engine works on at once, if that is more than 1 */
    bool pipeline;         /* a spare array lets a second field land */
    bool aggregate;        /* in the reshapes that suit it; see leaders.h */
    bool signals;          /* the segment has room for them */
} PlanSettings;

enum { NO_COLLECTIVES = -1 };

/* Where one reshape's messages land, and where they leave from. The reshapes use the same memory to
 * send from, and each cuts it up to suit its own messages. */
typedef struct {
    int array;            /* the index of the array that it lands in */
    bool needs_barrier;   /* no earlier round tells the senders that their targets have left that
                             array */
    int64_t count, bytes; /* of the send buffers. Without a ring there is one, the send array */
    int64_t slots;        /* most writes in flight from one buffer */
    int64_t first_key;    /* of the collectives that may carry its chunks, or NO_COLLECTIVES */
} Buffers;

enum { MOST_RESHAPES = DIRECTIONS * (MOST_STEPS - 1) };

/* Each list has the forward transform's items, and then the inverse's. */
typedef struct {
    PlanSettings settings; /* with the defaults filled in */
    int step_count;        /* of one direction */
    Step steps[MOST_PLAN_STEPS];
    Reshape reshapes[MOST_RESHAPES];
    Buffers buffers[MOST_RESHAPES];
    /* The segment, which is laid out alike on every rank: the arrays, the send buffers, and the
     * signals. The arrays that transforms end in come first, and the spare is the last of those. */
    int end_arrays;
    int64_t array_bytes;
    int64_t send_offset;
    int64_t signal_offset;
    int64_t segment_bytes;
    int64_t slots; /* the most of any reshape */
    int64_t keys;  /* of all reshapes' collectives */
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

/* Fills in what the steps hold about one rank. */
void plan_for_rank(Plan *plan, int rank);

static inline int plan_ranks(const Plan *plan) {
    return plan->settings.geometry.process_rows * plan->settings.geometry.process_columns;
}

static inline int plan_steps(const Plan *plan) {
    return DIRECTIONS * plan->step_count;
}

static inline int plan_reshapes(const Plan *plan) {
    return DIRECTIONS * (plan->step_count - 1);
}

static inline int step_index(const Plan *plan, Direction direction, int step) {
    return (int)direction * plan->step_count + step;
}

/* Of the reshape that follows a step. */
static inline int reshape_index(const Plan *plan, Direction direction, int step) {
    return (int)direction * (plan->step_count - 1) + step;
}

static inline const Step *step_at(const Plan *plan, Direction direction, int step) {
    return &plan->steps[step_index(plan, direction, step)];
}

static inline bool plan_overlaps(const Plan *plan) {
    return algorithms[plan->settings.algorithm].overlaps;
}

static inline Direction direction_to(Side side) {
    return side == SPECTRUM ? FORWARD : INVERSE;
}

/* The last step of the direction that produces the field or the spectrum. */
static inline const Step *step_ending_in(const Plan *plan, Side side) {
    return step_at(plan, direction_to(side), plan->step_count - 1);
}

/* The index of the reshape before that step. */
static inline int last_reshape(const Plan *plan, Side side) {
    return reshape_index(plan, direction_to(side), plan->step_count - 2);
}

/* The array that it lands in. */
static inline int array_of(const Plan *plan, Side side) {
    return plan->buffers[last_reshape(plan, side)].array;
}

static inline int spare_array(const Plan *plan) {
    return plan->end_arrays - 1;
}

static inline Box plan_box(const Plan *plan, Side side, int rank) {
    const Step *step = step_ending_in(plan, side);
    return tiling_box(&step->slicing.tiling, step->data[side].grid, rank);
}

/* Before the signals comes a cache line, in which a rank shows its neighbours how far it is. */
enum { PROGRESS_BYTES = 128 };

static inline int64_t plan_progress(const Plan *plan) {
    return plan->signal_offset;
}

/* A rank has a byte of each kind for each rank. */
typedef enum { SIGNAL_READY, SIGNAL_DONE, SIGNAL_KINDS } SignalKind;

static inline int64_t plan_signal(const Plan *plan, SignalKind kind, int sender) {
    return plan->signal_offset + PROGRESS_BYTES + (int64_t)sender * SIGNAL_KINDS + kind;
}

#endif
