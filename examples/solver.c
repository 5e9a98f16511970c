/* Solves Poisson's equation on a periodic cube, and compares with the exact solution. Once it has a
 * plan, a program is the same on every transport. */
#include "solver.h"

#include <math.h>

const int64_t sizes[3] = {128, 48, 30};

static double exact(double x, double y, double z) {
    return sin(x) * cos(2 * y) * sin(3 * z) + cos(4 * x + y - 2 * z);
}

/* Its Laplacian. */
static double source(double x, double y, double z) {
    return -14 * sin(x) * cos(2 * y) * sin(3 * z) - 21 * cos(4 * x + y - 2 * z);
}

static double sample(double (*function)(double, double, double), ftb_box box, int64_t i, int64_t j,
                     int64_t k) {
    return function(2 * M_PI * (double)(box.start[0] + i) / (double)sizes[0],
                    2 * M_PI * (double)(box.start[1] + j) / (double)sizes[1],
                    2 * M_PI * (double)(box.start[2] + k) / (double)sizes[2]);
}

static int64_t place(ftb_box box, int64_t i, int64_t j, int64_t k) {
    return i * box.stride[0] + j * box.stride[1] + k * box.stride[2];
}

static double wave_squared(ftb_box box, int axis, int64_t i) {
    int64_t index = box.start[axis] + i;
    int64_t wave = 2 * index <= sizes[axis] ? index : index - sizes[axis];
    return (double)(wave * wave);
}

#define FOR_EACH_POINT(box)                                                                        \
    for (int64_t k = 0; k < (box).count[2]; k++)                                                   \
        for (int64_t j = 0; j < (box).count[1]; j++)                                               \
            for (int64_t i = 0; i < (box).count[0]; i++)

/* In place, where the spectrum is pairs of doubles. */
double solve_poisson(ftb_plan *plan, double *u) {
    ftb_box field = ftb_field_box(plan);
    ftb_box spectrum = ftb_spectrum_box(plan);
    FOR_EACH_POINT(field) {
        u[place(field, i, j, k)] = sample(source, field, i, j, k);
    }
    if (ftb_forward(plan, u, u) != FTB_OK)
        return INFINITY;
    FOR_EACH_POINT(spectrum) {
        double squared = wave_squared(spectrum, 0, i) + wave_squared(spectrum, 1, j) +
                         wave_squared(spectrum, 2, k);
        double factor = squared > 0 ? -1 / (squared * (double)(sizes[0] * sizes[1] * sizes[2])) : 0;
        u[2 * place(spectrum, i, j, k)] *= factor;
        u[2 * place(spectrum, i, j, k) + 1] *= factor;
    }
    if (ftb_backward(plan, u, u) != FTB_OK)
        return INFINITY;
    double largest = 0;
    FOR_EACH_POINT(field) {
        double error = fabs(u[place(field, i, j, k)] - sample(exact, field, i, j, k));
        largest = isnan(error) ? INFINITY : fmax(largest, error);
    }
    return largest;
}
