/* A rank's part of the field, whatever its layout: whole rows, for a range of y and z. */
#ifndef FTBENCH_FIELD_H
#define FTBENCH_FIELD_H

#include "base/integers.h"
#include "geometry/range.h"
#include "nas/problem.h"

typedef struct Field Field;
struct Field {
    Grid grid;
    Range y, z;
    /* `count` elements along x from the point `first`: part of a row, or whole rows of a plane. */
    void (*read)(const Field *field, const int64_t first[AXES], int64_t count, Complex *values);
    /* The same for single points, of three indices each. NULL if `read` does as well. */
    void (*sample)(const Field *field, int64_t count, const int64_t *points, Complex *values);
    const void *state;
};

/* Each read of a device waits for the bus, so rows are read a MiB at a time. */
static inline int64_t field_rows_at_once(const Field *field) {
    return max64(1, min64(field->y.count, MIB / (field->grid.n[X] * (int64_t)sizeof(Complex))));
}

/* Reads that many rows from y on, or those that are left. Returns their number. */
static inline int64_t field_read_rows(const Field *field, int64_t y, int64_t z, Complex *rows) {
    int64_t count = min64(field_rows_at_once(field), field->y.start + field->y.count - y);
    field->read(field, (int64_t[]){0, y, z}, count * field->grid.n[X], rows);
    return count;
}

#endif
