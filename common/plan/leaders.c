#include "plan/leaders.h"

#include "plan/blocks.h"

#include <stdlib.h>

typedef struct {
    int node, member;
} Place;

typedef struct {
    Schedule *schedule;
    Place *places; /* the group's members, node after node */
    Link *links;   /* from one node's members to one target; an empty box where there is none */
} Survey;

static int by_node(const void *a, const void *b) {
    const Place *p = a;
    const Place *q = b;
    return p->node != q->node ? p->node - q->node : p->member - q->member;
}

/* The places of the node that starts at `start`. */
static Range node_at(const Survey *s, int64_t start) {
    Range node = {start, 1};
    while (start + node.count < s->schedule->group.size &&
           s->places[start + node.count].node == s->places[start].node)
        node.count++;
    return node;
}

/* Returns their bytes. */
static int64_t survey_links(const Survey *s, Range senders, int target) {
    const Schedule *schedule = s->schedule;
    int64_t bytes = 0;
    for (int64_t i = 0; i < senders.count; i++) {
        Link *link = &s->links[i];
        int source = group_rank(schedule->group, s->places[senders.start + i].member);
        if (!link_between(&schedule->reshape, source, group_rank(schedule->group, target), link))
            *link = (Link){0};
        bytes += link_span(&schedule->reshape, link, (Range){0, schedule->most_units}).count;
    }
    return bytes;
}

/* Remote targets are dealt round-robin to the node's ranks, starting after this node. */
static int64_t leader_among(const Survey *s, Range node, int64_t target_place) {
    int64_t size = s->schedule->group.size;
    return (target_place - node.start - node.count + size) % size % node.count;
}

/* Puts what the node's links have in a chunk into a block, and lists this rank's parts of them. */
static void fill_block(const Survey *s, Range node, Block *block, int64_t chunk, int peer,
                       bool outgoing) {
    Schedule *schedule = s->schedule;
    for (int64_t i = 0; i < node.count; i++) {
        Link part = add_to_block(schedule, block, &s->links[i], chunk);
        int sender = s->places[node.start + i].member;
        part.member = outgoing ? block->member : sender;
        part.peer = peer;
        if (box_volume(part.box) && !outgoing)
            schedule->in[schedule->in_count++] = part;
        else if (box_volume(part.box) && sender == schedule->group.me)
            schedule->out[schedule->out_count++] = part;
    }
}

/* A row for each node. That of this rank's own node names a neighbour, and is never a message. */
static void list_incoming(const Survey *s, int64_t my_place) {
    Schedule *schedule = s->schedule;
    int64_t offset = 0;
    Range node = {0};
    for (int peer = 0; peer < schedule->blocks_in.peers; peer++) {
        node = node_at(s, node.start + node.count);
        survey_links(s, node, schedule->group.me);
        int leader = s->places[node.start + leader_among(s, node, my_place)].member;
        for (int64_t chunk = 0; chunk < schedule->chunks; chunk++) {
            Block *block = block_at(schedule, schedule->blocks_in, peer, chunk);
            *block = (Block){.member = leader, .offset = offset};
            fill_block(s, node, block, chunk, peer, false);
            offset += block->bytes;
        }
    }
}

/* `next` is the row's first block, still empty. */
static void list_to_target(const Survey *s, Range node, int peer, Block next) {
    for (int64_t chunk = 0; chunk < s->schedule->chunks; chunk++) {
        Block *block = block_at(s->schedule, s->schedule->blocks_out, peer, chunk);
        *block = next;
        fill_block(s, node, block, chunk, peer, true);
        next.offset += block->bytes;
        next.source += next.source == NO_SOURCE ? 0 : block->bytes;
    }
}

static Box box_of(const Schedule *schedule, int member) {
    const Reshape *r = &schedule->reshape;
    return tiling_box(&r->to, r->grid, group_rank(schedule->group, member));
}

/* A row for each member. `filled` counts the bytes in each neighbour's send array. */
static void list_outgoing(const Survey *s, Range node, int64_t *filled) {
    const Schedule *schedule = s->schedule;
    int size = schedule->group.size;
    Block first = {0};
    for (int peer = 0; peer < size; peer++) {
        int64_t place = (node.start + node.count + peer) % size;
        int target = s->places[place].member;
        if (!peer || !schedule->reshape.is_regular ||
            !same_shape(box_of(schedule, target), box_of(schedule, first.member)))
            first.offset = survey_links(s, (Range){0, node.start}, target);
        int64_t bytes = survey_links(s, node, target);
        int64_t leader = leader_among(s, node, place);
        bool is_remote = peer < size - node.count;
        first.member = target;
        first.leader = s->places[node.start + leader].member;
        first.source = is_remote ? filled[leader] : NO_SOURCE;
        filled[leader] += is_remote ? bytes : 0;
        list_to_target(s, node, peer, first);
    }
}

int64_t node_table_bytes(const Reshape *r, int64_t links, int fullest) {
    int64_t chunks = most_chunks(r, fullest);
    return (chunks * links + 1) * (int64_t)sizeof(Link) +
           (r->group_size + 1) * (int64_t)(2 * chunks * sizeof(Block) + sizeof(int));
}

static bool list_from_survey(const Survey *s, int64_t *filled) {
    Schedule *schedule = s->schedule;
    int size = schedule->group.size;
    int node_count = 0;
    int64_t my_place = 0;
    Range home = {0, 1};
    for (Range node = {0}; node.start + node.count < size; node_count++) {
        node = node_at(s, node.start + node.count);
        for (int64_t place = node.start; place < node.start + node.count; place++)
            if (s->places[place].member == schedule->group.me) {
                my_place = place;
                home = node;
            }
    }
    if (!allocate_blocks(schedule, (int)max64(1, node_count), size, node_count))
        return false;
    size_t chunks = (size_t)schedule->chunks;
    schedule->out = calloc(chunks * (schedule->out_count + schedule->in_count) + 1, sizeof(Link));
    schedule->neighbours = calloc((size_t)home.count, sizeof(int));
    if (!schedule->out || !schedule->neighbours)
        return false;
    schedule->in = schedule->out + chunks * schedule->out_count;
    schedule->out_count = schedule->in_count = 0;
    for (int64_t place = home.start; place < home.start + home.count; place++)
        if (place != my_place)
            schedule->neighbours[schedule->neighbour_count++] = s->places[place].member;
    list_outgoing(s, home, filled);
    list_incoming(s, my_place);
    return true;
}

bool list_node_blocks(Schedule *schedule, Nodes nodes) {
    Group group = schedule->group;
    size_t size = (size_t)group.size;
    Survey survey = {schedule, calloc(size, sizeof(Place)), calloc(size, sizeof(Link))};
    int64_t *filled = calloc(size, sizeof *filled);
    bool listed = survey.places && survey.links && filled;
    for (int member = 0; listed && member < group.size; member++)
        survey.places[member] = (Place){node_of(nodes, group_rank(group, member)), member};
    if (listed)
        qsort(survey.places, size, sizeof(Place), by_node);
    listed = listed && list_from_survey(&survey, filled);
    free(filled);
    free(survey.links);
    free(survey.places);
    return listed;
}
