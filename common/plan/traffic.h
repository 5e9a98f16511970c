/* Counts what a rank sends, from its schedule. Bytes leave out the padding. */
#ifndef FTBENCH_TRAFFIC_H
#define FTBENCH_TRAFFIC_H

#include "plan/schedule.h"

typedef struct {
    int64_t messages, largest; /* that the rank sends */
    int64_t bytes, targets;    /* of the rows that it computes, whoever sends them */
} Traffic;

/* To the ranks outside its own one of `nodes`. With NULL, to all ranks, itself included. */
Traffic traffic_of(const Schedule *schedule, const Nodes *nodes);

#endif
