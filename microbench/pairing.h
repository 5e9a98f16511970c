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

/* Rounds of disjoint pairs, in which every player meets every other once. */
int tournament_rounds(int players);

/* -1 for one that sits out. */
int tournament_partner(int players, int round, int player);

#endif
