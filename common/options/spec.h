/* What a caller asks for, checked. */
#ifndef FTBENCH_SPEC_H
#define FTBENCH_SPEC_H

#include "geometry/nodes.h"
#include "options/axes.h"
#include "plan/plan.h"
#include "transport/transport.h"

enum { MOST_PLANNED_RANKS = 1 << 22 };

typedef struct {
    Settings given; /* UNSET where the caller said nothing */
    Grid grid;
    Axes axes;
    bool has_box[SIDES];
    ftb_box given_boxes[SIDES];
    const Box *boxes[SIDES]; /* of all ranks, by the plan's axes, once they are gathered */
    Peers peers;
    int ranks;
    bool shares_one_memory; /* all ranks are expected to store into each other */
    bool has_full_nodes;    /* several nodes, whose ranks are expected to */
    Nodes nodes;            /* once they are known */
    int node_ranks;         /* if all nodes are runs of so many; else 0 */
    int fullest;            /* no node has more ranks */
    int process_rows;       /* or UNSET */
    int64_t device_bytes; /* as given; else a rank's share of what is free, or INT64_MAX until that
                             is known */
} Spec;

/* With `ranks` 0, on as many as the process grid has, or one. */
bool spec_read(Spec *spec, const int64_t sizes[3], int ranks, const ftb_options *options,
               Error *error);

/* The one that the options name or imply. Else slabs, which the defaults or the tuner may replace.
 */
Algorithm asked_algorithm(const Settings *given);

/* Whether the options go together, and suit `transport` unless that is NULL. */
bool check_combination(const Settings *given, const TransportTable *transport, Error *error);

/* Own arrays are the landing arrays, which the last step transforms in place. A step that adds
 * modes cannot, so with `modes` they are ordinary arrays. */
static inline bool has_separate_own_arrays(const Spec *spec) {
    return has_own_arrays(&spec->given) && spec->given.modes;
}

static inline bool spec_is_tuned(const Spec *spec) {
    return spec->given.algorithm == AUTOMATIC_ALGORITHM;
}

#endif
