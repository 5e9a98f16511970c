#include "ft/tuner.h"

#include "base/statistics.h"

#include <math.h>

enum { MOST_CANDIDATES = 16, MOST_ROUNDS = 15, WINDOW_FACTOR = 4 };
/* Times are noisy, so a challenger must win by this much. */
#define MARGIN 0.02

/* The first is the one to beat. */
typedef struct {
    Request requests[MOST_CANDIDATES];
    int count;
} Candidates;

static Request *add(Candidates *candidates, const Request *base) {
    candidates->requests[candidates->count] = *base;
    return &candidates->requests[candidates->count++];
}

static Plan plan_of(const Request *request, int ranks) {
    return plan_create(request_variant(request, ranks).plan, 0);
}

static void vary_algorithm(Candidates *candidates, const Request *base, int ranks) {
    add(candidates, base)->algorithm = SLABS;
    if (base->batch != UNSET)
        return;
    add(candidates, base)->algorithm = PENCILS;
    for (int64_t batch = 8; batch <= 32 && batch < base->grid.n[Z] / ranks; batch *= 4) {
        Request *between = add(candidates, base);
        between->algorithm = SLABS;
        between->batch = batch;
    }
    if (!base->frugal)
        add(candidates, base)->algorithm = EXCHANGE;
}

/* 1 x P, then grids from the squarest down. */
static void vary_process_grid(Candidates *candidates, const Request *base, int ranks) {
    enum { MOST_GRIDS = 5 };
    add(candidates, base);
    if (base->process_rows != UNSET || base->frugal)
        return;
    int usual = choose_process_rows(base->grid, ranks);
    if (usual != 1 && ranks <= 2 * min64(base->grid.n[Y], base->grid.n[Z]))
        add(candidates, base)->process_rows = 1;
    for (int rows = (int)sqrt(ranks); rows > 1 && candidates->count < MOST_GRIDS; rows--)
        if (ranks % rows == 0 && rows != usual)
            add(candidates, base)->process_rows = rows;
}

static void vary_poll(Candidates *candidates, const Request *base, int ranks) {
    static const int64_t intervals[] = {1, 16, 128, 0};
    (void)ranks;
    add(candidates, base);
    for (int i = 0; i < COUNT_OF(intervals) && base->poll == UNSET && base->algorithm != EXCHANGE &&
                    base->overlap;
         i++)
        add(candidates, base)->poll = intervals[i];
}

static void vary_window(Candidates *candidates, const Request *base, int ranks) {
    add(candidates, base);
    if (base->window != UNSET || base->algorithm == EXCHANGE)
        return;
    int64_t window = plan_of(base, ranks).settings.window;
    add(candidates, base)->window = ceil_div(window, WINDOW_FACTOR);
    add(candidates, base)->window = window * WINDOW_FACTOR;
}

static void vary_pad(Candidates *candidates, const Request *base, int ranks) {
    (void)ranks;
    add(candidates, base);
    if (base->pad == UNSET)
        add(candidates, base)->pad = 0;
}

static void vary_stream(Candidates *candidates, const Request *base, int ranks) {
    add(candidates, base);
    if (base->stream == UNSET)
        add(candidates, base)->stream = !request_variant(base, ranks).send.stream;
}

/* Each stage may use up to this share of the time that is left. */
static const struct {
    void (*vary)(Candidates *candidates, const Request *base, int ranks);
    double share;
} stages[] = {{vary_algorithm, 0.45}, {vary_process_grid, 0.4}, {vary_stream, 0.25},
              {vary_poll, 0.4},       {vary_window, 0.6},       {vary_pad, 1}};

static Candidates candidates_of(int stage, const Request *base, int ranks) {
    Candidates candidates = {.count = 0};
    stages[stage].vary(&candidates, base, ranks);
    return candidates;
}

static void cover(Footprint *footprint, const Request *request, int ranks) {
    Plan plan = plan_of(request, ranks);
    footprint->segment_bytes = max64(footprint->segment_bytes, plan.segment_bytes);
    footprint->memory_bytes =
        max64(footprint->memory_bytes,
              plan_memory_bytes(&plan) - (request->scratch ? plan_arrays_bytes(&plan) : 0));
    footprint->slots = (int)max64(footprint->slots, plan.settings.window);
}

/* Polling takes no memory, and the only other padding tried is none. */
Footprint request_footprint(const Request *request, int ranks) {
    Footprint footprint = {0};
    if (request->algorithm != AUTOMATIC_ALGORITHM) {
        cover(&footprint, request, ranks);
        return footprint;
    }
    Candidates algorithms = {.count = 0};
    vary_algorithm(&algorithms, request, ranks);
    for (int i = 0; i < algorithms.count; i++) {
        Candidates grids = {.count = 0};
        vary_process_grid(&grids, &algorithms.requests[i], ranks);
        for (int j = 0; j < grids.count; j++) {
            Candidates windows = {.count = 0};
            vary_window(&windows, &grids.requests[j], ranks);
            cover(&footprint, &windows.requests[windows.count - 1], ranks);
        }
    }
    return footprint;
}

/* Runs the candidates in turn, so that a drifting machine treats them alike. `left` and every time
 * come from collectives, which is why all ranks agree. */
static int race(const Job *job, const Candidates *candidates, double share, double *left,
                Trial trial, void *state) {
    double times[MOST_CANDIDATES][MOST_ROUNDS];
    int rounds[MOST_CANDIDATES] = {0};
    double stop = *left * (1 - share);
    for (int round = 0; round < MOST_ROUNDS && candidates->count > 1 && *left > stop; round++)
        for (int i = 0; i<candidates->count && * left> 0; i++) {
            double start = clock_seconds();
            times[i][rounds[i]++] = trial(state, &candidates->requests[i]);
            *left -= job_spread(job, clock_seconds() - start).max;
        }
    int winner = 0;
    for (int i = 1; i < candidates->count && rounds[i]; i++) /* disturbances only ever add time */
        if (quantile(times[i], rounds[i], 0.25) <
            quantile(times[winner], rounds[winner], 0.25) * (winner ? 1 : 1 - MARGIN))
            winner = i;
    return winner;
}

Request tune(const Job *job, const Request *request, Trial trial, void *state) {
    Request best = *request;
    double left = (double)request->tune_seconds;
    for (int stage = 0; stage < COUNT_OF(stages); stage++) {
        Candidates candidates = candidates_of(stage, &best, job->size);
        best =
            candidates.requests[race(job, &candidates, stages[stage].share, &left, trial, state)];
    }
    return best;
}
