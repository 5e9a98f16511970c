/* FFTW's MPI planners, of one precision. The calls for sizes and wisdom stay FFTW's own. */
#include "engine/real.h"
#include "loader.h"
#include "lookup.h"

#include <dlfcn.h>

#define TEXT_OF(name) #name
#define NAME_OF(name) TEXT_OF(name)

/* All of the general planners but the transposer's begin alike. */
#define MANY int rnk, const ptrdiff_t *n, ptrdiff_t howmany, ptrdiff_t iblock, ptrdiff_t oblock
#define CALL_MANY(TYPES, ...)                                                                      \
    ((void *(*)(MANY, void *, void *, AnyComm, WORDS TYPES))r->fftw.planner)(                      \
        r->dimensions, r->n, r->howmany, r->in_block, r->out_block, r->in, r->out, r->comm,        \
        __VA_ARGS__)
#define WORDS(...) __VA_ARGS__

static void *plan_with_fftw(const Request *r) {
    void *(*transposer)(ptrdiff_t, ptrdiff_t, ptrdiff_t, ptrdiff_t, ptrdiff_t, void *, void *,
                        AnyComm, unsigned) = r->fftw.planner;
    switch (r->family) {
    case COMPLEX:
        return CALL_MANY((int, unsigned), r->sign, r->flags);
    case REAL_TO_REAL:
        return CALL_MANY((const void *, unsigned), r->kinds, r->flags);
    case TRANSPOSE:
        return transposer(r->n[0], r->n[1], r->howmany, r->in_block, r->out_block, r->in, r->out,
                          r->comm, r->flags);
    default:
        return CALL_MANY((unsigned), r->flags);
    }
}

static void *planner_of(Family family, const void *caller) {
    static const char *const names[] = {[COMPLEX] = NAME_OF(FFTW(mpi_plan_many_dft)),
                                        [REAL_TO_COMPLEX] = NAME_OF(FFTW(mpi_plan_many_dft_r2c)),
                                        [COMPLEX_TO_REAL] = NAME_OF(FFTW(mpi_plan_many_dft_c2r)),
                                        [REAL_TO_REAL] = NAME_OF(FFTW(mpi_plan_many_r2r)),
                                        [TRANSPOSE] = NAME_OF(FFTW(mpi_plan_many_transpose))};
    static Found found[TRANSPOSE + 1];
    return fftws_own(names[family], caller, &found[family]);
}

typedef struct {
    Fftw fftw;
    int (*get_threads)(void);
    unsigned long long changes; /* of the libraries, when these were looked up */
} Linkage;

static Linkage linkage_of(void *planner) {
    Linkage found = {.fftw = {.real_bytes = REAL_BYTES, .planner = planner, .plan = plan_with_fftw},
                     .changes = library_changes()};
    const char *state = NAME_OF(FFTW(the_planner));
    void *spawn_loop =
        function_with(NAME_OF(FFTW(spawn_loop)), state, reached_from(planner, state));
    found.fftw.spawn_loop = spawn_loop;
    found.get_threads =
        spawn_loop ? reached_from(spawn_loop, NAME_OF(FFTW(planner_nthreads))) : NULL;
    found.fftw.comes_first =
        dlsym(RTLD_DEFAULT, NAME_OF(FFTW(execute))) == FFTWS_OWN(FFTW(execute), planner);
    return found;
}

/* FFTW's library for threads may be loaded at any time, but to look for it takes long. */
static Fftw fftw_for(Family family, const void *caller) {
    static _Thread_local Linkage known[TRANSPOSE + 1];
    void *planner = planner_of(family, caller);
    Linkage *linkage = &known[family];
    if (linkage->fftw.planner != planner || linkage->changes != library_changes())
        *linkage = linkage_of(planner);
    Fftw fftw = linkage->fftw;
    fftw.threads = linkage->get_threads ? linkage->get_threads() : !fftw.spawn_loop;
    return fftw;
}

