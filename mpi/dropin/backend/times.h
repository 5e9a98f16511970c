/* With FTBENCH_TIMES=DIR, each process that has made a plan leaves a file of its totals there.
 * `ftbench compare --application` reads them. */
#ifndef FTBENCH_DROPIN_TIMES_H
#define FTBENCH_DROPIN_TIMES_H

#include <stdbool.h>

bool times_are_kept(void);

/* Both take the clock_seconds() at the start. */
void times_add_plan(double start, bool is_served);
void times_add_transform(double start);

#endif
