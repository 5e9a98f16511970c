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
static bool compare_calls(ftb_plan *plan, Direction direction, int64_t count) {
    Transport *transport = plan->executor.transport;
    uint64_t call = (uint64_t)count << 1 | direction;
    /* The words are combined by OR, so a bit that is set in both differs between ranks. */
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
    if (plan->checks && executor->transport->size > 1)
        compare_calls(plan, direction, batch->count);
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

/* One call, of one transform or a batch. Its arrays are lists of addresses, or else of ftb_arrays.
 */
typedef struct {
    ftb_plan *plan;
    Direction direction;
    int count;
    const void *const *addresses[ENDS];
    const ftb_array *arrays[ENDS];
    bool is_scaled;
    Factor factor;
} Call;

static const void *address_of(const Call *call, int end, int64_t index) {
    return call->arrays[end] ? call->arrays[end][index].data : call->addresses[end][index];
}

static End end_at(const Call *call, int end, int64_t index) {
    static const char *const names[ENDS][2] = {{"the input", "an input"},
                                               {"the output", "an output"}};
    Side side = (end == IN ? side_before : side_after)(call->direction);
    ftb_array array = call->arrays[end]
                          ? call->arrays[end][index]
                          : array_in_box(call->plan, side, address_of(call, end, index));
    return end_of(call->plan, &array, side, end == OUT, names[end][call->count > 1]);
}

/* An engine may keep the own spectrum in an order that only its kernels with a factor can read. So
 * that always gets a factor, if only of ones. */
static Task task_at(void *state, int64_t index) {
    const Call *call = state;
    Task task = {.direction = call->direction, .from = end_at(call, IN, index)};
    task.to = end_at(call, OUT, index);
    if (call->direction == INVERSE && (call->is_scaled || is_own(task.from)))
        task.factor = &call->factor;
    return task;
}

/* A hash table of a batch's members, by their outputs. A place holds a member's index plus 1, or 0.
 */
typedef struct {
    int *places;
    uint64_t size;
    const Call *call;
} Writers;

static int *place_of(Writers writers, const void *array) {
    uint64_t at = scramble((uintptr_t)array) % writers.size;
    while (writers.places[at] && address_of(writers.call, OUT, writers.places[at] - 1) != array)
        at = (at + 1) % writers.size;
    return &writers.places[at];
}

/* An empty array may have any address. */
static void check_apart(const Call *call, Error *error) {
    const ftb_box *boxes = call->plan->boxes;
    if (is_empty(boxes[side_after(call->direction)].count))
        return;
    Writers writers = {.size = 2 * (uint64_t)call->count, .call = call};
    writers.places = calloc(writers.size, sizeof *writers.places);
    if (!writers.places) {
        fail_for_tables(error);
        return;
    }
    for (int i = 0; i < call->count; i++)
        *place_of(writers, address_of(call, OUT, i)) = i + 1;
    int first_end = is_empty(boxes[side_before(call->direction)].count) ? OUT : IN;
    for (int i = 0; i < call->count; i++)
        for (int end = OUT; end >= first_end; end--) {
            int writer = *place_of(writers, address_of(call, end, i)) - 1;
            if (writer >= 0 && writer != i)
                fail(error, FTB_BAD_ARGUMENT, "members %d and %d of the batch share an array", i,
                     writer);
        }
    free(writers.places);
}

static void check_arrays(Call *call, bool is_batch) {
    Error *error = &call->plan->error;
    bool has_lists =
        (call->addresses[IN] && call->addresses[OUT]) || (call->arrays[IN] && call->arrays[OUT]);
    if (call->count < 0 || (call->count > 0 && !has_lists))
        fail(error, FTB_BAD_ARGUMENT, "a batch has a negative count, or a null pointer for a list");
    for (int i = 0; has_lists && i < call->count && error->status == FTB_OK; i++) {
        Task task = task_at(call, i);
        if (is_batch && (is_own(task.from) || is_own(task.to)))
            fail(error, FTB_BAD_ARGUMENT, "a batch cannot use the plan's own arrays");
    }
    if (has_lists && call->count > 1 && error->status == FTB_OK)
        check_apart(call, error);
}

static ftb_status run_call(Call call, const ftb_factor *factor, bool is_batch) {
    if (!begin_call(call.plan))
        return FTB_BAD_ARGUMENT;
    call.is_scaled = factor != NULL;
    call.factor = factor_of(call.plan, factor);
    check_arrays(&call, is_batch);
    return run_batch(call.plan, call.direction,
                     &(Batch){.count = call.count, .task = task_at, .state = &call});
}

ftb_status ftb_forward(ftb_plan *plan, const void *in, void *out) {
    return run_call((Call){plan, FORWARD, 1, {&in, (const void *[]){out}}}, NULL, false);
}

ftb_status ftb_backward_scaled(ftb_plan *plan, const void *in, void *out,
                               const ftb_factor *factor) {
    return run_call((Call){plan, INVERSE, 1, {&in, (const void *[]){out}}}, factor, false);
}

ftb_status ftb_backward(ftb_plan *plan, const void *in, void *out) {
    return ftb_backward_scaled(plan, in, out, NULL);
}

ftb_status ftb_forward_batch(ftb_plan *plan, int count, const void *const in[], void *const out[]) {
    return run_call((Call){plan, FORWARD, count, {in, (const void *const *)out}}, NULL, true);
}

ftb_status ftb_backward_batch(ftb_plan *plan, int count, const void *const in[],
                              void *const out[]) {
    return run_call((Call){plan, INVERSE, count, {in, (const void *const *)out}}, NULL, true);
}

ftb_status ftb_forward_arrays(ftb_plan *plan, int count, const ftb_array in[],
                              const ftb_array out[]) {
    return run_call((Call){plan, FORWARD, count, .arrays = {in, out}}, NULL, count != 1);
}

ftb_status ftb_backward_arrays(ftb_plan *plan, int count, const ftb_array in[],
                               const ftb_array out[], const ftb_factor *factor) {
    return run_call((Call){plan, INVERSE, count, .arrays = {in, out}}, factor, count != 1);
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
