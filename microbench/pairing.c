#include "pairing.h"

#include "runtime/allocate.h"

#include <stdlib.h>

/* Node by node, and in rank order within each. */
static int *ranks_by_node(const int *node_of, int size) {
    int *next = allocate(size + 1, sizeof *next);
    int *order = allocate(size, sizeof *order);
    for (int rank = 0; rank < size; rank++)
        next[node_of[rank] + 1]++;
    for (int node = 1; node < size; node++)
        next[node] += next[node - 1];
    for (int rank = 0; rank < size; rank++)
        order[next[node_of[rank]]++] = rank;
    free(next);
    return order;
}

static void add_pair(Pairing *pairing, int initiator, int target, int rank) {
    if (rank == initiator || rank == target) {
        pairing->pair = pairing->pairs;
        pairing->initiates = rank == initiator;
        pairing->peer = rank == initiator ? target : initiator;
    }
    pairing->pairs++;
}

Pairing pair_ranks(const int *node_of, int size, int rank, bool across_nodes) {
    Pairing pairing = {.pair = -1, .peer = -1};
    int *order = ranks_by_node(node_of, size);
    /* Across nodes, the first half of the list faces the second. */
    int half = (size + 1) / 2;
    for (int i = 0; across_nodes && i + half < size; i++)
        if (node_of[order[i]] != node_of[order[i + half]])
            add_pair(&pairing, order[i], order[i + half], rank);
    for (int i = 0; !across_nodes && i + 1 < size; i++)
        if (node_of[order[i]] == node_of[order[i + 1]]) {
            add_pair(&pairing, order[i], order[i + 1], rank);
            i++;
        }
    free(order);
    return pairing;
}

Pairing pair_nodes(const int *node_of, int size, int rank, int partner, int streams) {
    int place = 0;
    for (int other = 0; other < rank; other++)
        place += node_of[other] == node_of[rank];
    for (int other = 0, passed = 0; partner >= 0 && place < streams && other < size; other++)
        if (node_of[other] == partner && passed++ == place)
            return (Pairing){.pairs = 1, .peer = other, .initiates = node_of[rank] < partner};
    return (Pairing){.pair = -1, .peer = -1};
}

int tournament_rounds(int players) {
    return players - 1 + players % 2;
}

/* Partners add up to the round. Whoever would meet itself meets the player that is left, if any. */
int tournament_partner(int players, int round, int player) {
    int circle = tournament_rounds(players);
    if (player == circle)
        return (round + round % 2 * circle) / 2;
    int partner = (round - player + circle) % circle;
    if (partner != player)
        return partner;
    return players > circle ? circle : -1;
}

int tournament_pair(int players, int round, int player) {
    int partner = tournament_partner(players, round, player);
    int earlier = 0;
    for (int other = 0; other < player && other < partner; other++)
        earlier += tournament_partner(players, round, other) > other;
    return partner < 0 ? -1 : earlier;
}
