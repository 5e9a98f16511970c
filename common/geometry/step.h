/* One step of a transform. A rank works through its box unit by unit, and does up to two lines on
 * each: along the unit's rows, and along its columns. A step with no line is a copy. */
#ifndef FTBENCH_STEP_H
#define FTBENCH_STEP_H

#include "geometry/element.h"
#include "geometry/line.h"
#include "geometry/tiling.h"

typedef enum { FIELD, SPECTRUM, SIDES } Side;

typedef enum { FORWARD, INVERSE, DIRECTIONS } Direction;

static inline Side side_before(Direction direction) {
    return direction == FORWARD ? FIELD : SPECTRUM;
}

static inline Side side_after(Direction direction) {
    return direction == FORWARD ? SPECTRUM : FIELD;
}

/* What a step holds at one of its ends. */
typedef struct {
    Grid grid;
    Element element;
} Data;

typedef struct {
    Direction direction;
    Slicing slicing;
    Line row_line, column_line;
    Data data[SIDES]; /* at the end nearer to the field, and at that nearer to the spectrum */
    bool rows_stay_apart, columns_stay_apart; /* no line of any step mixes them */
    bool cuts_rows;                           /* a row may leave in pieces, for several ranks */

    /* The rest is about one rank, and is filled in by `plan_for_rank`. */
    Box boxes[SIDES];
    int64_t units;         /* which run in order, so an engine may look ahead */
    int64_t rows, columns; /* of the first unit, at the end nearer to the spectrum */
    int64_t most_patches;  /* that a unit of the input lies in */
    /* If a transform has one reshape: the rows that the rank sends to itself, and that it gets. */
    Range rows_to_self, rows_from_self;
} Step;

/* Of one direction, and of both. */
enum { MOST_STEPS = 5, MOST_PLAN_STEPS = DIRECTIONS * MOST_STEPS };

static inline bool has_lines(const Step *step) {
    return step->row_line.length || step->column_line.length;
}

typedef struct {
    int64_t rows, row_bytes;
} Extent;

static inline Extent unit_extent(const Step *step, Side side, int64_t unit) {
    const Slicing *slicing = &step->slicing;
    const Box *box = &step->boxes[side];
    return (Extent){unit_range(slicing, box, unit, slicing->down).count,
                    unit_range(slicing, box, unit, X).count *
                        element_bytes(step->data[side].element)};
}

static inline Extent input_extent(const Step *step, int64_t unit) {
    return unit_extent(step, side_before(step->direction), unit);
}

static inline Extent output_extent(const Step *step, int64_t unit) {
    return unit_extent(step, side_after(step->direction), unit);
}

#endif
