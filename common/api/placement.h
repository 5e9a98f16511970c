/* What a plan learns of the nodes that its ranks are on, and the defaults that follow. Collective.
 */
#ifndef FTBENCH_PLACEMENT_H
#define FTBENCH_PLACEMENT_H

#include "api/handle.h"

/* Before the plan has its memory. Lists the nodes in `spec`, and settles `direct`. `handed`
 * is the bytes of memory that the caller has handed over, or 0. */
void survey_nodes(ftb_plan *plan, Spec *spec, int64_t handed);

/* Afterwards. Fills in the executor's `reachable` and `sharers`. */
void find_reachable(ftb_plan *plan, const Spec *spec);

/* Whether the transport is to map the node's segments. */
static inline bool wants_peers_memory(const Settings *given) {
    return given->direct == CHOICE(direct, "on") || asks_to_aggregate(given);
}

#endif
