/* A rank's part of the field, whatever its layout: whole rows, for a range of y and z. */
#ifndef FTBENCH_FIELD_H
#define FTBENCH_FIELD_H

#include "geometry/range.h"
#include "nas/problem.h"

typedef struct Field Field;
struct Field {
    Grid grid;
    Range y, z;
    /* `count` elements along x from the point `first`, which this rank holds. */
    void (*read)(const Field *field, const int64_t first[AXES], int64_t count, Complex *values);
    /* The same for single points, of three indices each. NULL if `read` does as well. */
    void (*sample)(const Field *field, int64_t count, const int64_t *points, Complex *values);
    const void *state;
};

static inline void field_read_row(const Field *field, int64_t y, int64_t z, Complex *row) {
    field->read(field, (int64_t[]){0, y, z}, field->grid.n[X], row);
}

#endif
