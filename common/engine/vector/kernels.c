/* The vector engine: FFTs, and cosine and sine transforms, with real and imaginary parts in vectors
 * of their own. Make compiles this file for each vector width and precision. */
#include "base/memory.h"
#include "engine/vector/columns.h"
#include "engine/vector/component_rows.h"
#include "engine/vector/lane_rows.h"
#include "engine/vector/real_columns.h"
#include "engine/vector/rows.h"
#include "engine/vector/vector.h"
#include "machine/clock.h"

/* Places in a work buffer are 32-bit bytes. */
enum { LONGEST_LINE = 1 << 23 };

static bool serves(FftShape shape) {
    int64_t points = shape.kind == FOURIER ? shape.length : fft_length(shape) + shape.length;
    if (shape.width)
        return points <= LONGEST_LINE;
    return (points + (shape.element.components > 1 ? LARGEST_RADIX : 0)) *
                   shape.element.components <=
               LONGEST_LINE &&
           serves_lane_rows(shape);
}

static Fft *create(FftShape shape) {
    if (shape.width)
        return shape.kind == FOURIER ? create_columns(shape) : create_real_columns(shape);
    if (has_components_in_lanes(shape, VECTOR_BITS))
        return create_component_rows(shape);
    /* A row in each lane is faster for as long as they fit L1, and real ones a little longer. */
    bool fits = shape.length * sizeof(Lanes) < (shape.halved ? 64 : 32) * KIB &&
                !(shape.halved && shape.stay_apart);
    return serves_rows(shape) && !fits ? create_rows(shape) : create_lane_rows(shape);
}

/* Independent chains of multiply-adds, enough to fill the pipelines. */
static double peak_flops(void) {
    enum { CHAINS = 12, STEPS = 200000 };
    static volatile Real opaque = 0.5F;
    Real factor = opaque;
    Vector chains[CHAINS];
    UNROLLED for (int i = 0; i < CHAINS; i++) chains[i] = (Vector){0} + (Real)i;
    double start = clock_seconds();
    for (int step = 0; step < STEPS; step++)
        UNROLLED for (int i = 0; i < CHAINS; i++) chains[i] = chains[i] * factor + factor;
    UNROLLED for (int i = 1; i < CHAINS; i++) chains[0] += chains[i];
    volatile Vector result = chains[0];
    (void)result;
    return 2.0 * sizeof(Vector) / sizeof(Real) * CHAINS * STEPS / (clock_seconds() - start);
}

const VectorKernels KERNELS_NAME = {serves, create, peak_flops};
