#include "api/refused.h"

#include "api/boxes.h"

#include <stdlib.h>

static Task same_task(void *task, int64_t index) {
    (void)index;
    return *(Task *)task;
}

/* With strides of 0, one element stands for a whole array. A device copies only real arrays. */
static End stand_in(const ftb_plan *plan, Side side) {
    const ftb_box *box = &plan->boxes[side];
    int64_t bytes = (plan->device ? box->elements : plan->axes.element.components) *
                    plan->axes.value_bytes[side];
    char *array = try_allocate(bytes, 1);
    if (array)
        fill_with_nan(array, bytes);
    return end_in_array(&plan->axes, side, array, plan->device ? box->stride : (int64_t[AXES]){0});
}

void take_part_with_nan(ftb_plan *plan, Direction direction, int64_t count) {
    Task task = {.direction = direction,
                 .from = stand_in(plan, side_before(direction)),
                 .to = stand_in(plan, side_after(direction))};
    if (task.from.array && task.to.array)
        execute_batch(&plan->executor, &(Batch){.count = count, .task = same_task, .state = &task});
    free(task.from.array);
    free(task.to.array);
}
