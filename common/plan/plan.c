#include "plan/plan.h"

#include "base/memory.h"
#include "plan/leaders.h"
#include "plan/needs.h"

#include <assert.h>
#include <math.h>

/* The default window holds two units, so one can drain while the next is computed. */
enum { WINDOW_UNITS = 2, SMALLEST_DEFAULT_WINDOW = 4, LARGEST_DEFAULT_WINDOW = 1024 };
enum { DEFAULT_CHUNKS = 8, CHUNKS_IN_FLIGHT = 3 };

/* By default a ring is no larger than a landing array, unless it is this small anyway. */
enum { SMALL_RING = 4 * MIB, CACHE_LINE = 64 };

/* A step reads one array while its messages land in another, so two serve in turn. The last array
 * can be one of them, unless it is kept or is still being read. Returns how many there are. */
static int assign_arrays(Plan *plan) {
    const PlanSettings *settings = &plan->settings;
    int last = plan->step_count - 2;
    int count = plan->end_arrays = 1 + settings->own_arrays + settings->pipeline;
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i <= last; i++) {
            Landing *landing = &plan->landings[direction][i];
            if (i == last)
                landing->array = settings->own_arrays && direction == INVERSE;
            else
                landing->array = plan->end_arrays > 1 ? plan->end_arrays + i % 2 : (last - i) % 2;
            landing->fence = i >= 2 && landing->array == landing[-2].array &&
                             plan->steps[direction][i - 1].reshape.group_size < plan_ranks(plan);
            count = (int)max64(count, landing->array + 1);
        }
    return count;
}

static void cut_into_chunks(Departure *departure, const Reshape *r, int64_t planes) {
    departure->algorithm = CHUNKS;
    departure->planes = planes;
    departure->chunks = ceil_div(max64(1, most_units(r, 0)), planes);
}

static void choose_algorithms(Plan *plan) {
    PlanSettings *settings = &plan->settings;
    bool has_chunks = settings->algorithm == CHUNKS && !settings->aggregate;
    int64_t units = 1;
    for (Direction direction = FORWARD; has_chunks && direction < DIRECTIONS; direction++)
        for (int i = 0; i + 1 < plan->step_count; i++)
            units = max64(units, most_units(&plan->steps[direction][i].reshape, 0));
    if (has_chunks)
        settings->planes =
            min64(units, settings->planes ? settings->planes : ceil_div(units, DEFAULT_CHUNKS));
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i + 1 < plan->step_count; i++) {
            Departure *departure = &plan->departures[direction][i];
            departure->algorithm = settings->algorithm;
            if (has_chunks)
                cut_into_chunks(departure, &plan->steps[direction][i].reshape, settings->planes);
        }
}

/* Else the group is all ranks, and most of them exchange nothing. */
static bool is_dense(const Reshape *r, const Need *need) {
    return r->is_regular || 2 * need->links > r->group_size;
}

/* However the ranks are placed, a leader has fewer links than the group has members. With few
 * links, or very unequal ones, room for so many would be many arrays. */
static bool suits_leaders(const Reshape *r, const Need *need) {
    return is_dense(r, need) &&
           (r->group_size - 1) * need->link_elements <= 2 * need->landed_elements;
}

/* The other reshapes send as few messages to a target as leaders would, as chunks. Returns whether
 * there are any. */
static bool choose_aggregated_reshapes(Plan *plan, const Needs *needs) {
    bool found = false;
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i + 1 < plan->step_count; i++) {
            Step *step = &plan->steps[direction][i];
            Reshape *r = &step->reshape;
            const Need *need = &needs->of[direction][i];
            if (suits_leaders(r, need))
                continue;
            Layout layout = r->layout;
            layout.aggregated = false;
            layout.batch = WHOLE_SHARE;
            *r = reshape_between(&step->slicing, &step[1].slicing, r->grid, layout);
            int64_t chunks = chunks_of_load(r, (int64_t)need->link_elements * layout.element_bytes);
            cut_into_chunks(&plan->departures[direction][i], r,
                            ceil_div(max64(1, most_units(r, 0)), chunks));
            found = true;
        }
    return found;
}

static bool has_ring(const Departure *departure, const Reshape *r) {
    const AlgorithmTraits *traits = &algorithms[departure->algorithm];
    return traits->overlaps && !traits->in_parts && !r->layout.aggregated;
}

static int64_t default_window(const Plan *plan, const Needs *needs) {
    int64_t window = SMALLEST_DEFAULT_WINDOW;
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i + 1 < plan->step_count; i++) {
            const Reshape *r = &plan->steps[direction][i].reshape;
            int64_t unit_messages = (int64_t)needs->of[direction][i].unit_messages;
            window = max64(window, has_ring(&plan->departures[direction][i], r)
                                       ? WINDOW_UNITS * unit_messages
                                       : r->group_size);
        }
    return min64(window, LARGEST_DEFAULT_WINDOW);
}

