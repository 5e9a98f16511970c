/* The caller's arrays, and the plan's own. */
#include "api/handle.h"
#include "engine/device/device_engine.h"

#include <stdlib.h>
#include <string.h>

ftb_box ftb_field_box(const ftb_plan *plan) {
    return plan ? plan->boxes[FIELD] : (ftb_box){.elements = 0};
}

ftb_box ftb_spectrum_box(const ftb_plan *plan) {
    return plan ? plan->boxes[SPECTRUM] : (ftb_box){.elements = 0};
}

int64_t ftb_field_element_bytes(const ftb_plan *plan) {
    return plan ? plan->axes.value_bytes[FIELD] : 0;
}

int64_t ftb_spectrum_element_bytes(const ftb_plan *plan) {
    return plan ? plan->axes.value_bytes[SPECTRUM] : 0;
}

int64_t ftb_components(const ftb_plan *plan) {
    return plan ? plan->axes.element.components : 0;
}

void *ftb_allocate(const ftb_plan *plan) {
    return plan ? try_allocate(plan->boxes[FIELD].elements, plan->axes.value_bytes[FIELD]) : NULL;
}

void ftb_free(void *array) {
    free(array);
}

void *own_array(const ftb_plan *plan, Side side) {
    if (!can_run(plan))
        return NULL;
    if (!plan->executor.plan.settings.own_arrays)
        return plan->separate_own[side];
    return plan->executor.segment +
           array_of(&plan->executor.plan, side) * plan->executor.plan.array_bytes;
}

void *ftb_own_field(ftb_plan *plan) {
    return own_array(plan, FIELD);
}

void *ftb_own_spectrum(ftb_plan *plan) {
    return own_array(plan, SPECTRUM);
}

static bool field_holds(const ftb_plan *plan, const int64_t start[3], int64_t count) {
    const ftb_box *box = &plan->boxes[FIELD];
    return range_contains((Range){box->start[Z], box->count[Z]}, start[Z]) &&
           range_contains((Range){box->start[Y], box->count[Y]}, start[Y]) &&
           start[X] >= box->start[X] && count >= 0 &&
           count <= box->start[X] + box->count[X] - start[X];
}

static int field_array(const ftb_plan *plan) {
    const Executor *executor = &plan->executor;
    return executor->field_in_spare ? spare_array(&executor->plan)
                                    : array_of(&executor->plan, FIELD);
}

static int last_step(const ftb_plan *plan) {
    return plan_steps(&plan->executor.plan) - 1;
}

static ftb_status device_status(const ftb_plan *plan) {
    return plan->device ? plan->device->error.status : FTB_OK;
}

/* Along the caller's x. A real row lies in the bytes of the complex one that landed. A run that has
 * landed in several pieces is halved. */
// NOLINTNEXTLINE(misc-no-recursion)
static void read_run(const ftb_plan *plan, const int64_t point[3], int64_t count, char *values) {
    const Executor *executor = &plan->executor;
    const Schedule *landed = last_schedule(executor, FIELD);
    int64_t bytes = point_bytes(&plan->axes, FIELD);
    int64_t landed_bytes = landed->reshape.layout.element_bytes;
    Box run;
    for (int axis = 0; axis < AXES; axis++)
        run.on[axis] = (Range){point[plan->axes.callers[axis]], 1};
    int64_t start = run.on[X].start * bytes;
    run.on[X] =
        (Range){start / landed_bytes, ceil_div(start % landed_bytes + count * bytes, landed_bytes)};
    if (count > 1 &&
        (plan->axes.callers[X] != X || landed_patches(landed, run, Y, NULL, NULL) > 1)) {
        int64_t half = count / 2;
        read_run(plan, point, half, values);
        read_run(plan, (int64_t[]){point[X] + half, point[Y], point[Z]}, count - half,
                 values + half * bytes);
        return;
    }
    Patch patch;
    landed_patches(landed, run, Y,
                   executor->segment + field_array(plan) * executor->plan.array_bytes, &patch);
    memcpy(values, patch.address + start % landed_bytes, (size_t)(count * bytes));
}

