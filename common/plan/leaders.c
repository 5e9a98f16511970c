#include "plan/leaders.h"

#include <stdlib.h>

enum { EFFICIENT_LOAD = 256 * KIB, FEWEST_OVERLAPPED_CHUNKS = 2, MOST_LOAD_CHUNKS = 8 };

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

static Range units_of(const Schedule *schedule, int64_t chunk) {
    return (Range){chunk * schedule->chunk_units, schedule->chunk_units};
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

static void list_incoming(const Survey *s, int64_t my_place) {
    Schedule *schedule = s->schedule;
    int64_t offset = 0;
    for (Range node = {0}; node.start + node.count < schedule->group.size;) {
        node = node_at(s, node.start + node.count);
        survey_links(s, node, schedule->group.me);
        for (int64_t chunk = 0; chunk < schedule->chunks; chunk++) {
            Load load = {s->places[node.start + leader_among(s, node, my_place)].member, offset};
            for (int64_t i = 0; i < node.count; i++) {
                Link part = link_part(&schedule->reshape, &s->links[i], units_of(schedule, chunk));
                part.member = s->places[node.start + i].member;
                part.full.offset = offset;
                offset += link_span(&schedule->reshape, &part, units_of(schedule, chunk)).count;
                if (box_volume(part.box))
                    schedule->in[schedule->in_count++] = part;
            }
            load.bytes = offset - load.offset;
            if (my_place < node.start || my_place >= node.start + node.count)
                schedule->loads_in[schedule->load_in_count++] = load;
        }
    }
}

/* `load` has the target, and where the node's first load for it lands and waits. */
static void list_to_target(const Survey *s, Range node, int leader, Load load) {
    Schedule *schedule = s->schedule;
    for (int64_t chunk = 0; chunk < schedule->chunks; chunk++) {
        load.bytes = 0;
        for (int64_t i = 0; i < node.count; i++) {
            Link part = link_part(&schedule->reshape, &s->links[i], units_of(schedule, chunk));
            part.member = load.member;
            part.full.offset = load.offset + load.bytes;
            part.leader = leader;
            part.staged = load.source + load.bytes;
            load.bytes += link_span(&schedule->reshape, &part, units_of(schedule, chunk)).count;
            if (s->places[node.start + i].member == schedule->group.me && box_volume(part.box))
                schedule->out[schedule->out_count++] = part;
        }
        if (leader == schedule->group.me)
            schedule->loads_out[schedule->load_out_count++] = load;
        load.offset += load.bytes;
        load.source += load.bytes;
    }
}

static Box box_of(const Schedule *schedule, int member) {
    const Reshape *r = &schedule->reshape;
    return tiling_box(&r->to, r->grid, group_rank(schedule->group, member));
}

/* `filled` counts the bytes in each neighbour's send array. */
static void list_outgoing(const Survey *s, Range node, int64_t *filled) {
    const Schedule *schedule = s->schedule;
    int size = schedule->group.size;
    Load load = {0};
    for (int turn = 0; turn < size; turn++) {
        int64_t place = (node.start + node.count + turn) % size;
        int target = s->places[place].member;
        if (!turn || !schedule->reshape.is_regular ||
            !same_shape(box_of(schedule, target), box_of(schedule, load.member)))
            load.offset = survey_links(s, (Range){0, node.start}, target);
        int64_t bytes = survey_links(s, node, target);
        int64_t leader = leader_among(s, node, place);
        bool is_remote = turn < size - node.count;
        load.member = target;
        load.source = filled[leader];
        filled[leader] += is_remote ? bytes : 0;
        list_to_target(s, node, is_remote ? s->places[node.start + leader].member : NO_LEADER,
                       load);
    }
}

static int64_t bytes_of_share(const Reshape *r) {
    return grid_elements(r->grid) * r->layout.element_bytes / tiling_ranks(&r->to);
}

int64_t chunks_of_load(const Reshape *r, int64_t bytes) {
    int64_t chunks = max64(FEWEST_OVERLAPPED_CHUNKS, bytes / EFFICIENT_LOAD);
    return r->layout.overlaps ? min64(chunks, MOST_LOAD_CHUNKS) : 1;
}

int64_t most_load_chunks(const Reshape *r, int fullest) {
    int64_t fewest_nodes = ceil_div(r->group_size, fullest);
    return min64(max64(1, most_units(r, 0)), chunks_of_load(r, bytes_of_share(r) / fewest_nodes));
}

int64_t leader_table_bytes(const Reshape *r, int64_t links, int fullest) {
    int64_t chunks = most_load_chunks(r, fullest);
    return (chunks * links + 1) * (int64_t)sizeof(Link) +
           r->group_size * (int64_t)(2 * chunks * sizeof(Load) + sizeof(int));
}

/* Alike on all members. */
static void choose_chunks(Schedule *schedule, int node_count) {
    const Reshape *r = &schedule->reshape;
    int64_t units = max64(1, schedule->most_units);
    schedule->chunk_units = ceil_div(units, chunks_of_load(r, bytes_of_share(r) / node_count));
    schedule->chunks = ceil_div(units, schedule->chunk_units);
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
    choose_chunks(schedule, (int)max64(1, node_count));
    size_t chunks = (size_t)schedule->chunks;
    size_t targets = (size_t)ceil_div(size, home.count);
    schedule->out = calloc(chunks * (schedule->out_count + schedule->in_count) + 1, sizeof(Link));
    schedule->loads_out = calloc(chunks * (targets + node_count), sizeof(Load));
    schedule->neighbours = calloc((size_t)home.count, sizeof(int));
    if (!schedule->out || !schedule->loads_out || !schedule->neighbours)
        return false;
    schedule->in = schedule->out + chunks * schedule->out_count;
    schedule->loads_in = schedule->loads_out + chunks * targets;
    schedule->out_count = schedule->in_count = 0;
    for (int64_t i = 0; i < home.count; i++)
        schedule->neighbours[schedule->neighbour_count++] = s->places[home.start + i].member;
    list_outgoing(s, home, filled);
    list_incoming(s, my_place);
    return true;
}

bool list_loads(Schedule *schedule, Nodes nodes) {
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
