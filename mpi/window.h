/* The memory behind the RMA transport, open for passive-target access for as long as it exists. */
#ifndef FTBENCH_WINDOW_H
#define FTBENCH_WINDOW_H

#include "base/integers.h"
#include "base/memory.h"
#include "ranks.h"

typedef struct {
    MPI_Win all;    /* for puts */
    MPI_Win node;   /* for direct stores, or MPI_WIN_NULL. It is `all` if all ranks share a node */
    char *segment;  /* NULL unless the window is open */
    int *shifts;    /* by rank: from the window's start, which MPI may align to 8 bytes only */
    char **reached; /* by rank: its segment, or NULL */
    uint32_t token; /* of its stamp; see window_seal.c */
    uint64_t *seal; /* where the stamp lies, behind the segment; NULL in a caller's memory */
} Window;

static inline int64_t seal_offset(int64_t segment_bytes) {
    return round_up(segment_bytes, sizeof(uint64_t));
}

/* Collective. Does nothing if any rank comes with an error. */
void window_open(Window *window, Ranks *ranks, const SegmentRequest *request, Error *error);

/* Collective, also after a failure to open it. */
void window_close(Window *window);

/* Collective. Fails on all ranks unless the open window is this plan's alone. */
bool window_seal(Window *window, Ranks *ranks, const SegmentRequest *request, Error *error);

/* Whether it still is. */
bool window_is_intact(const Window *window);

/* Makes loads and stores agree with the window's public copy. */
void window_sync(const Window *window);

#endif
