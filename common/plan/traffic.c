#include "plan/traffic.h"

static bool counts(const Schedule *schedule, const Nodes *nodes, int member) {
    Group group = schedule->group;
    return !nodes || node_of(*nodes, group_rank(group, member)) !=
                         node_of(*nodes, group_rank(group, group.me));
}

static void add_messages(Traffic *traffic, int64_t count, int64_t bytes) {
    traffic->messages += bytes ? count : 0;
    traffic->largest = max64(traffic->largest, bytes);
}

/* A message in parts holds all of a peer's blocks. */
static void add_blocks(Traffic *traffic, const Schedule *schedule, const Block *row) {
    int64_t together = traits_of(&schedule->reshape)->in_parts ? schedule->chunks : 1;
    for (int64_t first = 0; first < schedule->chunks; first += together) {
        int64_t bytes = 0;
        for (int64_t chunk = first; chunk < first + together; chunk++)
            bytes += row[chunk].payload;
        add_messages(traffic, 1, bytes);
    }
}

Traffic traffic_of(const Schedule *schedule, const Nodes *nodes) {
    const Reshape *r = &schedule->reshape;
    Traffic traffic = {0};
    for (const Link *link = schedule->out; link < schedule->out + schedule->out_count; link++) {
        if (!counts(schedule, nodes, link->member))
            continue;
        traffic.bytes += box_volume(link->box) * r->layout.element_bytes;
        traffic.targets += link == schedule->out || link->member != link[-1].member;
        if (!traits_of(r)->in_blocks)
            add_messages(&traffic, link_messages(r, link),
                         box_volume(largest_message(r, link)) * r->layout.element_bytes);
    }
    for (int peer = 0; peer < schedule->blocks_out.peers; peer++) {
        const Block *row = block_at(schedule, schedule->blocks_out, peer, 0);
        if (row->leader == schedule->group.me && counts(schedule, nodes, row->member))
            add_blocks(&traffic, schedule, row);
    }
    return traffic;
}
