/* One workspace for all served plans of the same ranks, on which they take turns. */
#ifndef FTBENCH_DROPIN_POOL_H
#define FTBENCH_DROPIN_POOL_H

#include "settings.h"
#include "workspace.h"

typedef struct Pool Pool;

/* Collective. The pool of these ranks for the present options, or NULL on all ranks. */
Pool *pool_join(MPI_Comm comm, Carrier carrier, Error *error);

/* Waits for no other rank, since FFTW's destroying of a plan does not either. */
void pool_leave(Pool *pool);

/* Frees the pools that no plan uses. */
void pools_clean_up(void);

/* Whether threads may ask for turns at once, and so in another order on each rank. */
bool pool_orders_turns(const Pool *pool);

/* Collective. If the pool orders turns, it does so on `comm`, which no other thread may use. */
Workspace *pool_begin_turn(Pool *pool, MPI_Comm comm);
void pool_end_turn(Pool *pool);

#endif
