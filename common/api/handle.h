/* The inside of an ftb_plan. */
#ifndef FTBENCH_HANDLE_H
#define FTBENCH_HANDLE_H

#include "api/tuner.h"
#include "base/memory.h"
#include "device/device.h"
#include "plan/traffic.h"

struct ftb_plan {
    Executor executor;
    Device *device; /* or NULL */
    Axes axes;
    ftb_box boxes[SIDES];
    bool checks, fences, arrays_on_device;
    char *separate_own[SIDES]; /* the own arrays, if they are no landing arrays */
    double *ones;              /* for the axes of a factor that has none */
    int *node_tables;          /* room for two of them */
    ftb_info info;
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

/* Fills in all of `info` that ftb_describe knows. `chosen` is `asked` with the tuner's choices. */
void describe(ftb_info *info, const Spec *asked, const Spec *chosen);

void describe_traffic(ftb_info *info, const Plan *plan, Traffic busiest);

/* Collective. Makes the plan run `spec`, with an engine to suit. Its segment must be large enough.
 */
bool adopt(ftb_plan *plan, const Spec *spec, Error *error);

/* Collective. Adopts the best that the tuner finds, which it returns in `spec`. */
bool adopt_tuned(ftb_plan *plan, Spec *spec, Error *error);

#endif
