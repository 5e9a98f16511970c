/* FFTW's calls that run a plan, of one precision. Most are of its serial library, and get the
 * program's serial plans too. A call that is missing here, or that bypasses the shim, runs FFTW's
 * own plan for the same problem. */
#include "engine/real.h"
#include "loader.h"
#include "lookup.h"

#ifdef SINGLE_PRECISION
#define FORTRAN_77(name) sfftw_##name##_
#else
#define FORTRAN_77(name) dfftw_##name##_
#endif

#define NEXT(name) ((__typeof__(&(name)))FFTWS_OWN(name, __builtin_return_address(0)))

/* `otherwise` is the call that FFTW gets, unless the plan is served. */
#define EXECUTE(plan, arrays, otherwise)                                                           \
    const Backend *backend = loaded_backend();                                                     \
    Execution execution = backend ? backend->begin(plan, arrays) : (Execution){0};                 \
    if (!execution.is_done)                                                                        \
        (otherwise);                                                                               \
    if (backend)                                                                                   \
    backend->end(execution)

#define ON_NEW_ARRAYS(name)                                                                        \
    void name(void *plan, void *in, void *out) {                                                   \
        EXECUTE(plan, (&(Arrays){in, out}), NEXT(name)(plan, in, out));                            \
    }

ON_NEW_ARRAYS(FFTW(mpi_execute_dft))
ON_NEW_ARRAYS(FFTW(mpi_execute_dft_r2c))
ON_NEW_ARRAYS(FFTW(mpi_execute_dft_c2r))
ON_NEW_ARRAYS(FFTW(mpi_execute_r2r))
ON_NEW_ARRAYS(FFTW(execute_r2r))

void FFTW(execute)(void *plan) {
    EXECUTE(plan, NULL, NEXT(FFTW(execute))(plan));
}

/* The old Fortran interface makes no MPI plans, but can run them. */
void FORTRAN_77(execute)(void **plan) {
    EXECUTE(*plan, NULL, NEXT(FORTRAN_77(execute))(plan));
}

#define CLEAN_UP(name)                                                                             \
    void name(void) {                                                                              \
        if (loaded_backend())                                                                      \
            loaded_backend()->clean_up();                                                          \
        NEXT(name)();                                                                              \
    }

CLEAN_UP(FFTW(cleanup))
CLEAN_UP(FFTW(mpi_cleanup))
