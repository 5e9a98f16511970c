/* libftbench on GASNet-EX. */
#ifndef FTBENCH_GASNET_H
#define FTBENCH_GASNET_H

#include "ftbench.h"

#include <gasnetex.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Collective over `team`. `sizes` are nx, ny and nz. On failure *plan is NULL.
 *
 * A process has one segment. A program that attaches its own does so first, and hands over a part
 * of it. Otherwise the library attaches one of the largest size, which all its plans share. It also
 * registers one handler, at the highest free index. */
ftb_status ftb_plan_gasnet(ftb_plan **plan, gex_TM_t team, const int64_t sizes[3],
                           ftb_options *options);

#ifdef __cplusplus
}
#endif

#endif
