/* Ranks whose rows share blocks show each other how far they are, each in its own segment. Without
 * aggregation a rank has no such neighbours, and these calls do nothing. */
#ifndef FTBENCH_NEIGHBOURS_H
#define FTBENCH_NEIGHBOURS_H

#include "execute/round.h"

/* Shows the round's count of finished chunks. */
void show_finished(Round *round);

/* Whether all have finished the next chunk to send. With `waits`, they have on return. */
bool neighbours_have_finished(Round *round, bool waits);

/* Returns when all have sent as many chunks as this rank. */
void wait_for_neighbours_to_send(Round *round);

#endif