static void read_on_host(const ftb_plan *plan, const int64_t point[3], int64_t count,
                         char *values) {
    const ftb_box *box = &plan->boxes[FIELD];
    const char *first = plan->separate_own[FIELD];
    int64_t bytes = point_bytes(&plan->axes, FIELD);
    if (!first) {
        read_run(plan, point, count, values);
        return;
    }
    for (int axis = 0; axis < AXES; axis++)
        first +=
            (point[axis] - box->start[axis]) * box->stride[axis] * plan->axes.value_bytes[FIELD];
    memcpy(values, first, (size_t)(count * bytes));
}

ftb_status ftb_read_field(const ftb_plan *plan, const int64_t start[3], int64_t count,
                          void *values) {
    if (own_array(plan, FIELD) && !count) /* as on a rank with an empty box */
        return device_status(plan);
    if (!own_array(plan, FIELD) || !start || !values)
        return FTB_BAD_ARGUMENT;
    const ftb_box *box = &plan->boxes[FIELD];
    bool whole_rows = count > 0 && box->count[X] && count % box->count[X] == 0;
    int64_t rows = whole_rows ? count / box->count[X] : 1;
    int64_t width = count / rows;
    if (!field_holds(plan, start, width) || rows > box->start[Y] + box->count[Y] - start[Y])
        return FTB_BAD_ARGUMENT;
    int64_t bytes = point_bytes(&plan->axes, FIELD);
    if (plan->info.device_resident)
        mirror_read(plan->executor.engine, field_array(plan), last_step(plan),
                    start[Z] - box->start[Z], (Range){start[Y] - box->start[Y], rows},
                    (Range){start[X] * bytes, width * bytes}, values);
    else
        for (int64_t row = 0; row < rows; row++)
            read_on_host(plan, (int64_t[]){start[X], start[Y] + row, start[Z]}, width,
                         (char *)values + row * width * bytes);
    return device_status(plan);
}

static ftb_status sample_on_device(const ftb_plan *plan, int64_t count, const int64_t *points,
                                   char *values) {
    const int64_t *first = plan->boxes[FIELD].start;
    int64_t reals = plan->axes.value_bytes[FIELD] / plan->device->real_bytes;
    int64_t *places = try_allocate(count * reals, sizeof *places);
    if (!places)
        return FTB_NO_MEMORY;
    for (int64_t i = 0; i < count * reals; i++) {
        const int64_t *point = points + i / reals * AXES;
        int64_t row = mirror_place(plan->executor.engine, last_step(plan), point[Z] - first[Z],
                                   point[Y] - first[Y]);
        places[i] = row + point[X] * reals + i % reals;
    }
    mirror_sample(plan->executor.engine, field_array(plan), last_step(plan), count * reals, places,
                  values);
    free(places);
    return device_status(plan);
}

ftb_status ftb_sample_field(const ftb_plan *plan, int64_t count, const int64_t *points,
                            void *values) {
    if (own_array(plan, FIELD) && !count)
        return device_status(plan);
    if (!own_array(plan, FIELD) || count < 0 || !points || !values)
        return FTB_BAD_ARGUMENT;
    for (int64_t i = 0; i < count; i++)
        if (!field_holds(plan, points + i * AXES, 1))
            return FTB_BAD_ARGUMENT;
    if (plan->info.device_resident)
        return sample_on_device(plan, count, points, values);
    for (int64_t i = 0; i < count; i++)
        read_on_host(plan, points + i * AXES, 1,
                     (char *)values + i * point_bytes(&plan->axes, FIELD));
    return device_status(plan);
}

void ftb_clear(ftb_plan *plan) {
    if (!can_run(plan))
        return;
    fill_with_nan(plan->executor.segment, plan->executor.plan.send_offset);
    for (Side side = FIELD; side < SIDES && plan->separate_own[side]; side++)
        fill_with_nan(plan->separate_own[side],
                      plan->boxes[side].elements * plan->axes.value_bytes[side]);
    if (plan->info.device_resident)
        mirrors_fill_with_nan(plan->executor.engine);
}
