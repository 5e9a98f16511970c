/* Jobs that share their nodes take turns: one computes while the others sleep in the kernel. So all
 * of them meet the same drift of the machine's speed.
 *
 * The n-th rank of each job on a node hands the turn to the n-th of the next, through a local
 * socket. All jobs take the same number of turns. If one ends early, the others end with an error.
 */
#ifndef FTBENCH_TURNS_H
#define FTBENCH_TURNS_H

#include "runtime/job.h"

enum { MOST_JOBS = 64, LONGEST_GROUP_NAME = 64 };

/* What --turns says. */
typedef struct {
    char group[LONGEST_GROUP_NAME + 1];
    int place, jobs; /* 0 jobs: this one runs alone */
} Seat;

bool seat_read(Seat *seat, const char *text, Error *error);

/* What the jobs must agree on, to cut their work into the same turns. */
typedef struct {
    double transform_seconds; /* of the fastest job */
    bool has_pipeline;        /* some job's iterations cannot be parted */
} Terms;

typedef struct Turns Turns;

/* All of these are collective. */

/* Returns in this job's first turn. */
Turns *turns_join(const Job *job, Seat seat, int threads);

/* Ends this job's turn, and returns in its next. */
void turns_pass(Turns *turns);

/* In place of the first turns_pass. Returns the terms of all jobs together. */
Terms turns_agree(Turns *turns, Terms own);

/* Ends this job's last turn. */
void turns_leave(Turns *turns);

/* The CPU time that the busiest rank has used while it slept, as a share of that time. A library's
 * thread that spins would take it from the other jobs. */
double turns_cpu_share_asleep(const Turns *turns);

#endif
