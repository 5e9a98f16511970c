/* Lays out a plan's segment: the landing arrays, the send buffers and the signals. */
#ifndef FTBENCH_PLAN_SEGMENT_H
#define FTBENCH_PLAN_SEGMENT_H

#include "plan/needs.h"

/* The plan must have its reshapes. */
void lay_out_segment(Plan *plan, const Needs *needs);

/* The start of the segment, which holds whole arrays. */
int64_t whole_array_bytes(const Plan *plan);

#endif
