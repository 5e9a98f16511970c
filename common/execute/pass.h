/* A pass runs one step. It reads what the last round has landed, and its own results leave through
 * an outbox. */
#ifndef FTBENCH_PASS_H
#define FTBENCH_PASS_H

#include "execute/outbox.h"
#include "execute/views.h"

/* One pass under way. It points into itself, so it must not move. */
typedef struct {
    Executor *executor;
    int64_t planes;
    ftb_phase phase;
    ViewState from, to;
    Factor factor;
    Chunk chunk;
    Outbox outbox;
} PassRun;

/* Collective. With `spare`, the task's last round lands in the spare array. */
void pass_begin(PassRun *run, Executor *executor, const Task *task, int index, bool spare);

/* Computes one chunk of planes. Returns false if there was none left. */
bool pass_advance(PassRun *run);

/* The share of its planes that are done, from 0 to 1. */
double pass_progress(const PassRun *run);

#endif
