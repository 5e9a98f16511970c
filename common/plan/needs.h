/* What the ranks send and receive in each reshape of a plan, which sizes its segment. */
#ifndef FTBENCH_NEEDS_H
#define FTBENCH_NEEDS_H

#include "plan/plan.h"

/* What a rank needs at most in one reshape. Doubles hold these exactly, and every transport can
 * compare them. */
typedef struct {
    double array_bytes, send_array_bytes, message_bytes, chunk_bytes;
    double links, link_bytes, link_elements, landed_elements;
    double unit_messages, round_messages;
} Need;

typedef struct {
    Need of[DIRECTIONS][MOST_STEPS - 1];
    double forward_messages, largest_message;
} Needs;

/* The plan must have its steps, and its departures their algorithms and planes. */
Needs find_needs(const Plan *plan, const Peers *peers);

#endif
