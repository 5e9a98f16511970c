#ifndef FTBENCH_BOX_H
#define FTBENCH_BOX_H

#include "geometry/grid.h"
#include "geometry/range.h"

typedef struct {
    Range on[AXES];
} Box;

static inline Box box_of_grid(Grid grid) {
    return (Box){{{0, grid.n[X]}, {0, grid.n[Y]}, {0, grid.n[Z]}}};
}

static inline Box box_intersection(Box a, Box b) {
    return (Box){{range_intersection(a.on[X], b.on[X]), range_intersection(a.on[Y], b.on[Y]),
                  range_intersection(a.on[Z], b.on[Z])}};
}

static inline int64_t box_volume(Box box) {
    return box.on[X].count * box.on[Y].count * box.on[Z].count;
}

static inline bool same_shape(Box a, Box b) {
    return a.on[X].count == b.on[X].count && a.on[Y].count == b.on[Y].count &&
           a.on[Z].count == b.on[Z].count;
}

#endif
