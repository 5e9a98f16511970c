/* Intel's MKL, by its own interface, where Make has found it. */
#include "contender.h"

#include "runtime/allocate.h"

#include <stdlib.h>

#ifdef HAVE_MKL
#include <mkl_dfti.h>
#include <mkl_service.h>

typedef struct {
    Contender contender;
    const Workload *work;
    DFTI_DESCRIPTOR_HANDLE plan;
} Mkl;

static void run(Contender *contender) {
    const Mkl *mkl = (Mkl *)contender;
    for (int64_t plane = 0; plane < mkl->work->planes; plane++)
        DftiComputeForward(mkl->plan, plane_of(mkl->work, plane));
}

static void destroy(Contender *contender) {
    DftiFreeDescriptor(&((Mkl *)contender)->plan);
    free(contender);
}

Contender *mkl_contender(const Workload *work) {
    mkl_set_threading_layer(MKL_THREADING_SEQUENTIAL);
    Mkl *mkl = allocate(1, sizeof *mkl);
    *mkl = (Mkl){.contender = {.run = run, .destroy = destroy}, .work = work};
    MKL_LONG pitch = work->pitch / complex_bytes(work->precision);
    MKL_LONG strides[] = {0, work->columns ? pitch : 1};
    MKL_LONG distance = work->columns ? 1 : pitch;
    enum DFTI_CONFIG_VALUE precision =
        work->precision == PRECISION_DOUBLE ? DFTI_DOUBLE : DFTI_SINGLE;
    if (!DftiCreateDescriptor(&mkl->plan, precision, DFTI_COMPLEX, 1, (MKL_LONG)work->length) &&
        !DftiSetValue(mkl->plan, DFTI_NUMBER_OF_TRANSFORMS, (MKL_LONG)work->count) &&
        !DftiSetValue(mkl->plan, DFTI_INPUT_STRIDES, strides) &&
        !DftiSetValue(mkl->plan, DFTI_OUTPUT_STRIDES, strides) &&
        !DftiSetValue(mkl->plan, DFTI_INPUT_DISTANCE, distance) &&
        !DftiSetValue(mkl->plan, DFTI_OUTPUT_DISTANCE, distance) &&
        !DftiCommitDescriptor(mkl->plan))
        return &mkl->contender;
    destroy(&mkl->contender);
    return NULL;
}

#else

Contender *mkl_contender(const Workload *work) {
    (void)work;
    return NULL;
}

#endif
