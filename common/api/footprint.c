#include "api/footprint.h"

#include "api/boxes.h"
#include "api/handle.h"

/* The most that any transport keeps: its receives and so on; for each write in flight; for each
 * rank, beside one collective's counts; and for each rank and each collective or channel. */
enum {
    TRANSPORT_BYTES = 256 * KIB,
    SLOT_BYTES = 32,
    PEER_BYTES = 16,
    COLLECTIVE_BYTES = 4 * sizeof(int),
    CHANNEL_BYTES = 64 * sizeof(void *)
};

static int64_t transport_bytes(const Footprint *footprint, const Spec *spec) {
    int64_t ranks = spec->ranks;
    return TRANSPORT_BYTES + allocated_bytes(footprint->slots + footprint->keys, SLOT_BYTES) +
           allocated_bytes(ranks, PEER_BYTES) +
           allocated_bytes((footprint->keys + 1) * ranks, COLLECTIVE_BYTES) +
           (spec->given.algorithm == PARTITIONED ? allocated_bytes(ranks, CHANNEL_BYTES) : 0);
}

/* The plan's struct, its three tables by rank, and its factor of ones. */
static int64_t handle_bytes(const Spec *spec) {
    const int64_t *n = spec->grid.n;
    int64_t listed = (spec->boxes[FIELD] != NULL) + (spec->boxes[SPECTRUM] != NULL);
    return allocated_bytes(1, sizeof(ftb_plan)) +
           3 * allocated_bytes(spec->ranks, sizeof(int64_t)) +
           listed * allocated_bytes(spec->ranks, sizeof(Box)) +
           allocated_bytes(max64(n[X], max64(n[Y], n[Z])), sizeof(double));
}

static int64_t array_bytes(const Spec *spec, const Plan *plan) {
    ftb_box boxes[SIDES];
    library_boxes(spec, plan, busiest_rank(spec), boxes);
    return allocated_bytes(boxes[FIELD].elements, spec->axes.value_bytes[FIELD]);
}

/* The CPU engine's stand for a device engine's buffers on the host too. */
static int64_t private_bytes(const Spec *spec, const Plan *plan) {
    return crew_bytes(choices_for(spec).engine, plan->steps, plan_steps(plan)) +
           executor_table_bytes(plan, busiest_rank(spec), spec->fullest) +
           (has_separate_own_arrays(spec) ? SIDES * array_bytes(spec, plan) : 0);
}

void footprint_cover(Footprint *footprint, const Spec *spec, bool is_tried) {
    Plan plan = plan_on_rank(spec, busiest_rank(spec));
    footprint->segment_bytes = max64(footprint->segment_bytes, plan.segment_bytes);
    footprint->private_bytes = max64(footprint->private_bytes, private_bytes(spec, &plan));
    if (is_tried && !plan.settings.own_arrays)
        footprint->trial_bytes = max64(footprint->trial_bytes, array_bytes(spec, &plan));
    footprint->slots = (int)max64(footprint->slots, plan.slots);
    footprint->keys = (int)max64(footprint->keys, plan.keys);
    footprint->memory_bytes = footprint->segment_bytes + footprint->private_bytes +
                              footprint->trial_bytes + handle_bytes(spec) +
                              transport_bytes(footprint, spec);
}
