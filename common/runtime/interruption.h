/* Keeps an interrupted program from leaving half-written files. */
#ifndef FTBENCH_INTERRUPTION_H
#define FTBENCH_INTERRUPTION_H

#include "runtime/job.h"

enum { MOST_OUTPUTS = 4 };

/* Collective, once. From now on, a signal that ends the program first removes rank 0's drafts of
 * these files. Any of the paths may be NULL. */
void remove_drafts_if_interrupted(const Job *job, const char *const paths[MOST_OUTPUTS]);

#endif
