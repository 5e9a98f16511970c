#include "plan/schedule.h"

#include "plan/blocks.h"
#include "plan/leaders.h"

#include <stdlib.h>

typedef enum { UNPLACED_OUT, OUT, IN } Listing;

/* Counts them if `links` is NULL. */
static int list_links(const Reshape *reshape, int rank, Listing listing, Link *links) {
    Group group = group_of(reshape, rank);
    bool outgoing = listing != IN;
    int count = 0;
    for (int shift = 1; shift <= group.size; shift++) {
        Link link = {.member = (group.me + (outgoing ? shift : group.size - shift)) % group.size,
                     .peer = count};
        int other = group_rank(group, link.member);
        int source = outgoing ? rank : other;
        int target = outgoing ? other : rank;
        if (!link_between(reshape, source, target, &link))
            continue;
        const Link *last = links && count ? &links[count - 1] : NULL;
        if (last && !outgoing && !reshape->is_stacked && link.member < last->member)
            link.full.offset = last->full.offset - link.band_stride; /* it lies just before */
        else if (links && listing != UNPLACED_OUT)
            place_link(reshape, source, target, outgoing ? last : NULL, &link);
        if (links)
            links[count] = link;
        count++;
    }
    return count;
}

static bool fill_in(Schedule *schedule, const Reshape *reshape, int rank, Nodes sharers,
                    Listing out) {
    bool aggregated = reshape->layout.aggregated;
    *schedule =
        (Schedule){.reshape = *reshape,
                   .group = group_of(reshape, rank),
                   .sent = tiling_box(&reshape->from.tiling, reshape->grid, rank),
                   .landed = tiling_box(&reshape->to, reshape->grid, rank),
                   .most_units = most_units(reshape, rank),
                   .out_count = list_links(reshape, rank, OUT, NULL),
                   .in_count = out == OUT || aggregated ? list_links(reshape, rank, IN, NULL) : 0};
    if (aggregated)
        return list_node_blocks(schedule, sharers);
    schedule->out = calloc((size_t)schedule->out_count + schedule->in_count + 1, sizeof(Link));
    if (!schedule->out)
        return false;
    schedule->in = schedule->out + schedule->out_count;
    list_links(reshape, rank, out, schedule->out);
    if (schedule->in_count)
        list_links(reshape, rank, IN, schedule->in);
    return !traits_of(reshape)->in_blocks || list_own_blocks(schedule);
}

bool schedule_create(Schedule *schedule, const Reshape *reshape, int rank, Nodes sharers) {
    return fill_in(schedule, reshape, rank, sharers, OUT);
}

bool schedule_outline(Schedule *schedule, const Reshape *reshape, int rank, Nodes sharers) {
    return fill_in(schedule, reshape, rank, sharers, UNPLACED_OUT);
}

int64_t schedule_bytes(const Reshape *reshape, int rank, int fullest) {
    int64_t links = list_links(reshape, rank, OUT, NULL) + list_links(reshape, rank, IN, NULL);
    if (reshape->layout.aggregated)
        return node_table_bytes(reshape, links, fullest);
    return (links + 1) * (int64_t)(sizeof(Link) + most_chunks(reshape, fullest) * sizeof(Block));
}

/* A link gives one patch, or one for each strip of columns that it meets. Senders of such strips
 * hold whole columns, so no two links meet the same strip. */
int64_t most_patches(const Reshape *reshape, int rank) {
    int64_t links = list_links(reshape, rank, IN, NULL);
    if (reshape->from.across == X)
        return 2 * links + reshape->grid.n[X] / reshape->from.thickness + 1;
    return links * (reshape->layout.aggregated ? most_chunks(reshape, reshape->group_size) : 1) + 1;
}

void schedule_free(Schedule *schedule) {
    free(schedule->out);
    free(schedule->blocks_out.blocks);
    free(schedule->neighbours);
    *schedule = (Schedule){0};
}

static bool next_of_unit(const Reshape *reshape, const Link *links, int count, Cursor *cursor,
                         Message *message) {
    for (; cursor->link < count; cursor->link++, cursor->row = 0)
        if (message_at(reshape, &links[cursor->link], cursor->unit, cursor->row, message)) {
            cursor->row += message->rows.count;
            return true;
        }
    return false;
}

bool next_outgoing(const Schedule *schedule, Cursor *cursor, Message *message) {
    const Slicing *from = &schedule->reshape.from;
    if (!next_of_unit(&schedule->reshape, schedule->out, schedule->out_count, cursor, message))
        return false;
    message->rows.start -= unit_range(from, &schedule->sent, cursor->unit, from->down).start;
    message->columns.start -= unit_range(from, &schedule->sent, cursor->unit, X).start;
    return true;
}

bool next_incoming(const Schedule *schedule, Cursor *cursor, Message *message) {
    for (; cursor->unit < schedule->most_units; cursor->unit++, cursor->link = 0)
        if (next_of_unit(&schedule->reshape, schedule->in, schedule->in_count, cursor, message))
            return true;
    return false;
}

int64_t landed_patches(const Schedule *schedule, Box box, Axis down, char *array, Patch *patches) {
    int64_t count = 0;
    for (int i = 0; i < schedule->in_count; i++)
        count += link_patches(&schedule->reshape, &schedule->in[i], box, down, array,
                              patches ? patches + count : NULL);
    return count;
}

bool lands_whole_rows(const Schedule *schedule) {
    bool whole = schedule->reshape.from.across != X;
    for (int i = 0; i < schedule->in_count; i++)
        whole &= schedule->in[i].box.on[X].count == schedule->landed.on[X].count;
    return whole;
}
