#ifndef FTBENCH_REFUSED_H
#define FTBENCH_REFUSED_H

#include "api/handle.h"

/* For a rank that has refused its arguments, when the others do not know and have gone ahead. It
 * runs the transforms on NaN and drops the results, so that they neither wait for it nor take its
 * next transform for this one. */
void take_part_with_nan(ftb_plan *plan, Direction direction, int64_t count);

#endif