/* Returns the bytes of all its buffers. */
static int64_t size_ring(const Plan *plan, Departure *departure, const Need *need, int64_t window) {
    bool in_chunks = departure->planes;
    departure->buffer_bytes = round_up(
        max64(1, (int64_t)(in_chunks ? need->chunk_bytes : need->message_bytes)), CACHE_LINE);
    if (!plan->settings.window)
        window = min64(in_chunks ? CHUNKS_IN_FLIGHT : window,
                       max64(plan->array_bytes, SMALL_RING) / departure->buffer_bytes);
    departure->window =
        max64(1, min64(window, in_chunks ? departure->chunks : (int64_t)need->round_messages));
    departure->slots = departure->window * (in_chunks ? departure->links : 1);
    return departure->window * departure->buffer_bytes;
}

static int64_t size_send_array(const Reshape *r, Departure *departure, const Need *need,
                               int64_t window) {
    departure->slots = departure->window = min64(window, r->group_size);
    return r->layout.aggregated ? (r->group_size - 1) * (int64_t)need->link_bytes
                                : (int64_t)need->send_array_bytes;
}

/* A collective has tables for every member. Beside aggregation chunks are writes, as loads are. */
static void assign_keys(Plan *plan, Departure *departure, bool dense) {
    bool collective = dense && !plan->settings.aggregate;
    departure->first_key = collective ? plan->keys : NO_COLLECTIVES;
    plan->keys += collective ? departure->chunks * (1 + plan->settings.pipeline) : 0;
}

/* Returns the bytes that the largest reshape needs. */
static int64_t size_send_buffers(Plan *plan, const Needs *needs) {
    int64_t window = plan->settings.window ? plan->settings.window : default_window(plan, needs);
    int64_t widest = 1;
    int64_t bytes = 0;
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i + 1 < plan->step_count; i++) {
            const Reshape *r = &plan->steps[direction][i].reshape;
            const Need *need = &needs->of[direction][i];
            Departure *departure = &plan->departures[direction][i];
            departure->links = max64(1, (int64_t)need->links);
            bytes =
                max64(bytes, has_ring(departure, r) ? size_ring(plan, departure, need, window)
                                                    : size_send_array(r, departure, need, window));
            assign_keys(plan, departure, is_dense(r, need));
            plan->slots = max64(plan->slots, departure->slots);
            plan->most_chunks = max64(plan->most_chunks, departure->chunks);
            widest = max64(widest, departure->window);
        }
    plan->settings.window = widest;
    return bytes;
}

static void size_segment(Plan *plan, int arrays, const Needs *needs) {
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i + 1 < plan->step_count; i++)
            plan->array_bytes =
                max64(plan->array_bytes,
                      round_up((int64_t)needs->of[direction][i].array_bytes, SEGMENT_ALIGNMENT));
    plan->send_offset = arrays * plan->array_bytes;
    plan->signal_offset =
        plan->send_offset + round_up(size_send_buffers(plan, needs), SEGMENT_ALIGNMENT);
    plan->segment_bytes = plan->settings.signals || plan->settings.aggregate
                              ? round_up(plan_signal(plan, 0, plan_ranks(plan)), SEGMENT_ALIGNMENT)
                              : plan->signal_offset;
}

Plan plan_create(PlanSettings settings, const Peers *peers) {
    /* A block is contiguous at its target only if nothing cuts it into batches. */
    assert(!algorithms[settings.algorithm].in_blocks || settings.batch == WHOLE_SHARE);
    Plan plan = {.settings = settings};
    Layout layout = {.pad = settings.pad,
                     .batch = settings.batch,
                     .aggregated = settings.aggregate,
                     .overlaps = plan_overlaps(&plan)};
    plan.step_count = list_steps(&settings.geometry, layout, plan.steps);
    choose_algorithms(&plan);
    Needs needs = find_needs(&plan, peers);
    if (settings.aggregate && choose_aggregated_reshapes(&plan, &needs))
        needs = find_needs(&plan, peers);
    size_segment(&plan, assign_arrays(&plan), &needs);
    plan.messages = (int64_t)needs.forward_messages;
    plan.largest_message = (int64_t)needs.largest_message;
    return plan;
}

int aggregated_reshapes(const Plan *plan, Direction direction) {
    int count = 0;
    for (int i = 0; i + 1 < plan->step_count; i++)
        count += plan->steps[direction][i].reshape.layout.aggregated;
    return count;
}

double step_flops(const Step *step) {
    const Data *data = &step->data[SPECTRUM];
    double flops = 0;
    const Line lines[] = {step->row_line, step->column_line};
    for (int i = 0; i < COUNT_OF(lines); i++) {
        if (!lines[i].length)
            continue;
        Line whole = lines[i];
        whole.modes = whole.length;
        double count = (double)grid_elements(data->grid) / (double)spectrum_length(lines[i]);
        flops += 5 * count * (double)spectrum_length(whole) * log2((double)whole.length);
    }
    return flops;
}
