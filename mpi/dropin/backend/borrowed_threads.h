/* machine/threads.h on FFTW's own threads. To load OpenMP instead could bind the process to a CPU.
 */
#ifndef FTBENCH_DROPIN_BORROWED_THREADS_H
#define FTBENCH_DROPIN_BORROWED_THREADS_H

#include "../interface.h"

/* For the calling thread's next transforms. */
void borrow_threads(SpawnLoop spawn_loop);

#endif
