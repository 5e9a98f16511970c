#include "nas/projection.h"

#include "base/scramble.h"
#include "runtime/allocate.h"

#include <math.h>
#include <stdlib.h>

/* Modes that have decayed below this cannot change a double. */
#define NEGLIGIBLE 1e-20

static Complex turn(double fraction) {
    return (Complex){cos(2 * M_PI * fraction), sin(2 * M_PI * fraction)};
}

static void add_product(Complex *sum, Complex a, Complex b) {
    sum->re += a.re * b.re - a.im * b.im;
    sum->im += a.re * b.im + a.im * b.re;
}

static Weights zero_weights(Grid grid) {
    Weights weights;
    for (int axis = 0; axis < AXES; axis++)
        weights.along[axis] = allocate(grid.n[axis], sizeof(Complex));
    return weights;
}

Weights weights_everywhere(Grid grid) {
    Weights weights = zero_weights(grid);
    for (int axis = 0; axis < AXES; axis++)
        for (int64_t i = 0; i < grid.n[axis]; i++)
            weights.along[axis][i] = turn((double)scramble((uint64_t)(i * AXES + axis)) * 0x1p-64);
    return weights;
}

Weights weights_at_point(Grid grid, const int64_t point[AXES]) {
    Weights weights = zero_weights(grid);
    for (int axis = 0; axis < AXES; axis++)
        weights.along[axis][point[axis]].re = 1;
    return weights;
}

/* w'(j) = 1/n sum_k decay(k) e(-kj/n) sum_i w(i) e(ki/n), summed directly. */
static Complex *diffused(const Complex *weights, int64_t n, int64_t iteration) {
    Complex *roots = allocate(n, sizeof *roots);
    Complex *result = allocate(n, sizeof *result);
    for (int64_t i = 0; i < n; i++)
        roots[i] = turn((double)i / (double)n);
    for (int64_t k = 0; k < n; k++) {
        double decay = decay_factor(k, n, iteration);
        if (decay < NEGLIGIBLE)
            continue;
        Complex mode = {0, 0};
        for (int64_t i = 0, root = 0; i < n; i++, root += root + k < n ? k : k - n)
            add_product(&mode, weights[i], roots[root]);
        mode = (Complex){mode.re * decay / (double)n, mode.im * decay / (double)n};
        for (int64_t j = 0, root = 0; j < n; j++, root -= root < k ? k - n : k)
            add_product(&result[j], mode, roots[root]);
    }
    free(roots);
    return result;
}

void weights_diffuse(Weights *weights, Grid grid, int64_t iteration) {
    for (int axis = 0; axis < AXES; axis++) {
        Complex *result = diffused(weights->along[axis], grid.n[axis], iteration);
        free(weights->along[axis]);
        weights->along[axis] = result;
    }
}

void weights_destroy(Weights *weights) {
    for (int axis = 0; axis < AXES; axis++)
        free(weights->along[axis]);
}

static Complex dot(const Complex *a, const Complex *b, int64_t count) {
    Complex sum = {0, 0};
    for (int64_t i = 0; i < count; i++)
        add_product(&sum, a[i], b[i]);
    return sum;
}

/* Summing axis by axis keeps rounding small even for class F. */
void project(const Field *field, const Weights *weights, int count, Complex *sums) {
    int64_t width = field->grid.n[X];
    int64_t together = field_rows_at_once(field);
    Complex *rows = allocate(together * width, sizeof *rows);
    Complex *plane_sums = allocate(count, sizeof *plane_sums);
    for (int i = 0; i < count; i++)
        sums[i] = (Complex){0, 0};
    for (int64_t z = field->z.start; z < field->z.start + field->z.count; z++) {
        for (int64_t y = field->y.start; y < field->y.start + field->y.count; y++) {
            int64_t row = (y - field->y.start) % together;
            if (row == 0)
                field_read_rows(field, y, z, rows);
            for (int i = 0; i < count; i++)
                add_product(&plane_sums[i], weights[i].along[Y][y],
                            dot(rows + row * width, weights[i].along[X], width));
        }
        for (int i = 0; i < count; i++) {
            add_product(&sums[i], weights[i].along[Z][z], plane_sums[i]);
            plane_sums[i] = (Complex){0, 0};
        }
    }
    free(plane_sums);
    free(rows);
}

static void read_input(const Field *field, const int64_t first[AXES], int64_t count,
                       Complex *values) {
    generate_input(first[X] + field->grid.n[X] * (first[Y] + field->grid.n[Y] * first[Z]), count,
                   values);
}

Field input_field(const Field *field) {
    return (Field){.grid = field->grid, .y = field->y, .z = field->z, .read = read_input};
}
