/* The one loop: for each pass, open its round, put its planes through the engine, and end the
 * round. A pass reads what the last one's round has landed, and its own results leave through an
 * outbox. */
#include "execute/executor.h"

#include "execute/outbox.h"
#include "execute/planes.h"

#include <assert.h>
#include <stdatomic.h>

/* One pass under way. It points into itself, so it must not move. */
typedef struct {
    Executor *executor;
    const Pass *pass;
    const Redistribution *landed; /* if it reads a landing array */
    ftb_phase phase;
    PlaneStore from, to;
    Chunk chunk;
    Outbox outbox;
} PassRun;

static int stage_index(const Plan *plan, Direction direction, int pass) {
    return (int)direction * plan->pass_count + pass;
}

int stages_of(const Plan *plan, Stage stages[MOST_STAGES]) {
    _Static_assert(MOST_STAGES >= DIRECTIONS * MOST_PASSES, "a stage for each pass");
    for (int direction = 0; direction < DIRECTIONS; direction++)
        for (int i = 0; i < plan->pass_count; i++) {
            const Pass *pass = &plan->transforms[direction].passes[i];
            stages[stage_index(plan, (Direction)direction, i)] = (Stage){
                .rows = pass->rows.count,
                .columns = pass->columns.count,
                .row_length = pass->along_rows ? plan->settings.grid.n[X] : 0,
                .along_columns = pass->along_columns,
                .inverse = direction == INVERSE,
                .real = plan->settings.real && pass->along_rows,
            };
        }
    return DIRECTIONS * plan->pass_count;
}

static void advise(const Executor *executor, ftb_advice advice, int64_t offset, int64_t bytes) {
    if (executor->observer.advise)
        executor->observer.advise(executor->observer.state, advice, executor->segment + offset,
                                  bytes);
}

/* Planes that landed together are announced together, one batch ahead of their use. */
static void announce_reads(const PassRun *run, int64_t plane) {
    const Redistribution *landed = run->landed;
    if (!landed || landed->kind != TRADE || landed->layout.batch == WHOLE_SHARE)
        return;
    int64_t batch = landed->layout.batch;
    if (plane % batch)
        return;
    int64_t bytes = min64(batch, run->pass->planes.count) * run->pass->rows.count *
                    row_pitch(landed->layout, landed->width);
    if (plane == 0)
        advise(run->executor, FTB_WILL_READ, landed->landing_array, bytes);
    if (plane + batch < run->pass->planes.count)
        advise(run->executor, FTB_WILL_READ,
               landed->landing_array + landed_element(landed, plane + batch, 0, 0), bytes);
}

static void choose_input(PassRun *run, const Task *task, int index) {
    const Plan *plan = &run->executor->plan;
    if (index > 0) {
        run->landed = &plan->transforms[task->direction].redistributions[index - 1];
        run->chunk.from = landed_planes(&run->from, run->executor, run->landed, false);
        return;
    }
    Direction other = task->direction == FORWARD ? INVERSE : FORWARD;
    run->chunk.from = end_planes(&run->from, run->executor, task->from, other, false);
    run->landed = run->from.landed;
    run->chunk.factor = task->factor;
    run->chunk.from_packed = task->direction == INVERSE && is_own(task->from);
}

static void choose_output(PassRun *run, const Task *task, int index) {
    Executor *executor = run->executor;
    const Plan *plan = &executor->plan;
    if (index + 1 == plan->pass_count) {
        run->chunk.to = end_planes(&run->to, executor, task->to, task->direction, true);
        if (task->direction == FORWARD && is_own(task->to))
            run->chunk.pack_for = stage_index(plan, INVERSE, 0);
        return;
    }
    const Redistribution *sent = &plan->transforms[task->direction].redistributions[index];
    assert(!run->landed || run->landed->landing_array != sent->landing_array);
    advise(executor, FTB_WILL_OVERWRITE, sent->landing_array, plan->array_bytes);
    run->chunk.outlet = outbox_open(&run->outbox, executor, sent);
}

static void begin_pass(PassRun *run, Executor *executor, const Task *task, int index) {
    const Plan *plan = &executor->plan;
    run->executor = executor;
    run->pass = &plan->transforms[task->direction].passes[index];
    run->phase = index == 0                      ? FTB_FIRST_PASS
                 : index + 1 == plan->pass_count ? FTB_LAST_PASS
                                                 : FTB_MIDDLE_PASS;
    run->chunk = (Chunk){.stage = stage_index(plan, task->direction, index),
                         .pack_for = UNPACKED,
                         .stream = executor->settings.stream};
    enter_phase(executor, run->phase);
    choose_input(run, task, index);
    choose_output(run, task, index);
}

/* Returns false if there was no chunk left to compute. */
static bool advance(PassRun *run) {
    const Pass *pass = run->pass;
    Engine *engine = run->executor->engine;
    Share *planes = &run->chunk.planes;
    planes->start += planes->count;
    planes->count = min64(engine->chunk_planes, pass->planes.count - planes->start);
    if (planes->count == 0 || pass->rows.count == 0 || pass->columns.count == 0)
        return false;
    for (int64_t i = 0; i < planes->count; i++)
        announce_reads(run, planes->start + i);
    engine->submit(engine, &run->chunk);
    while (!engine->test(engine))
        if (run->chunk.outlet)
            run->chunk.outlet->step(run->chunk.outlet);
    return true;
}

void execute(Executor *executor, const Task *task) {
    assert(executor->plan.settings.own_arrays || (!is_own(task->from) && !is_own(task->to)));
    for (int index = 0; index < executor->plan.pass_count; index++) {
        PassRun run;
        begin_pass(&run, executor, task, index);
        while (advance(&run))
            continue;
        if (run.chunk.outlet)
            outbox_close(&run.outbox);
    }
    /* The caller's own barrier may be all that holds back the next writes. */
    atomic_thread_fence(memory_order_seq_cst);
    if (executor->transport->table->order)
        executor->transport->table->order(executor->transport);
}
