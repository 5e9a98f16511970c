#include "plan/plan.h"

#include "base/memory.h"

#include <assert.h>
#include <math.h>

/* The default window holds two units, so one can drain while the next is computed. */
enum { WINDOW_UNITS = 2, SMALLEST_DEFAULT_WINDOW = 4, LARGEST_DEFAULT_WINDOW = 1024 };
enum { DEFAULT_CHUNKS = 8, CHUNKS_IN_FLIGHT = 3 };

static int plan_ranks(const Plan *plan) {
    return plan->settings.geometry.process_rows * plan->settings.geometry.process_columns;
}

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

/* The sender's units that a link has a part of. */
static Share units_in(const Reshape *r, const Link *link) {
    Share part = link->box.on[r->from.across];
    int64_t first = (part.start - link->origin) / r->from.thickness;
    return (Share){first,
                   ceil_div(part.start + part.count - link->origin, r->from.thickness) - first};
}

/* Of its part of `units` units, at most. */
static Box largest_part(const Reshape *r, const Link *link, int64_t units) {
    Box part = link->box;
    Share *across = &part.on[r->from.across];
    across->count = min64(across->count, units * r->from.thickness);
    return part;
}

static int64_t count_messages(const Reshape *r, const Link *link) {
    Share units = units_in(r, link);
    int64_t batch = r->layout.batch;
    if (r->from.across != r->from.down)
        return units.count * ceil_div(link->box.on[r->from.down].count, batch);
    int64_t count = 0;
    for (int64_t unit = units.start; unit < units.start + units.count; unit++)
        count += ceil_div(link_span(r, link, (Share){unit, 1}).count / link->pitch, batch);
    return count;
}

Sending plan_sending(const Plan *plan, const Reshape *r, int rank, Nodes nodes) {
    Group group = group_of(r, rank);
    int64_t units = unit_count(&r->from, tiling_box(&r->from.tiling, r->grid, rank));
    bool in_blocks = algorithms[plan->settings.algorithm].in_blocks;
    int64_t together = plan_has_chunks(plan) ? plan->settings.planes
                       : in_blocks           ? max64(1, units)
                                             : 1;
    Sending sending = {.chunks = plan_has_chunks(plan) ? ceil_div(units, together) : 0};
    for (int member = 0; member < group.size; member++) {
        Link link;
        if (!link_between(r, rank, group_rank(group, member), &link))
            continue;
        Share in = units_in(r, &link);
        int64_t count = in_blocks ? ceil_div(in.start + in.count, together) - in.start / together
                                  : count_messages(r, &link);
        Box part = largest_part(r, &link, together);
        part.on[r->from.down].count = min64(part.on[r->from.down].count, r->layout.batch);
        sending.messages += count;
        sending.largest_message =
            max64(sending.largest_message, box_volume(part) * r->layout.element_bytes);
        if (node_of(nodes, group_rank(group, member)) == node_of(nodes, rank))
            continue;
        sending.messages_out += count;
        sending.bytes_out += box_volume(link.box) * r->layout.element_bytes;
        sending.peers++;
    }
    return sending;
}

/* What a rank needs at most. Doubles hold these exactly, and every transport can compare them. */
enum {
    ARRAY_BYTES,
    SEND_ARRAY_BYTES,
    POOLED_BYTES,
    SLOT_BYTES,
    UNIT_MESSAGES,
    ROUND_MESSAGES,
    GROUP_SIZE,
    FORWARD_MESSAGES,
    LARGEST_MESSAGE,
    NEEDS
};

static void need(double *needs, int which, int64_t amount) {
    needs[which] = fmax(needs[which], (double)amount);
}

static int64_t slot_bytes_for(const Plan *plan, const Reshape *r, const Link *link) {
    if (plan_has_chunks(plan))
        return largest_part(r, link, plan->settings.planes).on[r->from.across].count *
               link->full.stride;
    Box part = largest_part(r, link, 1);
    return min64(part.on[r->from.down].count, r->layout.batch) *
           (r->from.across == X ? part.on[X].count * r->layout.element_bytes : link->pitch);
}

static void add_needs(const Plan *plan, const Reshape *r, int rank, double *needs) {
    Group group = group_of(r, rank);
    int64_t units = unit_count(&r->from, tiling_box(&r->from.tiling, r->grid, rank));
    int64_t sent_bytes = 0;
    int64_t messages = 0;
    for (int member = 0; member < group.size; member++) {
        Link link;
        if (!link_between(r, rank, group_rank(group, member), &link))
            continue;
        need(needs, SLOT_BYTES, slot_bytes_for(plan, r, &link));
        int64_t bytes = link_span(r, &link, (Share){0, units}).count;
        /* However the ranks are placed, a courier has fewer links than the group has members. */
        need(needs, POOLED_BYTES, (group.size - 1) * bytes);
        if (member != group.me || group.size >= LARGE_GROUP)
            sent_bytes += bytes;
        if (member != group.me)
            messages += count_messages(r, &link);
    }
    need(needs, ARRAY_BYTES, landing_bytes(r, rank));
    need(needs, SEND_ARRAY_BYTES, sent_bytes);
    need(needs, UNIT_MESSAGES, ceil_div(messages, max64(1, units)));
    need(needs, ROUND_MESSAGES, messages);
    need(needs, GROUP_SIZE, group.size);
}

