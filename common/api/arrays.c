/* The caller's boxes, and the plan's own arrays. */
#include "api/handle.h"
#include "engine/device/device_engine.h"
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

static bool field_holds(const ftb_plan *plan, const int64_t start[3], int64_t count) {
    Box box = plan_box(&plan->executor.plan, INVERSE);
    return share_holds(box.planes, start[Z]) && share_holds(box.rows, start[Y]) && start[X] >= 0 &&
           count >= 0 && count <= box.columns.count - start[X];
}

static Redistribution landed_field(const ftb_plan *plan) {
    Redistribution landed = *last_redistribution(&plan->executor.plan, INVERSE);
    if (plan->executor.field_in_spare)
        landed.landing_array = plan->executor.plan.spare_array;
    return landed;
}

static int field_mirror(const ftb_plan *plan) {
    return mirror_of(&plan->executor.plan, landed_field(plan).landing_array);
}

static int last_stage(const ftb_plan *plan) {
    return DIRECTIONS * plan->executor.plan.pass_count - 1;
}

static ftb_status device_status(const ftb_plan *plan) {
    return plan->device ? plan->device->error.status : FTB_OK;
}

ftb_status ftb_read_field(const ftb_plan *plan, const int64_t start[3], int64_t count,
                          void *values) {
    if (!own_array(plan, INVERSE) || !start || !values || !field_holds(plan, start, count))
        return FTB_BAD_ARGUMENT;
    Box box = plan_box(&plan->executor.plan, INVERSE);
    Share bytes = {start[X] * box.element_bytes, count * box.element_bytes};
    int64_t plane = start[Z] - box.planes.start;
    int64_t row = start[Y] - box.rows.start;
    Redistribution landed = landed_field(plan);
    if (plan->info.device_resident)
        mirror_read(plan->executor.engine, field_mirror(plan), last_stage(plan), plane, row, bytes,
                    values);
    else
        copy_landed_row(&plan->executor, &landed, plane, row, bytes, values, false);
    return device_status(plan);
}

static ftb_status sample_on_device(const ftb_plan *plan, int64_t count, const int64_t *points,
                                   char *values) {
    Box box = plan_box(&plan->executor.plan, INVERSE);
    int64_t reals = box.element_bytes / plan->device->real_bytes;
    int64_t *places = try_allocate(count * reals, sizeof *places);
    if (!places)
        return FTB_NO_MEMORY;
    for (int64_t i = 0; i < count * reals; i++) {
        const int64_t *point = points + i / reals * AXES;
        int64_t row = mirror_place(plan->executor.engine, last_stage(plan),
                                   point[Z] - box.planes.start, point[Y] - box.rows.start);
        places[i] = row + point[X] * reals + i % reals;
    }
    mirror_sample(plan->executor.engine, field_mirror(plan), last_stage(plan), count * reals,
                  places, values);
    free(places);
    return device_status(plan);
}

ftb_status ftb_sample_field(const ftb_plan *plan, int64_t count, const int64_t *points,
                            void *values) {
    if (!own_array(plan, INVERSE) || count < 0 || !points || !values)
        return FTB_BAD_ARGUMENT;
    for (int64_t i = 0; i < count; i++)
        if (!field_holds(plan, points + i * AXES, 1))
            return FTB_BAD_ARGUMENT;
    if (plan->info.device_resident)
        return sample_on_device(plan, count, points, values);
    int element_bytes = plan_box(&plan->executor.plan, INVERSE).element_bytes;
    for (int64_t i = 0; i < count; i++)
        ftb_read_field(plan, points + i * AXES, 1, (char *)values + i * element_bytes);
    return device_status(plan);
}

void ftb_clear(ftb_plan *plan) {
    if (plan)
        fill_with_nan(plan->executor.segment, plan->executor.plan.send_offset);
    if (plan && plan->info.device_resident)
        mirrors_fill_with_nan(plan->executor.engine);
}
