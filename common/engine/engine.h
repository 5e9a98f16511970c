/* An engine does the local FFTs of a chunk of planes. It knows neither ranks nor messages.
 *
 *     from ──► [along rows] ──► [along columns] ──► [along rows] ──► `to`, or the outlet's parcels
 *
 * A stage has at most one of the two transforms along rows. */
#ifndef FTBENCH_ENGINE_H
#define FTBENCH_ENGINE_H

#include "engine/stage.h"
#include "geometry/patch.h"

typedef enum { JUST_LANDED, IN_OWN_ARRAY, IN_HOST_ARRAY, IN_DEVICE_ARRAY, IN_A_SOURCE } Location;

enum { NO_ARRAY = -1 };

/* Where a stage reads or writes its planes. */
typedef struct {
    Location location;
    int array; /* the number of the plan's array that it is, or NO_ARRAY */
    /* In memory. Returns how many patches make up the plane. */
    int64_t (*list_patches)(void *state, int64_t plane, Patch *patches);
    /* In a source. Any thread may call it. */
    void (*fill_row)(void *state, int64_t plane, int64_t row, char *buffer);
    void *state;
    bool whole_rows; /* each row lies in one piece, as the engine would store it */
    /* In a caller's array without whole rows, the elements of a row lie `spacing` apart, which may
     * be 0. If they have fewer bytes than the engine's, they are its real parts. */
    int64_t spacing;
    int element_bytes;
    /* In a caller's array on the device. */
    void *device_array;
    int64_t device_pitch;
} View;

/* Consecutive rows of a finished plane, and the place that they go to. */
typedef struct {
    Patch patch;
    bool awaited;        /* the outlet wants to know when it is complete, */
    bool cached;         /* it will be read soon */
    bool own;            /* it is for this rank itself */
    const char *segment; /* that holds the patch: this rank's, or a peer's */
} Parcel;

typedef enum {
    PARCEL_READY,
    PARCEL_HELD, /* finish the earlier ones, and ask again */
    PARCEL_NONE  /* the plane has no more */
} ParcelState;

/* Takes a plane away in parcels. Only the thread that submits calls it. */
typedef struct Outlet Outlet;
struct Outlet {
    ParcelState (*next)(Outlet *outlet, int64_t plane, Parcel *parcel);
    /* The oldest `count` awaited parcels are complete. */
    void (*finish)(Outlet *outlet, int count);
    /* So are all parcels of the first `planes`, with their stores ordered. It may be repeated. */
    void (*planes_done)(Outlet *outlet, int64_t planes);
    /* Called between blocks of computing. */
    void (*step)(Outlet *outlet);
    bool awaits_planes; /* it must hear that a plane is done before it is asked for the next */
};

/* Element (plane, row, column) of the whole box, not of a strip, is multiplied by scale *
 * by_plane[plane] * by_row[row] * ... */
typedef struct {
    double scale;
    const double *by_plane, *by_row, *by_column;
} Factor;

enum { UNPACKED = -1 };

typedef struct {
    int stage;
    Range planes;
    View from, to;
    Outlet *outlet;       /* if set, it replaces `to` */
    int landing;          /* the number of the array that its parcels land in */
    Outlet *stepped;      /* whose `step` to call: the outlet, that of another pass, or NULL */
    const Factor *factor; /* on the way in, or NULL */
    /* A plane that only this engine will read may be kept in the order that suits its reader. */
    int pack_for;     /* the stage that will read `to`, or UNPACKED */
    bool from_packed; /* `from` was written for this stage. It then needs a factor */
    bool stream;      /* what will not be read soon should bypass the cache */
} Chunk;

/* What the caller is waiting for. */
typedef enum { ENGINE_DONE, ENGINE_COMPUTING, ENGINE_COPYING } EngineState;

typedef struct Engine Engine;
struct Engine {
    /* Starts a chunk. What it points to must last until `test` says so. */
    void (*submit)(Engine *engine, const Chunk *chunk);
    /* When the chunk is done, its stores are ordered before whatever follows. */
    EngineState (*test)(Engine *engine);
    void (*destroy)(Engine *engine);
    int64_t chunk_planes[MOST_STAGES]; /* how many it must be given at once, but for the last */
};

#endif
