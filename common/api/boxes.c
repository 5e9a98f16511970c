#include "api/boxes.h"

#include "transport/agreement.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* So that bytes stay inside 63 bits. */
#define LONGEST_SPAN (INT64_C(1) << 58)

static const char *const side_names[SIDES] = {"field", "spectrum"};

/* The axes from the smallest stride up. Of equal strides, an axis of one point comes first. */
static void sort_axes(const int64_t *count, const int64_t *stride, Axis *order) {
    for (int i = 0; i < AXES; i++) {
        int j = i;
        for (; j > 0; j--) {
            int64_t before = llabs(stride[order[j - 1]]);
            if (before < llabs(stride[i]) ||
                (before == llabs(stride[i]) && count[order[j - 1]] <= count[i]))
                break;
            order[j] = order[j - 1];
        }
        order[j] = (Axis)i;
    }
}

int64_t span_of(const Axes *axes, const int64_t count[3], const int64_t stride[3]) {
    if (is_empty(count))
        return 0;
    for (int axis = 0; axis < AXES; axis++)
        if (stride[axis] < -LONGEST_SPAN / count[axis] || stride[axis] > LONGEST_SPAN / count[axis])
            return -1;
    Axis order[AXES];
    sort_axes(count, stride, order);
    int64_t span = axes->element.components;
    for (int i = 0; i < AXES; i++) {
        if (count[order[i]] > 1 && llabs(stride[order[i]]) < span)
            return -1;
        span += (count[order[i]] - 1) * llabs(stride[order[i]]);
    }
    return span;
}

static bool has_strides(const ftb_box *box) {
    return box->stride[X] || box->stride[Y] || box->stride[Z];
}

static bool check_box(const Spec *spec, Side side, int rank, Error *error) {
    const ftb_box *box = &spec->given_boxes[side];
    Grid grid = callers_grid(&spec->axes, side);
    for (int axis = 0; axis < AXES; axis++) {
        int64_t start = box->start[axis];
        int64_t count = box->count[axis];
        if (count < 0 || (!is_empty(box->count) && (start < 0 || count > grid.n[axis] - start)))
            return fail(error, FTB_BAD_ARGUMENT,
                        "on rank %d, the %s's box has start %" PRId64 " and count %" PRId64
                        " along %c, where the %s has %" PRId64 " points",
                        rank, side_names[side], start, count, "xyz"[axis], side_names[side],
                        grid.n[axis]);
    }
    return !has_strides(box) || span_of(&spec->axes, box->count, box->stride) >= 0 ||
           fail(error, FTB_BAD_ARGUMENT,
                "on rank %d, the %s's strides %" PRId64 ", %" PRId64 ", %" PRId64
                " do not keep its %" PRId64 "x%" PRId64 "x%" PRId64 " elements apart",
                rank, side_names[side], box->stride[X], box->stride[Y], box->stride[Z],
                box->count[X], box->count[Y], box->count[Z]);
}

static bool check_tiling(const Box *boxes, Grid grid, Side side, Transport *transport,
                         Error *error) {
    int rank = transport->rank;
    int other = first_overlap(boxes, transport->size, rank);
    if (other >= 0) {
        Box both = box_intersection(boxes[rank], boxes[other]);
        fail(error, FTB_BAD_ARGUMENT,
             "the %s's boxes of ranks %d and %d overlap: both hold x=%" PRId64 ", y=%" PRId64
             ", z=%" PRId64,
             side_names[side], rank, other, both.on[X].start, both.on[Y].start, both.on[Z].start);
    }
    int64_t gap[AXES];
    if (!agree(transport, error))
        return false;
    return !find_gap(boxes, transport->size, grid, gap) ||
           fail(error, FTB_BAD_ARGUMENT,
                "the %s's boxes leave a gap: no rank holds x=%" PRId64 ", y=%" PRId64 ", z=%" PRId64
                " of its %" PRId64 "x%" PRId64 "x%" PRId64 " points",
                side_names[side], gap[X], gap[Y], gap[Z], grid.n[X], grid.n[Y], grid.n[Z]);
}

static bool gather_side(Spec *spec, Side side, Transport *transport, Box *boxes, Error *error) {
    const ftb_box *mine = &spec->given_boxes[side];
    for (int axis = 0; axis < AXES && !is_empty(mine->count); axis++)
        boxes[transport->rank].on[axis] = (Range){mine->start[axis], mine->count[axis]};
    merge_words(transport, boxes, transport->size * (int64_t)(sizeof(Box) / sizeof(int64_t)));
    if (!check_tiling(boxes, callers_grid(&spec->axes, side), side, transport, error))
        return false;
    for (Box *box = boxes; box < boxes + transport->size; box++) {
        const Axis *callers = spec->axes.callers;
        *box = (Box){{box->on[callers[X]], box->on[callers[Y]], box->on[callers[Z]]}};
    }
    return true;
}

/* Where the spectrum is smaller, the cuts between the boxes move in proportion. */
static void split_like_the_field(const Spec *spec, Box *boxes) {
    for (int rank = 0; rank < spec->ranks; rank++)
        for (int axis = 0; axis < AXES; axis++) {
            Line line = spec->axes.lines[axis];
            Range field = spec->boxes[FIELD][rank].on[axis];
            int64_t start = ceil_div(field.start * spectrum_length(line), line.length);
            int64_t end =
                ceil_div((field.start + field.count) * spectrum_length(line), line.length);
            boxes[rank].on[axis] = (Range){start, end - start};
        }
}

