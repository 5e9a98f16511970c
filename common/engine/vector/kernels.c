/* The vector engine: FFTs of lengths 2^a 3^b 5^c, with real and imaginary parts in vectors of their
 * own. Make compiles this file for each vector width and precision. */
#include "base/clock.h"
#include "base/memory.h"
#include "engine/vector/columns.h"
#include "engine/vector/rows.h"
#include "engine/vector/vector.h"

/* The last stage has radix 8 or 16. Columns need a first stage too, and rows whole squares to
 * transpose. */
static bool serves(FftShape shape) {
    int64_t multiple = shape.width ? 32 : SPLIT * SPLIT * (shape.real ? 2 : 1);
    int64_t rest = shape.length / multiple;
    for (int prime = 2; prime <= 5; prime++)
        while (rest && rest % prime == 0)
            rest /= prime;
    return shape.length % multiple == 0 && rest == 1;
}

static Fft *create(FftShape shape) {
    return shape.width ? create_columns(shape) : create_rows(shape);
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
