/* The fields that every record has. */
#ifndef FTBENCH_RECORD_H
#define FTBENCH_RECORD_H

#include "runtime/fabric.h"
#include "runtime/json.h"

#include <stdio.h>

/* `fabric` is NULL where nothing was sent. */
void record_begin(Text *json, const Job *job, const char *benchmark, int ranks,
                  const Fabric *fabric);

/* Adds the environment and ends the line. `fft_library` may be NULL. */
void record_end(Text *json, const Job *job, const char *fft_library);

/* Collective. Rank 0 appends `json` to the --json file, if there is one, and frees it. */
void records_write(const Job *job, const JobOptions *options, Text *json);

/* Whether this rank prints the report that people read. */
bool prints_report(const Job *job, const JobOptions *options);

#endif
