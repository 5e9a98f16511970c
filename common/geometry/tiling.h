/* Which box each rank holds. */
#ifndef FTBENCH_TILING_H
#define FTBENCH_TILING_H

#include "geometry/box.h"

/* A regular tiling gives rank r * columns + c part r of one axis and part c of another. A listed
 * one has a box for each rank. Both stretch with the grid along the axes that they hold whole. */
typedef struct {
    int rows, columns;
    Axis by_row, by_column;
    const Box *listed;
    bool whole[AXES];
} Tiling;

Tiling regular_tiling(int rows, int columns, Axis by_row, Axis by_column);

/* If the boxes are those of `usual`, the result is that tiling. */
Tiling listed_tiling(const Box *boxes, Grid grid, Tiling usual);

static inline int tiling_ranks(const Tiling *tiling) {
    return tiling->rows * tiling->columns;
}

Box tiling_box(const Tiling *tiling, Grid grid, int rank);

int64_t largest_volume(const Tiling *tiling, Grid grid);

/* The first other rank whose box meets that of `rank`, or -1. */
int first_overlap(const Box *boxes, int ranks, int rank);

/* Whether boxes that do not overlap leave out a point of the grid, and if so the first one. */
bool find_gap(const Box *boxes, int ranks, Grid grid, int64_t point[AXES]);

/* A tiling, and how a rank works through its box. A unit has rows along x, one after another along
 * `down`, and the units follow each other along `across`. If that is the third axis, a unit is a
 * plane. If it is `down` or x, the box has only one plane, and a unit is a strip of it. */
typedef struct {
    Tiling tiling;
    Axis down, across;
    int64_t thickness; /* along `across`; the last unit may have less */
} Slicing;

static inline Axis third_axis(Axis down) {
    return down == Y ? Z : Y;
}

static inline bool has_planes(const Slicing *slicing) {
    return slicing->across == third_axis(slicing->down);
}

static inline int64_t unit_count(const Slicing *slicing, Box box) {
    return box_volume(box) ? ceil_div(box.on[slicing->across].count, slicing->thickness) : 0;
}

/* Along one axis. Boxes that are copied and changed stall the processor, which small units feel. */
static inline Range unit_range(const Slicing *slicing, const Box *box, int64_t unit, Axis axis) {
    Range all = box->on[axis];
    if (axis != slicing->across)
        return all;
    return range_intersection(all,
                              (Range){all.start + unit * slicing->thickness, slicing->thickness});
}

static inline Box unit_of(const Slicing *slicing, Box box, int64_t unit) {
    return (Box){{unit_range(slicing, &box, unit, X), unit_range(slicing, &box, unit, Y),
                  unit_range(slicing, &box, unit, Z)}};
}

#endif
