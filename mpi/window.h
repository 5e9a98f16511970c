/* The memory behind the RMA transport, open for passive-target access for the whole run. */
#ifndef FTBENCH_MPI_WINDOW_H
#define FTBENCH_MPI_WINDOW_H

#include "runtime.h"

typedef struct {
    MPI_Win world; /* for puts */
    MPI_Win node;  /* for direct stores, or MPI_WIN_NULL. It is `world` if the job is one node. */
    char *segment;
    int *shifts;    /* by rank: from the window's start, which MPI may align to 8 bytes only */
    char **reached; /* by rank: its segment, or NULL */
} Window;

bool window_open(Window *window, const SegmentRequest *request, Error *error);
void window_close(Window *window);

/* Makes loads and stores agree with the window's public copy. */
void window_sync(const Window *window);

/* The component that serves the window, such as ucx, or "". */
void window_name_component(const Window *window, char *name, size_t capacity);

#endif
