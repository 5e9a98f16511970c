#include "api/ends.h"

#include "api/boxes.h"

#include <inttypes.h>
#include <string.h>

ftb_array array_in_box(const ftb_plan *plan, Side side, const void *data) {
    ftb_array array = {.data = (void *)data, .element_bytes = plan->axes.value_bytes[side]};
    memcpy(array.count, plan->boxes[side].count, sizeof array.count);
    memcpy(array.stride, plan->boxes[side].stride, sizeof array.stride);
    return array;
}

static bool refuse(ftb_plan *plan, const char *name, const char *fault) {
    return fail(&plan->error, FTB_BAD_ARGUMENT, "on rank %d, %s %s", plan->executor.transport->rank,
                name, fault);
}

static bool check_layout(ftb_plan *plan, const ftb_array *array, Side side, bool is_output,
                         const char *name) {
    const ftb_box *box = &plan->boxes[side];
    int rank = plan->executor.transport->rank;
    if (!array->element_bytes && plan->axes.element.components > 1) /* as Fortran says it */
        return refuse(plan, name, "must have the components side by side, as its first dimension");
    if (array->element_bytes != plan->axes.value_bytes[side])
        return fail(&plan->error, FTB_BAD_ARGUMENT,
                    "on rank %d, %s has elements of %" PRId64 " bytes, and the plan's have %d",
                    rank, name, array->element_bytes, plan->axes.value_bytes[side]);
    bool as_planned = true;
    for (int axis = 0; axis < AXES; axis++) {
        char letter = "xyz"[axis];
        if (array->count[axis] != box->count[axis])
            return fail(&plan->error, FTB_BAD_ARGUMENT,
                        "on rank %d, %s has %" PRId64 " elements along %c, and its box %" PRId64,
                        rank, name, array->count[axis], letter, box->count[axis]);
        as_planned &= box->count[axis] == 1 || array->stride[axis] == box->stride[axis];
    }
    if (!as_planned && plan->device)
        return refuse(plan, name, "must have the strides of its box, as the plan is on a device");
    return as_planned || !is_output || span_of(&plan->axes, box->count, array->stride) >= 0 ||
           refuse(plan, name, "has strides that do not keep its elements apart");
}

static bool check_address(ftb_plan *plan, void *data, Side side, const char *name) {
    const ftb_box *box = &plan->boxes[side];
    int alignment = real_bytes(plan->axes.element.precision);
    if (!data)
        return refuse(plan, name, "is a null pointer");
    if (plan->arrays_on_device &&
        plan->device->table->size_of(plan->device, data) <
            span_of(&plan->axes, box->count, box->stride) * plan->axes.value_bytes[side])
        return refuse(plan, name, "is not on the plan's device, or is too small");
    return (uintptr_t)data % (uintptr_t)alignment == 0 ||
           refuse(plan, name,
                  alignment == 8 ? "is not aligned to 8 bytes" : "is not aligned to 4 bytes");
}

End own_end(const ftb_plan *plan, Side side) {
    char *array = plan->separate_own[side];
    return array ? end_in_array(&plan->axes, side, array, plan->boxes[side].stride) : (End){0};
}

End end_of(ftb_plan *plan, const ftb_array *array, Side side, bool is_output, const char *name) {
    if (array->data && array->data == own_array(plan, side))
        return own_end(plan, side);
    if (array->data && array->data == own_array(plan, side == FIELD ? SPECTRUM : FIELD))
        refuse(plan, name, "is the wrong one of the plan's own arrays");
    else if (!is_empty(plan->boxes[side].count) && check_layout(plan, array, side, is_output, name))
        check_address(plan, array->data, side, name);
    /* An empty box is never touched, so any address will do to tell it from an own array. */
    End end = end_in_array(&plan->axes, side, array->data ? array->data : plan,
                           plan->device ? plan->boxes[side].stride : array->stride);
    end.on_device = plan->arrays_on_device;
    return end;
}

/* If the caller's x is one point, each element of the plan's row is a row of the caller's. */
static void ask_caller(void *state, Box row, char *buffer) {
    const Source *source = state;
    const Axes *axes = &source->plan->axes;
    int bytes =
        element_bytes(step_ending_in(&source->plan->executor.plan, FIELD)->data[FIELD].element);
    int64_t point[AXES];
    for (int axis = 0; axis < AXES; axis++)
        point[axes->callers[axis]] = row.on[axis].start;
    if (axes->callers[X] == X && bytes == point_bytes(axes, FIELD)) {
        source->source(source->state, point[Y], point[Z], buffer);
        return;
    }
    memset(buffer, 0, (size_t)(row.on[X].count * bytes));
    for (int64_t i = 0; i < row.on[X].count; i++, point[axes->callers[X]]++)
        source->source(source->state, point[Y], point[Z], buffer + i * bytes);
}

End end_in_source(ftb_plan *plan, Source *source) {
    const Step *first = step_at(&plan->executor.plan, FORWARD, 0);
    bool in_rows = plan->axes.callers[X] == X && first->slicing.across != X &&
                   element_bytes(first->data[FIELD].element) == point_bytes(&plan->axes, FIELD);
    if (!source->source)
        refuse(plan, "the source", "is a null pointer");
    else if (!in_rows && callers_grid(&plan->axes, FIELD).n[X] > 1)
        fail(&plan->error, FTB_UNSUPPORTED,
             "this plan does not begin with whole rows along x, which a source gives; pass an "
             "array");
    return (End){.source = ask_caller, .state = source};
}
