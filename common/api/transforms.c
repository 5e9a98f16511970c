/* The transforms: checks their arguments, holds ranks back where they must wait, and executes. */
#include "api/handle.h"
#include "transport/agreement.h"

/* `direction` is the one whose result the array holds. */
static End end_of(ftb_plan *plan, const void *array, Direction direction, const char *name) {
    void *own = direction == FORWARD ? ftb_own_spectrum(plan) : ftb_own_field(plan);
    void *other = direction == FORWARD ? ftb_own_field(plan) : ftb_own_spectrum(plan);
    if (own && array == own)
        return (End){0};
    Box box = plan_box(&plan->executor.plan, direction);
    int rank = plan->executor.transport->rank;
    int alignment = plan->executor.plan.settings.layout.element_bytes / 2;
    if (other && array == other)
        fail(&plan->error, FTB_BAD_ARGUMENT,
             "on rank %d, %s is the wrong one of the plan's own arrays", rank, name);
    else if (!array && box.planes.count && box.rows.count && box.columns.count)
        fail(&plan->error, FTB_BAD_ARGUMENT, "on rank %d, %s is a null pointer", rank, name);
    else if ((uintptr_t)array % (uintptr_t)alignment)
        fail(&plan->error, FTB_BAD_ARGUMENT, "on rank %d, %s is not aligned to %d bytes", rank,
             name, alignment);
    /* An empty box is never touched, so any address will do to tell it from an own array. */
    return (End){.array = array ? (char *)array : (char *)plan};
}

/* One reduction, which is also the fence: no rank leaves it before all have left the last
 * transform. */
static bool check_call(ftb_plan *plan, Direction direction) {
    enum { FAILED = 1 << DIRECTIONS };
    Transport *transport = plan->executor.transport;
    uint64_t seen = UINT64_C(1) << direction | (plan->error.status == FTB_OK ? 0 : FAILED);
    merge_words(transport, &seen, 1);
    if (seen & FAILED)
        return agree(transport, &plan->error);
    return seen == UINT64_C(1) << direction ||
           fail(&plan->error, FTB_RANKS_DISAGREE,
                "some ranks transform forward, and others backward");
}

static ftb_status run(ftb_plan *plan, const Task *task) {
    Executor *executor = &plan->executor;
    if (plan->checks || plan->fences)
        enter_phase(executor, FTB_WAITING);
    if (plan->checks)
        check_call(plan, task->direction);
    else if (plan->fences)
        meet(executor->transport);
    if (plan->error.status == FTB_OK && !executor->transport->failed)
        execute(executor, task);
    if (executor->transport->failed)
        fail(&plan->error, FTB_RUNTIME_ERROR, "the communication library reported an error");
    return plan->error.status;
}

static bool begin_call(ftb_plan *plan) {
    if (plan) {
        plan->error.status = FTB_OK;
        plan->error.message[0] = '\0';
    }
    return plan != NULL;
}

ftb_status ftb_forward(ftb_plan *plan, const void *in, void *out) {
    if (!begin_call(plan))
        return FTB_BAD_ARGUMENT;
    Task task = {.direction = FORWARD, .from = end_of(plan, in, INVERSE, "the input")};
    task.to = end_of(plan, out, FORWARD, "the output");
    return run(plan, &task);
}

ftb_status ftb_forward_from(ftb_plan *plan, ftb_row_source source, void *state, void *out) {
    if (!begin_call(plan))
        return FTB_BAD_ARGUMENT;
    if (!source)
        fail(&plan->error, FTB_BAD_ARGUMENT, "on rank %d, the source is a null pointer",
             plan->executor.transport->rank);
    return run(plan, &(Task){.direction = FORWARD,
                             .from = {.source = source, .state = state},
                             .to = end_of(plan, out, FORWARD, "the output")});
}

/* By this rank's planes and columns of the spectrum. */
static Factor local_factor(const ftb_plan *plan, const ftb_factor *factor) {
    const Pass *pass = last_pass(&plan->executor.plan, FORWARD);
    const double *along[AXES];
    for (int axis = 0; axis < AXES; axis++)
        along[axis] = factor && factor->along[axis] ? factor->along[axis] : plan->ones;
    return (Factor){.scale = factor ? factor->scale : 1,
                    .by_plane = along[Y] + pass->planes.start,
                    .by_row = along[Z],
                    .by_column = along[X] + pass->columns.start};
}

ftb_status ftb_backward_scaled(ftb_plan *plan, const void *in, void *out,
                               const ftb_factor *factor) {
    if (!begin_call(plan))
        return FTB_BAD_ARGUMENT;
    Factor local = local_factor(plan, factor);
    Task task = {.direction = INVERSE, .from = end_of(plan, in, FORWARD, "the input")};
    task.to = end_of(plan, out, INVERSE, "the output");
    task.factor = factor || !task.from.array ? &local : NULL;
    return run(plan, &task);
}

ftb_status ftb_backward(ftb_plan *plan, const void *in, void *out) {
    return ftb_backward_scaled(plan, in, out, NULL);
}
