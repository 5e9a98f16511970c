#include "engine/sweeps.h"

#include <stddef.h>

typedef struct {
    Sweeps sweeps;
    bool unfetched, unscaled; /* what is left for the next sweep to do */
} Listing;

static Sweep *add(Listing *listing, SweepKind kind, Fft *fft, Target target) {
    Sweep *sweep = &listing->sweeps.list[listing->sweeps.count++];
    *sweep = (Sweep){kind, fft, target, .fetches = listing->unfetched, .scales = listing->unscaled};
    listing->unfetched = listing->unscaled = false;
    return sweep;
}

bool passes_tiles(const Step *step, Kernels kernels) {
    return !step->cuts_rows && kernels.rows && kernels.columns && kernels.rows->tile_columns &&
           kernels.rows->tile_columns == kernels.columns->tile_columns;
}

/* The outlet takes finished rows, or whole ones to transform. */
static void add_sending(Listing *listing, const Step *step, Fft *rows) {
    if (rows && step->cuts_rows) {
        add(listing, ROWS, rows, TO_BUFFER);
        rows = NULL;
    } else if (listing->unfetched || listing->unscaled) {
        add(listing, ROWS, NULL, TO_BUFFER);
    }
    add(listing, SEND_ROWS, rows, TO_OUTPUT);
}

/* Memory is read fastest along rows, but takes streamed lines as fast in any order. So where
 * columns stream, they come last. */
static bool may_swap_lines(const Step *step, const Pass *pass) {
    return !step->row_line.halved && !drops_modes(step->row_line) && !pass->has_factor &&
           !step->cuts_rows;
}

Sweeps choose_sweeps(const Step *step, Kernels kernels, const Pass *pass, Fft *reader) {
    Listing listing = {.unfetched = !pass->from.whole_rows};
    Fft *columns = kernels.columns;
    Fft *packer = reader && reader->pack ? reader : NULL;
    bool streams = pass->outlet
                       ? pass->streaming >= STREAM_TO_LANDING && pass->fills_arrays
                       : pass->streaming == STREAM_ALL && pass->to.location == IN_HOST_ARRAY;
    bool columns_stream = streams && columns && columns->streams;
    bool rows_first = has_rows_first(step) || (columns_stream && may_swap_lines(step, pass));
    Fft *rows_before = rows_first ? kernels.rows : NULL;
    Fft *rows_after = rows_first ? NULL : kernels.rows;
    /* Columns are written a few at a time, which is slow unless their rows are cached or
     * prefetched. */
    bool scatters_well = columns && columns->prefetches;
    bool columns_finish = columns && !rows_after && !packer &&
                          (pass->outlet ? scatters_well && !step->cuts_rows
                                        : pass->to.whole_rows && (scatters_well || !streams));

    bool only_copies = !has_lines(step) && !pass->has_factor && !packer && pass->from.list_patches;
    if (only_copies && !pass->outlet && pass->from.whole_rows != pass->to.whole_rows) {
        add(&listing, MOVE, NULL, TO_OUTPUT)->streams = streams;
        return listing.sweeps;
    }
    if (only_copies && pass->outlet && listing.unfetched && !step->cuts_rows)
        add(&listing, SEND_COLUMNS, NULL, TO_OUTPUT);
    if (columns && (rows_before || listing.unfetched))
        add(&listing, ROWS, rows_before, TO_BUFFER);
    listing.unscaled = pass->has_factor;
    bool has_tiles = rows_after && passes_tiles(step, kernels) && listing.sweeps.count == 0;
    if (columns_finish)
        add(&listing, pass->outlet ? SEND_COLUMNS : COLUMNS, columns, TO_OUTPUT)->streams =
            columns_stream;
    else if (columns)
        add(&listing, COLUMNS, columns, has_tiles ? TO_TILES : TO_BUFFER);
    if (pass->outlet)
        add_sending(&listing, step, rows_after);
    else if (packer)
        add(&listing, PACK, packer, TO_OUTPUT);
    else if (!columns_finish)
        add(&listing, ROWS, rows_after, pass->to.whole_rows ? TO_OUTPUT : THROUGH_BUFFER)->streams =
            streams;
    return listing.sweeps;
}
