/* The library's plans for the layouts that some ranks have used last, all on one transport, and so
 * with one segment for their messages to land in. All ranks make the same calls in the same order,
 * so they hold the same plans without having to agree on them. */
#ifndef FTBENCH_DROPIN_WORKSPACE_H
#define FTBENCH_DROPIN_WORKSPACE_H

#include "layout.h"
#include "transport/transport.h"

#include <mpi.h>
#include <stdatomic.h>

/* Each has its own tables and a buffer for a plane. */
typedef struct KeptPlan {
    FftwLayout layout;
    ftb_plan *plan;
    struct KeptPlan *next; /* which was used less recently */
} KeptPlan;

typedef struct {
    TransportTable table; /* the transport's own, but for what sharing changes */
    const TransportTable *real_table;
    MPI_Comm comm;
    char *options;
    Transport *transport; /* or NULL */
    char *segment;
    SegmentRequest size; /* of the segment, or the least for the next one */
    bool is_too_small;
    int changes;      /* of the plan that uses the segment */
    KeptPlan *plans;  /* the one that uses the segment comes first */
    atomic_int users; /* the program's plans on this rank */
} Workspace;

/* Collective. The plan for a layout, which may run until the next call. A new one must leave
 * `reserve` bytes free on this rank. NULL on all ranks, if it cannot be had. */
ftb_plan *workspace_plan(Workspace *workspace, const FftwLayout *layout, int64_t reserve,
                         Error *error);

/* Frees the plans and the segment. Collective only if the transport is one-sided. */
void workspace_empty(Workspace *workspace);

#endif
