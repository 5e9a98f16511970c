/* An engine does the local FFTs of a chunk of planes. It knows neither ranks nor messages.
 *
 *     from ──► [along rows] ──► [along columns] ──► [along rows] ──► `to`, or the outlet's parcels
 *
 * Rows come first where they turn real numbers into complex ones, or are all there is to do. */
#ifndef FTBENCH_ENGINE_H
#define FTBENCH_ENGINE_H

#include "base/share.h"

/* One pass of a transform. Counts are of complex numbers. */
typedef struct {
    int64_t planes;        /* which are submitted in order, so an engine may look ahead */
    int64_t rows, columns; /* of a plane */
    int64_t row_length;    /* of the FFT along rows, or 0 for none; in real numbers if `real` */
    bool along_columns;
    bool inverse, real;
} Stage;

enum { MOST_STAGES = 6 };

typedef enum { JUST_LANDED, IN_OWN_ARRAY, IN_HOST_ARRAY, IN_DEVICE_ARRAY, IN_A_SOURCE } Home;

/* A device may keep a mirror of a landing array. They are numbered from 0. */
enum { NO_MIRROR = -1 };

/* Planes in memory, or planes that exist only row by row. One of the functions is set. */
typedef struct {
    void (*list_rows)(void *state, int64_t plane, char **rows);
    /* Into `buffer` for an input, and out of it for an output. Any thread may call it. */
    void (*copy_row)(void *state, int64_t plane, int64_t row, char *buffer);
    void *state;
    bool elsewhere; /* an output that is not the input, and so is not in the cache */
    /* The rest is for a device. */
    Home home;
    int mirror;
    Share own_rows; /* that have landed from this rank itself, and so are in the mirror already */
    /* For rows that lie in `parts`: lists one part of each, and returns which bytes that is. */
    Share (*list_part)(void *state, int64_t plane, int part, char **rows);
    int parts;
    int64_t row_bytes, pitch; /* of a caller's array or source; else 0 */
    void *device_array;
    int64_t first_plane, first_row; /* of a source, in the whole field */
} Planes;

/* Consecutive rows of a finished plane, and the place that they go to. */
typedef struct {
    Share rows, columns;
    char *address;
    int64_t pitch;
    bool awaited;        /* the outlet wants to know when it is complete, */
    bool cached;         /* it will be read soon */
    bool own;            /* it is for this rank itself */
    const char *segment; /* that holds `address`: this rank's, or a peer's */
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

/* Element (plane, row, column) is multiplied by scale * by_plane[plane] * by_row[row] * ... */
typedef struct {
    double scale;
    const double *by_plane, *by_row, *by_column;
} Factor;

enum { UNPACKED = -1 };

/* The `rows` that a rank sends to itself become the next stage's planes. Its plane 0 becomes their
 * `first_row`. */
typedef struct {
    int mirror;
    Share rows;
    int64_t first_row;
} OwnShare;

typedef struct {
    int stage;
    Share planes;
    Planes from, to;
    Outlet *outlet; /* if set, it replaces `to` */
    OwnShare own;
    Outlet *stepped;      /* whose `step` to call: the outlet, that of another pass, or NULL */
    const Factor *factor; /* on the way into an FFT along columns, or NULL */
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
