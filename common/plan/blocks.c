#include "plan/blocks.h"

#include <stdlib.h>

enum { EFFICIENT_BLOCK = 256 * KIB, FEWEST_OVERLAPPED_CHUNKS = 2, MOST_EFFICIENT_CHUNKS = 8 };

static int64_t efficient_chunks(int64_t bytes) {
    return min64(max64(FEWEST_OVERLAPPED_CHUNKS, bytes / EFFICIENT_BLOCK), MOST_EFFICIENT_CHUNKS);
}

int64_t efficient_chunk_units(int64_t units, int64_t bytes) {
    return ceil_div(max64(1, units), efficient_chunks(bytes));
}

static int64_t share_bytes(const Reshape *r) {
    return grid_elements(r->grid) * r->layout.element_bytes / tiling_ranks(&r->to);
}

int64_t most_chunks(const Reshape *r, int fullest) {
    if (!traits_of(r)->in_blocks)
        return 0;
    int64_t units = max64(1, most_units(r, 0));
    if (r->layout.chunk_units)
        return ceil_div(units, r->layout.chunk_units);
    return min64(units, efficient_chunks(share_bytes(r) / ceil_div(r->group_size, fullest)));
}

bool allocate_blocks(Schedule *schedule, int nodes, int peers_out, int peers_in) {
    const Reshape *r = &schedule->reshape;
    int64_t units = max64(1, schedule->most_units);
    schedule->chunk_units = r->layout.chunk_units
                                ? r->layout.chunk_units
                                : efficient_chunk_units(units, share_bytes(r) / nodes);
    schedule->chunks = ceil_div(units, schedule->chunk_units);
    Block *blocks = calloc((size_t)(schedule->chunks * (peers_out + peers_in) + 1), sizeof(Block));
    if (!blocks)
        return false;
    schedule->blocks_out = (BlockTable){blocks, peers_out};
    schedule->blocks_in = (BlockTable){blocks + schedule->chunks * peers_out, peers_in};
    return true;
}

Link add_to_block(const Schedule *schedule, Block *block, const Link *link, int64_t chunk) {
    const Reshape *r = &schedule->reshape;
    Range units = units_of_chunk(schedule, chunk);
    Link part = link_part(r, link, units);
    part.full.offset = block->offset + block->bytes;
    block->bytes += link_span(r, link, units).count;
    block->payload += box_volume(part.box) * r->layout.element_bytes;
    return part;
}

static void cut_links(const Schedule *schedule, const Link *links, BlockTable table) {
    for (int peer = 0; peer < table.peers; peer++)
        for (int64_t chunk = 0, offset = links[peer].full.offset; chunk < schedule->chunks;
             chunk++) {
            Block *block = block_at(schedule, table, peer, chunk);
            *block = (Block){links[peer].member, schedule->group.me, offset, .source = NO_SOURCE};
            add_to_block(schedule, block, &links[peer], chunk);
            offset += block->bytes;
        }
}

static bool has_source(Group group, int member) {
    return member != group.me || group.size >= LARGE_GROUP;
}

/* Gives sources to the blocks of the chunks that share one send buffer. */
static void fill_buffer(const Schedule *schedule, Range chunks) {
    BlockTable table = schedule->blocks_out;
    int lowest = 0; /* the peers' order is the members', rotated */
    while (lowest < table.peers && schedule->out[lowest].member > schedule->group.me)
        lowest++;
    int64_t filled = 0;
    for (int i = 0; i < table.peers; i++) {
        Block *block = block_at(schedule, table, (lowest + i) % table.peers, chunks.start);
        for (int64_t j = 0; j < chunks.count && has_source(schedule->group, block->member); j++) {
            block[j].source = filled;
            filled += block[j].bytes;
        }
    }
}

bool list_own_blocks(Schedule *schedule) {
    if (!allocate_blocks(schedule, schedule->group.size, schedule->out_count, schedule->in_count))
        return false;
    cut_links(schedule, schedule->out, schedule->blocks_out);
    cut_links(schedule, schedule->in, schedule->blocks_in);
    int64_t together = has_ring(&schedule->reshape) ? 1 : schedule->chunks;
    for (int64_t first = 0; first < schedule->chunks; first += together)
        fill_buffer(schedule, (Range){first, together});
    return true;
}

/* It needs no tables, so that sizing a plan cannot fail on one rank alone. */
int64_t own_buffer_bytes(const Reshape *r, int rank) {
    Group group = group_of(r, rank);
    int64_t units = unit_count(&r->from, tiling_box(&r->from.tiling, r->grid, rank));
    int64_t together = has_ring(r) ? r->layout.chunk_units : units;
    /* A process grid cuts all units alike, so the first chunk is the largest if all of it has a
     * source. */
    int64_t end = has_source(group, group.me) && !r->to.listed ? min64(1, units) : units;
    int64_t most = 0;
    for (int64_t first = 0; first < end; first += together) {
        int64_t filled = 0;
        Link link;
        for (int member = 0; member < group.size; member++)
            if (has_source(group, member) &&
                link_between(r, rank, group_rank(group, member), &link))
                filled += link_span(r, &link, (Range){first, together}).count;
        most = max64(most, filled);
    }
    return most;
}
