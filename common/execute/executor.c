/* The one loop: for each step of the plan, open its round, make a pass through its planes with the
 * engine, and end the round.
 *
 * In a pipeline, a task's last pass is put off, and runs plane by plane between those of the next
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

/* A last pass that has begun, if `index` is not negative. */
typedef struct {
    PassRun run;
    int64_t index;
    bool spare;
} Tail;

struct Passes {
    PassRun head;
    Tail tail;
};

static void finish_tail(Tail *tail, const Batch *batch) {
    if (tail->index < 0)
        return;
    while (pass_advance(&tail->run))
        continue;
    Executor *executor = tail->run.executor;
    executor->field_in_spare = tail->spare;
    if (batch->finished)
        batch->finished(batch->state, tail->index);
    executor->field_in_spare = false;
    tail->index = -1;
}

static void run_sending_pass(PassRun *head, Tail *tail, const Batch *batch) {
    tail->run.chunk.stepped = head->chunk.outlet;
    while (pass_advance(head))
        while (tail->index >= 0 && pass_progress(&tail->run) < pass_progress(head) &&
               pass_advance(&tail->run))
            continue;
    finish_tail(tail, batch);
    outbox_close(&head->outbox);
}

static void fence(Executor *executor) {
    if (!needs_fences(executor))
        return;
    enter_phase(executor, FTB_WAITING);
    transport_barrier(executor->transport);
}

void execute_batch(Executor *executor, const Batch *batch) {
    const Plan *plan = &executor->plan;
    bool pipeline = plan->settings.pipeline;
    int last = plan->step_count - 1;
    bool rounds_fence = pipeline && last == 1 &&
                        executor->schedules[FORWARD][0].group.size == executor->transport->size;
    PassRun *head = &executor->passes->head;
    Tail *tail = &executor->passes->tail;
    tail->index = -1;
    for (int64_t index = 0; index < batch->count; index++) {
        if (index > 0 && !rounds_fence)
            fence(executor);
        Task task = batch->task(batch->state, index);
        bool spare =
            pipeline && (batch->count - index) % 2 == 0; /* the last stays in its own array */
        for (int pass = 0; pass < last; pass++) {
            if (plan->landings[task.direction][pass].fence)
                fence(executor);
            pass_begin(head, executor, &task, pass, spare);
            run_sending_pass(head, tail, batch);
        }
        pass_begin(&tail->run, executor, &task, last, spare);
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
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i + 1 < MOST_STEPS; i++)
            schedule_free(&executor->schedules[direction][i]);
    free(executor->blocks);
    executor->blocks = NULL;
    free(executor->passes);
    executor->passes = NULL;
}

static int64_t block_count(const Plan *plan) {
    int64_t count = 1;
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i + 1 < plan->step_count; i++)
            if (algorithms[plan->departures[direction][i].algorithm].in_blocks)
                count = max64(count, plan->steps[direction][i].reshape.group_size);
    return count;
}

bool executor_follow(Executor *executor, const Plan *plan) {
    executor_drop_schedules(executor);
    executor->plan = *plan;
    executor->epoch++;
    executor->blocks = calloc((size_t)block_count(plan), sizeof(Block));
    executor->passes = malloc(sizeof *executor->passes);
    bool made = executor->blocks && executor->passes;
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i + 1 < plan->step_count; i++)
            made &= schedule_create(&executor->schedules[direction][i],
                                    &plan->steps[direction][i].reshape, executor->transport->rank,
                                    executor->sharers);
    return made;
}

int64_t executor_table_bytes(const Plan *plan, int rank, int fullest) {
    int64_t bytes = block_count(plan) * (int64_t)sizeof(Block) + (int64_t)sizeof(struct Passes);
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i + 1 < plan->step_count; i++)
            bytes += schedule_bytes(&plan->steps[direction][i].reshape, rank, fullest);
    return bytes;
}
