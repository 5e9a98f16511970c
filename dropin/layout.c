#include "layout.h"

#include "base/grid.h"
#include "base/integers.h"

#include <limits.h>
#include <stdio.h>

static const char *kind_name(int64_t kind) {
    static const char *const names[] = {
        [FFTW_REDFT00] = "dct1", [FFTW_REDFT10] = "dct2", [FFTW_REDFT01] = "dct3",
        [FFTW_REDFT11] = "dct4", [FFTW_RODFT00] = "dst1", [FFTW_RODFT10] = "dst2",
        [FFTW_RODFT01] = "dst3", [FFTW_RODFT11] = "dst4"};
    return kind >= 0 && kind < COUNT_OF(names) ? names[kind] : NULL;
}

static const char *obstacle_in(const Request *request) {
    if (request->family == TRANSPOSE)
        return "it is no transform";
    if (request->dimensions < 2 || request->dimensions > 3)
        return "only 2D and 3D plans are served";
    bool is_valid = request->howmany >= 1 && request->howmany <= INT_MAX &&
                    request->in_block >= 0 && request->out_block >= 0 &&
                    !(request->flags & (FFTW_MPI_SCRAMBLED_IN | FFTW_MPI_SCRAMBLED_OUT));
    for (int i = 0; i < request->dimensions; i++) {
        is_valid &= request->n[i] >= 1 && request->n[i] <= INT_MAX;
        if (request->family == REAL_TO_REAL && !kind_name(request->kinds[i]))
            return "halfcomplex and Hartley transforms are not served";
    }
    is_valid &= request->family != COMPLEX || request->sign == FFTW_FORWARD || is_backward(request);
    return is_valid ? NULL : "a size, a block, the sign or a flag is out of range";
}

static int64_t block_for(int64_t asked, int64_t length, int ranks) {
    return asked == FFTW_MPI_DEFAULT_BLOCK ? ceil_div(length, ranks) : min64(asked, length);
}

const char *layout_read(Layout *layout, const Request *request, int real_bytes, int ranks) {
    const char *obstacle = obstacle_in(request);
    if (obstacle)
        return obstacle;
    bool backward = is_backward(request);
    bool swaps_in = request->flags & FFTW_MPI_TRANSPOSED_IN;
    bool swaps_out = request->flags & FFTW_MPI_TRANSPOSED_OUT;
    bool swaps_field = backward ? swaps_out : swaps_in;
    *layout = (Layout){.dimensions = request->dimensions,
                       .howmany = request->howmany,
                       .is_transposed = swaps_in != swaps_out,
                       .is_halved =
                           request->family == REAL_TO_COMPLEX || request->family == COMPLEX_TO_REAL,
                       .is_all_real = request->family == REAL_TO_REAL,
                       .real_bytes = real_bytes};
    if (layout->is_halved && swaps_field)
        return "a real array cannot be transposed";
    for (int i = 0; i < request->dimensions; i++) {
        int asked = swaps_field && i < 2 ? 1 - i : i;
        layout->n[i] = request->n[asked];
        layout->kinds[i] = layout->is_all_real ? request->kinds[asked] : 0;
    }
    int64_t split = spectrum_length(layout, layout->is_transposed);
    layout->field_block =
        block_for(backward ? request->out_block : request->in_block, layout->n[0], ranks);
    layout->spectrum_block =
        block_for(backward ? request->in_block : request->out_block, split, ranks);
    bool covers =
        layout->field_block * ranks >= layout->n[0] && layout->spectrum_block * ranks >= split;
    return covers ? NULL : "its blocks need more ranks than there are";
}

static void keep_block(ftb_box *box, Axis axis, int64_t block, int rank) {
    box->start[axis] = min64(block * rank, box->count[axis]);
    box->count[axis] = min64(block, box->count[axis] - box->start[axis]);
}

/* `order` goes from the fastest axis to the slowest, of which the rank has a block. */
static ftb_box block_of(const int64_t *sizes, const Axis *order, int64_t row, int64_t block,
                        int rank) {
    ftb_box box = {.count = {sizes[X], sizes[Y], sizes[Z]}, .elements = 1};
    keep_block(&box, order[2], block, rank);
    for (int i = 0; i < AXES; i++) {
        box.stride[order[i]] = box.elements;
        box.elements *= order[i] == X && i == 0 ? row : box.count[order[i]];
    }
    return box;
}

static const char *line_name(const Layout *layout, int64_t dimension) {
    if (is_interleaved(layout) && dimension == layout->dimensions - 1)
        return "none";
    return layout->is_all_real ? kind_name(layout->kinds[dimension]) : "dft";
}

Problem problem_of(const Layout *layout, int rank) {
    int64_t last = layout->dimensions - 1;
    bool halves = layout->is_halved && !is_interleaved(layout);
    int64_t row = spectrum_length(layout, last) * layout->howmany;
    int64_t modes[AXES] = {row, last == 2 ? layout->n[1] : 1, layout->n[0]};
    static const Axis natural[] = {X, Y, Z}, split_in_y[] = {X, Z, Y}, split_in_x[] = {Y, Z, X};
    const Axis *transposed = last == 2 || is_interleaved(layout) ? split_in_y : split_in_x;
    if (last == 1 && is_interleaved(layout) && layout->is_transposed) {
        modes[X] = row = layout->howmany;
        modes[Y] = spectrum_length(layout, last);
    }
    Problem problem = {.sizes = {halves ? layout->n[last] : row, modes[Y], modes[Z]},
                       .is_real = halves || layout->is_all_real};
    problem.field =
        block_of(problem.sizes, natural, halves ? 2 * row : row, layout->field_block, rank);
    problem.spectrum = block_of(modes, layout->is_transposed ? transposed : natural, row,
                                layout->spectrum_block, rank);
    problem.field_bytes = problem.field.elements * layout->real_bytes * (problem.is_real ? 1 : 2);
    problem.spectrum_bytes =
        problem.spectrum.elements * layout->real_bytes * (layout->is_all_real ? 1 : 2);
    snprintf(problem.kinds, sizeof problem.kinds, "%s,%s,%s", line_name(layout, last),
             last == 2 ? line_name(layout, 1) : "none", line_name(layout, 0));
    return problem;
}

Rows rows_of(const Layout *layout, int rank, bool backward) {
    int64_t last = layout->dimensions - 1;
    int64_t howmany = layout->howmany;
    int64_t count = problem_of(layout, rank).field.count[Z] * (last == 2 ? layout->n[1] : 1);
    int64_t complex_row = spectrum_length(layout, last) * howmany;
    int64_t field_row = layout->is_halved ? 2 * complex_row : complex_row;
    return (Rows){
        .line = {layout->n[last], howmany, howmany},
        .loops = {{count, backward ? complex_row : field_row, backward ? field_row : complex_row},
                  {howmany, 1, 1}},
        .kind = (fftw_r2r_kind)layout->kinds[last]};
}
