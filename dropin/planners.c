/* FFTW's MPI planners, of one precision. The calls for sizes and wisdom stay FFTW's own: its sizes
 * have room for both layouts, which is all that the library needs. */
#include "engine/real.h"
#include "linkage.h"
#include "plans.h"

#define WORDS(...) __VA_ARGS__
#define SIZES(...)                                                                                 \
    COUNT_OF_SIZES(__VA_ARGS__), (const ptrdiff_t[]) {                                             \
        __VA_ARGS__                                                                                \
    }
#define COUNT_OF_SIZES(...) (int)(sizeof((ptrdiff_t[]){__VA_ARGS__}) / sizeof(ptrdiff_t))
#define JUST_ONE 1, FFTW_MPI_DEFAULT_BLOCK, FFTW_MPI_DEFAULT_BLOCK

/* A planner, and its twin for Fortran. BEFORE and AFTER are its parameters on either side of the
 * arrays and the communicator, and the rest are the fields of its request up to the arrays. */
#define PLANNER(name, BEFORE, In, Out, AFTER, EXTRA, ...)                                          \
    FFTW(plan) FFTW(mpi_##name)(WORDS BEFORE, In * in, Out * out, MPI_Comm comm, WORDS AFTER) {    \
        require_own_mpi();                                                                         \
        return plan_create(&IN_PRECISION(real_fftw),                                               \
                           &(Request){__VA_ARGS__, in, out, comm, flags, WORDS EXTRA});            \
    }                                                                                              \
    FFTW(plan)                                                                                     \
    FFTW(mpi_##name##_f03)(WORDS BEFORE, In * in, Out * out, MPI_Fint comm, WORDS AFTER) {         \
        require_own_mpi();                                                                         \
        return plan_create(                                                                        \
            &IN_PRECISION(real_fftw),                                                              \
            &(Request){__VA_ARGS__, in, out, MPI_Comm_f2c(comm), flags, WORDS EXTRA});             \
    }

#define IN_1D (ptrdiff_t n0)
#define IN_2D (ptrdiff_t n0, ptrdiff_t n1)
#define IN_3D (ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t n2)
#define IN_ANY (int rnk, const ptrdiff_t *n)
#define MANY (int rnk, const ptrdiff_t *n, ptrdiff_t howmany, ptrdiff_t iblock, ptrdiff_t oblock)

typedef FFTW(complex) Complex;
typedef FFTW(r2r_kind) Kind;

/* The planners of a family that differ only in how they take the sizes. */
#define FAMILY(name, many_name, family, In, Out, AFTER, EXTRA)                                     \
    PLANNER(name##_2d, IN_2D, In, Out, AFTER, EXTRA, family, SIZES(n0, n1), JUST_ONE)              \
    PLANNER(name##_3d, IN_3D, In, Out, AFTER, EXTRA, family, SIZES(n0, n1, n2), JUST_ONE)          \
    PLANNER(name, IN_ANY, In, Out, AFTER, EXTRA, family, rnk, n, JUST_ONE)                         \
    PLANNER(many_name, MANY, In, Out, AFTER, EXTRA, family, rnk, n, howmany, iblock, oblock)

// clang-format off
// NOLINTBEGIN(readability-non-const-parameter)
FAMILY(plan_dft, plan_many_dft, COMPLEX, Complex, Complex, (int sign, unsigned flags), (.sign = sign))
FAMILY(plan_dft_r2c, plan_many_dft_r2c, REAL_TO_COMPLEX, Real, Complex, (unsigned flags), ())
FAMILY(plan_dft_c2r, plan_many_dft_c2r, COMPLEX_TO_REAL, Complex, Real, (unsigned flags), ())
PLANNER(plan_dft_1d, IN_1D, Complex, Complex, (int sign, unsigned flags), (.sign = sign),
        COMPLEX, SIZES(n0), JUST_ONE)

PLANNER(plan_r2r_2d, IN_2D, Real, Real, (Kind k0, Kind k1, unsigned flags), (.kinds = (Kind[]){k0, k1}),
        REAL_TO_REAL, SIZES(n0, n1), JUST_ONE)
PLANNER(plan_r2r_3d, IN_3D, Real, Real, (Kind k0, Kind k1, Kind k2, unsigned flags),
        (.kinds = (Kind[]){k0, k1, k2}), REAL_TO_REAL, SIZES(n0, n1, n2), JUST_ONE)
PLANNER(plan_r2r, IN_ANY, Real, Real, (const Kind *kinds, unsigned flags), (.kinds = kinds),
        REAL_TO_REAL, rnk, n, JUST_ONE)
PLANNER(plan_many_r2r, MANY, Real, Real, (const Kind *kinds, unsigned flags), (.kinds = kinds),
        REAL_TO_REAL, rnk, n, howmany, iblock, oblock)

PLANNER(plan_transpose, IN_2D, Real, Real, (unsigned flags), (), TRANSPOSE, SIZES(n0, n1), JUST_ONE)
PLANNER(plan_many_transpose,
        (ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t howmany, ptrdiff_t block0, ptrdiff_t block1),
        Real, Real, (unsigned flags), (), TRANSPOSE, SIZES(n0, n1), howmany, block0, block1)
// NOLINTEND(readability-non-const-parameter)
// clang-format on
