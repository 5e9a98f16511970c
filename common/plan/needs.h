/* What the ranks send and receive in each reshape of a plan, which sizes its segment. */
#ifndef FTBENCH_NEEDS_H
#define FTBENCH_NEEDS_H

#include "plan/plan.h"

/* The most of any rank, in one reshape. Doubles hold these exactly, and every transport can compare
 * them. */
typedef struct {
    double array_bytes, buffer_bytes; /* to land in, and of one send buffer */
    double links, link_elements, landed_elements;
    double unit_messages, round_messages; /* to other ranks, if they leave unit by unit */
} Need;

typedef struct {
    Need of[MOST_RESHAPES];
} Needs;

/* The plan must have its steps and reshapes. */
Needs find_needs(const Plan *plan, const Peers *peers);

/* Else the group is all ranks, and most of them exchange nothing. */
static inline bool is_dense(const Reshape *r, const Need *need) {
    return r->is_regular || 2 * need->links > r->group_size;
}

#endif
