/* File output that never damages what is already there. */
#ifndef FTBENCH_FILES_H
#define FTBENCH_FILES_H

#include "base/error.h"
#include "base/text.h"

/* Appends whole lines under a lock, or leaves the file as it was. "-" is standard output. */
bool append_lines(const char *path, const Text *lines, Error *error);
bool check_appendable(const char *path, Error *error);

/* A file is replaced by writing a draft beside it and renaming that. */
typedef struct {
    char path[4200];
    char target[4100]; /* with symbolic links followed */
} Draft;

bool draft_create(Draft *draft, const char *path, Error *error);
/* Puts the draft in place, or removes it if `error` is already set. */
bool draft_finish(const Draft *draft, Error *error);
bool check_replaceable(const char *path, int64_t bytes, Error *error);

/* The outputs that replace a file, which must then be absent, empty or of their own kind. */
typedef enum { FILE_WISDOM, FILE_TRACE, FILE_DUMP, FILE_KINDS } FileKind;
bool check_output(const char *path, FileKind kind, int64_t bytes, Error *error);

/* Returns false with errno set. */
bool write_at(int descriptor, const void *data, int64_t bytes, int64_t offset);

bool fail_to_write(Error *error, const char *path);

/* Whether two paths name one file, which need not exist yet. */
bool same_file(const char *a, const char *b);

/* The space that this user can fill in the file system of `path`, or -1. */
int64_t free_space(const char *path);

/* Adds up to `limit` bytes of a file to `text`. */
bool read_file(const char *path, int64_t limit, Text *text);

#endif
