#ifndef FTBENCH_GRID_H
#define FTBENCH_GRID_H

#include <stdint.h>

typedef enum { X, Y, Z, AXES } Axis;

typedef struct {
    int64_t n[AXES];
} Grid;

static inline int64_t grid_elements(Grid grid) {
    return grid.n[X] * grid.n[Y] * grid.n[Z];
}

#endif
