/* libftbench on UPC. */
#ifndef FTBENCH_UPC_H
#define FTBENCH_UPC_H

#include "ftbench.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Collective over all threads. `sizes` are nx, ny and nz. On failure *plan is NULL.
 *
 * The plan allocates from the shared heap. On Berkeley UPC each thread can instead hand over a
 * local pointer into shared memory of its own. */
ftb_status ftb_plan_upc(ftb_plan **plan, const int64_t sizes[3], ftb_options *options);

#ifdef __cplusplus
}
#endif

#endif
