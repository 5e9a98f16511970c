#include "plan/schedule.h"

#include "plan/leaders.h"

#include <stdlib.h>

/* Counts them if `links` is NULL. */
static int list_links(const Reshape *reshape, int rank, bool outgoing, Link *links) {
    Group group = group_of(reshape, rank);
    int count = 0;
    int64_t landed = 0;
    for (int shift = 1; shift <= group.size; shift++) {
        Link link = {.member = (group.me + (outgoing ? shift : group.size - shift)) % group.size};
        int peer = group_rank(group, link.member);
        int source = outgoing ? rank : peer;
        int target = outgoing ? peer : rank;
        if (!link_between(reshape, source, target, &link))
            continue;
        if (links && !outgoing && !reshape->is_stacked && count &&
            link.member < links[count - 1].member) { /* it lies just before the last one */
            landed -= link.band_stride;
            link.full.offset = landed;
        } else if (links) {
            place_link(reshape, source, target, outgoing && count ? &links[count - 1] : NULL,
                       &link);
            landed = link.full.offset;
        }
        if (links)
            links[count] = link;
        count++;
    }
    return count;
}

bool schedule_create(Schedule *schedule, const Reshape *reshape, int rank, Nodes sharers) {
    *schedule = (Schedule){.reshape = *reshape,
                           .group = group_of(reshape, rank),
                           .sent = tiling_box(&reshape->from.tiling, reshape->grid, rank),
                           .landed = tiling_box(&reshape->to, reshape->grid, rank),
                           .most_units = most_units(reshape, rank),
                           .out_count = list_links(reshape, rank, true, NULL),
                           .in_count = list_links(reshape, rank, false, NULL)};
    if (reshape->layout.aggregated)
        return list_loads(schedule, sharers);
    schedule->out = calloc((size_t)schedule->out_count + schedule->in_count + 1, sizeof(Link));
    if (!schedule->out)
        return false;
    schedule->in = schedule->out + schedule->out_count;
    list_links(reshape, rank, true, schedule->out);
    list_links(reshape, rank, false, schedule->in);
    return true;
}

int64_t schedule_bytes(const Reshape *reshape, int rank, int fullest) {
    int64_t links = list_links(reshape, rank, true, NULL) + list_links(reshape, rank, false, NULL);
    return reshape->layout.aggregated ? leader_table_bytes(reshape, links, fullest)
                                      : (links + 1) * (int64_t)sizeof(Link);
}

/* A link gives one patch, or one for each strip of columns that it meets. Senders of such strips
 * hold whole columns, so no two links meet the same strip. */
int64_t most_patches(const Reshape *reshape, int rank) {
    int64_t links = list_links(reshape, rank, false, NULL);
    if (reshape->from.across == X)
        return 2 * links + reshape->grid.n[X] / reshape->from.thickness + 1;
    return links *
               (reshape->layout.aggregated ? most_load_chunks(reshape, reshape->group_size) : 1) +
           1;
}

void schedule_free(Schedule *schedule) {
    free(schedule->out);
    free(schedule->loads_out);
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
    Box unit = unit_of(from, schedule->sent, cursor->unit);
    message->rows.start -= unit.on[from->down].start;
    message->columns.start -= unit.on[X].start;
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
