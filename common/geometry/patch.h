#ifndef FTBENCH_PATCH_H
#define FTBENCH_PATCH_H

#include "geometry/range.h"

/* Where some bytes of some rows of a plane lie. */
typedef struct {
    Range rows, bytes;
    char *address;
    int64_t pitch; /* from row to row */
} Patch;

#endif
