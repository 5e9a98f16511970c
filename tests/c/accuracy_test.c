/* accuracy_test LENGTH...: every kind of line at every vector width and precision, against direct
 * sums in long double. Its error may be at most 3 times FFTW's. Prints the largest such ratio. */
#include "base/integers.h"
#include "base/scramble.h"
#include "check.h"
#include "engine/choice.h"
#include "runtime/allocate.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { COUNT = 19, SAMPLES = 256, TURN = 8 }; /* so many points make the last tile ragged */

/* Real `part` of value `component` of point i of transform t is at t * across + i * along + ... */
typedef struct {
    FftShape shape;
    int64_t stored; /* complex numbers in a component of a transform */
    long double *input;
    long double *cosines; /* of TURN * fft_length parts of a turn */
} Case;

static bool is_real(const Case *c, bool of_output) {
    return c->shape.halved ? of_output == c->shape.inverse : !c->shape.element.is_complex;
}

static int64_t place_of(const Case *c, bool of_output, int64_t t, int64_t i, int component) {
    int64_t components = c->shape.element.components;
    int reals = is_real(c, of_output) ? 1 : 2;
    if (c->shape.width)
        return 2 * i * c->shape.width + (t * components + component) * reals;
    return 2 * t * c->stored * components + (i * components + component) * reals;
}

/* Of `part` in `whole` parts of a turn. */
static long double cosine(const Case *c, int64_t part, int64_t whole) {
    int64_t parts = TURN * fft_length(c->shape);
    return c->cosines[part % whole * (parts / whole)];
}

static long double sine(const Case *c, int64_t part, int64_t whole) {
    return cosine(c, 4 * part + 3 * whole, 4 * whole);
}

/* As FFTW's manual defines the kinds. */
static long double weight(const Case *c, int64_t j, int64_t k) {
    int64_t n = c->shape.length;
    switch (c->shape.inverse ? inverse_kind(c->shape.kind) : c->shape.kind) {
    case COSINE_1:
        return (j == 0 || j == n - 1 ? 1 : 2) * cosine(c, j * k, 2 * (n - 1));
    case COSINE_2:
        return 2 * cosine(c, (2 * j + 1) * k, 4 * n);
    case COSINE_3:
        return (j ? 2 : 1) * cosine(c, j * (2 * k + 1), 4 * n);
    case COSINE_4:
        return 2 * cosine(c, (2 * j + 1) * (2 * k + 1), 8 * n);
    case SINE_1:
        return 2 * sine(c, (j + 1) * (k + 1), 2 * (n + 1));
    case SINE_2:
        return 2 * cosine(c, (2 * j + 1) * (k + 1) + 3 * n, 4 * n);
    case SINE_3:
        return (j == n - 1 ? 1 : 2) * cosine(c, (j + 1) * (2 * k + 1) + 3 * n, 4 * n);
    case SINE_4:
        return 2 * cosine(c, (2 * j + 1) * (2 * k + 1) + 6 * n, 8 * n);
    default:
        return cosine(c, j * k, n);
    }
}

static void sum_directly(const Case *c, int64_t t, int component, int64_t k, long double sum[2]) {
    int64_t n = c->shape.length;
    sum[0] = sum[1] = 0;
    for (int64_t j = 0; j < n; j++) {
        bool is_half = c->shape.halved && c->shape.inverse;
        bool is_mirrored = is_half && 2 * j > n;
        const long double *x = c->input + place_of(c, false, t, is_mirrored ? n - j : j, component);
        long double im = is_real(c, false) || (is_half && 2 * j % n == 0) ? 0
                         : is_mirrored                                    ? -x[1]
                                                                          : x[1];
        long double turned =
            c->shape.kind == FOURIER ? sine(c, j * k, n) * (c->shape.inverse ? 1 : -1) : 0;
        long double straight = weight(c, j, k);
        sum[0] += x[0] * straight - im * turned;
        sum[1] += x[0] * turned + im * straight;
    }
}

static void transform(Fft *fft, const Case *c, char *array) {
    FftShape shape = c->shape;
    int real = real_bytes(shape.element.precision);
    char **rows = allocate(shape.length, sizeof *rows);
    for (int64_t i = 0; i < shape.length; i++)
        rows[i] = array + place_of(c, false, 0, i, 0) * real;
    RowJob jobs[COUNT];
    for (int64_t t = 0; t < COUNT; t++) {
        char *row = array + place_of(c, false, t, 0, 0) * real;
        jobs[t] = (RowJob){.from = row, .to = row};
    }
    if (shape.width)
        fft->begin_plane(fft, &(ColumnJob){rows, rows});
    for (int64_t first = 0, end = shape.width ? shape.width : COUNT; first < end;
         first += fft->at_once)
        if (shape.width)
            fft->columns(fft, 0, first, min64(fft->at_once, end - first));
        else
            fft->rows(fft, 0, jobs + first, min64(fft->at_once, end - first));
    free(rows);
}

