/* What joins a plan, an engine and a transport, and runs transforms with them. */
#ifndef FTBENCH_EXECUTOR_H
#define FTBENCH_EXECUTOR_H

#include "engine/engine.h"
#include "ftbench.h"
#include "plan/plan.h"
#include "plan/schedule.h"
#include "transport/transport.h"

typedef struct {
    bool direct; /* some rank stores into another */
    bool overlap;
    bool signals; /* rounds are opened and ended by signals between one-sided peers */
    Streaming streaming;
    int64_t poll; /* messages or blocks of computing between progress calls; 0 for none */
} SendSettings;

typedef struct {
    Plan plan;
    Schedule schedules[MOST_RESHAPES];
    BlockPair *pairs;      /* room for an all-to-all */
    struct Passes *passes; /* too large for the stack of a caller's thread */
    SendSettings settings;
    Engine *engine;
    Transport *transport;
    char *segment;
    /* By rank. */
    char **reachable; /* its segment if this rank stores into it, or NULL. Never NULL for itself */
    int64_t *bytes_sent; /* padding aside */
    Nodes sharers;       /* the ranks that reach each other */
    int epoch;           /* counts changes of the plan */
    uint32_t round;      /* counts rounds; its last byte is the value of their signals */
    bool field_in_spare; /* while a batch is told of a finished field */
    ftb_observer observer;
    ftb_phase phase;
} Executor;

/* One end of a transform. With neither an array nor a source, it is the plan's own array. */
typedef struct {
    char *array; /* the first element of this rank's box */
    int64_t pitches[AXES];
    int element_bytes; /* if they are fewer than the plan's, the elements are its real parts */
    bool on_device;
    void (*source)(void *state, Box row, char *buffer);
    void *state;
} End;

static inline bool is_own(End end) {
    return !end.array && !end.source;
}

typedef struct {
    Direction direction;
    End from, to;
    const Factor *factor; /* for the inverse, or NULL */
    bool lands_nothing;   /* the executor finds that out */
} Task;

typedef struct {
    int64_t count;
    /* Not called before the previous task has read all its input. */
    Task (*task)(void *state, int64_t index);
    void (*finished)(void *state, int64_t index); /* may be NULL */
    void *state;
} Batch;

Batch batch_of_one(Task *task);

/* Takes a plan with this rank's steps, and makes its schedules. False if memory has run out. */
bool executor_follow(Executor *executor, const Plan *plan);
void executor_drop_schedules(Executor *executor);

/* The most that `executor_follow` keeps allocated on a rank, with up to `fullest` on a node. */
int64_t executor_table_bytes(const Plan *plan, int rank, int fullest);

/* Collective. Without signals, no rank may still be using an array that messages land in. */
void execute(Executor *executor, Task task);
void execute_batch(Executor *executor, const Batch *batch);

/* The one that lands the field or the spectrum. */
static inline const Schedule *last_schedule(const Executor *executor, Side side) {
    return &executor->schedules[last_reshape(&executor->plan, side)];
}

/* Whether only a barrier keeps a rank's writes out of an array that its target still uses. */
static inline bool needs_fences(const Executor *executor) {
    return !executor->transport->table->two_sided && !executor->settings.signals;
}

/* Whether ranks that store into each other have signals of their own, as the transport's rounds do
 * not cover those stores. With aggregation, they go into send buffers too. */
static inline bool signals_by_stores(const Executor *executor) {
    return executor->settings.direct && !executor->settings.signals &&
           (executor->transport->table->two_sided || executor->plan.settings.aggregate);
}

/* Starts a new plan's signals from nothing. It needs a barrier before and after. */
void reset_signals(Executor *executor);

/* Collective. Returns when none of this rank's signals is on its way. */
void settle_signals(Executor *executor);

/* Tells the observer. Returns the phase that has ended. */
static inline ftb_phase enter_phase(Executor *executor, ftb_phase phase) {
    ftb_phase ended = executor->phase;
    executor->phase = phase;
    if (executor->observer.enter)
        executor->observer.enter(executor->observer.state, phase);
    return ended;
}

static inline void poll_now(Executor *executor) {
    ftb_phase before = enter_phase(executor, FTB_POLLING);
    executor->transport->table->progress(executor->transport);
    enter_phase(executor, before);
}

#endif
