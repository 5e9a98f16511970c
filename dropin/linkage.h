/* What the dynamic linker has made of the program, FFTW, MPI and this library. */
#ifndef FTBENCH_DROPIN_LINKAGE_H
#define FTBENCH_DROPIN_LINKAGE_H

#include <stdbool.h>

enum { RUNTIME_FAILURE = 3 }; /* the exit status of the programs too */

/* The function that the program would have got without this library. `cache` starts as NULL. */
void *next_function(const char *name, _Atomic(void *) *cache);

#define NEXT_NAMED(function)                                                                       \
    ({                                                                                             \
        static _Atomic(void *) cache;                                                              \
        (__typeof__(&function))next_function(#function, &cache);                                   \
    })
#define NEXT(function) NEXT_NAMED(function)

/* Whether the program's calls of that name come here. */
bool is_intercepted(const char *name);

/* Ends a program that runs on another MPI, whose handles this library can neither use nor pass on.
 */
void require_own_mpi(void);

#endif
