#include "execute/pass.h"

#include <assert.h>

static int stage_index(const Plan *plan, Direction direction, int pass) {
    return (int)direction * plan->pass_count + pass;
}

int stages_of(const Plan *plan, Stage stages[MOST_STAGES]) {
    _Static_assert(MOST_STAGES >= DIRECTIONS * MOST_PASSES, "a stage for each pass");
    for (int direction = 0; direction < DIRECTIONS; direction++)
        for (int i = 0; i < plan->pass_count; i++) {
            const Pass *pass = &plan->transforms[direction].passes[i];
            stages[stage_index(plan, (Direction)direction, i)] = (Stage){
                .planes = pass->planes.count,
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

static Redistribution redistribution_of(const Plan *plan, Direction direction, int index,
                                        bool spare) {
    Redistribution planned = plan->transforms[direction].redistributions[index];
    assert(!spare || plan->settings.pipeline);
    if (spare && index + 2 == plan->pass_count)
        planned.landing_array = plan->spare_array;
    return planned;
}

static void choose_input(PassRun *run, const Task *task, int index, bool spare) {
    const Plan *plan = &run->executor->plan;
    Direction other = task->direction == FORWARD ? INVERSE : FORWARD;
    run->received = index > 0 ? redistribution_of(plan, task->direction, index - 1, spare)
                              : *last_redistribution(plan, other);
    run->landed = index > 0 || is_own(task->from) ? &run->received : NULL;
    run->chunk.from = run->landed
                          ? landed_planes(&run->from, run->executor, run->landed, false)
                          : callers_planes(&run->from, run->executor, task->from, other, false);
    if (index > 0)
        run->chunk.from.home = JUST_LANDED;
    run->chunk.factor = index == 0 ? task->factor : NULL;
    run->chunk.from_packed = index == 0 && task->direction == INVERSE && is_own(task->from);
}

static void choose_destination(PassRun *run, const Task *task) {
    Executor *executor = run->executor;
    run->chunk.to = is_own(task->to)
                        ? landed_planes(&run->to, executor, run->landed, true)
                        : callers_planes(&run->to, executor, task->to, task->direction, true);
    if (task->direction == FORWARD && is_own(task->to))
        run->chunk.pack_for = stage_index(&executor->plan, INVERSE, 0);
}

static void open_outlet(PassRun *run, const Task *task, int index, bool spare) {
    Executor *executor = run->executor;
    run->sent = redistribution_of(&executor->plan, task->direction, index, spare);
    assert(!run->landed || run->landed->landing_array != run->sent.landing_array);
    run->chunk.own = own_share(&executor->plan, &run->sent);
    advise(executor, FTB_WILL_OVERWRITE, run->sent.landing_array, executor->plan.array_bytes);
    run->chunk.outlet = run->chunk.stepped =
        outbox_open(&run->outbox, executor, &run->sent, 2 * run->chunk.stage + spare);
}

void pass_begin(PassRun *run, Executor *executor, const Task *task, int index, bool spare) {
    const Plan *plan = &executor->plan;
    assert(plan->settings.own_arrays || (!is_own(task->from) && !is_own(task->to)));
    bool last = index + 1 == plan->pass_count;
    run->executor = executor;
    run->pass = &plan->transforms[task->direction].passes[index];
    run->phase = index == 0 ? FTB_FIRST_PASS : last ? FTB_LAST_PASS : FTB_MIDDLE_PASS;
    run->chunk = (Chunk){.stage = stage_index(plan, task->direction, index),
                         .pack_for = UNPACKED,
                         .stream = executor->settings.stream};
    enter_phase(executor, run->phase);
    choose_input(run, task, index, spare);
    if (last)
        choose_destination(run, task);
    else
        open_outlet(run, task, index, spare);
}

static int64_t planes_done(const PassRun *run) {
    return run->chunk.planes.start + run->chunk.planes.count;
}

double pass_progress(const PassRun *run) {
    return run->pass->planes.count ? (double)planes_done(run) / (double)run->pass->planes.count : 1;
}

/* The network is driven meanwhile, as this rank has nothing else to do. */
static void await_engine(const PassRun *run) {
    Executor *executor = run->executor;
    bool polls = run->chunk.stepped && plan_overlaps(&executor->plan) && executor->settings.poll;
    for (EngineState state; (state = executor->engine->test(executor->engine)) != ENGINE_DONE;) {
        ftb_phase phase = state == ENGINE_COPYING ? FTB_BUS : run->phase;
        if (executor->phase != phase)
            enter_phase(executor, phase);
        if (polls)
            poll_now(executor);
    }
}

bool pass_advance(PassRun *run) {
    const Pass *pass = run->pass;
    Executor *executor = run->executor;
    Chunk *chunk = &run->chunk;
    int64_t first = planes_done(run);
    chunk->planes = (Share){
        first, min64(executor->engine->chunk_planes[chunk->stage], pass->planes.count - first)};
    if (chunk->planes.count == 0 || pass->rows.count == 0 || pass->columns.count == 0)
        return false;
    if (executor->phase != run->phase)
        enter_phase(executor, run->phase);
    for (int64_t i = 0; i < chunk->planes.count; i++)
        announce_reads(run, first + i);
    executor->engine->submit(executor->engine, chunk);
    await_engine(run);
    if (chunk->outlet)
        chunk->outlet->planes_done(chunk->outlet, planes_done(run));
    /* Where the target's CPU must answer, a peer cannot complete its signal until this rank polls.
     */
    if (executor->settings.signals && !(chunk->stepped && plan_overlaps(&executor->plan)))
        poll_now(executor);
    return true;
}
