/* The transforms: checks their arguments, holds ranks back where they must wait, and executes. */
#include "api/on_device.h"
#include "base/scramble.h"
#include "transport/agreement.h"

#include <stdlib.h>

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
    else if (array && plan->arrays_on_device &&
             plan->device->table->size_of(plan->device, (void *)array) <
                 box.planes.count * box.rows.count * box.pitch)
        fail(&plan->error, FTB_BAD_ARGUMENT,
             "on rank %d, %s is not on the plan's device, or is too small", rank, name);
    else if ((uintptr_t)array % (uintptr_t)alignment)
        fail(&plan->error, FTB_BAD_ARGUMENT, "on rank %d, %s is not aligned to %d bytes", rank,
             name, alignment);
    /* An empty box is never touched, so any address will do to tell it from an own array. */
    return (End){.array = array ? (char *)array : (char *)plan,
                 .on_device = plan->arrays_on_device};
}

/* One reduction, which is also the fence: no rank leaves it before all have left the last
 * transform. */
static bool check_call(ftb_plan *plan, Direction direction, int64_t count) {
    Transport *transport = plan->executor.transport;
    uint64_t call = (uint64_t)count << 1 | direction;
    uint64_t seen[] = {plan->error.status != FTB_OK, call, ~call};
    merge_words(transport, seen, COUNT_OF(seen));
    if (seen[0])
        return agree(transport, &plan->error);
    uint64_t differing = seen[1] & seen[2];
    return !differing || fail(&plan->error, FTB_RANKS_DISAGREE,
                              differing & 1 ? "some ranks transform forward, and others backward"
                                            : "the ranks disagree on the number of transforms");
}

static ftb_status run_batch(ftb_plan *plan, Direction direction, const Batch *batch) {
    Executor *executor = &plan->executor;
    bool fences = plan->fences && needs_fences(executor);
    if (plan->checks || fences)
        enter_phase(executor, FTB_WAITING);
    if (plan->checks)
        check_call(plan, direction, batch->count);
    else if (fences)
        meet(executor->transport);
    if (plan->error.status == FTB_OK && !executor->transport->failed)
        execute_batch(executor, batch);
    if (executor->transport->failed)
        fail(&plan->error, FTB_RUNTIME_ERROR, "the communication library reported an error");
    note_device_failure(plan);
    if (plan->device && plan->checks && !executor->transport->failed)
        agree(executor->transport, &plan->error);
    return plan->error.status;
}

static ftb_status run(ftb_plan *plan, Task *task) {
    Batch batch = batch_of_one(task);
    return run_batch(plan, task->direction, &batch);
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

typedef struct {
    ftb_plan *plan;
    Direction direction;
    const void *const *in;
    void *const *out;
} Members;

static Task member_task(void *state, int64_t index) {
    const Members *members = state;
    Direction other = members->direction == FORWARD ? INVERSE : FORWARD;
    Task task = {.direction = members->direction,
                 .from = end_of(members->plan, members->in[index], other, "an input")};
    task.to = end_of(members->plan, members->out[index], members->direction, "an output");
    return task;
}

/* A hash table of members, by their outputs. A place holds a member's index plus 1, or 0. */
typedef struct {
    int *places;
    uint64_t size;
    void *const *out;
} Writers;

static int *place_of(Writers writers, const void *array) {
    uint64_t at = scramble((uintptr_t)array) % writers.size;
    while (writers.places[at] && writers.out[writers.places[at] - 1] != array)
        at = (at + 1) % writers.size;
    return &writers.places[at];
}

static void check_apart(const Members *members, int count, Error *error) {
    Writers writers = {.size = 2 * (uint64_t)count, .out = members->out};
    writers.places = calloc(writers.size, sizeof *writers.places);
    if (!writers.places) {
        fail_for_tables(error);
        return;
    }
    for (int i = 0; i < count; i++)
        if (members->out[i])
            *place_of(writers, members->out[i]) = i + 1;
    for (int i = 0; i < count; i++) {
        const void *arrays[] = {members->out[i], members->in[i]};
        for (int end = 0; end < COUNT_OF(arrays); end++) {
            int writer = *place_of(writers, arrays[end]) - 1;
            if (writer >= 0 && writer != i)
                fail(error, FTB_BAD_ARGUMENT, "members %d and %d of the batch share an array", i,
                     writer);
        }
    }
    free(writers.places);
}

static void check_members(Members *members, int count) {
    Error *error = &members->plan->error;
    if (count < 0 || (count > 0 && !(members->in && members->out)))
        fail(error, FTB_BAD_ARGUMENT, "a batch has a negative count, or a null pointer for a list");
    if (!members->in || !members->out)
        return;
    for (int i = 0; i < count && error->status == FTB_OK; i++) {
        Task task = member_task(members, i);
        if (!task.from.array || !task.to.array)
            fail(error, FTB_BAD_ARGUMENT, "a batch cannot use the plan's own arrays");
    }
    if (count > 1 && error->status == FTB_OK)
        check_apart(members, count, error);
}

static ftb_status run_members(Members members, int count) {
    if (!begin_call(members.plan))
        return FTB_BAD_ARGUMENT;
    check_members(&members, count);
    return run_batch(members.plan, members.direction,
                     &(Batch){.count = count, .task = member_task, .state = &members});
}

ftb_status ftb_forward_batch(ftb_plan *plan, int count, const void *const in[], void *const out[]) {
    return run_members((Members){.plan = plan, .direction = FORWARD, .in = in, .out = out}, count);
}

ftb_status ftb_backward_batch(ftb_plan *plan, int count, const void *const in[],
                              void *const out[]) {
    return run_members((Members){.plan = plan, .direction = INVERSE, .in = in, .out = out}, count);
}

typedef struct {
    const ftb_plan *plan;
    const ftb_series *series;
    Factor factor;
} Series;

static Task series_task(void *state, int64_t index) {
    Series *s = state;
    ftb_factor factor = {.scale = 1};
    if (s->series->prepare)
        s->series->prepare(s->series->state, index, &factor);
    s->factor = local_factor(s->plan, &factor);
    return (Task){.direction = INVERSE, .factor = &s->factor};
}

static void series_finished(void *state, int64_t index) {
    const ftb_series *series = ((Series *)state)->series;
    if (series->finished)
        series->finished(series->state, index);
}

ftb_status ftb_backward_series(ftb_plan *plan, int64_t count, const ftb_series *series) {
    if (!begin_call(plan))
        return FTB_BAD_ARGUMENT;
    if (!series || count < 0 || !ftb_own_spectrum(plan))
        fail(&plan->error, FTB_BAD_ARGUMENT,
             "a series needs `layout` own, a count from 0 up, and no null pointer");
    Series state = {.plan = plan, .series = series};
    return run_batch(
        plan, INVERSE,
        &(Batch){
            .count = count, .task = series_task, .finished = series_finished, .state = &state});
}
