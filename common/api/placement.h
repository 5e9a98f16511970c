/* What a plan learns of the nodes that its ranks are on, and the defaults that follow. Collective.
 */
#ifndef FTBENCH_PLACEMENT_H
#define FTBENCH_PLACEMENT_H

#include "api/handle.h"

/* All that the defaults need to know of the nodes and the transport. */
typedef struct {
    int fullest;                       /* the most ranks on a node */
    int node_ranks;                    /* if all nodes are runs of so many; else 0 */
    bool can_store, stores_by_default; /* into a neighbour's segment */
} Placing;

/* Not collective. Settles `direct`, and what the choice of algorithm and process grid rests on. */
void settle_placement(Spec *spec, Placing placing);

/* Before the plan has its memory. Lists the nodes in `spec`, and settles `direct`. `handed`
 * is the bytes of memory that the caller has handed over, or 0. */
void survey_nodes(ftb_plan *plan, Spec *spec, int64_t handed);

/* Afterwards. Fills in the executor's `reachable` and `sharers`. */
void find_reachable(ftb_plan *plan, const Spec *spec);

/* Whether the transport is to map the node's segments. */
static inline bool wants_peers_memory(const Settings *given) {
    return given->direct == ON || asks_to_aggregate(given);
}

#endif
