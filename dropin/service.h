/* One of the program's plans, as the library carries it out. */
#ifndef FTBENCH_DROPIN_SERVICE_H
#define FTBENCH_DROPIN_SERVICE_H

#include "fftw.h"
#include "transforms.h"

typedef struct {
    const Fftw *fftw;
    Transform *transform; /* NULL if the plan is FFTW's */
    void *rows;           /* FFTW's part of interleaved transforms, unless this rank has none */
    Family family;
    bool is_backward;
    void *in, *out;
} Service;

/* Collective. It has no transform, on any rank, if `error` says why not. */
Service service_open(const Fftw *fftw, const Request *request, int threads, Error *error);

void service_run(const Service *service, void *in, void *out);
void service_close(Service *service);

#endif