static void *plan(Request request, AnyComm comm, bool is_fortran, const void *caller) {
    request.fftw = fftw_for(request.family, caller);
    request.comm = is_fortran ? comm_from_fortran(request.fftw.planner, (int)comm) : comm;
    const Backend *backend = backend_for(&request);
    return (backend ? backend->plan : plan_with_fftw)(&request);
}

#define SIZES(...)                                                                                 \
    COUNT_OF_SIZES(__VA_ARGS__), (const ptrdiff_t[]) {                                             \
        __VA_ARGS__                                                                                \
    }
#define COUNT_OF_SIZES(...) (int)(sizeof((ptrdiff_t[]){__VA_ARGS__}) / sizeof(ptrdiff_t))
#define JUST_ONE 1, 0, 0 /* with the default blocks */

/* BEFORE and AFTER are its parameters on either side of the arrays and the communicator, and the
 * rest are the fields of its request up to the arrays. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ONE_PLANNER(name, is_fortran, BEFORE, AFTER, EXTRA, ...)                                   \
    void *name(WORDS BEFORE, void *in, void *out, AnyComm comm, WORDS AFTER) {                     \
        return plan((Request){__VA_ARGS__, in, out, flags, WORDS EXTRA}, comm, is_fortran,         \
                    __builtin_return_address(0));                                                  \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define PLANNER(name, ...)                                                                         \
    ONE_PLANNER(FFTW(mpi_##name), false, __VA_ARGS__)                                              \
    ONE_PLANNER(FFTW(mpi_##name##_f03), true, __VA_ARGS__)

#define IN_1D (ptrdiff_t n0)
#define IN_2D (ptrdiff_t n0, ptrdiff_t n1)
#define IN_3D (ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t n2)
#define IN_ANY (int rnk, const ptrdiff_t *n)

/* The planners of a family that differ only in how they take the sizes. */
#define FAMILY(name, many_name, family, AFTER, EXTRA)                                              \
    PLANNER(name##_2d, IN_2D, AFTER, EXTRA, family, SIZES(n0, n1), JUST_ONE)                       \
    PLANNER(name##_3d, IN_3D, AFTER, EXTRA, family, SIZES(n0, n1, n2), JUST_ONE)                   \
    PLANNER(name, IN_ANY, AFTER, EXTRA, family, rnk, n, JUST_ONE)                                  \
    PLANNER(many_name, (MANY), AFTER, EXTRA, family, rnk, n, howmany, iblock, oblock)

// clang-format off
FAMILY(plan_dft, plan_many_dft, COMPLEX, (int sign, unsigned flags), (.sign = sign))
FAMILY(plan_dft_r2c, plan_many_dft_r2c, REAL_TO_COMPLEX, (unsigned flags), ())
FAMILY(plan_dft_c2r, plan_many_dft_c2r, COMPLEX_TO_REAL, (unsigned flags), ())
PLANNER(plan_dft_1d, IN_1D, (int sign, unsigned flags), (.sign = sign), COMPLEX, SIZES(n0), JUST_ONE)

PLANNER(plan_r2r_2d, IN_2D, (int k0, int k1, unsigned flags), (.kinds = (int[]){k0, k1}),
        REAL_TO_REAL, SIZES(n0, n1), JUST_ONE)
PLANNER(plan_r2r_3d, IN_3D, (int k0, int k1, int k2, unsigned flags), (.kinds = (int[]){k0, k1, k2}),
        REAL_TO_REAL, SIZES(n0, n1, n2), JUST_ONE)
PLANNER(plan_r2r, IN_ANY, (const void *kinds, unsigned flags), (.kinds = kinds),
        REAL_TO_REAL, rnk, n, JUST_ONE)
PLANNER(plan_many_r2r, (MANY), (const void *kinds, unsigned flags), (.kinds = kinds),
        REAL_TO_REAL, rnk, n, howmany, iblock, oblock)

PLANNER(plan_transpose, IN_2D, (unsigned flags), (), TRANSPOSE, SIZES(n0, n1), JUST_ONE)
PLANNER(plan_many_transpose,
        (ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t howmany, ptrdiff_t block0, ptrdiff_t block1),
        (unsigned flags), (), TRANSPOSE, SIZES(n0, n1), howmany, block0, block1)
// clang-format on
