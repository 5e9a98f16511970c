/* File output that never damages what is already there. */
#ifndef FTBENCH_FILES_H
#define FTBENCH_FILES_H

#include "base/error.h"

#include <stdint.h>

/* A file is replaced by writing a draft beside it and renaming that. */
typedef struct {
    char path[4200];
    char target[4100]; /* with symbolic links followed */
} Draft;

/* Only fills in the names. A process always gives a file the same draft, which no other uses. */
void draft_name(Draft *draft, const char *path);
bool draft_create(Draft *draft, const char *path, Error *error);
/* Puts the draft in place, or removes it if `error` is already set. */
bool draft_finish(const Draft *draft, Error *error);

/* Through a draft. */
bool replace_file(const char *path, const char *data, int64_t bytes, Error *error);

/* Returns false with errno set. */
bool write_at(int descriptor, const void *data, int64_t bytes, int64_t offset);

bool fail_to_write(Error *error, const char *path);

/* Whether two paths name one file, which need not exist yet. */
bool same_file(const char *a, const char *b);

/* The space that this user can fill in the file system of `path`, or -1. */
int64_t free_space(const char *path);

/* The start of a file as a string for free(): all of it, or at least `limit` bytes. Else NULL. */
char *read_file(const char *path, int64_t limit);
/* The same, for a file that may hold null bytes. */
char *read_bytes(const char *path, int64_t limit, size_t *length);

#endif
