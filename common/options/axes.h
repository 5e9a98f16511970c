/* The caller's axes, in the order in which the plan works on them. Its x is the axis that a real
 * transform halves, and an axis of one point comes last, so that a 2D problem is one plane. */
#ifndef FTBENCH_AXES_H
#define FTBENCH_AXES_H

#include "options/options.h"
#include "plan/route.h"

typedef struct {
    Axis callers[AXES];     /* of each of the plan's axes */
    Line lines[AXES];       /* by the plan's axes */
    Element element;        /* of the spectrum */
    int value_bytes[SIDES]; /* in the caller's arrays */
} Axes;

/* Of a point in the caller's arrays. */
static inline int point_bytes(const Axes *axes, Side side) {
    return axes->value_bytes[side] * axes->element.components;
}

/* From the options `type`, `components`, `kinds` and `modes`. */
bool axes_read(Axes *axes, Grid grid, const Settings *given, Error *error);

/* By the caller's axes. */
Grid callers_grid(const Axes *axes, Side side);

/* Whether the plan does more than Fourier transforms with all their modes. */
bool has_other_lines(const Axes *axes);

#endif
