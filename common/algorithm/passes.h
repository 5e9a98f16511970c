/* Runs a plan's passes. Each reads an array once, does its FFTs in cache, and writes once. */
#ifndef FTBENCH_PASSES_H
#define FTBENCH_PASSES_H

#include "algorithm/round.h"
#include "engine/choice.h"
#include "job/scratch.h"

/* What stays the same whichever algorithm runs on one process grid. */
typedef struct {
    int threads;
    Fft *column_ffts[DIRECTIONS][MOST_PASSES];
    Fft *row_ffts[DIRECTIONS];
    char *plane_buffer;
    char **buffer_rows, **array_rows;
    double *decay[AXES];
} Workspace;

/* The row lists and decay tables alone. */
Workspace workspace_tables(Grid grid, int threads);
Workspace workspace_create(const Plan *plan, EngineChoice engine, int threads);
void workspace_destroy(Workspace *workspace);

typedef struct {
    Transport *transport;
    char *segment;
    char **reachable;
    Plan plan;
    SendSettings settings;
    Workspace workspace;
    Meter *meter;
    const int *node_of; /* by rank */
    Scratch scratch;
} Transformer;

/* Generates the input and leaves its spectrum. Collective. */
void transform_forward(Transformer *transformer);

/* Leaves the field of `iteration`. Collective, and every rank must be done with the last field. */
void transform_inverse(Transformer *transformer, int64_t iteration);

#endif