static bool follows_field(const Spec *spec) {
    return is_natural(&spec->given) && spec->has_box[FIELD] && !spec->has_box[SPECTRUM];
}

static void largest_on_all(void *transport, double *values, int count) {
    ((Transport *)transport)->table->reduce(transport, values, count, REDUCE_MAX_DOUBLES);
}

bool gather_boxes(Spec *spec, Transport *transport, Allocations *allocations, Error *error) {
    spec->peers = (Peers){transport->rank, largest_on_all, transport};
    for (Side side = FIELD; side < SIDES; side++) {
        if (!spec->has_box[side] && !(side == SPECTRUM && follows_field(spec)))
            continue;
        Box *boxes = allocate_in(allocations, transport->size, sizeof(Box));
        if (!boxes)
            fail_for_tables(error);
        if (spec->has_box[side])
            check_box(spec, side, transport->rank, error);
        if (!agree(transport, error) || !boxes)
            return false;
        if (!spec->has_box[side])
            split_like_the_field(spec, boxes);
        else if (!gather_side(spec, side, transport, boxes, error))
            return false;
        spec->boxes[side] = boxes;
    }
    return true;
}

/* With `order` from the fastest axis to the slowest. */
static void lay_out(const Axes *axes, ftb_box *box, const Axis *order, int64_t pad) {
    int64_t stride = axes->element.components;
    for (int i = 0; i < AXES; i++) {
        box->stride[order[i]] = stride;
        stride *= box->count[order[i]] + (i == 0 && box->count[order[i]] ? pad : 0);
    }
    box->elements = stride;
}

/* Enough to transform in place, and never 0. */
static void count_elements(const Spec *spec, ftb_box boxes[SIDES]) {
    const int *value_bytes = spec->axes.value_bytes;
    int64_t bytes = max64(1, max64(boxes[FIELD].elements * value_bytes[FIELD],
                                   boxes[SPECTRUM].elements * value_bytes[SPECTRUM]));
    for (Side side = FIELD; side < SIDES; side++)
        boxes[side].elements = round_up(bytes, value_bytes[SPECTRUM]) / value_bytes[side];
}

static ftb_box library_box(const Spec *spec, const Plan *plan, Side side, int rank) {
    const Axes *axes = &spec->axes;
    Box box = plan_box(plan, side, rank);
    ftb_box result;
    for (int axis = 0; axis < AXES; axis++) {
        result.start[axes->callers[axis]] = box.on[axis].start;
        result.count[axes->callers[axis]] = box.on[axis].count;
    }
    const Axis *order = (Axis[]){X, Y, Z};
    const Axis *turned = (Axis[]){axes->callers[X], axes->callers[Z], axes->callers[Y]};
    const Axis *transposed =
        axes->lines[X].halved && axes->callers[X] != X ? turned : (Axis[]){X, Z, Y};
    if (side == SPECTRUM && !is_natural(&spec->given) && !spec->has_box[side])
        order = transposed;
    lay_out(axes, &result, order, spec->has_box[side] ? 0 : given_or(spec->given.pad, 0));
    return result;
}

void library_boxes(const Spec *spec, const Plan *plan, int rank, ftb_box boxes[SIDES]) {
    for (Side side = FIELD; side < SIDES; side++)
        boxes[side] = library_box(spec, plan, side, rank);
    count_elements(spec, boxes);
}

static void take_strides(const Axes *axes, ftb_box *box, const ftb_box *from) {
    memcpy(box->stride, from->stride, sizeof box->stride);
    box->elements = span_of(axes, box->count, box->stride);
}

void callers_boxes(const Spec *spec, const Plan *plan, int rank, ftb_box boxes[SIDES]) {
    for (Side side = FIELD; side < SIDES; side++) {
        const ftb_box *given = &spec->given_boxes[side];
        ftb_box *box = &boxes[side];
        *box = library_box(spec, plan, side, rank);
        if (!spec->has_box[side])
            continue;
        memcpy(box->start, given->start, sizeof box->start);
        memcpy(box->count, given->count, sizeof box->count);
        if (has_strides(given))
            take_strides(&spec->axes, box, given);
    }
    if (follows_field(spec)) {
        Axis order[AXES];
        sort_axes(boxes[FIELD].count, boxes[FIELD].stride, order);
        lay_out(&spec->axes, &boxes[SPECTRUM], order, 0);
        if (memcmp(boxes[FIELD].count, boxes[SPECTRUM].count, sizeof boxes->count) == 0)
            take_strides(&spec->axes, &boxes[SPECTRUM], &boxes[FIELD]);
    }
    count_elements(spec, boxes);
}

End end_in_array(const Axes *axes, Side side, void *array, const int64_t stride[3]) {
    End end = {.array = array, .element_bytes = point_bytes(axes, side)};
    for (int axis = 0; axis < AXES; axis++)
        end.pitches[axis] = stride[axes->callers[axis]] * axes->value_bytes[side];
    return end;
}
