#include "race.h"

#include "base/clock.h"
#include "scratch.h"

#include <math.h>
#include <stdlib.h>

enum { ROUNDS = 7, MOST_REPEATS = 100, SURE_POINTS = 50000 };
#define STEADY_SECONDS 1e-3

static bool is_smooth(int64_t length, int largest_factor) {
    for (int factor = 2; factor <= largest_factor; factor++)
        while (length % factor == 0)
            length /= factor;
    return length == 1;
}

/* There the library has led in every measurement, and FFTW would take longest to plan. */
static bool is_sure_to_win(const Layout *layout, int ranks) {
    int64_t points = layout->n[0] * layout->n[1] * layout->n[2];
    return layout->dimensions == 3 && !is_interleaved(layout) && !layout->is_all_real &&
           is_smooth(points, 7) && points / ranks >= SURE_POINTS;
}

/* With no length for its own kernels, the library only adds copies to FFTW's. */
static bool is_likely_to_lose(const Layout *layout) {
    bool has_kernels = false;
    for (int i = 0; i < layout->dimensions; i++)
        has_kernels |= is_smooth(layout->n[i], 13);
    return !has_kernels;
}

/* Of the slowest rank. `rival` is NULL for the library's turn. */
static double seconds_of(const Service *service, void *rival, const Request *arrays, int repeats) {
    MPI_Barrier(arrays->comm);
    double start = clock_seconds();
    for (int i = 0; i < repeats; i++)
        if (rival)
            service->fftw->execute(rival, service->family, arrays->in, arrays->out);
        else
            service_run(service, arrays->in, arrays->out);
    double seconds = clock_seconds() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, arrays->comm);
    return seconds;
}

static bool loses(const Service *service, void *rival, const Request *arrays) {
    seconds_of(service, NULL, arrays, 1);
    seconds_of(service, rival, arrays, 1);
    int repeats =
        (int)fmin(MOST_REPEATS, 1 + STEADY_SECONDS / seconds_of(service, rival, arrays, 1));
    int lost = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double ours = seconds_of(service, NULL, arrays, repeats);
        lost += ours > seconds_of(service, rival, arrays, repeats);
    }
    return 2 * lost > ROUNDS;
}

void *faster_plan_of_fftw(const Service *service, const Request *request, Error *error) {
    int ranks = 0;
    MPI_Comm_size(request->comm, &ranks);
    const Layout *layout = &service->transform->layout;
    Request arrays = *request;
    void *scratch = is_sure_to_win(layout, ranks) ? NULL : scratch_for(&arrays, layout);
    void *rival = scratch || is_likely_to_lose(layout) ? service->fftw->plan(request) : NULL;
    if (rival && scratch && !loses(service, rival, &arrays)) {
        service->fftw->destroy(rival);
        rival = NULL;
    }
    if (rival)
        fail(error, FTB_RUNTIME_ERROR, "%s",
             scratch ? "FFTW's own plan has measured faster"
                     : "FFTW is as fast where every length has a prime factor over 13");
    free(scratch);
    return rival;
}
