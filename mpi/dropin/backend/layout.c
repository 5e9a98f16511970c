#include "layout.h"

#include "base/integers.h"
#include "geometry/grid.h"
#include "geometry/line.h"

#include <stdio.h>

/* The flags of fftw3-mpi.h, which a back end is built without. */
enum { SCRAMBLED = 3 << 27, TRANSPOSED_IN = 1 << 29, TRANSPOSED_OUT = 1 << 30 };

/* A back end has only the vector kernels, whose rows must fill a vector and fit a table. */
enum { FEWEST_VALUES = 4, MOST_VALUES = 1 << 20 };

enum { NO_KIND = -1 };

static int kind_of(const Request *request, int dimension) {
    if (request->family != REAL_TO_REAL)
        return request->family == TRANSPOSE ? UNTOUCHED : FOURIER;
    static const int kinds[] = {
        [FFTW_R2HC] = NO_KIND,     [FFTW_HC2R] = NO_KIND,     [FFTW_DHT] = NO_KIND,
        [FFTW_REDFT00] = COSINE_1, [FFTW_REDFT10] = COSINE_2, [FFTW_REDFT01] = COSINE_3,
        [FFTW_REDFT11] = COSINE_4, [FFTW_RODFT00] = SINE_1,   [FFTW_RODFT10] = SINE_2,
        [FFTW_RODFT01] = SINE_3,   [FFTW_RODFT11] = SINE_4};
    unsigned kind = ((const fftw_r2r_kind *)request->kinds)[dimension];
    return kind < (unsigned)COUNT_OF(kinds) ? kinds[kind] : NO_KIND;
}

/* Where FFTW has no direction, any rule will do that tells the two plans of a pair apart. */
bool is_backward(const Request *request) {
    bool swaps_in = request->flags & TRANSPOSED_IN;
    bool swaps_out = request->flags & TRANSPOSED_OUT;
    if (request->family == TRANSPOSE)
        return request->n[0] < request->n[1];
    if (request->family != REAL_TO_REAL)
        return request->family == COMPLEX_TO_REAL ||
               (request->family == COMPLEX && request->sign == FFTW_BACKWARD);
    for (int i = 0; swaps_in == swaps_out && i < request->dimensions; i++) {
        int kind = kind_of(request, i);
        if (kind != NO_KIND && (int)inverse_kind(kind) != kind)
            return (int)inverse_kind(kind) < kind;
    }
    return swaps_in && !swaps_out;
}

static const char *obstacle_in(const Request *request) {
    if (request->dimensions < 2 || request->dimensions > 3)
        return "only 2D and 3D plans are served";
    if (request->howmany < 1)
        return "its howmany is out of range";
    if (request->in_block < 0 || request->out_block < 0 || request->flags & SCRAMBLED ||
        (request->family == COMPLEX && request->sign != FFTW_FORWARD && !is_backward(request)))
        return "a block, the sign or a flag is out of range";
    if (!request->fftw.threads)
        return "FFTW before 3.3.9 cannot tell its number of threads";
    for (int i = 0; i < request->dimensions; i++) {
        if (request->n[i] < FEWEST_VALUES) /* and FFTW drops an axis of 1 before it transposes */
            return "an axis has fewer than 4 points";
        if (kind_of(request, i) == NO_KIND)
            return "halfcomplex and Hartley transforms are not served";
        if (request->n[i] > MOST_VALUES / request->howmany)
            return "an axis has more than 2^20 values";
    }
    return NULL;
}

static bool is_halved(const FftwLayout *layout) {
    return layout->is_real && layout->kinds[0] == FOURIER;
}

static int64_t spectrum_length_of(const FftwLayout *layout, int64_t dimension) {
    int64_t n = layout->n[dimension];
    return is_halved(layout) && dimension == layout->dimensions - 1 ? n / 2 + 1 : n;
}

static int64_t block_for(int64_t asked, int64_t length, int ranks) {
    return asked ? min64(asked, length) : ceil_div(length, ranks);
}

