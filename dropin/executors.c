/* FFTW's calls that run or free a plan, of one precision. Most are of its serial library, and get
 * the program's serial plans too. */
#include "engine/real.h"
#include "linkage.h"
#include "plans.h"

#ifdef SINGLE_PRECISION
#define FORTRAN_77(name) sfftw_##name##_
#else
#define FORTRAN_77(name) dfftw_##name##_
#endif

typedef FFTW(complex) Complex;

/* `otherwise` is the call that FFTW gets, unless the plan is served. */
#define EXECUTE(plan, in, out, otherwise)                                                          \
    Execution execution = execution_begin(plan);                                                   \
    const Service *service = execution.service;                                                    \
    if (service)                                                                                   \
        service_run(service, in, out);                                                             \
    else                                                                                           \
        (otherwise);                                                                               \
    execution_end(execution)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ON_NEW_ARRAYS(name, In, Out)                                                               \
    void name(FFTW(plan) plan, In *in, Out *out) {                                                 \
        EXECUTE(plan, in, out, NEXT(name)(plan, in, out));                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

ON_NEW_ARRAYS(FFTW(mpi_execute_dft), Complex, Complex)
ON_NEW_ARRAYS(FFTW(mpi_execute_dft_r2c), Real, Complex)
ON_NEW_ARRAYS(FFTW(mpi_execute_dft_c2r), Complex, Real)
ON_NEW_ARRAYS(FFTW(mpi_execute_r2r), Real, Real)
ON_NEW_ARRAYS(FFTW(execute_r2r), Real, Real)

void FFTW(execute)(FFTW(plan) plan) {
    EXECUTE(plan, service->in, service->out, NEXT(FFTW(execute))(plan));
}

void FFTW(destroy_plan)(FFTW(plan) plan) {
    plan_release(plan);
    NEXT(FFTW(destroy_plan))(plan);
}

/* Later versions of FFTW have it. The copy is the same plan, which must be destroyed once more. */
FFTW(plan) FFTW(copy_plan)(FFTW(plan) plan) {
    plan_hold(plan);
    return NEXT(FFTW(copy_plan))(plan);
}

void FFTW(cleanup)(void) {
    transforms_retire();
    NEXT(FFTW(cleanup))();
}

void FFTW(mpi_cleanup)(void) {
    transforms_retire();
    NEXT(FFTW(mpi_cleanup))();
}

/* The old Fortran interface makes no MPI plans, but can run and free them. */
void FORTRAN_77(execute)(FFTW(plan) * plan) {
    EXECUTE(*plan, service->in, service->out, NEXT(FORTRAN_77(execute))(plan));
}

void FORTRAN_77(execute_r2r)(FFTW(plan) * plan, Real *in, Real *out) {
    EXECUTE(*plan, in, out, NEXT(FORTRAN_77(execute_r2r))(plan, in, out));
}

void FORTRAN_77(destroy_plan)(FFTW(plan) * plan) {
    plan_release(*plan);
    NEXT(FORTRAN_77(destroy_plan))(plan);
}
