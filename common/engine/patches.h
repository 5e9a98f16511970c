/* Rows between the buffer and the patches that they lie in. */
#ifndef FTBENCH_PATCHES_H
#define FTBENCH_PATCHES_H

#include "engine/engine.h"

/* One unit of a view. */
typedef struct {
    const View *view;
    const Patch *patches;
    int64_t count;
    int element_bytes; /* the engine's */
} Patches;

void list_rows(Patches patches, char **rows);

void fetch_rows(Patches patches, Range rows, char *const *buffer, bool stream);
void store_rows(Patches patches, Range rows, char *const *buffer, bool stream);

#endif
