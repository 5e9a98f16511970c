#include "trial.h"

#include "runtime/allocate.h"
#include "runtime/statistics.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>

enum { MOST_PAIRS = 200, MEAN = 8 };
#define STEADY_SECONDS 0.04

/* The field is a product of one such wave along each axis, so it has only the lowest modes. */
static double wave(int64_t index, int64_t n) {
    return n > 2 ? 2 + sin(1 + 2 * M_PI * (double)index / (double)n) : 2;
}

/* Of point j in mode 0, as FFTW's manual defines the kinds. */
static double weight(LineKind kind, double j, double n) {
    switch (kind) {
    case FOURIER:
        return 1;
    case COSINE_1:
        return j == 0 || j == n - 1 ? 1 : 2;
    case COSINE_2:
        return 2;
    case COSINE_3:
        return j == 0 ? 1 : 2 * cos(M_PI * j / (2 * n));
    case COSINE_4:
        return 2 * cos(M_PI * (j + 0.5) / (2 * n));
    case SINE_1:
        return 2 * sin(M_PI * (j + 1) / (n + 1));
    case SINE_2:
        return 2 * sin(M_PI * (j + 0.5) / n);
    case SINE_3:
        return j == n - 1 ? 1 : 2 * sin(M_PI * (j + 1) / (2 * n));
    case SINE_4:
        return 2 * sin(M_PI * (j + 0.5) / (2 * n));
    case UNTOUCHED:
        break;
    }
    return j == 0;
}

static double mode_0(const Problem *problem) {
    double product = dimensions_of(problem) == 2 ? wave(0, 1) : 1;
    for (int axis = 0; axis < dimensions_of(problem); axis++) {
        int64_t n = problem->grid.n[axis];
        double sum = 0;
        for (int64_t j = 0; j < n; j++)
            sum += wave(j, n) * weight(problem->kind, (double)j, (double)n);
        product *= sum;
    }
    return product;
}

/* What a pair of transforms multiplies by. */
static double gain_of(const Problem *problem) {
    LineKind kind = problem->kind;
    double gain = 1;
    for (int axis = 0; kind != UNTOUCHED && axis < dimensions_of(problem); axis++) {
        double n = (double)problem->grid.n[axis];
        gain *= kind == FOURIER ? n : 2 * (n + (kind == SINE_1) - (kind == COSINE_1));
    }
    return gain;
}

/* Fills the field, or returns how far it is from the gain times what it was filled with. */
static double visit_field(const Problem *problem, const ftb_box *box, bool fills) {
    const int64_t *n = problem->grid.n;
    int parts = problem->real ? 1 : 2;
    int64_t in_point = (int64_t)parts * problem->components;
    int64_t width = in_point * box->count[X];
    double *along_x = allocate(width, sizeof *along_x);
    for (int64_t i = 0; i < width; i++)
        along_x[i] = wave(box->start[X] + i / in_point, n[X]) *
                     (1 - (double)(i % in_point) / (double)in_point / 2);
    double error = 0;
    double undo = 1 / gain_of(problem);
    for (int64_t z = 0; z < box->count[Z]; z++)
        for (int64_t y = 0; y < box->count[Y]; y++) {
            double *row = problem->field + parts * (y * box->stride[Y] + z * box->stride[Z]);
            double factor = wave(box->start[Y] + y, n[Y]) * wave(box->start[Z] + z, n[Z]);
            for (int64_t i = 0; fills && i < width; i++)
                row[i] = factor * along_x[i];
            for (int64_t i = 0; !fills && i < width; i++) {
                double off = fabs(row[i] * undo - factor * along_x[i]) / MEAN;
                error = isnan(off) ? INFINITY : fmax(error, off);
            }
        }
    free(along_x);
    return error;
}

static double largest(double value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

double error_of_pair(const Problem *problem, Contender *contender) {
    visit_field(problem, &contender->field, true);
    contender->forward(contender);
    double error = contender->mode_0 ? fabs(*contender->mode_0 / mode_0(problem) - 1) : 0;
    contender->backward(contender);
    return largest(isnan(error) ? INFINITY
                                : fmax(error, visit_field(problem, &contender->field, false)));
}

double seconds_of_pair(const Problem *problem, Contender *contender) {
    double seconds[MOST_PAIRS];
    int count = 0;
    for (double spent = 0; spent < STEADY_SECONDS && count < MOST_PAIRS;
         spent += seconds[count++]) {
        visit_field(problem, &contender->field, true);
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        contender->forward(contender);
        contender->backward(contender);
        seconds[count] = largest(MPI_Wtime() - start);
    }
    return median(seconds, count);
}
