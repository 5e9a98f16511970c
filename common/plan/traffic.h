/* The messages of one rank in a forward transform, by where they go. */
#ifndef FTBENCH_TRAFFIC_H
#define FTBENCH_TRAFFIC_H

#include "geometry/nodes.h"
#include "plan/plan.h"

typedef struct {
    int64_t between_nodes;
    int64_t loads, largest_load; /* the messages that it really sends, in a plan that aggregates */
} Traffic;

/* Those among the `sharers` aggregate together. All is -1 if memory has run out. */
Traffic traffic_of(const Plan *plan, int rank, Nodes nodes, Nodes sharers);

/* The most of any rank, on nodes that are runs of so many ranks. */
Traffic busiest_traffic(const Plan *plan, int node_size);

#endif
