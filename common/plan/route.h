/* A transform as a list of steps. Pure, the same on every rank, and of a fixed size.
 *
 * The first and the last step hold the field's and the spectrum's tilings. Between them come as few
 * of the library's own as leave each line a step that holds its axis whole. Of those, rank r * C +
 * c of an R x C process grid holds
 *
 *                x        y        z
 *     field      all      part r   part c
 *     middle     part r   all      part c     (the field again if R is 1)
 *     spectrum   part r   part c   all
 */
#ifndef FTBENCH_ROUTE_H
#define FTBENCH_ROUTE_H

#include "geometry/step.h"

typedef struct {
    Line lines[AXES];        /* only x can be real */
    Element element;         /* of the spectrum */
    const Box *boxes[SIDES]; /* by rank, or NULL to leave that side to the library */
    bool natural;            /* the library's spectrum is split as its field is */
    bool needs_planes;       /* the engine takes no strips */
    int process_rows, process_columns;
} Geometry;

Grid grid_on(const Geometry *geometry, Side side);

static inline int64_t spectrum_bytes(const Geometry *geometry) {
    return grid_elements(grid_on(geometry, SPECTRUM)) * element_bytes(geometry->element);
}

/* Whether the grid is one plane, whose strips are then the units. */
bool has_strips(const Geometry *geometry);

/* Lists the forward steps and then the inverse ones. Returns how many a direction has, which is 2
 * or more: so the input is read before the output is written, and both can be one array. */
int list_steps(const Geometry *geometry, Step steps[MOST_PLAN_STEPS]);

/* 1 while every rank gets a plane, and with strips a row of the process grid for each rank. Else
 * the R that makes the largest share smallest, and of equals the squarest grid, which has the
 * fewest messages. With `node_ranks`, a grid whose rows are the nodes comes first among equals,
 * since one of its reshapes stays within them. */
int choose_process_rows(const Geometry *geometry, int ranks, int node_ranks);

#endif
