/* An engine does a step's local FFTs, a few units at a time. It knows neither ranks nor messages.
 * It reads a unit from a view, transforms its rows and its columns in the order that suits it, and
 * writes it to another view, or to the destinations that an outlet names. */
#ifndef FTBENCH_ENGINE_H
#define FTBENCH_ENGINE_H

#include "geometry/patch.h"
#include "geometry/step.h"

typedef enum { JUST_LANDED, IN_OWN_ARRAY, IN_HOST_ARRAY, IN_DEVICE_ARRAY, IN_A_SOURCE } Location;

enum { NO_ARRAY = -1 };

/* Where a pass reads or writes its units. */
typedef struct {
    Location location;
    int array; /* the number of the plan's array that it is, or NO_ARRAY */
    /* In memory. Returns how many patches make up the unit. */
    int64_t (*list_patches)(void *state, int64_t unit, Patch *patches);
    /* In a source. Any thread may call it. */
    void (*fill_row)(void *state, int64_t unit, int64_t row, char *buffer);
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

/* Consecutive rows of a finished unit, and the place that they go to. */
typedef struct {
    Patch patch;
    bool awaited;        /* the outlet wants to know when it is complete, */
    bool cached;         /* it will be read soon */
    bool in_peer;        /* another rank has these lines in its cache */
    bool to_self;        /* it is for this rank itself */
    const char *segment; /* that holds the patch: this rank's, or a peer's */
} Destination;

typedef enum {
    DESTINATION_READY,
    DESTINATION_HELD, /* finish the earlier ones, report their units, and ask again */
    DESTINATION_NONE  /* the unit has no more */
} DestinationState;

/* Says where the rows of each unit go, and sends them. Only the thread that submits calls it. */
typedef struct Outlet Outlet;
struct Outlet {
    DestinationState (*next)(Outlet *outlet, int64_t unit, Destination *destination);
    /* The oldest `count` awaited destinations have their rows. */
    void (*finish)(Outlet *outlet, int count);
    /* So have all of the first `units`, with their stores ordered. It may be repeated. */
    void (*units_done)(Outlet *outlet, int64_t units);
    /* Called after each few rows or columns. */
    void (*poll)(Outlet *outlet);
    bool awaits_units; /* it sends when it hears that a unit is done */
};

/* The whole spectrum's element (x, y, z) is multiplied by scale * along[X][x] * along[Y][y] * ...
 */
typedef struct {
    double scale;
    const double *along[AXES];
} Factor;

enum { UNPACKED = -1 };

/* Which of the stores that will not be read soon bypass the cache. With STREAM_TO_LANDING, so do
 * columns that go to any rank, this one too. */
typedef enum { STREAM_NONE, STREAM_TO_PEERS, STREAM_TO_LANDING, STREAM_ALL } Streaming;

/* One run of a step. */
typedef struct {
    int step_index; /* among the steps of both directions */
    View from, to;
    Outlet *outlet;    /* if set, it replaces `to` */
    int landing;       /* the number of the array that its messages land in */
    Outlet *polled;    /* the outlet, that of another pass, or NULL */
    bool fills_arrays; /* the outlet hands out no buffers that are soon used again */
    bool has_factor;
    Factor factor; /* on the way in */
    /* A plane that only this engine will read may be kept in the order that suits its reader. */
    int pack_for;     /* the step that will read `to`, or UNPACKED */
    bool from_packed; /* `from` was written for this step. It then needs a factor */
    Streaming streaming;
    int other_threads; /* which mostly take a unit each between two of this one's */
} Pass;

/* What the caller is waiting for. */
typedef enum { ENGINE_DONE, ENGINE_COMPUTING, ENGINE_COPYING } EngineState;

typedef struct Engine Engine;
struct Engine {
    /* Starts the next units of a pass, which must last until `test` says that they are done. */
    void (*submit)(Engine *engine, const Pass *pass, Range units);
    /* When they are, their stores are ordered before whatever follows. */
    EngineState (*test)(Engine *engine);
    void (*destroy)(Engine *engine);
    int64_t
        units_at_once[MOST_PLAN_STEPS]; /* how many it must be given at once, but for the last */
    bool prefers_whole_passes;          /* and may be given those instead */
};

#endif
