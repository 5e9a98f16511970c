#ifndef FTBENCH_LINKS_H
#define FTBENCH_LINKS_H

#include "bench.h"

/* Collective. Measures every node, and every pair of nodes in both directions, and writes a line of
 * JSON for each node. Those lines name hosts, so they are not records. False on a wrong payload. */
bool survey_links(Bench *bench);

#endif
