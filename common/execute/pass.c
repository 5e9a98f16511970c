#include "execute/pass.h"

#include <assert.h>

static void advise(const Executor *executor, ftb_advice advice, int64_t offset, int64_t bytes) {
    if (executor->observer.advise)
        executor->observer.advise(executor->observer.state, advice, executor->segment + offset,
                                  bytes);
}

/* Planes that landed together are announced together, one band ahead of their use. */
static void announce_reads(const OpenPass *open, int64_t plane) {
    const Schedule *landed = open->from.landed;
    if (!open->executor->observer.advise || !landed || !landed->reshape.has_bands ||
        landed->reshape.layout.message_rows == WHOLE_SHARE || plane % landed->in->band_rows)
        return;
    const Link *link = landed->in;
    int64_t start = open->from.array - open->executor->segment;
    if (plane == 0)
        advise(open->executor, FTB_WILL_READ, start, link->band_stride);
    if (plane + link->band_rows < open->step->units)
        advise(open->executor, FTB_WILL_READ,
               start + (plane / link->band_rows + 1) * link->band_stride, link->band_stride);
}

/* Of the reshape after step `index`. */
static int landing_array(const Plan *plan, Direction direction, int index, bool spare) {
    assert(!spare || plan->settings.pipeline);
    return spare && index + 2 == plan->step_count
               ? spare_array(plan)
               : plan->buffers[reshape_index(plan, direction, index)].array;
}

/* Whether the own spectrum's planes have evenly spaced rows, which an engine may reorder as it
 * finishes their columns. */
static bool can_pack(const Plan *plan) {
    const Step *last = step_ending_in(plan, SPECTRUM);
    return plan->reshapes[last_reshape(plan, SPECTRUM)].has_bands && last->column_line.length &&
           !last->row_line.length;
}

/* The factor waits for the first step that computes, which applies it at little cost. */
static bool applies_factor(const Plan *plan, Direction direction, int index) {
    int first = 0;
    while (first + 1 < plan->step_count && !has_lines(step_at(plan, direction, first)))
        first++;
    return index == first;
}

static void choose_input(OpenPass *open, const Task *task, int index, bool spare) {
    const Executor *executor = open->executor;
    const Plan *plan = &executor->plan;
    Pass *pass = &open->pass;
    Side side = side_before(task->direction);
    if (index > 0 && task->lands_nothing) {
        pass->from = callers_view(&open->from, open->step, side, task->to);
    } else if (index > 0) {
        pass->from =
            landed_view(&open->from, executor, open->step,
                        &executor->schedules[reshape_index(plan, task->direction, index - 1)],
                        landing_array(plan, task->direction, index - 1, spare));
        pass->from.location = JUST_LANDED;
    } else if (is_own(task->from)) {
        pass->from = landed_view(&open->from, executor, open->step, last_schedule(executor, side),
                                 array_of(plan, side));
        pass->from_packed = side == SPECTRUM && can_pack(plan);
    } else {
        pass->from = callers_view(&open->from, open->step, side, task->from);
    }
}

static void choose_output(OpenPass *open, const Task *task) {
    const Plan *plan = &open->executor->plan;
    Pass *pass = &open->pass;
    Side side = side_after(task->direction);
    if (!is_own(task->to)) {
        pass->to = callers_view(&open->to, open->step, side, task->to);
        return;
    }
    pass->to = pass->from;
    pass->to.location = IN_OWN_ARRAY;
    if (side == SPECTRUM && can_pack(plan))
        pass->pack_for = step_index(plan, INVERSE, 0);
}

static void open_outlet(OpenPass *open, const Task *task, int index, bool spare) {
    Executor *executor = open->executor;
    const Plan *plan = &executor->plan;
    Pass *pass = &open->pass;
    int reshape = reshape_index(plan, task->direction, index);
    pass->landing = landing_array(plan, task->direction, index, spare);
    assert(pass->from.array != pass->landing);
    int64_t landing = pass->landing * plan->array_bytes;
    advise(executor, FTB_WILL_OVERWRITE, landing, plan->array_bytes);
    pass->outlet = pass->polled =
        outbox_open(&open->outbox, (Round){.executor = executor,
                                           .schedule = &executor->schedules[reshape],
                                           .buffers = &plan->buffers[reshape],
                                           .landing = landing,
                                           .spare = spare,
                                           .key = 2 * reshape + spare});
    pass->fills_arrays = outbox_fills_arrays(&open->outbox);
}

void pass_begin(OpenPass *open, Executor *executor, const Task *task, int index, bool spare) {
    const Plan *plan = &executor->plan;
    assert(plan->settings.own_arrays || (!is_own(task->from) && !is_own(task->to)));
    bool last = index + 1 == plan->step_count;
    open->executor = executor;
    open->step = step_at(plan, task->direction, index);
    open->done = 0;
    open->phase = index == 0 ? FTB_FIRST_PASS : last ? FTB_LAST_PASS : FTB_MIDDLE_PASS;
    open->pass = (Pass){.step_index = step_index(plan, task->direction, index),
                        .landing = NO_ARRAY,
                        .pack_for = UNPACKED,
                        .streaming = executor->settings.streaming};
    if (task->factor && applies_factor(plan, task->direction, index)) {
        open->pass.has_factor = true;
        open->pass.factor = *task->factor;
    }
    enter_phase(executor, open->phase);
    choose_input(open, task, index, spare);
    if (last || task->lands_nothing)
        choose_output(open, task);
    else
        open_outlet(open, task, index, spare);
}

double pass_progress(const OpenPass *open) {
    return open->step->units ? (double)open->done / (double)open->step->units : 1;
}

/* The network is driven meanwhile, as this rank has nothing else to do. */
static void await_engine(const OpenPass *open) {
    Executor *executor = open->executor;
    bool polls = open->pass.polled && plan_overlaps(&executor->plan) && executor->settings.poll;
    for (EngineState state; (state = executor->engine->test(executor->engine)) != ENGINE_DONE;) {
        ftb_phase phase = state == ENGINE_COPYING ? FTB_BUS : open->phase;
        if (executor->phase != phase)
            enter_phase(executor, phase);
        if (polls)
            poll_now(executor);
    }
}

/* Whether the executor has nothing to do between units. */
static bool may_run_whole(const Executor *executor) {
    return executor->engine->prefers_whole_passes && !executor->plan.settings.pipeline &&
           !executor->settings.signals && !executor->observer.advise;
}

bool pass_advance(OpenPass *open) {
    Executor *executor = open->executor;
    const Pass *pass = &open->pass;
    Range units = {open->done, open->step->units - open->done};
    if (!may_run_whole(executor))
        units.count = min64(units.count, executor->engine->units_at_once[pass->step_index]);
    if (units.count == 0)
        return false;
    if (executor->phase != open->phase)
        enter_phase(executor, open->phase);
    for (int64_t i = 0; i < units.count; i++)
        announce_reads(open, units.start + i);
    executor->engine->submit(executor->engine, pass, units);
    await_engine(open);
    open->done += units.count;
    if (pass->outlet)
        pass->outlet->units_done(pass->outlet, open->done);
    /* Where the target's CPU must answer, a peer cannot complete its signal until this rank polls.
     */
    if (executor->settings.signals && !(pass->polled && plan_overlaps(&executor->plan)))
        poll_now(executor);
    return true;
}
