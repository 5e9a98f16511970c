/* What a plan would be, found with no communication. */
#include "api/boxes.h"
#include "api/describe.h"
#include "api/on_device.h"
#include "api/placement.h"

#include <stdlib.h>

/* As ftb_plan_mpi would settle it on nodes of so many ranks, of which the last may have fewer. */
static Spec on_nodes_of(const Spec *spec, int64_t node_size, bool stores) {
    Spec placed = *spec;
    int fullest = (int)min64(node_size, spec->ranks);
    settle_placement(&placed, (Placing){.fullest = fullest,
                                        .node_ranks = spec->ranks % fullest ? 0 : fullest,
                                        .can_store = stores,
                                        .stores_by_default = stores});
    return placed;
}

static bool plans_alike(const Spec *a, const Spec *b) {
    PlanSettings one = choices_for(a).plan;
    PlanSettings other = choices_for(b).plan;
    return one.geometry.process_rows == other.geometry.process_rows &&
           one.algorithm == other.algorithm && one.aggregate == other.aggregate &&
           one.signals == other.signals &&
           (!spec_is_tuned(a) || a->has_full_nodes == b->has_full_nodes);
}

/* Of the plans that are alike, the one on the fullest nodes has the largest tables. */
static void cover_node_sizes(ftb_info *info, const Spec *spec, Range sizes, bool stores) {
    int64_t largest = sizes.start + sizes.count - 1;
    Spec last = {0};
    for (int64_t size = largest; size >= sizes.start; size--) {
        /* One of the first two stands for all that leave a node partly empty. */
        if (spec->ranks % size && size < largest - 1)
            continue;
        Spec placed = on_nodes_of(spec, size, stores);
        if (size < largest && plans_alike(&placed, &last))
            continue;
        Footprint footprint = footprint_of(&placed);
        info->shared_bytes = max64(info->shared_bytes, footprint.segment_bytes);
        info->memory_bytes = max64(info->memory_bytes, footprint.memory_bytes);
        last = placed;
    }
}

/* Callers size their memory by the description, and may use it with a transport that stores into
 * no neighbour. Unless they name the nodes, those may have any size too. */
static void cover_placements(ftb_info *info, const Spec *spec, int64_t named) {
    enum { MOST_NODE_RANKS = 1024 };
    Range sizes = named ? (Range){named, 1} : (Range){1, min64(spec->ranks, MOST_NODE_RANKS)};
    cover_node_sizes(info, spec, sizes, true);
    cover_node_sizes(info, spec, sizes, false);
}

/* With `named` 0, all ranks are on one node. They then need no leaders, which in a large group
 * would take long to list. False if memory has run out. */
static bool count_messages(const ftb_plan *outline, int rank, int named, int reshapes,
                           Messages *by_reshape) {
    const Plan *plan = &outline->executor.plan;
    Nodes nodes = {.size = named ? named : plan_ranks(plan)};
    Nodes sharers = outline->info.direct || outline->info.aggregate ? nodes : (Nodes){0};
    bool made = true;
    for (int i = 0; made && i < reshapes; i++) {
        Schedule schedule;
        made = schedule_outline(&schedule, &plan->reshapes[i], rank, (Nodes){.size = named});
        if (made)
            by_reshape[i] = messages_of(&schedule, nodes, sharers);
        schedule_free(&schedule);
    }
    return made;
}

/* Nodes differ only in how they straddle the rows of the process grid, and in the last one's size.
 * So the two end ranks of the first few and of the last stand for all. */
static bool stands_for_others(int rank, int ranks, int node_size) {
    enum { FEW_RANKS = 32, FIRST_NODES = 8 };
    int node = rank / node_size;
    bool is_end = rank % node_size == 0 || rank % node_size == node_size - 1 || rank == ranks - 1;
    return ranks <= FEW_RANKS ||
           (is_end && (node < FIRST_NODES || node == (ranks - 1) / node_size));
}

static bool count_busiest(ftb_plan *outline, int named) {
    const Plan *plan = &outline->executor.plan;
    for (int rank = 0; rank < plan_ranks(plan); rank++) {
        Messages by_reshape[MOST_RESHAPES];
        if (!stands_for_others(rank, plan_ranks(plan), named ? named : 1))
            continue;
        if (!count_messages(outline, rank, named, plan->step_count - 1, by_reshape))
            return false;
        raise_message_counts(&outline->info, plan, by_reshape);
    }
    return count_messages(outline, 0, named, plan_reshapes(plan), outline->messages);
}

static bool draw_outline(ftb_plan *outline, const Spec *spec, bool has_memory, Error *error) {
    int64_t named = given_or(spec->given.node_size, 0);
    Spec placed = on_nodes_of(spec, named ? named : spec->ranks, !has_memory);
    const Plan *plan = &outline->executor.plan;
    outline->executor.plan = plan_on_rank(&placed, 0);
    outline->axes = spec->axes;
    callers_boxes(&placed, plan, 0, outline->boxes);
    describe(outline, &placed, &placed);
    cover_placements(&outline->info, spec, named);
    if (!count_busiest(outline, (int)named))
        return fail_for_tables(error);
    if (!named)
        outline->info.messages_between_nodes = -1;
    return true;
}

ftb_status ftb_plan_outline(ftb_plan **plan, const int64_t sizes[3], int ranks,
                            ftb_options *options) {
    Error error = {0};
    Spec spec;
    ftb_plan *outline = try_allocate(1, sizeof *outline);
    if (!plan)
        fail(&error, FTB_BAD_ARGUMENT, "the place for the plan is a null pointer");
    else if (!outline)
        fail_for_tables(&error);
    else if (options && (options->has_box[FIELD] || options->has_box[SPECTRUM]))
        fail(&error, FTB_UNSUPPORTED,
             "with your own boxes, a plan depends on those of all ranks; make it, and ask "
             "ftb_plan_info");
    else if (spec_read(&spec, sizes, ranks, options, &error) &&
             draw_outline(outline, &spec, options && options->memory, &error) &&
             (ranks || spec.given.procs))
        check_device_memory(&spec, &error);
    if (plan)
        *plan = error.status == FTB_OK ? outline : NULL;
    if (error.status != FTB_OK)
        free(outline);
    return options_report(options, &error);
}

ftb_status ftb_describe(ftb_info *info, const int64_t sizes[3], int ranks, ftb_options *options) {
    Error error = {0};
    if (!info) {
        fail(&error, FTB_BAD_ARGUMENT, "the place for the description is a null pointer");
        return options_report(options, &error);
    }
    ftb_plan *outline = NULL;
    ftb_status status = ftb_plan_outline(&outline, sizes, ranks, options);
    if (outline)
        *info = outline->info;
    ftb_destroy(outline);
    return status;
}
