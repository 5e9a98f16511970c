#include "plan/needs.h"

#include <math.h>
#include <string.h>

/* The sender's units that a link has a part of. */
static Range units_in(const Reshape *r, const Link *link) {
    Range part = link->box.on[r->from.across];
    int64_t first = (part.start - link->origin) / r->from.thickness;
    return (Range){first,
                   ceil_div(part.start + part.count - link->origin, r->from.thickness) - first};
}

/* Of its part of `units` units, at most. */
static Box largest_part(const Reshape *r, const Link *link, int64_t units) {
    Box part = link->box;
    Range *across = &part.on[r->from.across];
    across->count = min64(across->count, units * r->from.thickness);
    return part;
}

static int64_t count_messages(const Reshape *r, const Link *link) {
    Range units = units_in(r, link);
    int64_t batch = r->layout.batch;
    if (r->from.across != r->from.down)
        return units.count * ceil_div(link->box.on[r->from.down].count, batch);
    int64_t count = 0;
    for (int64_t unit = units.start; unit < units.start + units.count; unit++)
        count += ceil_div(link_span(r, link, (Range){unit, 1}).count / link->pitch, batch);
    return count;
}

Sending plan_sending(const Plan *plan, Direction direction, int index, int rank, Nodes nodes) {
    const Reshape *r = &plan->steps[direction][index].reshape;
    const Departure *departure = &plan->departures[direction][index];
    Group group = group_of(r, rank);
    int64_t units = unit_count(&r->from, tiling_box(&r->from.tiling, r->grid, rank));
    bool in_blocks = algorithms[departure->algorithm].in_blocks;
    int64_t together = departure->planes ? departure->planes : in_blocks ? max64(1, units) : 1;
    Sending sending = {.chunks = departure->planes ? ceil_div(units, together) : 0};
    for (int member = 0; member < group.size; member++) {
        Link link;
        if (!link_between(r, rank, group_rank(group, member), &link))
            continue;
        Range in = units_in(r, &link);
        int64_t count = in_blocks ? ceil_div(in.start + in.count, together) - in.start / together
                                  : count_messages(r, &link);
        Box part = largest_part(r, &link, together);
        part.on[r->from.down].count = min64(part.on[r->from.down].count, r->layout.batch);
        sending.messages += count;
        int64_t largest = box_volume(part) * r->layout.element_bytes;
        sending.largest_message = max64(sending.largest_message, largest);
        if (node_of(nodes, group_rank(group, member)) == node_of(nodes, rank))
            continue;
        sending.messages_out += count;
        sending.largest_out = max64(sending.largest_out, largest);
        sending.bytes_out += box_volume(link.box) * r->layout.element_bytes;
        sending.peers++;
    }
    return sending;
}

static void need(double *most, int64_t amount) {
    *most = fmax(*most, (double)amount);
}

static int64_t message_bytes(const Reshape *r, const Link *link) {
    Box part = largest_part(r, link, 1);
    return min64(part.on[r->from.down].count, r->layout.batch) *
           (r->from.across == X ? part.on[X].count * r->layout.element_bytes : link->pitch);
}

/* A process grid cuts all chunks alike, so the first is the largest, if a rank's own block
 * counts too. Listed boxes need not. */
static int64_t chunk_bytes(const Reshape *r, const Link *link, int64_t planes) {
    if (!r->to.listed)
        return link_span(r, link, (Range){0, planes}).count;
    return largest_part(r, link, planes).on[r->from.across].count * link->full.stride;
}

static void add_need(const Reshape *r, int64_t planes, int rank, Need *most) {
    Group group = group_of(r, rank);
    int64_t units = unit_count(&r->from, tiling_box(&r->from.tiling, r->grid, rank));
    int64_t links = 0;
    int64_t sent_bytes = 0;
    int64_t sent_in_chunk = 0;
    int64_t messages = 0;
    for (int member = 0; member < group.size; member++) {
        Link link;
        if (!link_between(r, rank, group_rank(group, member), &link))
            continue;
        int64_t bytes = link_span(r, &link, (Range){0, units}).count;
        links++;
        need(&most->message_bytes, message_bytes(r, &link));
        need(&most->link_bytes, bytes);
        need(&most->link_elements, box_volume(link.box));
        sent_in_chunk += chunk_bytes(r, &link, planes);
        if (member != group.me || group.size >= LARGE_GROUP)
            sent_bytes += bytes;
        if (member != group.me)
            messages += count_messages(r, &link);
    }
    need(&most->array_bytes, landing_bytes(r, rank));
    need(&most->landed_elements, box_volume(tiling_box(&r->to, r->grid, rank)));
    need(&most->send_array_bytes, sent_bytes);
    need(&most->chunk_bytes, sent_in_chunk);
    need(&most->links, links);
    need(&most->unit_messages, ceil_div(messages, max64(1, units)));
    need(&most->round_messages, messages);
}

static void add_needs_of_rank(const Plan *plan, int rank, Needs *needs) {
    int64_t messages = 0;
    for (int i = 0; i + 1 < plan->step_count; i++) {
        for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
            add_need(&plan->steps[direction][i].reshape, plan->departures[direction][i].planes,
                     rank, &needs->of[direction][i]);
        Sending sending = plan_sending(plan, FORWARD, i, rank, (Nodes){0});
        messages += sending.messages;
        need(&needs->largest_message, sending.largest_message);
    }
    need(&needs->forward_messages, messages);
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
Needs find_needs(const Plan *plan, const Peers *peers) {
    const Geometry *geometry = &plan->settings.geometry;
    Needs needs = {0};
    if (step_leaving(plan, FIELD)->slicing.tiling.listed ||
        step_leaving(plan, SPECTRUM)->slicing.tiling.listed) {
        double values[sizeof needs / sizeof(double)];
        add_needs_of_rank(plan, peers->rank, &needs);
        peers->largest(peers->state, memcpy(values, &needs, sizeof needs), COUNT_OF(values));
        memcpy(&needs, values, sizeof needs);
        return needs;
    }
    int rows = geometry->process_rows;
    int columns = geometry->process_columns;
    for (int r = 0; r < rows; r = next_size(plan, rows, r))
        for (int c = 0; c < columns; c = next_size(plan, columns, c))
            add_needs_of_rank(plan, r * columns + c, &needs);
    return needs;
}
