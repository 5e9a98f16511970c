#include "execute/views.h"

static int64_t list_landed(void *state, int64_t unit, Patch *patches) {
    const ViewState *s = state;
    return landed_patches(s->landed, unit_of(s->slicing, s->box, unit), s->slicing->down, s->array,
                          patches);
}

View landed_view(ViewState *state, const Executor *executor, const Step *step,
                 const Schedule *landed, int array) {
    *state = (ViewState){.slicing = &step->slicing,
                         .box = landed->landed,
                         .landed = landed,
                         .array = executor->segment + array * executor->plan.array_bytes};
    return (View){.location = IN_OWN_ARRAY,
                  .array = array,
                  .list_patches = list_landed,
                  .state = state,
                  .whole_rows = lands_whole_rows(landed)};
}

static int64_t list_box(void *state, int64_t unit, Patch *patch) {
    const ViewState *s = state;
    const Slicing *slicing = s->slicing;
    *patch = (Patch){.rows = {0, unit_range(slicing, &s->box, unit, slicing->down).count},
                     .bytes = {0, unit_range(slicing, &s->box, unit, X).count * s->element_bytes},
                     .address =
                         s->end.array + unit * slicing->thickness * s->end.pitches[slicing->across],
                     .pitch = s->end.pitches[slicing->down]};
    return 1;
}

static void ask_source(void *state, int64_t unit, int64_t row, char *buffer) {
    const ViewState *s = state;
    Box box = unit_of(s->slicing, s->box, unit);
    box.on[s->slicing->down] = (Range){box.on[s->slicing->down].start + row, 1};
    s->end.source(s->end.state, box, buffer);
}

View callers_view(ViewState *state, const Step *step, Side side, End end) {
    *state = (ViewState){.slicing = &step->slicing,
                         .box = step->boxes[side],
                         .end = end,
                         .element_bytes = element_bytes(step->data[side].element)};
    View view = {.array = NO_ARRAY, .state = state};
    if (end.source) {
        view.location = IN_A_SOURCE;
        view.fill_row = ask_source;
    } else if (end.on_device) {
        view.location = IN_DEVICE_ARRAY;
        view.device_array = end.array;
        view.device_pitch = end.pitches[step->slicing.down];
    } else {
        view.location = IN_HOST_ARRAY;
        view.list_patches = list_box;
        view.element_bytes = end.element_bytes;
        view.whole_rows = end.element_bytes == state->element_bytes &&
                          (end.pitches[X] == end.element_bytes || state->box.on[X].count == 1);
        view.spacing = view.whole_rows ? 0 : state->box.on[X].count > 1 ? end.pitches[X] : 1;
    }
    return view;
}
