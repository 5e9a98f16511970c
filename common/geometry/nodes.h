/* Which ranks share a node. */
#ifndef FTBENCH_NODES_H
#define FTBENCH_NODES_H

/* A table, or else aligned runs of `size` ranks. With neither, each rank is alone. */
typedef struct {
    const int *first_rank; /* by rank: the lowest of its node */
    int size;
} Nodes;

static inline int node_of(Nodes nodes, int rank) {
    return nodes.first_rank ? nodes.first_rank[rank] : nodes.size ? rank - rank % nodes.size : rank;
}

#endif
