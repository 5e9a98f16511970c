/* The inside of an ftb_plan. */
#ifndef FTBENCH_HANDLE_H
#define FTBENCH_HANDLE_H

#include "api/tuner.h"
#include "base/memory.h"
#include "device/device.h"
#include "plan/traffic.h"

/* What one rank's rows become in one reshape. */
typedef struct {
    Traffic all;    /* with its own share, and what it stores into its neighbours */
    Traffic sent;   /* without those */
    Traffic remote; /* to other nodes */
} Messages;

/* An outline has no transport, and holds only what describes it. */
struct ftb_plan {
    int rank;
    Executor executor;
    Device *device; /* or NULL */
    Axes axes;
    ftb_box boxes[SIDES];
    bool checks, fences, arrays_on_device;
    char *separate_own[SIDES]; /* the own arrays, if they are no landing arrays */
    double *ones;              /* for the axes of a factor that has none */
    int *node_tables;          /* room for two of them */
    ftb_info info;
    Messages messages[MOST_RESHAPES];
    Error error; /* of the last transform */
    Allocations allocations;
};

typedef struct {
    int rank, ranks;
    int first; /* the lowest of them, among all ranks */
} NodePlace;

/* Collective, while planning. Among the ranks of this node that name the same `part` of it. */
NodePlace place_on_node(Executor *executor, uint64_t part);

/* NULL if the plan has none, or is NULL. */
void *own_array(const ftb_plan *plan, Side side);

/* Whether the plan can run: it is neither NULL nor an outline. */
static inline bool can_run(const ftb_plan *plan) {
    return plan && plan->executor.transport;
}

/* Collective. Makes the plan run `spec`, with an engine to suit. Its segment must be large enough.
 */
bool adopt(ftb_plan *plan, const Spec *spec, Error *error);

/* Collective. Adopts the best that the tuner finds, which it returns in `spec`. */
bool adopt_tuned(ftb_plan *plan, Spec *spec, Error *error);

#endif
