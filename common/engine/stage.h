/* What an engine knows of one step of a plan, on one rank. */
#ifndef FTBENCH_STAGE_H
#define FTBENCH_STAGE_H

#include "geometry/line.h"
#include "geometry/range.h"

/* A box of one plane comes in strips, which an engine treats as planes. */
typedef enum { WHOLE_PLANES, ROW_STRIPS, COLUMN_STRIPS } Cut;

typedef struct {
    int64_t planes;        /* which are submitted in order, so an engine may look ahead */
    int64_t rows, columns; /* of a plane, at the end nearer to the spectrum */
    int element_bytes;     /* at that end */
    Cut cut;
    int64_t uncut; /* the rows or columns of all strips together */
    Line row_line, column_line;
    bool inverse;
    bool rows_stay_apart; /* no line of any step mixes them */
    bool cuts_rows;       /* a row may leave in several parcels */
    int64_t most_patches; /* that a view lists for a plane */
    /* Where its box starts in the whole grid. */
    int64_t first_plane, first_row;
    /* If a transform has one reshape, the rows that a rank sends to itself, and that land from it.
     */
    Range rows_to_self, rows_from_self;
} Stage;

enum { MOST_STAGES = 10 };

typedef struct {
    int64_t rows, row_bytes;
} Extent;

/* The rows or columns of one strip. */
static inline Range strip_of(const Stage *stage, int64_t strip) {
    int64_t thickness = stage->cut == ROW_STRIPS ? stage->rows : stage->columns;
    return (Range){strip * thickness, min64(thickness, stage->uncut - strip * thickness)};
}

static inline Extent extent_of(const Stage *stage, int64_t plane, bool of_output) {
    int64_t rows = stage->cut == ROW_STRIPS ? strip_of(stage, plane).count : stage->rows;
    int64_t columns = stage->cut == COLUMN_STRIPS ? strip_of(stage, plane).count : stage->columns;
    Extent extent = {rows, columns * stage->element_bytes};
    if (of_output != stage->inverse)
        return extent;
    if (stage->column_line.length)
        extent.rows = stage->column_line.length;
    if (stage->row_line.length)
        extent.row_bytes =
            stage->row_line.length * stage->element_bytes / (stage->row_line.real ? 2 : 1);
    return extent;
}

#endif
