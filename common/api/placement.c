#include "api/placement.h"

#include "base/host.h"
#include "base/scramble.h"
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

/* An RMA window that can be stored into may fail where a plain one works, so it must be asked for.
 * With a caller's memory, the plan stays the one that ftb_describe has sized, except that
 * aggregation gets its process grid if there is room. */
void survey_nodes(ftb_plan *plan, Spec *spec, int64_t handed) {
    Transport *transport = plan->executor.transport;
    const TransportTable *table = transport->table;
    Settings *given = &spec->given;
    int64_t run = given_or(given->node_size, transport->size);
    NodePlace place = place_on_node(&plan->executor, (uint64_t)(transport->rank / run));
    spec->nodes = gather_nodes(&plan->executor, place.first, plan->node_tables);
    int fullest = (int)largest_of_all(transport, place.ranks);
    if (given->direct == UNSET)
        given->direct = (table->has_heap || (table->two_sided && !handed)) && fullest > 1 &&
                        given->overlap && !has_device(given);
    Spec fitted = *spec;
    fitted.node_ranks = run_length(spec->nodes, transport->size);
    if (!handed || (asks_to_aggregate(given) &&
                    holds_on_all(transport, footprint_of(&fitted).segment_bytes <= handed)))
        spec->node_ranks = fitted.node_ranks;
    if (handed)
        return;
    spec->shares_one_memory = given->direct && fullest == transport->size;
    spec->has_full_nodes = given->direct && fullest > 1 && fullest < transport->size;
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
