/* MPI-4's partitioned messages, which are set up once and started in each round. */
#ifndef FTBENCH_CHANNELS_H
#define FTBENCH_CHANNELS_H

#include "ranks.h"

enum { MOST_CHANNEL_KEYS = 32 };

/* Start from zeros. */
typedef struct {
    struct {
        MPI_Request *requests; /* by member: the receives, and then the sends */
        int members;
    } by_key[MOST_CHANNEL_KEYS];
    MPI_Request *room; /* for all keys */
    int epoch;
    bool is_open;
    MPI_Comm group;
    int key, unfinished; /* in the round under way: that many requests at the end of its list */
} Channels;

/* Collective. As the transport's `try_channels`. */
bool channels_try(Channels *channels, Ranks *ranks, bool *leave_early, Error *error);

void channels_open(Channels *channels, Ranks *ranks, char *segment, const AllToAll *exchange);
void channels_mark_ready(Channels *channels, Ranks *ranks, int member, int first, int count);

/* Returns whether the round's messages are all through, which with `waits` they are. */
bool channels_advance(Channels *channels, Ranks *ranks, bool waits);

void channels_free(Channels *channels);

#endif
