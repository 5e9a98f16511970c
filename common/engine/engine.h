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

/* Planes in memory, or planes that exist only row by row. One of the functions is set. */
typedef struct {
    void (*list_rows)(void *state, int64_t plane, char **rows);
    /* Into `buffer` for an input, and out of it for an output. Any thread may call it. */
    void (*copy_row)(void *state, int64_t plane, int64_t row, char *buffer);
    void *state;
    bool elsewhere; /* an output that is not the input, and so is not in the cache */
} Planes;

/* Consecutive rows of a finished plane, and the place that they go to. */
typedef struct {
    Share rows, columns;
    char *address;
    int64_t pitch;
    bool awaited; /* the outlet wants to know when it is complete, */
    bool cached;  /* it will be read soon */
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
    /* Called between blocks of computing. */
    void (*step)(Outlet *outlet);
};

/* Element (plane, row, column) is multiplied by scale * by_plane[plane] * by_row[row] * ... */
typedef struct {
    double scale;
    const double *by_plane, *by_row, *by_column;
} Factor;

enum { UNPACKED = -1 };

typedef struct {
    int stage;
    Share planes;
    Planes from, to;
    Outlet *outlet;       /* if set, it replaces `to` */
    Outlet *stepped;      /* whose `step` to call: the outlet, that of another pass, or NULL */
    const Factor *factor; /* on the way into an FFT along columns, or NULL */
    /* A plane that only this engine will read may be kept in the order that suits its reader. */
    int pack_for;     /* the stage that will read `to`, or UNPACKED */
    bool from_packed; /* `from` was written for this stage. It then needs a factor */
    bool stream;      /* what will not be read soon should bypass the cache */
} Chunk;

typedef struct Engine Engine;
struct Engine {
    /* Starts a chunk. What it points to must last until `test` says so. */
    void (*submit)(Engine *engine, const Chunk *chunk);
    /* Whether the chunk is finished, with its stores ordered before whatever follows. */
    bool (*test)(Engine *engine);
    void (*destroy)(Engine *engine);
    int64_t chunk_planes; /* how many it likes to be given at once */
};

#endif
