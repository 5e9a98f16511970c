/* The files that the programs write, and the checks that none replaces a file of another kind. */
#ifndef FTBENCH_OUTPUTS_H
#define FTBENCH_OUTPUTS_H

#include "machine/files.h"
#include "runtime/text.h"

/* Appends whole lines under a lock, or leaves the file as it was. "-" is standard output. */
bool append_lines(const char *path, const Text *lines, Error *error);
bool check_appendable(const char *path, Error *error);

/* The outputs that replace a file, which must then be absent, empty or of their own kind. */
typedef enum { FILE_WISDOM, FILE_TRACE, FILE_DUMP, FILE_KINDS } FileKind;
bool check_output(const char *path, FileKind kind, int64_t bytes, Error *error);

#endif
