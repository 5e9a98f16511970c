/* The transforms: checks their arguments, holds ranks back where they must wait, and executes. */
#include "api/boxes.h"
#include "api/ends.h"
#include "api/on_device.h"
#include "api/refused.h"
#include "base/scramble.h"
#include "transport/agreement.h"

#include <stdlib.h>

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
        transport_barrier(executor->transport);
    if (plan->error.status == FTB_OK && !executor->transport->failed)
        execute_batch(executor, batch);
    else if (!plan->checks && !executor->transport->failed)
        take_part_with_nan(plan, direction, batch->count);
    if (executor->transport->failed)
        fail(&plan->error, FTB_RUNTIME_ERROR, "the communication library reported an error");
    note_device_failure(plan);
    if (plan->device && plan->checks && !executor->transport->failed)
        agree(executor->transport, &plan->error);
    return plan->error.status;
}

static bool begin_call(ftb_plan *plan) {
    if (!plan)
        return false;
    plan->error.status = FTB_OK;
    plan->error.message[0] = '\0';
    return can_run(plan) ||
           fail(&plan->error, FTB_BAD_ARGUMENT, "the outline of a plan cannot transform");
}

static Factor factor_of(const ftb_plan *plan, const ftb_factor *factor) {
    Factor result = {.scale = factor ? factor->scale : 1};
    for (int axis = 0; axis < AXES; axis++) {
        const double *along = factor ? factor->along[plan->axes.callers[axis]] : NULL;
        result.along[axis] = along ? along : plan->ones;
    }
    return result;
}

ftb_status ftb_forward_from(ftb_plan *plan, ftb_row_source source, void *state, void *out) {
    if (!begin_call(plan))
        return FTB_BAD_ARGUMENT;
    Source asked = {plan, source, state};
    ftb_array output = array_in_box(plan, SPECTRUM, out);
    Task task = {.direction = FORWARD, .from = end_in_source(plan, &asked)};
    task.to = end_of(plan, &output, SPECTRUM, true, "the output");
    Batch batch = batch_of_one(&task);
    return run_batch(plan, FORWARD, &batch);
}

enum { IN, OUT, ENDS };

/* The members' inputs and outputs are lists of one kind or the other. */
typedef struct {
    ftb_plan *plan;
    Direction direction;
    int count;
    const void *const *addresses[ENDS];
    const ftb_array *arrays[ENDS];
    bool is_scaled;
    Factor factor;
} Members;

static const void *address_of(const Members *members, int end, int64_t index) {
    return members->arrays[end] ? members->arrays[end][index].data : members->addresses[end][index];
}

static End member_end(const Members *members, int end, int64_t index) {
    static const char *const names[ENDS][2] = {{"the input", "an input"},
                                               {"the output", "an output"}};
    Side side = (end == IN ? side_before : side_after)(members->direction);
    ftb_array array = members->arrays[end]
                          ? members->arrays[end][index]
                          : array_in_box(members->plan, side, address_of(members, end, index));
    return end_of(members->plan, &array, side, end == OUT, names[end][members->count > 1]);
}

/* The own spectrum may be packed, which only the way with a factor reads. */
static Task member_task(void *state, int64_t index) {
    const Members *members = state;
    Task task = {.direction = members->direction, .from = member_end(members, IN, index)};
    task.to = member_end(members, OUT, index);
    if (members->direction == INVERSE && (members->is_scaled || is_own(task.from)))
        task.factor = &members->factor;
    return task;
}

/* A hash table of members, by their outputs. A place holds a member's index plus 1, or 0. */
typedef struct {
    int *places;
    uint64_t size;
    const Members *members;
} Writers;

static int *place_of(Writers writers, const void *array) {
    uint64_t at = scramble((uintptr_t)array) % writers.size;
    while (writers.places[at] && address_of(writers.members, OUT, writers.places[at] - 1) != array)
        at = (at + 1) % writers.size;
    return &writers.places[at];
}

