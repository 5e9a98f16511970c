#include "nas/problem.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define SEED UINT64_C(314159265)
#define MULTIPLIER UINT64_C(1220703125) /* 5^13 */
#define DIFFUSIVITY 1e-6

const NasClass *nas_class_of(Grid grid) {
    for (int i = 0; i < NAS_CLASS_COUNT; i++)
        if (memcmp(&nas_classes[i].grid, &grid, sizeof grid) == 0)
            return &nas_classes[i];
    return NULL;
}

/* Products wrap at 2^64, a multiple of the generator's modulus 2^46, so the low bits are right. */
static uint64_t multiplier_power(uint64_t exponent) {
    uint64_t power = 1;
    for (uint64_t square = MULTIPLIER; exponent; exponent >>= 1, square *= square)
        if (exponent & 1)
            power *= square;
    return power;
}

static double fraction(uint64_t state) {
    return (double)(int64_t)(state & ((UINT64_C(1) << 46) - 1)) * 0x1p-46;
}

void generate_input(int64_t first, int64_t count, Complex *elements) {
    uint64_t state = SEED * multiplier_power(2 * (uint64_t)first);
    for (int64_t i = 0; i < count; i++) {
        elements[i].re = fraction(state * MULTIPLIER);
        state *= MULTIPLIER * MULTIPLIER;
        elements[i].im = fraction(state);
    }
}

KernelText input_kernel(Grid grid) {
    KernelText kernel;
    snprintf(kernel.text, sizeof kernel.text,
             "uint64_t state = %" PRIu64 ", square = %" PRIu64 ";\n"
             "for (uint64_t k = 1 + i + (y + z * %" PRId64 ") * 2 * %" PRId64
             "; k; k >>= 1, square *= square)\n"
             "    state *= k & 1 ? square : 1;\n"
             "return (Real)(state << 18 >> 18) / (Real)((uint64_t)1 << 46);",
             SEED, MULTIPLIER, grid.n[Y], grid.n[X]);
    return kernel;
}

double decay_factor(int64_t k, int64_t n, int64_t iteration) {
    int64_t wave = (k + n / 2) % n - n / 2;
    return exp(-4 * DIFFUSIVITY * M_PI * M_PI * (double)iteration * (double)wave * (double)wave);
}

void fill_decay_tables(Grid grid, int64_t iteration, double *const tables[AXES]) {
    for (int axis = 0; axis < AXES; axis++)
        for (int64_t k = 0; k < grid.n[axis]; k++)
            tables[axis][k] = decay_factor(k, grid.n[axis], iteration);
}

void checksum_point(Grid grid, int64_t j, int64_t point[AXES]) {
    point[X] = j % grid.n[X];
    point[Y] = 3 * j % grid.n[Y];
    point[Z] = 5 * j % grid.n[Z];
}

double nas_mops(Grid grid, int64_t iterations, double seconds) {
    double n = (double)grid_elements(grid);
    double per_element =
        14.8157 + 7.19641 * log(n) + (5.23518 + 7.21113 * log(n)) * (double)iterations;
    return 1e-6 * n * per_element / seconds;
}
