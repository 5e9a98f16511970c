/* The caller's boxes, and the plan's own arrays. */
#include "api/handle.h"
#include "execute/planes.h"

#include <stdlib.h>

/* `across` is the axis that numbers the planes. */
static ftb_box public_box(const ftb_plan *plan, Direction direction, Axis across, Axis down) {
    ftb_box result = {.elements = 0};
    if (!plan)
        return result;
    Box box = plan_box(&plan->executor.plan, direction);
    const Axis axes[AXES] = {X, down, across};
    const Share shares[AXES] = {box.columns, box.rows, box.planes};
    int64_t pitch = box.pitch / box.element_bytes;
    const int64_t strides[AXES] = {1, pitch, pitch * box.rows.count};
    for (int i = 0; i < AXES; i++) {
        result.start[axes[i]] = shares[i].start;
        result.count[axes[i]] = shares[i].count;
        result.stride[axes[i]] = strides[i];
    }
    result.elements = plan_box_bytes(&plan->executor.plan) / box.element_bytes;
    return result;
}

ftb_box ftb_field_box(const ftb_plan *plan) {
    return public_box(plan, INVERSE, Z, Y);
}

ftb_box ftb_spectrum_box(const ftb_plan *plan) {
    return public_box(plan, FORWARD, Y, Z);
}

void *ftb_allocate(const ftb_plan *plan) {
    return plan ? try_allocate(plan_box_bytes(&plan->executor.plan), 1) : NULL;
}

void ftb_free(void *array) {
    free(array);
}

static void *own_array(const ftb_plan *plan, Direction direction) {
    if (!plan || !plan->executor.plan.settings.own_arrays)
        return NULL;
    return plan->executor.segment +
           last_redistribution(&plan->executor.plan, direction)->landing_array;
}

void *ftb_own_field(ftb_plan *plan) {
    return own_array(plan, INVERSE);
}

void *ftb_own_spectrum(ftb_plan *plan) {
    return own_array(plan, FORWARD);
}

ftb_status ftb_read_field(const ftb_plan *plan, const int64_t start[3], int64_t count,
                          void *values) {
    if (!own_array(plan, INVERSE) || !start || !values)
        return FTB_BAD_ARGUMENT;
    Box box = plan_box(&plan->executor.plan, INVERSE);
    if (!share_holds(box.planes, start[Z]) || !share_holds(box.rows, start[Y]) || start[X] < 0 ||
        count < 0 || count > box.columns.count - start[X])
        return FTB_BAD_ARGUMENT;
    Share bytes = {start[X] * box.element_bytes, count * box.element_bytes};
    Redistribution landed = *last_redistribution(&plan->executor.plan, INVERSE);
    if (plan->executor.field_in_spare)
        landed.landing_array = plan->executor.plan.spare_array;
    copy_landed_row(&plan->executor, &landed, start[Z] - box.planes.start,
                    start[Y] - box.rows.start, bytes, values, false);
    return FTB_OK;
}

void ftb_clear(ftb_plan *plan) {
    if (plan)
        fill_with_nan(plan->executor.segment, plan->executor.plan.send_offset);
}
