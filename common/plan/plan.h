/* One rank's plan: local passes, separated by redistributions. Pure, and O(1) in size.
 *
 * Rank r * C + c of an R x C process grid holds
 *
 *                x        y        z
 *     field      all      part r   part c
 *     middle     part r   all      part c     (the field again if R is 1)
 *     spectrum   part r   part c   all
 */
#ifndef FTBENCH_PLAN_H
#define FTBENCH_PLAN_H

#include "plan/redistribution.h"
#include "problem/problem.h"

typedef enum { EXCHANGE, SLABS, PENCILS } Algorithm;
typedef enum { FORWARD, INVERSE, DIRECTIONS } Direction;

typedef struct {
    Grid grid;
    int process_rows, process_columns;
    Algorithm algorithm;
    Layout layout;
    int64_t window; /* most messages in flight; 0 for the default */
} PlanSettings;

/* Works through planes of `rows` rows along x. */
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

/* Redistribution i takes the output of pass i to pass i + 1. The last pass works in place. */
typedef struct {
    Pass passes[MOST_PASSES];
    Redistribution redistributions[MOST_PASSES - 1];
} Transform;

typedef struct {
    PlanSettings settings; /* with the window filled in */
    int pass_count;
    Transform transforms[DIRECTIONS];
    /* The segment, which is laid out alike on every rank: the arrays, then the send buffers. */
    int64_t array_bytes;
    int64_t send_offset;
    int64_t slot_bytes; /* of one buffer in the ring; exchange has a send array instead */
    int64_t segment_bytes;
    int64_t plane_buffer_bytes;
} Plan;

/* 1 while every rank gets a plane. Else the R that makes the largest share smallest, and of equals
 * the squarest grid, which has the fewest messages. */
int choose_process_rows(Grid grid, int ranks);

Plan plan_create(PlanSettings settings, int rank);

static inline const Redistribution *last_redistribution(const Plan *plan, Direction direction) {
    return &plan->transforms[direction].redistributions[plan->pass_count - 2];
}

/* Rows in the plane buffer are padded whatever --pad says, since they are never sent. */
int64_t plane_buffer_pitch(const Plan *plan, const Pass *pass);

typedef struct {
    int64_t count, max_bytes; /* padding aside, own share included */
} MessageSummary;

/* This rank's messages in one transform. Rank 0 is the busiest. */
MessageSummary plan_messages(const Plan *plan, Direction direction);

/* The start of the segment, up to the ring of send buffers. */
static inline int64_t plan_arrays_bytes(const Plan *plan) {
    return plan->settings.algorithm == EXCHANGE ? plan->segment_bytes : plan->send_offset;
}

int64_t plan_memory_bytes(const Plan *plan);

#endif
