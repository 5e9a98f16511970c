/* The libraries' environment variables that change a run's speed, as the ranks see them. */
#ifndef FTBENCH_VARIABLES_H
#define FTBENCH_VARIABLES_H

#include "runtime/job.h"
#include "runtime/text.h"

/* Collective. Finds those on which the ranks disagree, and warns of them. */
void variables_compare(Job *job);

/* Adds this rank's values to a record, and the names of those that other ranks see otherwise. */
void variables_record(Text *json, const Job *job);

#endif
