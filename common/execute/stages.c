#include "execute/stages.h"

#include "plan/schedule.h"

_Static_assert(MOST_STAGES >= DIRECTIONS * MOST_STEPS, "a stage for each step");

/* Along the axis `down`, in this rank's box before or after the reshape. */
static Range own_rows(const Reshape *reshape, int rank, Box box, Axis down) {
    Link link;
    if (!link_between(reshape, rank, rank, &link))
        return (Range){0};
    return (Range){link.box.on[down].start - box.on[down].start, link.box.on[down].count};
}

static Stage stage_of(const Plan *plan, Direction direction, int index, int rank) {
    const Step *step = &plan->steps[direction][index];
    const Slicing *slicing = &step->slicing;
    Box box = tiling_box(&slicing->tiling, step->data[SPECTRUM].grid, rank);
    Box unit = unit_of(slicing, box, 0);
    bool sends = index + 1 < plan->step_count;
    /* The first step may read where the other direction's last reshape has landed. */
    const Step *sender = index ? step - 1 : &plan->steps[!direction][plan->step_count - 2];
    Stage stage = {.planes = unit_count(slicing, box),
                   .rows = unit.on[slicing->down].count,
                   .columns = unit.on[X].count,
                   .element_bytes = step->data[SPECTRUM].element_bytes,
                   .cut = has_planes(slicing)    ? WHOLE_PLANES
                          : slicing->across == X ? COLUMN_STRIPS
                                                 : ROW_STRIPS,
                   .uncut = box.on[slicing->across].count,
                   .row_line = step->row_line,
                   .column_line = step->column_line,
                   .inverse = direction == INVERSE,
                   .rows_stay_apart =
                       plan->settings.geometry.lines[slicing->down].kind == UNTOUCHED,
                   .cuts_rows = sends && !step->reshape.to.whole[X],
                   .most_patches = most_patches(&sender->reshape, rank),
                   .first_plane = box.on[slicing->across].start,
                   .first_row = box.on[slicing->down].start};
    if (plan->step_count == 2 && sends)
        stage.rows_to_self = own_rows(&step->reshape, rank, box, slicing->down);
    else if (plan->step_count == 2)
        stage.rows_from_self = own_rows(&sender->reshape, rank, box, slicing->down);
    return stage;
}

int stages_of(const Plan *plan, int rank, Stage stages[MOST_STAGES]) {
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i < plan->step_count; i++)
            stages[stage_index(plan, direction, i)] = stage_of(plan, direction, i, rank);
    return DIRECTIONS * plan->step_count;
}
