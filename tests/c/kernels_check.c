/* One build of the vector kernels against a direct DFT. It needs no FFTW or MPI, so it can be
 * cross-compiled and run in an emulator. Prints the largest error. */
#include "engine/real.h"
#include "engine/vector/vector.h"
#include "nas/elements.h"
#include "runtime/allocate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 7 }; /* transforms, so that some lanes stay idle */

/* Element i of transform t is at t * across + i * along. */
static double largest_error(const Complex *input, const Complex *output, int64_t n, int64_t across,
                            int64_t along, bool inverse) {
    double largest = 0;
    for (int64_t t = 0; t < COUNT; t++)
        for (int64_t k = t; k < n; k += 5) {
            /* Sums in double would err by more than the kernels do. */
            long double re = output[t * across + k * along].re;
            long double im = output[t * across + k * along].im;
            for (int64_t i = 0; i < n; i++) {
                Complex x = input[t * across + i * along];
                double angle = (inverse ? 2 : -2) * M_PI * (double)(i * k % n) / (double)n;
                re -= x.re * cos(angle) - x.im * sin(angle);
                im -= x.re * sin(angle) + x.im * cos(angle);
            }
            double size = hypot((double)re, (double)im) / (double)n;
            largest = isnan(size) ? INFINITY : fmax(largest, size);
        }
    return largest;
}

static double check(int64_t n, bool rows, bool inverse) {
    char *data = allocate(COUNT * n, ELEMENT_BYTES);
    char **plane = allocate(n, sizeof *plane);
    Complex *values = allocate(2 * n * COUNT, sizeof *values);
    generate_elements(0, COUNT * n, ELEMENT_BYTES, data);
    widen_elements(memcpy(values, data, (size_t)(COUNT * n * ELEMENT_BYTES)), COUNT * n,
                   ELEMENT_BYTES);
    RowJob jobs[COUNT];
    for (int64_t i = 0; i < COUNT; i++)
        jobs[i] = (RowJob){data + i * n * ELEMENT_BYTES, data + i * n * ELEMENT_BYTES, inverse};
    for (int64_t i = 0; i < n; i++)
        plane[i] = data + i * COUNT * ELEMENT_BYTES;
    Fft *fft = KERNELS_NAME.create((FftShape){.length = n,
                                              .width = rows ? 0 : COUNT,
                                              .inverse = inverse,
                                              .element_bytes = ELEMENT_BYTES,
                                              .threads = 1});
    if (!rows)
        fft->begin_plane(fft, &(ColumnJob){plane, plane, NULL});
    for (int64_t first = 0; first < COUNT; first += fft->block) {
        int64_t count = COUNT - first < fft->block ? COUNT - first : fft->block;
        if (rows)
            fft->rows(fft, 0, jobs + first, count);
        else
            fft->columns(fft, 0, first, count);
    }
    widen_elements(memcpy(values + COUNT * n, data, (size_t)(COUNT * n * ELEMENT_BYTES)), COUNT * n,
                   ELEMENT_BYTES);
    double error =
        largest_error(values, values + COUNT * n, n, rows ? n : 1, rows ? 1 : COUNT, inverse);
    fft->destroy(fft);
    free(values);
    free(plane);
    free(data);
    return error;
}

int main(void) {
    double largest = 0;
    for (int64_t n = 64; n <= 384; n += 64)
        for (int variant = 0; variant < 4; variant++)
            largest = fmax(largest, check(n, variant & 1, variant & 2));
    printf("%g\n", largest);
    return 0;
}
