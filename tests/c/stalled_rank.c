/* Preloaded, it makes an MPI program hang at its first question. */
#include <unistd.h>

int MPI_Comm_rank(void) {
    for (;;)
        pause();
}
