/* What the CPU engine does to each unit of a pass, as a list of sweeps over the unit. The first
 * reads memory and the last writes it; between them the unit stays in a buffer in the cache. These
 * are usual:
 *
 *     first pass, complex    COLUMNS to the buffer, SEND_ROWS with their FFT
 *     first pass, streamed   ROWS to the buffer, SEND_COLUMNS
 *     first pass, real       ROWS to the buffer, SEND_COLUMNS, SEND_ROWS for what stayed behind
 *     last pass, one line    COLUMNS to the output
 *     last pass, two lines   COLUMNS to the buffer, ROWS to the output
 */
#ifndef FTBENCH_SWEEPS_H
#define FTBENCH_SWEEPS_H

#include "engine/engine.h"
#include "engine/fft.h"

/* Of a step. NULL where it has no such line. */
typedef struct {
    Fft *rows, *columns;
} Kernels;

typedef enum {
    ROWS,         /* with no FFT, a copy */
    COLUMNS,      /* from one list of rows to another */
    SEND_ROWS,    /* each row goes where the outlet says. With no FFT, a copy */
    SEND_COLUMNS, /* the same for as many rows as the outlet takes at once; the rest stay behind.
                   * With no FFT, a MOVE */
    PACK,         /* into the order that the FFT reads fastest */
    MOVE          /* a copy between an end with whole rows and one without */
} SweepKind;

typedef enum {
    TO_BUFFER,
    TO_TILES,      /* the buffer, in the order in which the columns are computed */
    TO_OUTPUT,     /* the rows of the pass's `to`, or of its outlet */
    THROUGH_BUFFER /* to an output that has no whole rows */
} Target;

typedef struct {
    SweepKind kind;
    Fft *fft;
    Target target;
    bool fetches; /* the input has no whole rows, and is first copied into the buffer */
    bool scales;  /* it applies the factor to what it reads */
    bool streams; /* its stores to the output bypass the cache */
} Sweep;

enum { MOST_SWEEPS = 4 };

typedef struct {
    int count;
    Sweep list[MOST_SWEEPS];
} Sweeps;

/* Rows come last where they can, since they then go straight to the place that they leave from. */
static inline bool has_rows_first(const Step *step) {
    return step->row_line.length && step->column_line.length && step->direction == FORWARD &&
           (step->row_line.halved || step->cuts_rows);
}

/* Whether a step's columns can leave a unit in tiles for its rows. */
bool passes_tiles(const Step *step, Kernels kernels);

/* Not before the pass, as a caller's strides may differ from call to call. `reader` is the FFT
 * along the columns of the step that the pass packs for, or NULL. */
Sweeps choose_sweeps(const Step *step, Kernels kernels, const Pass *pass, Fft *reader);

#endif
