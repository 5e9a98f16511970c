/* FFTW's own measured plan for a whole plane. */
#include "contender.h"

#include "runtime/allocate.h"

#include <fftw3.h>
#include <stdlib.h>

#define PLANNING_SECONDS 0.5

typedef struct {
    Contender contender;
    const Workload *work;
    fftw_plan plan;
} Fftw;

static void run(Contender *contender) {
    const Fftw *fftw = (Fftw *)contender;
    for (int64_t plane = 0; plane < fftw->work->planes; plane++) {
        fftw_complex *data = (fftw_complex *)plane_of(fftw->work, plane);
        fftw_execute_dft(fftw->plan, data, data);
    }
}

static void destroy(Contender *contender) {
    fftw_destroy_plan(((Fftw *)contender)->plan);
    free(contender);
}

Contender *fftw_contender(const Workload *work) {
    if (work->precision != PRECISION_DOUBLE)
        return NULL;
    int length = (int)work->length;
    int pitch = (int)(work->pitch / complex_bytes(work->precision));
    int along = work->columns ? pitch : 1;
    int across = work->columns ? 1 : pitch;
    fftw_complex *data = (fftw_complex *)work->data;
    fftw_set_timelimit(PLANNING_SECONDS);
    Fftw *fftw = allocate(1, sizeof *fftw);
    *fftw =
        (Fftw){.contender = {.run = run, .destroy = destroy},
               .work = work,
               .plan = fftw_plan_many_dft(1, &length, (int)work->count, data, NULL, along, across,
                                          data, NULL, along, across, FFTW_FORWARD, FFTW_MEASURE)};
    return &fftw->contender;
}
