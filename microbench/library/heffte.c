/* heFFTe on FFTW, with slabs, a work space of its own, and each way to send and to reorder. */
#include "contender.h"

#ifdef HAVE_HEFFTE
#include "runtime/allocate.h"

#include <fftw3.h>
#include <heffte_c.h>
#include <stdlib.h>

typedef struct {
    Contender contender;
    const Problem *problem;
    heffte_plan plan;
    void *work;
} Heffte;

static void forward(Contender *contender) {
    const Heffte *h = (Heffte *)contender;
    const Problem *p = h->problem;
    if (p->real)
        heffte_forward_d2z_buffered(h->plan, p->field, p->spectrum, h->work, Heffte_SCALE_NONE);
    else
        heffte_forward_z2z_buffered(h->plan, p->field, p->spectrum, h->work, Heffte_SCALE_NONE);
}

static void backward(Contender *contender) {
    const Heffte *h = (Heffte *)contender;
    const Problem *p = h->problem;
    if (p->real)
        heffte_backward_z2d_buffered(h->plan, p->spectrum, p->field, h->work, Heffte_SCALE_NONE);
    else
        heffte_backward_z2z_buffered(h->plan, p->spectrum, p->field, h->work, Heffte_SCALE_NONE);
}

static void destroy(Contender *contender) {
    heffte_plan_destroy(((Heffte *)contender)->plan);
    free(((Heffte *)contender)->work);
    free(contender);
}

Contender *heffte_contender(const Problem *problem, int way) {
    heffte_plan_options options;
    if (way > 3 || problem->kind != FOURIER || problem->components > 1 || problem->threads > 1 ||
        heffte_set_default_options(Heffte_BACKEND_FFTW, &options) != Heffte_SUCCESS)
        return NULL;
    options.use_pencils = 0;
    options.use_reorder = way % 2;
    options.algorithm =
        way / 2 ? Heffte_RESHAPE_ALGORITHM_P2P_PLINED : Heffte_RESHAPE_ALGORITHM_ALLTOALLV;
    int low[2][AXES];
    int high[2][AXES];
    for (int side = 0; side < 2; side++)
        for (int axis = 0; axis < AXES; axis++) {
            ftb_box box = box_for(problem, side);
            low[side][axis] = (int)box.start[axis];
            high[side][axis] = (int)(box.start[axis] + box.count[axis] - 1);
        }
    heffte_plan plan = NULL;
    if ((problem->real
             ? heffte_plan_create_r2c(Heffte_BACKEND_FFTW, low[0], high[0], NULL, low[1], high[1],
                                      NULL, X, MPI_COMM_WORLD, &options, &plan)
             : heffte_plan_create(Heffte_BACKEND_FFTW, low[0], high[0], NULL, low[1], high[1], NULL,
                                  MPI_COMM_WORLD, &options, &plan)) != Heffte_SUCCESS)
        return NULL;
    Heffte *h = allocate(1, sizeof *h);
    *h = (Heffte){{forward, backward, destroy, box_for(problem, false),
                   problem->rank == 0 ? problem->spectrum : NULL},
                  problem,
                  plan,
                  allocate(heffte_size_workspace(plan), 2 * sizeof(double))};
    snprintf(h->contender.setting, sizeof h->contender.setting, "%s, %s",
             way / 2 ? "p2p_plined" : "alltoallv", way % 2 ? "reorder" : "no reorder");
    snprintf(h->contender.vectors, sizeof h->contender.vectors, "those of %s", fftw_version);
    return &h->contender;
}

#else

Contender *heffte_contender(const Problem *problem, int way) {
    (void)problem, (void)way;
    return NULL;
}

#endif
