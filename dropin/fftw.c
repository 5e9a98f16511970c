#include "fftw.h"

#include "engine/real.h"
#include "linkage.h"

#define TEXT_OF(name) #name
#define NAME_OF(name) TEXT_OF(name)

/* FFTW has it from 3.3.9 on. */
// NOLINTNEXTLINE(readability-redundant-declaration)
__attribute__((weak)) int FFTW(planner_nthreads)(void);

static void *plan(const Request *r) {
    switch (r->family) {
    case COMPLEX:
        return NEXT(FFTW(mpi_plan_many_dft))(r->dimensions, r->n, r->howmany, r->in_block,
                                             r->out_block, r->in, r->out, r->comm, r->sign,
                                             r->flags);
    case REAL_TO_COMPLEX:
        return NEXT(FFTW(mpi_plan_many_dft_r2c))(r->dimensions, r->n, r->howmany, r->in_block,
                                                 r->out_block, r->in, r->out, r->comm, r->flags);
    case COMPLEX_TO_REAL:
        return NEXT(FFTW(mpi_plan_many_dft_c2r))(r->dimensions, r->n, r->howmany, r->in_block,
                                                 r->out_block, r->in, r->out, r->comm, r->flags);
    case REAL_TO_REAL:
        return NEXT(FFTW(mpi_plan_many_r2r))(r->dimensions, r->n, r->howmany, r->in_block,
                                             r->out_block, r->in, r->out, r->comm, r->kinds,
                                             r->flags);
    default:
        return NEXT(FFTW(mpi_plan_many_transpose))(r->n[0], r->n[1], r->howmany, r->in_block,
                                                   r->out_block, r->in, r->out, r->comm, r->flags);
    }
}

static void execute(void *mpi_plan, Family family, void *in, void *out) {
    if (family == COMPLEX)
        NEXT(FFTW(mpi_execute_dft))(mpi_plan, in, out);
    else if (family == REAL_TO_COMPLEX)
        NEXT(FFTW(mpi_execute_dft_r2c))(mpi_plan, in, out);
    else if (family == COMPLEX_TO_REAL)
        NEXT(FFTW(mpi_execute_dft_c2r))(mpi_plan, in, out);
    else
        NEXT(FFTW(mpi_execute_r2r))(mpi_plan, in, out);
}

static void *plan_nothing(void) {
    static FFTW(complex) point;
    FFTW(mpi_init)(); /* as every MPI planner does */
    return FFTW(plan_dft)(0, NULL, &point, &point, FFTW_FORWARD, FFTW_ESTIMATE);
}

static void *plan_rows(const Request *request, const Rows *rows) {
    unsigned flags = request->flags & (FFTW_UNALIGNED | FFTW_ESTIMATE);
    void *out = request->out;
    void *in = is_backward(request) ? out : request->in;
    switch (request->family) {
    case COMPLEX:
        return FFTW(plan_guru64_dft)(1, &rows->line, 2, rows->loops, in, out, request->sign, flags);
    case REAL_TO_COMPLEX:
        return FFTW(plan_guru64_dft_r2c)(1, &rows->line, 2, rows->loops, in, out, flags);
    case COMPLEX_TO_REAL:
        return FFTW(plan_guru64_dft_c2r)(1, &rows->line, 2, rows->loops, in, out, flags);
    default:
        return FFTW(plan_guru64_r2r)(1, &rows->line, 2, rows->loops, in, out, &rows->kind, flags);
    }
}

static void execute_rows(void *rows, Family family, void *in, void *out) {
    if (family == COMPLEX)
        FFTW(execute_dft)(rows, in, out);
    else if (family == REAL_TO_COMPLEX)
        FFTW(execute_dft_r2c)(rows, in, out);
    else if (family == COMPLEX_TO_REAL)
        FFTW(execute_dft_c2r)(rows, in, out);
    else
        NEXT(FFTW(execute_r2r))(rows, in, out);
}

static void destroy(void *any_plan) {
    NEXT(FFTW(destroy_plan))(any_plan);
}

static int threads(void) {
    return FFTW(planner_nthreads) ? FFTW(planner_nthreads)() : 1;
}

const Fftw IN_PRECISION(real_fftw) = {.real_bytes = REAL_BYTES,
                                      .executor = NAME_OF(FFTW(execute)),
                                      .destroyer = NAME_OF(FFTW(destroy_plan)),
                                      .plan = plan,
                                      .execute = execute,
                                      .plan_nothing = plan_nothing,
                                      .plan_rows = plan_rows,
                                      .execute_rows = execute_rows,
                                      .destroy = destroy,
                                      .threads = threads};
