/* Checks what a transform is given to read and write. What is wrong becomes the plan's error. */
#ifndef FTBENCH_ENDS_H
#define FTBENCH_ENDS_H

#include "api/handle.h"

/* `data`, laid out as the plan's box. */
ftb_array array_in_box(const ftb_plan *plan, Side side, const void *data);

End own_end(const ftb_plan *plan, Side side);

/* `name` is as in "the input". */
End end_of(ftb_plan *plan, const ftb_array *array, Side side, bool is_output, const char *name);

typedef struct {
    const ftb_plan *plan;
    ftb_row_source source;
    void *state;
} Source;

/* `source` must last as long as the end. */
End end_in_source(ftb_plan *plan, Source *source);

#endif
