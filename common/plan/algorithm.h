/* What sets the algorithms apart. Other code asks this table, and never tests for a name. */
#ifndef FTBENCH_ALGORITHM_H
#define FTBENCH_ALGORITHM_H

#include <stdbool.h>
#include <stdint.h>

/* In the order of the option's words. */
typedef enum { EXCHANGE, SLABS, PENCILS, CHUNKS, ALGORITHMS } Algorithm;

typedef struct {
    const char *name;
    /* Messages leave from a ring of buffers while the pass goes on. Else the whole pass goes into a
     * send array, which leaves as one block for each member. */
    bool overlaps;
    bool in_blocks;      /* a message holds all that some planes have for its target */
    int64_t batch, poll; /* the defaults */
} AlgorithmTraits;

extern const AlgorithmTraits algorithms[ALGORITHMS];

#endif
