/* Chooses how each reshape is cut into messages. */
#include "plan/plan.h"

#include "plan/blocks.h"
#include "plan/segment.h"

#include <assert.h>

enum { DEFAULT_CHUNKS = 8 };

static void set_layout(Plan *plan, int index, Layout layout) {
    const Step *sender = &plan->steps[index + index / (plan->step_count - 1)];
    Data sent = sender->data[side_after(sender->direction)];
    layout.element_bytes = element_bytes(sent.element);
    plan->reshapes[index] =
        reshape_between(&sender->slicing, &sender[1].slicing, sent.grid, layout);
}

/* Each rank sends for itself, as the algorithm says. */
static void choose_own_layouts(Plan *plan) {
    PlanSettings *settings = &plan->settings;
    Layout layout = {.algorithm = settings->algorithm,
                     .pad = settings->pad,
                     .pads_short_rows = settings->pads_short_rows,
                     .message_rows = settings->message_rows,
                     .chunk_units = algorithms[settings->algorithm].in_parts ? 1 : WHOLE_SHARE};
    int64_t units = 1;
    for (int i = 0; i < plan_reshapes(plan); i++) {
        set_layout(plan, i, layout);
        units = max64(units, most_units(&plan->reshapes[i], 0));
    }
    if (settings->algorithm != CHUNKS)
        return;
    settings->chunk_units = min64(units, settings->chunk_units);
    if (!settings->chunk_units && !settings->aggregate)
        settings->chunk_units = ceil_div(units, DEFAULT_CHUNKS);
    for (int i = 0; settings->chunk_units && i < plan_reshapes(plan); i++)
        plan->reshapes[i].layout.chunk_units = settings->chunk_units;
}

/* However the ranks are placed, a leader has fewer links than the group has members. With few
 * links, or very unequal ones, room for so many would be many arrays. */
static bool suits_leaders(const Reshape *r, const Need *need) {
    return is_dense(r, need) &&
           (r->group_size - 1) * need->link_elements <= 2 * need->landed_elements;
}

/* Messages become a few large blocks, whatever the algorithm. Where leaders do not suit, each rank
 * sends as few as they would. */
static Layout aggregating_layout(const Plan *plan, const Reshape *r, const Need *need) {
    Layout layout = r->layout;
    layout.aggregated = suits_leaders(r, need);
    layout.message_rows = WHOLE_SHARE;
    if (traits_of(r)->overlaps)
        layout.chunk_units = plan->settings.chunk_units;
    if (!layout.chunk_units && !layout.aggregated)
        layout.chunk_units = efficient_chunk_units(most_units(r, 0), (int64_t)need->link_elements *
                                                                         layout.element_bytes);
    if (!traits_of(r)->in_parts && (traits_of(r)->overlaps || !layout.aggregated))
        layout.algorithm = CHUNKS;
    return layout;
}

Plan plan_create(PlanSettings settings, const Peers *peers) {
    /* A block is contiguous at its target only if nothing cuts it into bands. */
    assert(!algorithms[settings.algorithm].in_blocks || settings.message_rows == WHOLE_SHARE);
    Plan plan = {.settings = settings};
    plan.step_count = list_steps(&settings.geometry, plan.steps);
    choose_own_layouts(&plan);
    Needs needs = find_needs(&plan, peers);
    if (settings.aggregate) {
        for (int i = 0; i < plan_reshapes(&plan); i++)
            set_layout(&plan, i, aggregating_layout(&plan, &plan.reshapes[i], &needs.of[i]));
        needs = find_needs(&plan, peers);
    }
    lay_out_segment(&plan, &needs);
    return plan;
}

/* Counted from the first row of the step's units. */
static Range own_rows(const Reshape *reshape, int rank, const Step *step) {
    Axis down = step->slicing.down;
    Link link;
    if (!link_between(reshape, rank, rank, &link))
        return (Range){0};
    return (Range){link.box.on[down].start - step->boxes[SPECTRUM].on[down].start,
                   link.box.on[down].count};
}

void plan_for_rank(Plan *plan, int rank) {
    for (int i = 0; i < plan_steps(plan); i++) {
        Step *step = &plan->steps[i];
        int place = i % plan->step_count;
        for (Side side = FIELD; side < SIDES; side++)
            step->boxes[side] = tiling_box(&step->slicing.tiling, step->data[side].grid, rank);
        Box unit = unit_of(&step->slicing, step->boxes[SPECTRUM], 0);
        step->units = unit_count(&step->slicing, step->boxes[SPECTRUM]);
        step->rows = unit.on[step->slicing.down].count;
        step->columns = unit.on[X].count;
        /* The first step may read where the other direction's last reshape has landed. */
        const Reshape *before =
            &plan->reshapes[place ? reshape_index(plan, step->direction, place - 1)
                                  : last_reshape(plan, side_before(step->direction))];
        step->most_patches = most_patches(before, rank);
        if (plan->step_count == 2 && place == 0)
            step->rows_to_self = own_rows(&plan->reshapes[step->direction], rank, step);
        else if (plan->step_count == 2)
            step->rows_from_self = own_rows(before, rank, step);
    }
}
