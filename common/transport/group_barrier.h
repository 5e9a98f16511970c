/* A barrier among one row or column of the process grid, for libraries whose own takes all the
 * ranks. It is a dissemination barrier, built on counted signals. */
#ifndef FTBENCH_GROUP_BARRIER_H
#define FTBENCH_GROUP_BARRIER_H

#include "transport/transport.h"

/* Rows and columns have a channel for each step, so that every channel has one sender. */
enum { BARRIER_STEPS = 24, BARRIER_CHANNELS = 2 * BARRIER_STEPS };

typedef struct {
    void (*send)(Transport *transport, int peer, int channel);
    void (*await)(Transport *transport, int channel); /* takes one signal */
} Signals;

void group_barrier(Transport *transport, Group group, Signals signals);

#endif