/* An empty array may have any address. */
static void check_apart(const Members *members, Error *error) {
    const ftb_box *boxes = members->plan->boxes;
    if (is_empty(boxes[side_after(members->direction)].count))
        return;
    Writers writers = {.size = 2 * (uint64_t)members->count, .members = members};
    writers.places = calloc(writers.size, sizeof *writers.places);
    if (!writers.places) {
        fail_for_tables(error);
        return;
    }
    for (int i = 0; i < members->count; i++)
        *place_of(writers, address_of(members, OUT, i)) = i + 1;
    int first_end = is_empty(boxes[side_before(members->direction)].count) ? OUT : IN;
    for (int i = 0; i < members->count; i++)
        for (int end = OUT; end >= first_end; end--) {
            int writer = *place_of(writers, address_of(members, end, i)) - 1;
            if (writer >= 0 && writer != i)
                fail(error, FTB_BAD_ARGUMENT, "members %d and %d of the batch share an array", i,
                     writer);
        }
    free(writers.places);
}

static void check_members(Members *members, bool is_batch) {
    Error *error = &members->plan->error;
    bool has_lists = (members->addresses[IN] && members->addresses[OUT]) ||
                     (members->arrays[IN] && members->arrays[OUT]);
    if (members->count < 0 || (members->count > 0 && !has_lists))
        fail(error, FTB_BAD_ARGUMENT, "a batch has a negative count, or a null pointer for a list");
    for (int i = 0; has_lists && i < members->count && error->status == FTB_OK; i++) {
        Task task = member_task(members, i);
        if (is_batch && (is_own(task.from) || is_own(task.to)))
            fail(error, FTB_BAD_ARGUMENT, "a batch cannot use the plan's own arrays");
    }
    if (has_lists && members->count > 1 && error->status == FTB_OK)
        check_apart(members, error);
}

static ftb_status run_members(Members members, const ftb_factor *factor, bool is_batch) {
    if (!begin_call(members.plan))
        return FTB_BAD_ARGUMENT;
    members.is_scaled = factor != NULL;
    members.factor = factor_of(members.plan, factor);
    check_members(&members, is_batch);
    return run_batch(members.plan, members.direction,
                     &(Batch){.count = members.count, .task = member_task, .state = &members});
}

ftb_status ftb_forward(ftb_plan *plan, const void *in, void *out) {
    return run_members((Members){plan, FORWARD, 1, {&in, (const void *[]){out}}}, NULL, false);
}

ftb_status ftb_backward_scaled(ftb_plan *plan, const void *in, void *out,
                               const ftb_factor *factor) {
    return run_members((Members){plan, INVERSE, 1, {&in, (const void *[]){out}}}, factor, false);
}

ftb_status ftb_backward(ftb_plan *plan, const void *in, void *out) {
    return ftb_backward_scaled(plan, in, out, NULL);
}

ftb_status ftb_forward_batch(ftb_plan *plan, int count, const void *const in[], void *const out[]) {
    return run_members((Members){plan, FORWARD, count, {in, (const void *const *)out}}, NULL, true);
}

ftb_status ftb_backward_batch(ftb_plan *plan, int count, const void *const in[],
                              void *const out[]) {
    return run_members((Members){plan, INVERSE, count, {in, (const void *const *)out}}, NULL, true);
}

ftb_status ftb_forward_arrays(ftb_plan *plan, int count, const ftb_array in[],
                              const ftb_array out[]) {
    return run_members((Members){plan, FORWARD, count, .arrays = {in, out}}, NULL, count != 1);
}

ftb_status ftb_backward_arrays(ftb_plan *plan, int count, const ftb_array in[],
                               const ftb_array out[], const ftb_factor *factor) {
    return run_members((Members){plan, INVERSE, count, .arrays = {in, out}}, factor, count != 1);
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
    s->factor = factor_of(s->plan, &factor);
    return (Task){INVERSE, own_end(s->plan, SPECTRUM), own_end(s->plan, FIELD), &s->factor};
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
