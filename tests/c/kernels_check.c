/* One build of the vector kernels against a direct DFT, for the lengths FIRST, FIRST + STEP, ... up
 * to LAST that they serve. It needs no FFTW or MPI, so it can be cross-compiled and run in an
 * emulator. Prints the lengths that have all kinds of kernel, and then the largest error. */
#include "base/integers.h"
#include "engine/real.h"
#include "engine/vector/vector.h"
#include "nas/elements.h"
#include "runtime/allocate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 19 }; /* transforms, so that the last tile or bundle is ragged */

typedef enum { COLUMNS, SCALED_COLUMNS, ROWS, REAL_ROWS, KINDS } Kind;

/* Element i of transform t is at t * across + i * along. */
typedef struct {
    int64_t n, across, along;
    Kind kind;
    bool inverse;
    Real *before, *after;
    double *factors;
} Case;

static Complex element(const Case *c, bool of_output, int64_t t, int64_t i) {
    const Real *line = (of_output ? c->after : c->before) + 2 * t * c->across;
    if (c->kind == REAL_ROWS && of_output == c->inverse)
        return (Complex){line[i], 0};
    if (c->kind == REAL_ROWS && 2 * i > c->n)
        return (Complex){line[2 * (c->n - i)], -line[2 * (c->n - i) + 1]};
    if (c->kind == REAL_ROWS && c->inverse && 2 * i % c->n == 0)
        return (Complex){line[2 * i], 0};
    double scale = c->kind == SCALED_COLUMNS && !of_output ? c->factors[i] * c->factors[t] / 2 : 1;
    return (Complex){line[2 * i * c->along] * scale, line[2 * i * c->along + 1] * scale};
}

static double largest_error(const Case *c) {
    int64_t n = c->n;
    Complex *roots = allocate(n, sizeof *roots);
    for (int64_t i = 0; i < n; i++) {
        double angle = (c->inverse ? 2 : -2) * M_PI * (double)i / (double)n;
        roots[i] = (Complex){cos(angle), sin(angle)};
    }
    double largest = 0;
    for (int64_t t = 0; t < COUNT; t++)
        for (int64_t k = t; k < n; k += COUNT) {
            /* Sums in double would err by more than the kernels do. */
            long double re = element(c, true, t, k).re;
            long double im = element(c, true, t, k).im;
            for (int64_t i = 0; i < n; i++) {
                Complex x = element(c, false, t, i);
                Complex w = roots[i * k % n];
                re -= x.re * w.re - x.im * w.im;
                im -= x.re * w.im + x.im * w.re;
            }
            double size = hypot((double)re, (double)im) / (double)n;
            largest = isnan(size) ? INFINITY : fmax(largest, size);
        }
    free(roots);
    return largest;
}

static void transform(Fft *fft, const Case *c) {
    char **plane = allocate(c->n, sizeof *plane);
    for (int64_t i = 0; i < c->n; i++)
        plane[i] = (char *)(c->after + 2 * i * c->along);
    RowJob jobs[COUNT];
    for (int64_t t = 0; t < COUNT; t++) {
        char *row = (char *)(c->after + 2 * t * c->across);
        jobs[t] = (RowJob){.from = row, .to = row, .stream = c->inverse, .is_far = !c->inverse};
    }
    Scale scale = {0.5, c->factors, c->factors};
    if (c->kind < ROWS)
        fft->begin_plane(fft, &(ColumnJob){plane, plane, c->kind == COLUMNS ? NULL : &scale});
    for (int64_t first = 0; first < COUNT; first += fft->at_once)
        if (c->kind < ROWS)
            fft->columns(fft, 0, first, min64(fft->at_once, COUNT - first));
        else
            fft->rows(fft, 0, jobs + first, min64(fft->at_once, COUNT - first));
    free(plane);
}

/* Negative if the kernels do not serve it. */
static double check(int64_t n, Kind kind, bool inverse) {
    FftShape shape = {.length = n,
                      .width = kind < ROWS ? COUNT : 0,
                      .inverse = inverse,
                      .halved = kind == REAL_ROWS,
                      .element = one_complex(PRECISION),
                      .threads = 1};
    if (!KERNELS_NAME.serves(shape))
        return -1;
    int64_t stored = shape.halved ? n / 2 + 1 : n;
    Case c = {.n = n,
              .across = shape.width ? 1 : stored,
              .along = shape.width ? COUNT : 1,
              .kind = kind,
              .inverse = inverse,
              .before = allocate(COUNT * stored, ELEMENT_BYTES),
              .after = allocate(COUNT * stored, ELEMENT_BYTES),
              .factors = allocate(n + COUNT, sizeof(double))};
    generate_elements(0, COUNT * stored, ELEMENT_BYTES, (char *)c.before);
    memcpy(c.after, c.before, (size_t)(COUNT * stored * ELEMENT_BYTES));
    for (int64_t i = 0; i < n + COUNT; i++)
        c.factors[i] = cos((double)i);
    Fft *fft = KERNELS_NAME.create(shape);
    transform(fft, &c);
    double error = largest_error(&c);
    fft->destroy(fft);
    free(c.factors);
    free(c.after);
    free(c.before);
    return error;
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    double largest = 0;
    for (int64_t n = strtol(argv[1], NULL, 10); n <= strtol(argv[3], NULL, 10);
         n += strtol(argv[2], NULL, 10)) {
        double least = 0;
        for (int variant = 0; variant < 2 * KINDS; variant++) {
            double error = check(n, variant / 2, variant % 2);
            largest = fmax(largest, error);
            least = fmin(least, error);
        }
        if (least == 0)
            printf("%d ", (int)n);
    }
    printf("%g\n", largest);
    return 0;
}
