/* Who talks to whom. Pure. */
#ifndef FTBENCH_PAIRING_H
#define FTBENCH_PAIRING_H

#include <stdbool.h>

typedef struct {
    int pairs;
    int pair, peer; /* this rank's, or -1. Pair 0 runs the tests that need only one. */
    bool initiates;
} Pairing;

Pairing pair_ranks(const int *node_of, int size, int rank, bool across_nodes);

/* Each of the first `streams` ranks of a node faces the one at its place in node `partner`, or
 * nobody if that is -1. The lower node initiates, and every pair is pair 0. */
Pairing pair_nodes(const int *node_of, int size, int rank, int partner, int streams);

/* Rounds of disjoint pairs, in which every player meets every other once. */
int tournament_rounds(int players);

/* -1 for one that sits out. */
int tournament_partner(int players, int round, int player);

/* The number of that player's pair among those of the round, or -1. */
int tournament_pair(int players, int round, int player);

#endif