/* The outputs that are compared, spread over the transforms and their components. */
typedef struct {
    int64_t place;
    long double sum[2];
} Sample;

/* The root of the mean square, relative to that of the answers. */
static double error_of(const Case *c, EngineChoice engine, const Sample *samples, int64_t count) {
    int64_t reals = 2 * (int64_t)COUNT * c->stored * c->shape.element.components;
    bool is_double = c->shape.element.precision == PRECISION_DOUBLE;
    void *array = allocate(reals, sizeof(double));
    for (int64_t i = 0; i < reals; i++)
        if (is_double)
            ((double *)array)[i] = (double)c->input[i];
        else
            ((float *)array)[i] = (float)c->input[i];
    Fft *fft = fft_create(engine, c->shape);
    CHECK(fft != NULL);
    transform(fft, c, array);
    fft->destroy(fft);
    long double off = 0;
    long double size = 0;
    for (const Sample *sample = samples; sample < samples + count; sample++)
        for (int part = 0; part < (is_real(c, true) ? 1 : 2); part++) {
            int64_t at = sample->place + part;
            long double miss =
                (is_double ? ((double *)array)[at] : ((float *)array)[at]) - sample->sum[part];
            off += miss * miss;
            size += sample->sum[part] * sample->sum[part];
        }
    free(array);
    return (double)sqrtl(off / size);
}

static double worst_ratio(FftShape shape, uint64_t *seed) {
    int64_t n = shape.length;
    int components = shape.element.components;
    int64_t parts = TURN * fft_length(shape);
    int64_t outputs = shape.halved && !shape.inverse ? n / 2 + 1 : n;
    Case c = {shape, n, allocate(2 * n * COUNT * components, sizeof(long double)),
              allocate(parts, sizeof(long double))};
    for (int64_t i = 0; i < 2 * n * COUNT * components; i++)
        c.input[i] = (float)((double)(scramble((*seed)++) >> 11) / 0x1p53 - 0.5);
    for (int64_t i = 0; i < parts; i++)
        c.cosines[i] = cosl(2 * acosl(-1) * (long double)i / (long double)parts);
    Sample samples[SAMPLES];
    for (int i = 0; i < COUNT_OF(samples); i++) {
        int64_t k = i < 2 ? i * (outputs - 1) : (int64_t)(scramble((*seed)++) % (uint64_t)outputs);
        samples[i].place = place_of(&c, true, i % COUNT, k, i % components);
        sum_directly(&c, i % COUNT, i % components, k, samples[i].sum);
    }
    double epsilon = shape.element.precision == PRECISION_DOUBLE ? DBL_EPSILON : FLT_EPSILON;
    double fftws = error_of(&c, (EngineChoice){ENGINE_FFTW}, samples, COUNT_OF(samples));
    CHECK(fftws < 10 * epsilon);
    double worst = 0;
    for (int bits = 128; bits <= widest_vector_bits(); bits *= 2) {
        /* The shortest lines are nearly exact in FFTW. */
        double ratio =
            error_of(&c, (EngineChoice){ENGINE_VECTOR, bits}, samples, COUNT_OF(samples)) /
            fmax(fftws, epsilon / 4);
        if (!(ratio <= 3))
            fprintf(stderr,
                    "length %d, kind %d, width %d, inverse %d, halved %d, %d bytes in %d "
                    "components, %d bits: %g\n",
                    (int)n, shape.kind, (int)shape.width, shape.inverse, shape.halved,
                    element_bytes(shape.element), components, bits, ratio);
        CHECK(ratio <= 3);
        worst = fmax(worst, ratio);
    }
    free(c.cosines);
    free(c.input);
    return worst;
}

int main(int argc, char **argv) {
    uint64_t seed = 30;
    double worst = 0;
    for (int i = 1; i < argc; i++)
        for (int variant = 0; variant < 2 * (UNTOUCHED + 3); variant++) {
            uint64_t bits = scramble(seed++);
            LineKind kind = (LineKind)max64(FOURIER, variant / 2 - 3);
            bool along_rows = variant % 2;
            int components = (int[]){1, 1, 1, 1, 2, 5, 17, 35}[bits >> 8 & 7];
            FftShape shape = {.length = strtol(argv[i], NULL, 10),
                              .width = along_rows ? 0 : COUNT * components,
                              .inverse = kind == FOURIER ? variant / 2 % 2 : (bits & 2) != 0,
                              .halved = along_rows && variant < 4,
                              .element = {bits & 4 || !single_precision_is_built()
                                              ? PRECISION_DOUBLE
                                              : PRECISION_SINGLE,
                                          kind == FOURIER || bits & 8, components},
                              .threads = 1,
                              .estimates = true,
                              .kind = kind,
                              .stay_apart = (bits & 48) == 0};
            if (kind != COSINE_1 || shape.length > 1)
                worst = fmax(worst, worst_ratio(shape, &seed));
        }
    printf("%.2f\n", worst);
    return 0;
}
