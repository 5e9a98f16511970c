/* What joins a plan, an engine and a transport, and runs transforms with them. */
#ifndef FTBENCH_EXECUTOR_H
#define FTBENCH_EXECUTOR_H

#include "engine/engine.h"
#include "ftbench.h"
#include "plan/plan.h"
#include "transport/transport.h"

typedef struct {
    bool direct; /* some rank stores into another */
    bool overlap;
    bool stream;  /* rows that are stored in place bypass the cache */
    int64_t poll; /* messages or blocks of computing between progress calls; 0 for none */
} SendSettings;

typedef struct {
    Plan plan;
    SendSettings settings;
    Engine *engine;
    Transport *transport;
    char *segment;
    /* By rank. */
    char **reachable; /* its segment if this rank stores into it, or NULL. Never NULL for itself */
    int64_t *bytes_sent; /* padding aside */
    Block *blocks;       /* room for an all-to-all */
    ftb_observer observer;
    ftb_phase phase;
} Executor;

/* One end of a transform. With neither an array nor a source, it is the plan's own array. */
typedef struct {
    char *array; /* laid out as the plan's box */
    ftb_row_source source;
    void *state;
} End;

typedef struct {
    Direction direction;
    End from, to;
    const Factor *factor; /* for the inverse, by this rank's own planes and columns; or NULL */
} Task;

/* Collective. No rank may still be using an array that the task's messages land in. */
void execute(Executor *executor, const Task *task);

/* The stages that the plan's engine must have. Returns how many. */
int stages_of(const Plan *plan, Stage stages[MOST_STAGES]);

/* Tells the observer. Returns the phase that has ended. */
static inline ftb_phase enter_phase(Executor *executor, ftb_phase phase) {
    ftb_phase ended = executor->phase;
    executor->phase = phase;
    if (executor->observer.enter)
        executor->observer.enter(executor->observer.state, phase);
    return ended;
}

#endif
