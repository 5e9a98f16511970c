#include "plan/needs.h"

#include "plan/blocks.h"

#include <math.h>
#include <string.h>

static void raise_to(double *most, int64_t amount) {
    *most = fmax(*most, (double)amount);
}

/* Of the largest message, with its padding. */
static int64_t message_bytes(const Reshape *r, const Link *link) {
    Box box = largest_message(r, link);
    return box.on[r->from.down].count *
           (r->from.across == X ? box.on[X].count * r->layout.element_bytes : link->pitch);
}

static void add_need(const Reshape *r, int rank, Need *most) {
    Group group = group_of(r, rank);
    int64_t units = unit_count(&r->from, tiling_box(&r->from.tiling, r->grid, rank));
    int64_t links = 0;
    int64_t messages = 0;
    for (int member = 0; member < group.size; member++) {
        Link link;
        if (!link_between(r, rank, group_rank(group, member), &link))
            continue;
        links++;
        messages += member == group.me ? 0 : link_messages(r, &link);
        raise_to(&most->link_elements, box_volume(link.box));
        if (!traits_of(r)->in_blocks)
            raise_to(&most->buffer_bytes, message_bytes(r, &link));
        /* The segment comes before the nodes are known. On any, a leader sends fewer links than
         * the group has members. */
        if (r->layout.aggregated)
            raise_to(&most->buffer_bytes,
                     (group.size - 1) * link_span(r, &link, (Range){0, units}).count);
    }
    if (traits_of(r)->in_blocks && !r->layout.aggregated)
        raise_to(&most->buffer_bytes, own_buffer_bytes(r, rank));
    raise_to(&most->array_bytes, landing_bytes(r, rank));
    raise_to(&most->landed_elements, box_volume(tiling_box(&r->to, r->grid, rank)));
    raise_to(&most->links, links);
    raise_to(&most->unit_messages, ceil_div(messages, max64(1, units)));
    raise_to(&most->round_messages, messages);
}

static void add_needs_of_rank(const Plan *plan, int rank, Needs *needs) {
    for (int i = 0; i < plan_reshapes(plan); i++)
        add_need(&plan->reshapes[i], rank, &needs->of[i]);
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
    if (step_ending_in(plan, FIELD)->slicing.tiling.listed ||
        step_ending_in(plan, SPECTRUM)->slicing.tiling.listed) {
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
