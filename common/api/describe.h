/* What a plan tells of itself, whether it is real or an outline. */
#ifndef FTBENCH_DESCRIBE_H
#define FTBENCH_DESCRIBE_H

#include "api/handle.h"

/* Fills in what the plan's `info` has from its options and steps. `chosen` is `asked` with the
 * tuner's choices. */
void describe(ftb_plan *plan, const Spec *asked, const Spec *chosen);

/* Of one reshape. The `sharers` store into each other. */
Messages messages_of(const Schedule *schedule, Nodes nodes, Nodes sharers);

/* Raises the counts in `info` to those of one rank, from its forward reshapes. */
void raise_message_counts(ftb_info *info, const Plan *plan, const Messages *by_reshape);

#endif
