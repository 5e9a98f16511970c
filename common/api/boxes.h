/* The boxes that callers give and get, which are by their own axes and have strides. */
#ifndef FTBENCH_BOXES_H
#define FTBENCH_BOXES_H

#include "base/memory.h"
#include "execute/executor.h"
#include "options/spec.h"

/* Collective. Lists all ranks' boxes in `spec`, if they tile the grids. */
bool gather_boxes(Spec *spec, Transport *transport, Allocations *allocations, Error *error);

/* A rank's boxes as the library lays them out. */
void library_boxes(const Spec *spec, const Plan *plan, int rank, ftb_box boxes[SIDES]);

/* The same, with the strides that the caller has given. */
void callers_boxes(const Spec *spec, const Plan *plan, int rank, ftb_box boxes[SIDES]);

static inline bool is_empty(const int64_t count[3]) {
    return !count[0] || !count[1] || !count[2];
}

/* The values from the lowest to the highest of an array, or -1 if two may share a place. */
int64_t span_of(const Axes *axes, const int64_t count[3], const int64_t stride[3]);

End end_in_array(const Axes *axes, Side side, void *array, const int64_t stride[3]);

#endif
