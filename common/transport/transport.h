/* A transport is a table of functions that moves bytes among the ranks that it was given.
 *
 * One thread calls them. "Collective" calls are made by every rank, in the same order. UPC
 * compilers read this header too, so it stays free of numerics. */
#ifndef FTBENCH_TRANSPORT_H
#define FTBENCH_TRANSPORT_H

#include "base/error.h"
#include "geometry/group.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Transport Transport;

typedef struct {
    int64_t bytes;   /* the same on every rank */
    char *memory;    /* that the caller hands over, on all ranks or none; else NULL */
    int slots;       /* most writes in flight */
    int collectives; /* the keys of `start_all_to_all` stay below this */
    bool direct;     /* `peer_address` is wanted */
    int node_size;   /* if not 0, only ranks in one aligned run of this many share memory */
    int node_ranks;  /* the ranks that really share this node */
} SegmentRequest;

/* One contiguous transfer. `offset` is where it lands in the receiver's segment. */
typedef struct {
    int peer;
    int64_t offset;
    int64_t bytes;
} Piece;

/* Yields this rank's incoming pieces in arrival order, then false. */
typedef struct {
    bool (*next)(void *state, Piece *piece);
    void *state;
    bool delivered; /* they come by `deliver` */
} Arrivals;

/* What one rank exchanges with one member of its group. Blocks of 0 bytes are skipped. */
typedef struct {
    Piece out;
    int64_t out_source; /* offset in this rank's segment */
    Piece in;
    int64_t out_part, in_part; /* the bytes of each of their equal parts */
} BlockPair;

typedef struct {
    Group group;
    const BlockPair *blocks; /* one per member */
    /* These are the same on every rank, so that a transport can choose a collective by them. */
    int64_t source_array, target_array; /* offsets of the arrays that hold the blocks */
    int unit;                           /* divides every offset and length */
    bool uniform; /* all blocks of all ranks are equal, and evenly spaced in order */
    /* Within an epoch, a key always comes with the same blocks, so that a set-up can be kept. */
    int epoch, key;
} AllToAll;

typedef enum { REDUCE_SUM_DOUBLES, REDUCE_MAX_DOUBLES, REDUCE_OR_WORDS } Reduction;

typedef struct {
    /* Collective, once. Returns this rank's remotely writable segment. If it fails, `error` is set
     * on at least one rank. */
    char *(*attach)(Transport *transport, const SegmentRequest *request, Error *error);

    /* Collective, also after a failed `attach`. Releases all but the transport's own struct. */
    void (*close)(Transport *transport);

    /* Collective. Combines `count` 8-byte values in place, on all ranks. No rank returns before all
     * have called, and loads and stores before the call are ordered before writes after it. */
    void (*reduce)(Transport *transport, void *values, int count, Reduction reduction);

    /* Starts a write from `source`, which lies in the segment. The slot must be free. */
    void (*write)(Transport *transport, int slot, const char *source, Piece piece);

    /* Returns once the slot is free and its source may be overwritten. The data may not have
     * landed. */
    void (*wait_source)(Transport *transport, int slot);

    /* Writes, and returns once the target has the piece. */
    void (*deliver)(Transport *transport, const char *source, Piece piece);

    /* Moves transfers along without blocking. It always drives the library, even with nothing of
     * its own pending or before `attach`, since the caller's messages may need that. */
    void (*progress)(Transport *transport);

    /* Collective, with groups that partition the ranks; a rank waits for its own group only. On
     * return every slot is free, and all that was written or directly stored to this rank is
     * visible. */
    void (*end_round)(Transport *transport, Group group);

    /* The rest may be NULL. */

    /* Opens a round of writes that use slots 0 to slots - 1. A two-sided transport preposts its
     * receives from `arrivals`. For others, the caller has made sure that no target still uses the
     * landing area. */
    void (*begin_round)(Transport *transport, Arrivals arrivals, int slots);

    /* Where loads and stores reach a peer's segment, or NULL. */
    char *(*peer_address)(Transport *transport, int peer);

    /* Collective. A whole round in one call, with the guarantees of `end_round`. */
    void (*all_to_all)(Transport *transport, const AllToAll *exchange);

    /* Collective, inside a round. Starts an all-to-all whose blocks count as the slot's sources,
     * and have landed when the round ends. */
    void (*start_all_to_all)(Transport *transport, int slot, const AllToAll *exchange);

    /* Collective, once. Fails on all ranks unless the next two work among them. Finds out whether a
     * part really leaves before the others are ready. */
    bool (*try_channels)(Transport *transport, bool *leave_early, Error *error);

    /* Collective, inside a round. Starts each block as one message in parts, which has landed when
     * the round ends. */
    void (*open_channels)(Transport *transport, const AllToAll *exchange);
    void (*mark_ready)(Transport *transport, int member, int64_t first_part, int64_t parts);

    /* These two end a one-sided round with no barrier. `complete` returns when every slot is free,
     * and all that this rank has written or stored is visible at its target. */
    void (*complete)(Transport *transport, Group group);

    /* Sets one byte in the segment of each other member, given later calls of `progress` here. */
    void (*signal)(Transport *transport, Group group, int64_t offset, unsigned char value);

    /* Whether a second thread may call `progress`, never at the same time as other calls. If not,
     * it says why. */
    bool (*allows_thread)(Transport *transport, Error *error);

    /* Orders this rank's loads and stores before writes that follow some other library's barrier,
     * where the processor's own fence is not enough. */
    void (*order)(Transport *transport);

    int64_t largest_collective; /* the most units in an array of an all-to-all, if it has those */
    bool two_sided;             /* nothing lands before its target has begun the round */
    bool has_heap;              /* segments come from a heap, which may be resident already */
} TransportTable;

/* The first member of each transport's own struct. */
struct Transport {
    const TransportTable *table;
    int rank, size;
    bool failed;    /* the communication library has reported an error */
    bool is_lent;   /* several plans take turns on it, and none of them releases it */
    char layer[32]; /* the part of it that serves the segment, if only `attach` can tell; else "" */
};

/* Collective. Moves a transport's struct of `bytes` from the stack to the heap, so that ranks can
 * agree even on a failure to allocate it. On failure it closes the transport, and all return NULL.
 */
Transport *transport_keep(Transport *transport, size_t bytes, Error *error);

/* Collective. Closes and frees a kept transport, unless it is lent or NULL. */
void transport_release(Transport *transport);

/* Whether ulimit -l lets a card that this rank has open reach the segment, if other nodes put into
 * it. */
bool check_registration(const Transport *transport, const SegmentRequest *request, Error *error);

/* Collective. `attach`, with the checks that all transports share. All ranks return NULL, or none.
 */
char *transport_attach(Transport *transport, const SegmentRequest *request, Error *error);

/* How many ranks' segments this one could reach by loads and stores, its own included. */
int transport_mapped_ranks(Transport *transport);

#endif