const char *layout_read(FftwLayout *layout, const Request *request, int ranks) {
    *layout = (FftwLayout){0};
    const char *obstacle = obstacle_in(request);
    if (obstacle)
        return obstacle;
    bool backward = is_backward(request);
    bool swaps_in = request->flags & TRANSPOSED_IN;
    bool swaps_out = request->flags & TRANSPOSED_OUT;
    bool swaps_field = backward ? swaps_out : swaps_in;
    *layout = (FftwLayout){.dimensions = request->dimensions,
                           .is_transposed = swaps_in != swaps_out,
                           .is_real = request->family != COMPLEX,
                           .components = request->howmany,
                           .real_bytes = request->fftw.real_bytes,
                           .threads = request->fftw.threads};
    if (request->family == TRANSPOSE) { /* whose flags swap the axes within each rank's part */
        layout->is_transposed = true;
        layout->turns_field = swaps_field;
        layout->turns_spectrum = backward ? swaps_in : swaps_out;
        swaps_field = backward;
    }
    for (int i = 0; i < request->dimensions; i++) {
        int dimension = swaps_field && i < 2 ? 1 - i : i;
        LineKind kind = kind_of(request, dimension);
        layout->n[i] = request->n[dimension];
        layout->kinds[i] = backward ? inverse_kind(kind) : kind;
    }
    if (is_halved(layout) && swaps_field)
        return "a real array cannot be transposed";
    int64_t split = spectrum_length_of(layout, layout->is_transposed);
    layout->field_block =
        block_for(backward ? request->out_block : request->in_block, layout->n[0], ranks);
    layout->spectrum_block =
        block_for(backward ? request->in_block : request->out_block, split, ranks);
    bool covers =
        layout->field_block * ranks >= layout->n[0] && layout->spectrum_block * ranks >= split;
    return covers ? NULL : "its blocks need more ranks than there are";
}

/* On one and two ranks, FFTW's measured plans often win outside these limits. */
const char *doubt_about_speed(const FftwLayout *layout, int ranks) {
    enum { SHORTEST_AXIS = 16, FEWEST = 16000, FEWEST_ALONE = 200000, FEWEST_TRANSPOSED = 2000000 };
    enum { MOST_SLENDER = 32 };
    if (layout->dimensions == 2 &&
        max64(layout->n[0], layout->n[1]) > MOST_SLENDER * min64(layout->n[0], layout->n[1]))
        return "FFTW may be faster where one of two axes is over 32 times as long as the other";
    int64_t values = layout->components;
    for (int i = 0; i < layout->dimensions; i++) {
        if (layout->n[i] < SHORTEST_AXIS)
            return "FFTW may be faster where an axis has fewer than 16 points";
        if (__builtin_mul_overflow(values, layout->n[i], &values))
            values = INT64_MAX;
    }
    values /= ranks * layout->threads;
    if (layout->kinds[0] == UNTOUCHED && (ranks == 1 || values < FEWEST_TRANSPOSED))
        return "FFTW may be faster for a transpose on one rank, or of under 2000000 values a "
               "thread";
    if (values < FEWEST)
        return "FFTW may be faster with fewer than 16000 values a thread";
    bool suits_fftw =
        ranks == 1 || layout->threads > 1 || (!layout->is_real && layout->components > 1);
    if (suits_fftw && values < FEWEST_ALONE)
        return "FFTW may be faster for such a plan with fewer than 200000 values a thread";
    return NULL;
}

static void keep_block(ftb_box *box, Axis axis, int64_t block, int rank) {
    box->start[axis] = min64(block * rank, box->count[axis]);
    box->count[axis] = min64(block, box->count[axis] - box->start[axis]);
}

/* `order` goes from the fastest axis to the slowest. The rank has a block of `split`. */
static ftb_box block_of(const FftwLayout *layout, const int64_t *sizes, const Axis *order,
                        int64_t row, Axis split, int64_t block, int rank) {
    ftb_box box = {.count = {sizes[X], sizes[Y], sizes[Z]}, .elements = layout->components};
    keep_block(&box, split, block, rank);
    for (int i = 0; i < AXES; i++) {
        box.stride[order[i]] = box.elements;
        box.elements *= order[i] == X && split != X ? row : box.count[order[i]];
    }
    return box;
}

Problem problem_of(const FftwLayout *layout, int rank) {
    static const Axis natural[] = {X, Y, Z}, y_slowest[] = {X, Z, Y}, x_slowest[] = {Y, Z, X};
    int64_t last = layout->dimensions - 1;
    int64_t row = spectrum_length_of(layout, last);
    int64_t modes[AXES] = {row, last == 2 ? layout->n[1] : 1, layout->n[0]};
    const Axis *order = !layout->is_transposed ? natural : last == 2 ? y_slowest : x_slowest;
    Problem problem = {.sizes = {layout->n[last], modes[Y], modes[Z]}};
    problem.field = block_of(layout, problem.sizes, layout->turns_field ? x_slowest : natural,
                             is_halved(layout) ? 2 * row : row, Z, layout->field_block, rank);
    problem.spectrum = block_of(layout, modes, layout->turns_spectrum ? natural : order, row,
                                order[2], layout->spectrum_block, rank);
    problem.field_bytes = problem.field.elements * layout->real_bytes * (layout->is_real ? 1 : 2);
    problem.spectrum_bytes =
        problem.spectrum.elements * layout->real_bytes * (layout->kinds[0] == FOURIER ? 2 : 1);
    snprintf(problem.kinds, sizeof problem.kinds, "%s,%s,%s", kind_word(layout->kinds[last]),
             kind_word(last == 2 ? layout->kinds[1] : UNTOUCHED), kind_word(layout->kinds[0]));
    return problem;
}
