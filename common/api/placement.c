#include "api/placement.h"

#include "base/scramble.h"
#include "machine/host.h"
#include "transport/agreement.h"

#include <string.h>

/* Borrows the byte counts, which are still zero, to gather in. The caller clears them. */
static int64_t *gather_word(Executor *executor, int64_t mine) {
    executor->bytes_sent[executor->transport->rank] = mine;
    merge_words(executor->transport, executor->bytes_sent, executor->transport->size);
    return executor->bytes_sent;
}

NodePlace place_on_node(Executor *executor, uint64_t part) {
    const Transport *transport = executor->transport;
    int64_t mine = (int64_t)(host_hash() ^ scramble(part));
    int64_t *hosts = gather_word(executor, mine);
    NodePlace place = {.first = transport->rank};
    for (int rank = transport->size; rank-- > 0;) {
        place.rank += hosts[rank] == mine && rank < transport->rank;
        place.ranks += hosts[rank] == mine;
        place.first = hosts[rank] == mine ? rank : place.first;
        hosts[rank] = 0;
    }
    return place;
}

static Nodes gather_nodes(Executor *executor, int first, int *table) {
    int64_t *firsts = gather_word(executor, first);
    for (int rank = 0; rank < executor->transport->size; rank++) {
        table[rank] = (int)firsts[rank];
        firsts[rank] = 0;
    }
    return (Nodes){.first_rank = table};
}

/* 0 unless all nodes are equal runs of ranks. */
static int run_length(Nodes nodes, int ranks) {
    int length = 1;
    while (length < ranks && node_of(nodes, length) == 0)
        length++;
    for (int rank = 0; rank < ranks; rank++)
        if (node_of(nodes, rank) != node_of((Nodes){.size = length}, rank))
            return 0;
    return ranks % length ? 0 : length;
}

void settle_placement(Spec *spec, Placing placing) {
    Settings *given = &spec->given;
    if (given->direct == UNSET)
        given->direct = placing.stores_by_default && placing.fullest > 1 && given->overlap &&
                        !has_device(given);
    bool stores = given->direct == ON && placing.can_store;
    spec->node_ranks = placing.node_ranks;
    spec->fullest = placing.fullest;
    spec->shares_one_memory = stores && placing.fullest == spec->ranks;
    spec->has_full_nodes = stores && placing.fullest > 1 && placing.fullest < spec->ranks;
}

/* An RMA window that can be stored into may fail where a plain one works, so it must be asked for.
 * Of a caller's memory, only what comes from a heap is mapped by the neighbours. If that memory is
 * too small for the plan that suits the nodes, the plan is made without regard to them. */
void survey_nodes(ftb_plan *plan, Spec *spec, int64_t handed) {
    Transport *transport = plan->executor.transport;
    const TransportTable *table = transport->table;
    int64_t run = given_or(spec->given.node_size, transport->size);
    NodePlace place = place_on_node(&plan->executor, (uint64_t)(transport->rank / run));
    spec->nodes = gather_nodes(&plan->executor, place.first, plan->node_tables);
    Spec placed = *spec;
    settle_placement(
        &placed, (Placing){.fullest = (int)largest_of_all(transport, place.ranks),
                           .node_ranks = run_length(spec->nodes, transport->size),
                           .can_store = table->has_heap || !handed,
                           .stores_by_default = table->has_heap || (table->two_sided && !handed)});
    spec->given.direct = placed.given.direct;
    spec->fullest = placed.fullest;
    if (!handed || holds_on_all(transport, footprint_of(&placed).segment_bytes <= handed))
        *spec = placed;
}

void find_reachable(ftb_plan *plan, const Spec *spec) {
    Executor *executor = &plan->executor;
    Transport *transport = executor->transport;
    int64_t run = given_or(spec->given.node_size, transport->size);
    bool looks = wants_peers_memory(&spec->given) && transport->table->peer_address;
    int first = transport->rank;
    int count = 1;
    for (int rank = 0; looks && rank < transport->size; rank++)
        if (rank != transport->rank && rank / run == transport->rank / run) {
            executor->reachable[rank] = transport->table->peer_address(transport, rank);
            count += executor->reachable[rank] != NULL;
            first = executor->reachable[rank] && rank < first ? rank : first;
        }
    executor->reachable[transport->rank] = executor->segment;
    /* Where direct stores reach no one, they must change nothing. */
    executor->settings.direct = !holds_on_all(transport, count == 1);
    if (!executor->settings.direct)
        return;
    Nodes sharers = gather_nodes(executor, first, plan->node_tables + transport->size);
    bool all_reach_all = true;
    for (int rank = 0; rank < transport->size; rank++)
        all_reach_all &= (node_of(sharers, rank) == first) == (executor->reachable[rank] != NULL);
    if (holds_on_all(transport, all_reach_all))
        executor->sharers = sharers;
}
