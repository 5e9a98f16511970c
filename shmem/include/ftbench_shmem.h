/* libftbench on OpenSHMEM. */
#ifndef FTBENCH_SHMEM_H
#define FTBENCH_SHMEM_H

#include "ftbench.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Collective over all PEs, after shmem_init. `sizes` are nx, ny and nz. On failure *plan is NULL.
 * The plan allocates from the symmetric heap, unless it is handed a symmetric object. */
ftb_status ftb_plan_shmem(ftb_plan **plan, const int64_t sizes[3], ftb_options *options);

#ifdef __cplusplus
}
#endif

#endif
