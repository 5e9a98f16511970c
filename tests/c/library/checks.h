/* Checks of the public interface, on any transport. Each is collective. */
#ifndef FTBENCH_CHECKS_H
#define FTBENCH_CHECKS_H

#include "../check.h"
#include "runtime/job.h"
#include "transport/all_ranks.h"

/* From "name=value,name=value". Names that start with + are the checks' own, and are skipped. A
 * semicolon stands for a comma in a value. */
ftb_options *options_from(const char *list);

/* `description` is "NXxNYxNZ,name=value,...". The folder holds the files NUMBER.field, which is
 * read, and NUMBER.spectrum and NUMBER.back, which are filled in: whole arrays, as [z][y][x]. */
void transform_files(const Job *job, const char *folder, int number, const char *description);

void check_errors(const Job *job);
void check_pending_message(const Job *job, const char *list);
void check_lifetimes(const Job *job, int warm_up, int plans);

#endif
