/* One rank's plan: local passes, separated by redistributions. Pure, and O(1) in size.
 *
 * Rank r * C + c of an R x C process grid holds
 *
 *                x        y        z
 *     field      all      part r   part c
 *     middle     part r   all      part c     (the field again if R is 1)
 *     spectrum   part r   part c   all
 *
 * A real field becomes complex, and half as wide, in the first pass, before anything is sent.
 */
#ifndef FTBENCH_PLAN_H
#define FTBENCH_PLAN_H

#include "base/grid.h"
#include "plan/algorithm.h"
#include "plan/redistribution.h"

typedef enum { FORWARD, INVERSE, DIRECTIONS } Direction;

typedef struct {
    Grid grid; /* of the field */
    bool real;
    bool own_arrays; /* field and spectrum each keep a landing array; else they share one */
    int process_rows, process_columns;
    Algorithm algorithm;
    Layout layout;
    int64_t window; /* most messages or chunks in flight; 0 for the default */
    int64_t planes; /* in a chunk, for an algorithm that has them; 0 for the default */
    bool pipeline;  /* a spare array lets a second field land */
    bool signals;   /* the segment has room for them */
} PlanSettings;

/* Works through planes of `rows` rows along x. `columns` counts complex numbers. */
typedef struct {
    Share planes, rows, columns;
    bool along_columns, along_rows; /* the FFTs that it does */
} Pass;

/* In exchange, a rank computes its own block straight into place, as slabs and pencils do. In a
 * large group that saves little, and leaving the block in lets the library use its best-tuned,
 * uniform collective.
 */
enum { LARGE_GROUP = 8 };

enum { MOST_PASSES = 3 };

/* Redistribution i takes the output of pass i to pass i + 1. */
typedef struct {
    Pass passes[MOST_PASSES];
    Redistribution redistributions[MOST_PASSES - 1];
} Transform;

typedef struct {
    PlanSettings settings; /* with the defaults filled in */
    int pass_count;
    Transform transforms[DIRECTIONS];
    /* The segment, which is laid out alike on every rank: the arrays, the send buffers, and the
     * signals. */
    int64_t array_bytes;
    int64_t spare_array;
    int64_t send_offset;
    int64_t slot_bytes; /* of one buffer in the ring; exchange has a send array instead */
    int64_t slots;      /* most writes in flight */
    int64_t signal_offset;
    int64_t segment_bytes;
    int64_t most_chunks; /* in one round */
} Plan;

/* The grid of the spectrum, and of everything that is sent. */
static inline Grid complex_grid(Grid grid, bool real) {
    return (Grid){{real ? grid.n[X] / 2 + 1 : grid.n[X], grid.n[Y], grid.n[Z]}};
}

static inline bool plan_overlaps(const Plan *plan) {
    return algorithms[plan->settings.algorithm].overlaps;
}

static inline bool plan_has_chunks(const Plan *plan) {
    return plan_overlaps(plan) && algorithms[plan->settings.algorithm].in_blocks;
}

/* A rank has a byte of each kind for each rank. */
typedef enum { SIGNAL_LEAVE, SIGNAL_DONE, SIGNAL_KINDS } SignalKind;

static inline int64_t plan_signal(const Plan *plan, SignalKind kind, int sender) {
    return plan->signal_offset + (int64_t)sender * SIGNAL_KINDS + kind;
}

/* 1 while every rank gets a plane. Else the R that makes the largest share smallest, and of equals
 * the squarest grid, which has the fewest messages. */
int choose_process_rows(Grid grid, int ranks);

Plan plan_create(PlanSettings settings, int rank);

static inline const Redistribution *last_redistribution(const Plan *plan, Direction direction) {
    return &plan->transforms[direction].redistributions[plan->pass_count - 2];
}

/* The pass that leaves the field or the spectrum. Its planes are those that this rank holds. */
static inline const Pass *last_pass(const Plan *plan, Direction direction) {
    return &plan->transforms[direction].passes[plan->pass_count - 1];
}

/* A caller's array with the result of one direction: plane after plane, and in each, row after row.
 */
typedef struct {
    Share planes, rows, columns;
    int element_bytes;
    int64_t pitch; /* bytes from row to row */
} Box;

Box plan_box(const Plan *plan, Direction direction);

/* Enough for either box. */
int64_t plan_box_bytes(const Plan *plan);

/* Whether all ranks' blocks are equal, and their groups large enough for that to count. */
bool plan_is_uniform(const Plan *plan, const Redistribution *redistribution);

/* Of all ranks in one pass, at 5 n log2 n for an FFT of n complex numbers. */
double plan_flops(const Plan *plan, Direction direction, int pass);

typedef struct {
    int64_t count, max_bytes; /* padding aside, own share included */
} MessageSummary;

/* This rank's messages in one transform. Rank 0 is the busiest. */
MessageSummary plan_messages(const Plan *plan, Direction direction);

/* The start of the segment, up to the ring of send buffers. */
static inline int64_t plan_arrays_bytes(const Plan *plan) {
    return plan_overlaps(plan) ? plan->send_offset : plan->signal_offset;
}

#endif
