/* The NAS FT problem: its classes, input, decay, checksum points and rate. */
#ifndef FTBENCH_PROBLEM_H
#define FTBENCH_PROBLEM_H

#include "geometry/grid.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double re, im;
} Complex;

typedef struct {
    const char *name;
    Grid grid;
    int64_t iterations;
    const Complex *checksums;
} NasClass;

/* S, W, and A to F. */
enum { NAS_CLASS_COUNT = 8, CHECKSUM_POINTS = 1024 };
extern const NasClass nas_classes[NAS_CLASS_COUNT];

/* The class that has this grid, or NULL. */
const NasClass *nas_class_of(Grid grid);

/* The input's elements from linear index `first` on. */
void generate_input(int64_t first, int64_t count, Complex *elements);

typedef struct {
    char text[512];
} KernelText;

/* The same generator, as the library's option input_kernel takes it. */
KernelText input_kernel(Grid grid);

/* What mode k of an axis of length n is multiplied by at `iteration`. */
double decay_factor(int64_t k, int64_t n, int64_t iteration);

void fill_decay_tables(Grid grid, int64_t iteration, double *const tables[AXES]);

/* Point j of the checksum, for j from 1 to CHECKSUM_POINTS. */
void checksum_point(Grid grid, int64_t j, int64_t point[AXES]);

double nas_mops(Grid grid, int64_t iterations, double seconds);

#endif
