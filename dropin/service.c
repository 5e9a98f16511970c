#include "service.h"

#include "linkage.h"
#include "scratch.h"

#include <stdio.h>
#include <stdlib.h>

static bool plan_rows(Service *service, const Layout *layout, const Request *request) {
    int rank = 0;
    MPI_Comm_rank(request->comm, &rank);
    Rows rows = rows_of(layout, rank, service->is_backward);
    Request arrays = *request;
    void *scratch = scratch_for(&arrays, layout);
    arrays.flags |= scratch ? 0 : FFTW_ESTIMATE;
    if (rows.loops[0].n)
        service->rows = service->fftw->plan_rows(&arrays, &rows);
    free(scratch);
    int is_planned = service->rows || !rows.loops[0].n;
    MPI_Allreduce(MPI_IN_PLACE, &is_planned, 1, MPI_INT, MPI_MIN, request->comm);
    return is_planned;
}

Service service_open(const Fftw *fftw, const Request *request, int threads, Error *error) {
    Service service = {.fftw = fftw,
                       .family = request->family,
                       .is_backward = is_backward(request),
                       .in = request->in,
                       .out = request->out};
    int ranks = 0;
    MPI_Comm_size(request->comm, &ranks);
    ftb_options *options = ftb_options_create(FTB_VERSION);
    Carrier carrier = options_apply(options, error);
    Layout layout = {0};
    const char *obstacle = carrier == ON_FFTW
                               ? "FTBENCH_OPTIONS has transport=fftw"
                               : layout_read(&layout, request, fftw->real_bytes, ranks);
    if (obstacle)
        fail(error, FTB_BAD_SIZE, "%s", obstacle);
    else if (error->status == FTB_OK)
        service.transform = transform_acquire(&layout, request, threads, options, carrier, error);
    ftb_options_destroy(options);
    if (service.transform && is_interleaved(&layout) && !plan_rows(&service, &layout, request)) {
        fail(error, FTB_RUNTIME_ERROR, "FFTW has no serial plan for its interleaved rows");
        service_close(&service);
    }
    return service;
}

void service_run(const Service *service, void *in, void *out) {
    ftb_plan *plan = service->transform->plan;
    bool has_rows_first = is_interleaved(&service->transform->layout) && !service->is_backward;
    if (service->rows && has_rows_first)
        service->fftw->execute_rows(service->rows, service->family, in, out);
    ftb_status status =
        (service->is_backward ? ftb_backward : ftb_forward)(plan, has_rows_first ? out : in, out);
    if (status != FTB_OK) {
        fprintf(stderr, "ftbench: error: a transform has failed: %s\n", ftb_plan_error(plan));
        MPI_Abort(MPI_COMM_WORLD, RUNTIME_FAILURE);
    }
    if (service->rows && !has_rows_first)
        service->fftw->execute_rows(service->rows, service->family, out, out);
}

void service_close(Service *service) {
    if (service->rows)
        service->fftw->destroy(service->rows);
    if (service->transform)
        transform_release(service->transform);
    service->rows = NULL;
    service->transform = NULL;
}
