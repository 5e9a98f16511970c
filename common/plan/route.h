/* A transform as a list of steps. Pure, the same on every rank, and of a fixed size.
 *
 * A step does up to two lines on the box that a rank holds, along its rows and along its columns,
 * and then reshapes the result to the next step's tiling. With no line it is a copy. The first and
 * the last step hold the field's and the spectrum's tilings. Between them come as few of the
 * library's own as leave each line a step that holds its axis whole. Of those, rank r * C + c of an
 * R x C process grid holds
 *
 *                x        y        z
 *     field      all      part r   part c
 *     middle     part r   all      part c     (the field again if R is 1)
 *     spectrum   part r   part c   all
 */
#ifndef FTBENCH_ROUTE_H
#define FTBENCH_ROUTE_H

#include "geometry/line.h"
#include "plan/reshape.h"

typedef enum { FIELD, SPECTRUM, SIDES } Side;

typedef enum { FORWARD, INVERSE, DIRECTIONS } Direction;

static inline Side side_before(Direction direction) {
    return direction == FORWARD ? FIELD : SPECTRUM;
}

static inline Side side_after(Direction direction) {
    return direction == FORWARD ? SPECTRUM : FIELD;
}

typedef struct {
    Line lines[AXES];        /* only x can be real */
    int element_bytes;       /* of the spectrum */
    const Box *boxes[SIDES]; /* by rank, or NULL to leave that side to the library */
    bool natural;            /* the library's spectrum is split as its field is */
    bool flat;               /* z has one point and no line, and the plane is worked on in strips */
    int process_rows, process_columns;
} Geometry;

Grid grid_on(const Geometry *geometry, Side side);
Tiling tiling_on(const Geometry *geometry, Side side);

/* What a step holds at one of its ends. */
typedef struct {
    Grid grid;
    int element_bytes;
} Data;

typedef struct {
    Slicing slicing;
    Line row_line, column_line;
    Data data[SIDES]; /* at the end nearer to the field, and at that nearer to the spectrum */
    Reshape reshape;  /* to the next step, if there is one */
} Step;

enum { MOST_STEPS = 5 };

/* Returns how many there are, which is 2 or more: so the input is read before the output is
 * written, and both can be one array. The layout's element is ignored. */
int list_steps(const Geometry *geometry, Layout layout, Step steps[DIRECTIONS][MOST_STEPS]);

/* 1 while every rank gets a plane. Else the R that makes the largest share smallest, and of equals
 * the squarest grid, which has the fewest messages.
 * With `node_ranks`, a grid whose rows are the nodes comes first among equals, since one of its
 * reshapes stays within them. */
int choose_process_rows(Grid spectrum, int ranks, int node_ranks);

#endif
