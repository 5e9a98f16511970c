/* The one loop: for each step of the plan, open its round, make a pass through its units with the
 * engine, and end the round.
 *
 * In a pipeline, a task's last pass is put off, and runs unit by unit between those of the next
 * task's first pass. One round is open at a time, and the tasks land in two arrays in turn:
 *
 *     CPU      first 1 | first 2, last 1 | first 3, last 2 | last 3
 *     network  round 1 | round 2         | round 3         |
 *
 * A last pass is over before the round around it ends. So if that is the only round, and all ranks
 * are its group, its end also tells every rank that the array is free for the round after it. */
#include "execute/executor.h"

#include "execute/pass.h"
#include "transport/agreement.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A last pass that has begun, if `index` is not negative. */
typedef struct {
    OpenPass open;
    int64_t index;
    bool spare;
} Tail;

struct Passes {
    OpenPass head;
    Tail tail;
};

static void finish_tail(Tail *tail, const Batch *batch) {
    if (tail->index < 0)
        return;
    while (pass_advance(&tail->open))
        continue;
    Executor *executor = tail->open.executor;
    executor->field_in_spare = tail->spare;
    if (batch->finished)
        batch->finished(batch->state, tail->index);
    executor->field_in_spare = false;
    tail->index = -1;
}

static void run_sending_pass(OpenPass *head, Tail *tail, const Batch *batch) {
    tail->open.pass.polled = head->pass.outlet;
    while (pass_advance(head))
        while (tail->index >= 0 && pass_progress(&tail->open) < pass_progress(head) &&
               pass_advance(&tail->open))
            continue;
    finish_tail(tail, batch);
    if (head->pass.outlet)
        outbox_close(&head->outbox);
}

static void hold_back_writers(Executor *executor) {
    if (!needs_fences(executor))
        return;
    enter_phase(executor, FTB_WAITING);
    transport_barrier(executor->transport);
}

static bool are_alike(Data a, Data b) {
    return memcmp(&a.grid, &b.grid, sizeof a.grid) == 0 &&
           a.element.is_complex == b.element.is_complex;
}

/* The addresses from an array's lowest byte to its highest. */
static Range span_of(const End *end, Box box) {
    Range span = {(intptr_t)end->array, end->element_bytes};
    for (int axis = 0; axis < AXES; axis++) {
        int64_t reach = (box.on[axis].count - 1) * end->pitches[axis];
        span.start += min64(0, reach);
        span.count += llabs(reach);
    }
    return span;
}

/* A lone rank has nothing to send. Its first pass can write the caller's output, and the last work
 * there in place, if that has the shape of the data between them and spoils no unread input.
 * What a source reads is not known. */
static bool can_skip_landing(const Plan *plan, const Task *task) {
    const Step *steps = step_at(plan, task->direction, 0);
    int bytes = element_bytes(steps[1].data[SPECTRUM].element);
    if (plan_ranks(plan) > 1 || plan->step_count > 2 || plan->settings.geometry.needs_planes ||
        task->from.source || !task->to.array || task->to.element_bytes != bytes ||
        task->to.pitches[X] != bytes || !are_alike(steps[1].data[FIELD], steps[1].data[SPECTRUM]))
        return false;
    Range in = span_of(&task->from, steps[0].boxes[side_before(task->direction)]);
    Range out = span_of(&task->to, steps[1].boxes[side_after(task->direction)]);
    return !range_intersection(in, out).count ||
           (task->from.array == task->to.array &&
            memcmp(task->from.pitches, task->to.pitches, sizeof task->to.pitches) == 0 &&
            are_alike(steps[0].data[FIELD], steps[0].data[SPECTRUM]));
}

void execute_batch(Executor *executor, const Batch *batch) {
    const Plan *plan = &executor->plan;
    bool pipeline = plan->settings.pipeline;
    int last = plan->step_count - 1;
    bool rounds_hold_back =
        pipeline && last == 1 && executor->schedules[0].group.size == executor->transport->size;
    OpenPass *head = &executor->passes->head;
    Tail *tail = &executor->passes->tail;
    tail->index = -1;
    for (int64_t index = 0; index < batch->count; index++) {
        if (index > 0 && !rounds_hold_back)
            hold_back_writers(executor);
        Task task = batch->task(batch->state, index);
        task.lands_nothing = can_skip_landing(plan, &task);
        bool spare =
            pipeline && (batch->count - index) % 2 == 0; /* the last stays in its own array */
        for (int step = 0; step < last; step++) {
            if (plan->buffers[reshape_index(plan, task.direction, step)].needs_barrier)
                hold_back_writers(executor);
            pass_begin(head, executor, &task, step, spare);
            run_sending_pass(head, tail, batch);
        }
        pass_begin(&tail->open, executor, &task, last, spare);
        tail->index = index;
        tail->spare = spare;
        if (!pipeline)
            finish_tail(tail, batch);
    }
    finish_tail(tail, batch);
    /* The caller's own barrier may be all that holds back the next writes. */
    atomic_thread_fence(memory_order_seq_cst);
    if (executor->transport->table->order)
        executor->transport->table->order(executor->transport);
}

static Task only_task(void *task, int64_t index) {
    (void)index;
    return *(Task *)task;
}

Batch batch_of_one(Task *task) {
    return (Batch){.count = 1, .task = only_task, .state = task};
}

void execute(Executor *executor, Task task) {
    Batch batch = batch_of_one(&task);
    execute_batch(executor, &batch);
}

void executor_drop_schedules(Executor *executor) {
    for (int i = 0; i < MOST_RESHAPES; i++)
        schedule_free(&executor->schedules[i]);
    free(executor->pairs);
    executor->pairs = NULL;
    free(executor->passes);
    executor->passes = NULL;
}

static int64_t pair_count(const Plan *plan) {
    int64_t count = 1;
    for (int i = 0; i < plan_reshapes(plan); i++)
        if (traits_of(&plan->reshapes[i])->in_blocks)
            count = max64(count, plan->reshapes[i].group_size);
    return count;
}

bool executor_follow(Executor *executor, const Plan *plan) {
    int rank = executor->transport->rank;
    executor_drop_schedules(executor);
    executor->plan = *plan;
    executor->epoch++;
    executor->pairs = calloc((size_t)pair_count(plan), sizeof(BlockPair));
    executor->passes = malloc(sizeof *executor->passes);
    bool made = executor->pairs && executor->passes;
    for (int i = 0; i < plan_reshapes(plan); i++)
        made &=
            schedule_create(&executor->schedules[i], &plan->reshapes[i], rank, executor->sharers);
    return made;
}

int64_t executor_table_bytes(const Plan *plan, int rank, int fullest) {
    int64_t bytes = pair_count(plan) * (int64_t)sizeof(BlockPair) + (int64_t)sizeof(struct Passes);
    for (int i = 0; i < plan_reshapes(plan); i++)
        bytes += schedule_bytes(&plan->reshapes[i], rank, fullest);
    return bytes;
}
