/* What a communication library provides. A program is common/ linked with one transport.
 *
 * Only the main thread calls these. "Collective" calls are made by every rank, in the same order.
 * UPC compilers read this header too, so it stays free of numerics. */
#ifndef FTBENCH_TRANSPORT_H
#define FTBENCH_TRANSPORT_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Transport Transport;

typedef struct {
    const char *name;    /* mpi, rma, upc, gasnet or shmem */
    const char *network; /* the conduit, or "default" where the library picks one at run time */
    char library[128];
    bool emulated;      /* one-sided calls are known to travel as messages */
    bool adopts_memory; /* the caller may map files over the segment */
    bool two_sided;
    char layer[32]; /* the part of the library that moves our data, such as ucx; "" if unknown */
} TransportInfo;

typedef struct {
    int64_t bytes;  /* the same on every rank */
    int slots;      /* most writes in flight */
    bool direct;    /* transport_peer_address is wanted */
    int node_size;  /* if not 0, only ranks in one aligned run of this many share memory */
    int node_ranks; /* the ranks that really share this node */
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
    bool delivered; /* they come by transport_deliver */
} Arrivals;

/* The ranks first + i * stride, for i below size. This rank is member `me`. */
typedef struct {
    int first, stride, size, me;
} Group;

/* What one rank exchanges with one member of its group. Blocks of 0 bytes are skipped. */
typedef struct {
    Piece out;
    int64_t out_source; /* offset in this rank's segment */
    Piece in;
} Block;

typedef struct {
    Group group;
    const Block *blocks; /* one per member */
    int slots;
    /* These are the same on every rank, so that a transport can choose a collective by them. */
    int64_t source_array, target_array; /* offsets of the arrays that hold the blocks */
    int64_t extent;                     /* neither array is longer */
    int unit;                           /* divides every offset and length */
    bool uniform;                       /* all blocks of all ranks are equal, and packed in order */
} AllToAll;

/* Provided by the program. main calls it: from common/, or from a transport that must have its
 * own main. */
int program_main(int argc, char **argv);

/* Whether a launcher started this process. If not, --help and --plan leave the library alone. */
bool transport_launched(void);

/* Collective. With `threads`, other threads will compute while this one communicates. */
Transport *transport_start(int *argc, char ***argv, bool threads, Error *error);

/* Collective. Ends the process with `status`. */
__attribute__((noreturn)) void transport_stop(Transport *transport, int status);

/* Ends every rank from this one alone. */
__attribute__((noreturn)) void transport_abort(int status);

int transport_rank(const Transport *transport);
int transport_size(const Transport *transport);

/* `transport` is NULL when the library was not started. */
TransportInfo transport_describe(const Transport *transport);

/* An environment variable as the library reads it, which some take from the launcher's host. */
const char *transport_variable(const Transport *transport, const char *name);

/* Ranks outnumber CPUs: from now on, waiting should yield, if the library can be told so late. */
void transport_give_way(Transport *transport);

/* The launcher setting that makes room for a segment of `bytes`, or "" if none is needed. */
void transport_launcher_setting(int64_t bytes, char *text, size_t capacity);

/* Collective, once. Returns this rank's remotely writable segment, aligned to SEGMENT_ALIGNMENT,
 * or NULL with `error` set on at least one rank. */
enum { SEGMENT_ALIGNMENT = 4096 };
char *transport_allocate(Transport *transport, const SegmentRequest *request, Error *error);

/* Where loads and stores reach a peer's segment, or NULL. */
char *transport_peer_address(Transport *transport, int peer);

/* Collective. Combines `count` 8-byte values in place, on all ranks. No rank returns before all
 * have called, and loads and stores before the call are ordered before writes after it. */
typedef enum { REDUCE_SUM_DOUBLES, REDUCE_OR_WORDS } Reduction;
void transport_reduce(Transport *transport, void *values, int count, Reduction reduction);

/* Opens a round of writes that use slots 0 to slots - 1. A two-sided transport preposts its
 * receives from `arrivals`. The caller has made sure that no target still uses the landing area. */
void transport_begin_round(Transport *transport, Arrivals arrivals, int slots);

/* Starts a write from `source`, which lies in the segment. The slot must be free. */
void transport_write(Transport *transport, int slot, const char *source, Piece piece);

/* Returns once the slot is free and its source may be overwritten. The data may not have landed. */
void transport_wait_source(Transport *transport, int slot);

/* Writes, and returns once the target has the piece. */
void transport_deliver(Transport *transport, const char *source, Piece piece);

/* Moves transfers along without blocking. */
void transport_progress(Transport *transport);

/* Collective, with groups that partition the job; a rank waits for its own group only. On return
 * every slot is free, and all that was written or directly stored to this rank is visible. */
void transport_end_round(Transport *transport, Group group);

/* Collective. A whole round in one call, with the guarantees of transport_end_round. */
void transport_all_to_all(Transport *transport, const AllToAll *exchange);

/* Provided by common/, for transports whose best all-to-all is a round of bulk writes. */
void all_to_all_by_writes(Transport *transport, const char *segment, const AllToAll *exchange);

#endif
