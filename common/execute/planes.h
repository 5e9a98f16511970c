/* The arrays that a pass reads and writes, as an engine sees them. */
#ifndef FTBENCH_PLANES_H
#define FTBENCH_PLANES_H

#include "execute/executor.h"

typedef struct {
    const Executor *executor;
    const Redistribution *landed;
    End end;
    Box box;
} PlaneStore;

/* Both fill in `store`, which must last as long as the planes. */

/* Where a redistribution has landed. */
Planes landed_planes(PlaneStore *store, const Executor *executor, const Redistribution *landed,
                     bool as_output);

/* A caller's array or source, which holds what transforms in `direction` leave: the spectrum for
 * FORWARD. */
Planes callers_planes(PlaneStore *store, const Executor *executor, End end, Direction direction,
                      bool as_output);

/* A device may mirror the arrays that transforms end in. On a 1D process grid a rank's own share
 * then stays there too; on a 2D one, only the plan's own arrays gain. */
int mirror_count(const Plan *plan);
int mirror_of(const Plan *plan, int64_t landing_array);
OwnShare own_share(const Plan *plan, const Redistribution *sent);

static inline bool is_own(End end) {
    return !end.array && !end.source;
}

/* Copies bytes `part` of one landed row, which after a JOIN lies in a piece from each member. */
void copy_landed_row(const Executor *executor, const Redistribution *landed, int64_t plane,
                     int64_t row, Share part, char *buffer, bool into_array);

#endif
