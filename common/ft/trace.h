/* A run's timeline, in the Chrome trace format that Perfetto opens. */
#ifndef FTBENCH_TRACE_H
#define FTBENCH_TRACE_H

#include "ft/meter.h"
#include "runtime/job.h"

/* Makes the meter keep its spans, until this rank's part of a fixed budget is full. */
void trace_enable(const Job *job, Meter *meter);

/* Collective. Writes the spans since the meter's last restart. */
void trace_write(const Job *job, const Meter *meter, const char *path);

#endif
