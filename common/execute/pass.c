#include "execute/pass.h"

#include "execute/stages.h"

#include <assert.h>

static void advise(const Executor *executor, ftb_advice advice, int64_t offset, int64_t bytes) {
    if (executor->observer.advise)
        executor->observer.advise(executor->observer.state, advice, executor->segment + offset,
                                  bytes);
}

/* Planes that landed together are announced together, one band ahead of their use. */
static void announce_reads(const PassRun *run, int64_t plane) {
    const Schedule *landed = run->from.landed;
    if (!run->executor->observer.advise || !landed || !landed->reshape.has_bands ||
        landed->reshape.layout.batch == WHOLE_SHARE || plane % landed->in->band_rows)
        return;
    const Link *link = landed->in;
    int64_t start = run->from.array - run->executor->segment;
    if (plane == 0)
        advise(run->executor, FTB_WILL_READ, start, link->band_stride);
    if (plane + link->band_rows < run->planes)
        advise(run->executor, FTB_WILL_READ,
               start + (plane / link->band_rows + 1) * link->band_stride, link->band_stride);
}

static int landing_array(const Plan *plan, Direction direction, int index, bool spare) {
    assert(!spare || plan->settings.pipeline);
    return spare && index + 2 == plan->step_count ? spare_array(plan)
                                                  : plan->landings[direction][index].array;
}

/* Whether the own spectrum's planes have evenly spaced rows, which an engine may reorder as it
 * finishes their columns. */
static bool can_pack(const Plan *plan) {
    const Step *last = step_leaving(plan, SPECTRUM);
    return last[-1].reshape.has_bands && last->column_line.length && !last->row_line.length;
}

static bool has_lines(const Step *step) {
    return step->row_line.length || step->column_line.length;
}

/* The factor waits for the first step that computes, which applies it at little cost. */
static void choose_factor(PassRun *run, const Task *task, int index) {
    const Plan *plan = &run->executor->plan;
    const Step *step = &plan->steps[task->direction][index];
    bool is_due = task->factor && (has_lines(step) || index + 1 == plan->step_count);
    for (int i = 0; is_due && i < index; i++)
        is_due = !has_lines(&plan->steps[task->direction][i]);
    if (!is_due)
        return;
    Axis down = step->slicing.down;
    const double *const *along = task->factor->along;
    const Range *on = run->from.box.on;
    run->factor = (Factor){.scale = task->factor->scale,
                           .by_plane = along[third_axis(down)] + on[third_axis(down)].start,
                           .by_row = along[down] + on[down].start,
                           .by_column = along[X] + on[X].start};
    run->chunk.factor = &run->factor;
}

static void choose_input(PassRun *run, const Task *task, int index, bool spare) {
    const Executor *executor = run->executor;
    const Plan *plan = &executor->plan;
    const Step *step = &plan->steps[task->direction][index];
    Side side = side_before(task->direction);
    if (index > 0) {
        run->chunk.from = landed_view(&run->from, executor, step,
                                      &executor->schedules[task->direction][index - 1],
                                      landing_array(plan, task->direction, index - 1, spare));
        run->chunk.from.location = JUST_LANDED;
    } else if (is_own(task->from)) {
        run->chunk.from = landed_view(&run->from, executor, step, last_schedule(executor, side),
                                      array_of(plan, side));
        run->chunk.from_packed = side == SPECTRUM && can_pack(plan);
    } else {
        run->chunk.from = callers_view(&run->from, executor, step, side, task->from);
    }
    run->planes = unit_count(&step->slicing, run->from.box);
}

static void choose_destination(PassRun *run, const Task *task) {
    const Plan *plan = &run->executor->plan;
    Side side = side_after(task->direction);
    if (!is_own(task->to)) {
        run->chunk.to =
            callers_view(&run->to, run->executor, step_leaving(plan, side), side, task->to);
        return;
    }
    run->chunk.to = run->chunk.from;
    run->chunk.to.location = IN_OWN_ARRAY;
    if (side == SPECTRUM && can_pack(plan))
        run->chunk.pack_for = stage_index(plan, INVERSE, 0);
}

static void open_outlet(PassRun *run, const Task *task, int index, bool spare) {
    Executor *executor = run->executor;
    int64_t bytes = executor->plan.array_bytes;
    int array = run->chunk.landing = landing_array(&executor->plan, task->direction, index, spare);
    assert(run->chunk.from.array != array);
    advise(executor, FTB_WILL_OVERWRITE, array * bytes, bytes);
    run->chunk.outlet = run->chunk.stepped = outbox_open(
        &run->outbox, (Round){.executor = executor,
                              .schedule = &executor->schedules[task->direction][index],
                              .departure = &executor->plan.departures[task->direction][index],
                              .landing = array * bytes,
                              .spare = spare,
                              .key = 2 * run->chunk.stage + spare});
}

void pass_begin(PassRun *run, Executor *executor, const Task *task, int index, bool spare) {
    const Plan *plan = &executor->plan;
    assert(plan->settings.own_arrays || (!is_own(task->from) && !is_own(task->to)));
    bool last = index + 1 == plan->step_count;
    run->executor = executor;
    run->phase = index == 0 ? FTB_FIRST_PASS : last ? FTB_LAST_PASS : FTB_MIDDLE_PASS;
    run->chunk = (Chunk){.stage = stage_index(plan, task->direction, index),
                         .landing = NO_ARRAY,
                         .pack_for = UNPACKED,
                         .stream = executor->settings.stream};
    enter_phase(executor, run->phase);
    choose_input(run, task, index, spare);
    choose_factor(run, task, index);
    if (last)
        choose_destination(run, task);
    else
        open_outlet(run, task, index, spare);
}

static int64_t planes_done(const PassRun *run) {
    return run->chunk.planes.start + run->chunk.planes.count;
}

double pass_progress(const PassRun *run) {
    return run->planes ? (double)planes_done(run) / (double)run->planes : 1;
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
    Executor *executor = run->executor;
    Chunk *chunk = &run->chunk;
    int64_t first = planes_done(run);
    chunk->planes =
        (Range){first, min64(executor->engine->chunk_planes[chunk->stage], run->planes - first)};
    if (chunk->planes.count == 0)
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