static void add_needs_of_rank(const Plan *plan, int rank, double *needs) {
    int64_t messages = 0;
    for (int i = 0; i + 1 < plan->step_count; i++) {
        for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
            add_needs(plan, &plan->steps[direction][i].reshape, rank, needs);
        Sending sending = plan_sending(plan, &plan->steps[FORWARD][i].reshape, rank, (Nodes){0});
        messages += sending.messages;
        need(needs, LARGEST_MESSAGE, sending.largest_message);
    }
    need(needs, FORWARD_MESSAGES, messages);
}

/* The next part after `part` at which a share of some axis becomes smaller, or `parts`. */
static int next_size(const Plan *plan, int parts, int part) {
    if (plan_ranks(plan) < LARGE_GROUP)
        return part + 1;
    int64_t next = parts;
    for (Side side = FIELD; side < SIDES; side++)
        for (int axis = 0; axis < AXES; axis++) {
            int64_t remainder = grid_on(&plan->settings.geometry, side).n[axis] % parts;
            next = remainder > part ? min64(next, remainder) : next;
        }
    return (int)next;
}

/* On a process grid, one rank of each size stands for the rest. */
static void find_needs(const Plan *plan, const Peers *peers, double *needs) {
    const Geometry *geometry = &plan->settings.geometry;
    if (step_leaving(plan, FIELD)->slicing.tiling.listed ||
        step_leaving(plan, SPECTRUM)->slicing.tiling.listed) {
        add_needs_of_rank(plan, peers->rank, needs);
        peers->largest(peers->state, needs, NEEDS);
        return;
    }
    int rows = geometry->process_rows;
    int columns = geometry->process_columns;
    for (int r = 0; r < rows; r = next_size(plan, rows, r))
        for (int c = 0; c < columns; c = next_size(plan, columns, c))
            add_needs_of_rank(plan, r * columns + c, needs);
}

static void choose_chunk(Plan *plan) {
    int64_t units = 1;
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i + 1 < plan->step_count; i++)
            units = max64(units, most_units(&plan->steps[direction][i].reshape, 0));
    int64_t *planes = &plan->settings.planes;
    *planes = min64(units, *planes ? *planes : ceil_div(units, DEFAULT_CHUNKS));
    plan->most_chunks = ceil_div(units, *planes);
}

/* For chunks, the ring has a row of buffers for each one in flight, with one for each member. */
static void choose_window(Plan *plan, const double *needs) {
    int64_t *window = &plan->settings.window;
    int64_t group_size = (int64_t)needs[GROUP_SIZE];
    if (plan_has_chunks(plan)) {
        *window = min64(plan->most_chunks, *window ? *window : CHUNKS_IN_FLIGHT);
        plan->slots = *window * group_size;
        return;
    }
    bool overlaps = plan_has_ring(plan);
    if (*window == 0) {
        *window = overlaps ? WINDOW_UNITS * (int64_t)needs[UNIT_MESSAGES] : group_size;
        *window = min64(max64(*window, SMALLEST_DEFAULT_WINDOW), LARGEST_DEFAULT_WINDOW);
    }
    *window = max64(1, min64(*window, overlaps ? (int64_t)needs[ROUND_MESSAGES] : group_size));
    plan->slots = *window;
}

static void size_segment(Plan *plan, int arrays, const double *needs) {
    plan->array_bytes = round_up((int64_t)needs[ARRAY_BYTES], SEGMENT_ALIGNMENT);
    plan->send_offset = arrays * plan->array_bytes;
    plan->slot_bytes = round_up((int64_t)needs[SLOT_BYTES], 64);
    plan->pools = plan->settings.aggregate && needs[POOLED_BYTES] <= 2 * needs[ARRAY_BYTES];
    int64_t send_bytes = plan_has_ring(plan)
                             ? plan->slots * plan->slot_bytes
                             : (int64_t)needs[plan->pools ? POOLED_BYTES : SEND_ARRAY_BYTES];
    plan->signal_offset = plan->send_offset + round_up(send_bytes, SEGMENT_ALIGNMENT);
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
    if (plan_has_chunks(&plan))
        choose_chunk(&plan);
    double needs[NEEDS] = {0};
    find_needs(&plan, peers, needs);
    choose_window(&plan, needs);
    size_segment(&plan, assign_arrays(&plan), needs);
    plan.messages = (int64_t)needs[FORWARD_MESSAGES];
    plan.largest_message = (int64_t)needs[LARGEST_MESSAGE];
    return plan;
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
