/* What sets the algorithms apart. Other code asks this table, and never tests for a name. */
#ifndef FTBENCH_ALGORITHM_H
#define FTBENCH_ALGORITHM_H

#include <stdbool.h>
#include <stdint.h>

/* In the order of the option's words. */
typedef enum { EXCHANGE, SLABS, PENCILS, CHUNKS, PARTITIONED, ALGORITHMS } Algorithm;

typedef struct {
    const char *name;
    /* Messages leave while the pass goes on. Else each member gets one block, after it. */
    bool overlaps;
    bool in_blocks;             /* a message holds all that a chunk of units has for its target */
    bool in_parts;              /* it holds all chunks, and each may leave when it is ready */
    int64_t message_rows, poll; /* the defaults */
} AlgorithmTraits;

extern const AlgorithmTraits algorithms[ALGORITHMS];

#endif
