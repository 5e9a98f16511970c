/* The arrays that a step reads and writes, as an engine sees them. */
#ifndef FTBENCH_VIEWS_H
#define FTBENCH_VIEWS_H

#include "execute/executor.h"

typedef struct {
    const Slicing *slicing;
    Box box;
    const Schedule *landed;
    char *array;
    End end;
    int element_bytes; /* the engine's */
} ViewState;

/* Both fill in `state`, which must last as long as the view. */

/* Of the plan's array number `array`, where `landed` has left its rows. */
View landed_view(ViewState *state, const Executor *executor, const Step *step,
                 const Schedule *landed, int array);

/* Of a caller's array or source. */
View callers_view(ViewState *state, const Step *step, Side side, End end);

#endif
