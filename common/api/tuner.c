#include "api/tuner.h"

#include "base/order.h"

#include <math.h>

enum { MOST_CANDIDATES = 16, MOST_ROUNDS = 15, WINDOW_FACTOR = 4 };
/* Times are noisy, so a challenger must win by this much. */
#define MARGIN 0.02

/* The first is the one to beat. */
typedef struct {
    Spec specs[MOST_CANDIDATES];
    int count;
} Candidates;

static Spec *add(Candidates *candidates, const Spec *base) {
    candidates->specs[candidates->count] = *base;
    return &candidates->specs[candidates->count++];
}

static void drop_refused(Candidates *candidates) {
    int kept = 0;
    for (int i = 0; i < candidates->count; i++) {
        Settings given = candidates->specs[i].given;
        given.tune_seconds = UNSET;
        if (check_combination(&given, NULL, &(Error){0}))
            candidates->specs[kept++] = candidates->specs[i];
    }
    candidates->count = kept;
}

static bool overlaps(const Spec *spec) {
    return algorithms[choices_for(spec).plan.algorithm].overlaps;
}

static void vary_algorithm(Candidates *candidates, const Spec *base) {
    add(candidates, base)->given.algorithm = choices_for(base).plan.algorithm;
    if (base->given.batch != UNSET || base->given.planes != UNSET)
        return;
    add(candidates, base)->given.algorithm = PENCILS;
    for (int64_t batch = 8; batch <= 32 && batch < base->grid.n[Z] / base->ranks; batch *= 4) {
        Spec *between = add(candidates, base);
        between->given.algorithm = SLABS;
        between->given.batch = batch;
    }
    if (!base->given.lean) {
        add(candidates, base)->given.algorithm = CHUNKS;
        add(candidates, base)->given.algorithm = EXCHANGE;
    }
    if (!base->given.lean && base->given.aggregate == UNSET && base->has_full_nodes) {
        Spec *pooled = add(candidates, base);
        pooled->given.algorithm = SLABS;
        pooled->given.aggregate = ON;
    }
    drop_refused(candidates);
}

/* 1 x P, the grid whose rows are the nodes, and then grids from the squarest down. */
static void vary_process_grid(Candidates *candidates, const Spec *base) {
    enum { MOST_GRIDS = 5 };
    add(candidates, base);
    Geometry geometry = choices_for(base).plan.geometry;
    if (base->process_rows != UNSET || base->given.lean || has_strips(&geometry))
        return;
    int ranks = base->ranks;
    int usual = geometry.process_rows;
    if (usual != 1 && ranks <= 2 * min64(base->grid.n[Y], base->grid.n[Z]))
        add(candidates, base)->process_rows = 1;
    int nodes =
        base->node_ranks > 1 && ranks % base->node_ranks == 0 ? ranks / base->node_ranks : 1;
    if (nodes > 1 && nodes != usual)
        add(candidates, base)->process_rows = nodes;
    for (int rows = (int)sqrt(ranks); rows > 1 && candidates->count < MOST_GRIDS; rows--)
        if (ranks % rows == 0 && rows != usual && rows != nodes)
            add(candidates, base)->process_rows = rows;
}

static void vary_poll(Candidates *candidates, const Spec *base) {
    static const int64_t intervals[] = {1, 16, 128, 0};
    add(candidates, base);
    for (int i = 0; i < COUNT_OF(intervals) && base->given.poll == UNSET && overlaps(base) &&
                    base->given.overlap;
         i++)
        add(candidates, base)->given.poll = intervals[i];
    drop_refused(candidates);
}

static void vary_window(Candidates *candidates, const Spec *base) {
    add(candidates, base);
    if (base->given.window != UNSET || algorithms[choices_for(base).plan.algorithm].in_blocks)
        return;
    int64_t window = plan_for(base).settings.window;
    add(candidates, base)->given.window = ceil_div(window, WINDOW_FACTOR);
    add(candidates, base)->given.window = window * WINDOW_FACTOR;
}

static void vary_pad(Candidates *candidates, const Spec *base) {
    add(candidates, base);
    if (base->given.pad == UNSET)
        add(candidates, base)->given.pad = 0;
}

static void vary_stream(Candidates *candidates, const Spec *base) {
    add(candidates, base);
    if (base->given.stream == UNSET)
        add(candidates, base)->given.stream = choices_for(base).send.streaming != STREAM_ALL;
}

/* Each step may use up to this share of the time that is left. */
static const struct {
    void (*vary)(Candidates *candidates, const Spec *base);
    double share;
} steps[] = {{vary_algorithm, 0.45}, {vary_process_grid, 0.4}, {vary_stream, 0.25},
             {vary_poll, 0.4},       {vary_window, 0.6},       {vary_pad, 1}};

/* Polling takes no memory, and the only other padding tried is none. */
static void cover_candidates(Footprint *footprint, const Spec *spec) {
    Candidates methods = {.count = 0};
    vary_algorithm(&methods, spec);
    for (int i = 0; i < methods.count; i++) {
        Candidates grids = {.count = 0};
        vary_process_grid(&grids, &methods.specs[i]);
        for (int j = 0; j < grids.count; j++) {
            Candidates windows = {.count = 0};
            vary_window(&windows, &grids.specs[j]);
            footprint_cover(footprint, &windows.specs[windows.count - 1], true);
        }
    }
}

Footprint footprint_of(const Spec *spec) {
    Footprint footprint = {0};
    if (spec_is_tuned(spec))
        cover_candidates(&footprint, spec);
    else
        footprint_cover(&footprint, spec, false);
    return footprint;
}

/* Disturbances only ever add time. */
static double lower_quartile(double *times, int count) {
    sort_ascending(times, count);
    return quantile_of_sorted(times, count, 0.25);
}

/* Runs the candidates in turn, so that a drifting machine treats them alike. */
static int race(const Candidates *candidates, double share, double *left, Trial trial,
                void *state) {
    double times[MOST_CANDIDATES][MOST_ROUNDS];
    int rounds[MOST_CANDIDATES] = {0};
    double stop = *left * (1 - share);
    for (int round = 0; round < MOST_ROUNDS && candidates->count > 1 && *left > stop; round++)
        for (int i = 0; i != candidates->count && *left > 0; i++) {
            TrialResult result = trial(state, &candidates->specs[i]);
            times[i][rounds[i]++] = result.seconds;
            *left -= result.spent;
        }
    int winner = 0;
    for (int i = 1; i < candidates->count && rounds[i]; i++)
        if (lower_quartile(times[i], rounds[i]) <
            lower_quartile(times[winner], rounds[winner]) * (winner ? 1 : 1 - MARGIN))
            winner = i;
    return winner;
}

Spec tune(const Spec *spec, Trial trial, void *state) {
    Spec best = *spec;
    double left = (double)given_or(spec->given.tune_seconds, DEFAULT_TUNE_SECONDS);
    for (int step = 0; step < COUNT_OF(steps); step++) {
        Candidates candidates = {.count = 0};
        steps[step].vary(&candidates, &best);
        best = candidates.specs[race(&candidates, steps[step].share, &left, trial, state)];
    }
    return best;
}
