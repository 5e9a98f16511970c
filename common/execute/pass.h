/* Runs a pass: it reads what the last round has landed, and its own results leave through an
 * outbox. */
#ifndef FTBENCH_PASS_H
#define FTBENCH_PASS_H

#include "execute/outbox.h"
#include "execute/views.h"

/* A pass, with all that it points to. It must not move. */
typedef struct {
    Pass pass;
    Executor *executor;
    const Step *step;
    int64_t done; /* units */
    ftb_phase phase;
    ViewState from, to;
    Outbox outbox;
} OpenPass;

/* Collective. With `spare`, the task's last round lands in the spare array. */
void pass_begin(OpenPass *open, Executor *executor, const Task *task, int index, bool spare);

/* Computes as many units as the engine takes at once. Returns false if there were none left. */
bool pass_advance(OpenPass *open);

/* The share of its units that are done, from 0 to 1. */
double pass_progress(const OpenPass *open);

#endif
