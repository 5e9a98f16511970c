/* What a communication library supplies to the microbenchmarks: inner loops on its native calls.
 * The transport of the FT programs starts the job and allocates, but is in no measured path. */
#ifndef FTBENCH_LOOPS_H
#define FTBENCH_LOOPS_H

#include "transport/transport.h"

/* Buffers are offsets into the segment, and the same on every rank. */
typedef struct {
    Transport *transport;
    char *segment;
    int rank, size;
    int peer;
    bool initiates, is_target; /* both, in a flood both ways */
    int64_t bytes;
    int depth; /* messages in flight */
    int64_t source, target;
    int64_t stride; /* from one message's buffer to the next */
    int64_t staging;
    int64_t flags;      /* FLAG_COUNT words, FLAG_STRIDE apart, that start at 0 */
    uint64_t *sequence; /* by flag: its last value */
    bool yield;         /* ranks outnumber CPUs, so spinning must give way */
} Loop;

/* Flag 0 belongs to a pair, and the others to the steps of the binary exchange. */
enum { FLAG_COUNT = 33, FLAG_STRIDE = 128 };

/* Both ranks of a pair call a loop, and all ranks an all-to-all. A one-sided target may return at
 * once: it then waits inside the library. */
typedef void (*LoopFunction)(const Loop *loop, int64_t repeats);

typedef struct {
    const char *name;
    LoopFunction run;
    bool pulls;   /* the data moves to the initiator */
    bool echoes;  /* and back again */
    int multiple; /* if not 0, only sizes that it divides are possible */
} Operation;

enum { MOST_OPERATIONS = 4 };

/* Lists end at a NULL name. */
typedef struct {
    Operation latency[MOST_OPERATIONS], flood[MOST_OPERATIONS], alltoall[MOST_OPERATIONS];
    /* For the overlap test: `depth` transfers, split. `finish` returns when they have arrived. */
    void (*start)(const Loop *loop);
    void (*poll)(const Loop *loop);
    void (*finish)(const Loop *loop);
    /* Two-sided only: whether the first transfer is done with its source. */
    bool (*has_left)(const Loop *loop);
} Loops;

/* No loop will have more than `depth` messages in flight, or one for each rank. */
Loops library_loops(int depth, int ranks);

/* The local steps of the binary exchange (Bruck's, for any number of ranks). At `distance` 1, 2,
 * 4, ... a rank packs half its blocks, sends them to rank + distance, and unpacks those from
 * rank - distance. The blocks in transit are kept in the target buffer. */
void binary_begin(const Loop *loop);
/* Returns how many bytes it packed at offset loop->staging. */
int64_t binary_pack(const Loop *loop, int distance);
void binary_unpack(const Loop *loop, int distance, int64_t inbox);
/* The offset of one of 2 * steps inboxes, which follow the packed blocks. */
int64_t binary_inbox(const Loop *loop, int index);
int binary_steps(int ranks);

#endif
