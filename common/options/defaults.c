#include "options/defaults.h"

enum { LONG_ROW = 512, CACHED_BYTES = 4 * MIB };

/* Shares whose lines are taken from a peer's cache at no cost, and at a high one. */
enum { QUICK_TO_CLAIM = 64 * KIB, SLOW_TO_CLAIM = 512 * KIB };

static bool vectors_serve(const Spec *spec, Axis axis) {
    Line line = spec->axes.lines[axis];
    return vector_engine_serves((FftShape){.length = line.length,
                                           .width = axis != X,
                                           .halved = line.halved,
                                           .element = spec->axes.element,
                                           .kind = line.kind});
}

static EngineChoice engine_for(const Spec *spec) {
    bool useful = vectors_serve(spec, X) || vectors_serve(spec, Y) || vectors_serve(spec, Z);
    if (spec->given.engine == ENGINE_FFTW || has_device(&spec->given) || !useful)
        return (EngineChoice){.kind = ENGINE_FFTW};
    int width = spec->given.vector_width;
    return (EngineChoice){.kind = ENGINE_VECTOR,
                          .vector_bits = width == UNSET ? widest_vector_bits() : 128 << width};
}

/* A barrier takes log P messages, and signals two for each peer. Those count for nothing beside
 * this much data for each peer. */
static bool signals_are_cheap(const Geometry *geometry, int ranks) {
    return spectrum_bytes(geometry) / ranks / ranks >= 4 * MIB;
}

static Geometry geometry_of(const Spec *spec) {
    const Line *lines = spec->axes.lines;
    Geometry geometry = {.lines = {lines[X], lines[Y], lines[Z]},
                         .element = spec->axes.element,
                         .boxes = {spec->boxes[FIELD], spec->boxes[SPECTRUM]},
                         .natural = is_natural(&spec->given),
                         .needs_planes = has_device(&spec->given),
                         .process_rows = spec->process_rows};
    bool fits_nodes = asks_to_aggregate(&spec->given) || spec->given.algorithm == UNSET;
    if (spec->process_rows == UNSET)
        geometry.process_rows =
            choose_process_rows(&geometry, spec->ranks, fits_nodes ? spec->node_ranks : 0);
    geometry.process_columns = spec->ranks / geometry.process_rows;
    return geometry;
}

/* Whether nothing that the caller has set presumes slabs, and messages will travel. */
static bool leaves_messages_open(const Spec *spec) {
    const Settings *given = &spec->given;
    return given->algorithm == UNSET && given->batch == UNSET && given->planes == UNSET &&
           given->window == UNSET && given->poll == UNSET && given->overlap && !given->pipeline &&
           !has_progress_thread(given) && !has_device(given) && !given->lean &&
           !spec->shares_one_memory && !asks_to_aggregate(given);
}

/* Slabs, unless their messages would be small: then several planes travel together, or all. */
static Algorithm algorithm_for(const Geometry *geometry, int64_t *planes) {
    enum { EFFICIENT_BYTES = 64 * KIB, FEWEST_CHUNKS = 4, MOST_CHUNKS = 16 };
    Grid grid = grid_on(geometry, SPECTRUM);
    const int64_t *n = grid.n;
    int ranks = geometry->process_rows * geometry->process_columns;
    int64_t slab = ceil_div(n[X] * n[Y] * element_bytes(geometry->element), ranks);
    int64_t together = ceil_div(EFFICIENT_BYTES, slab);
    if (together == 1 || has_strips(geometry) || ranks == 1)
        return SLABS;
    if (together * FEWEST_CHUNKS > ceil_div(n[Z], geometry->process_columns))
        return EXCHANGE;
    /* The collective of each chunk keeps a table of the ranks. */
    int64_t most_planes = ceil_div(max64(n[Y], n[Z]), geometry->process_columns);
    *planes = max64(together, ceil_div(most_planes, MOST_CHUNKS));
    return CHUNKS;
}

static Streaming streaming_for(const Spec *spec, const Geometry *geometry, EngineChoice engine) {
    /* In place of streaming, the vector engine can prefetch what it overwrites. With AVX2 on Zen 3
     * that measured faster but for long complex rows, and with AVX-512 on Ice Lake slower. */
    Line x = geometry->lines[X];
    bool prefetches = engine.kind == ENGINE_VECTOR && vectors_serve(spec, X) &&
                      engine.vector_bits < 512 && (x.halved || x.length < LONG_ROW);
    /* A transpose of small elements was up to a third faster without, and slower at no size. */
    bool only_shuffles = element_bytes(geometry->element) < CACHE_LINE;
    for (int axis = 0; axis < AXES; axis++)
        only_shuffles &= geometry->lines[axis].kind == UNTOUCHED;
    int64_t share = spectrum_bytes(geometry) / spec->ranks / spec->given.threads;
    bool stays_in_cache = share <= CACHED_BYTES;
    if (given_or(spec->given.stream, !prefetches && !stays_in_cache && !only_shuffles))
        return STREAM_ALL;
    if (!stays_in_cache || prefetches || share <= QUICK_TO_CLAIM)
        return STREAM_NONE;
    /* Memory is nearer than the cache of another group of cores. */
    bool stores_planes = spec->shares_one_memory && spec->ranks > 1 && !has_strips(geometry) &&
                         spec->given.algorithm != EXCHANGE;
    return stores_planes && share >= SLOW_TO_CLAIM ? STREAM_TO_LANDING : STREAM_TO_PEERS;
}

Choices choices_for(const Spec *spec) {
    const Settings *given = &spec->given;
    Geometry geometry = geometry_of(spec);
    int64_t planes = given_or(given->planes, 0);
    Algorithm algorithm = asked_algorithm(given);
    if (leaves_messages_open(spec))
        algorithm = algorithm_for(&geometry, &planes);
    bool aggregate = asks_to_aggregate(given);
    if (given->aggregate == UNSET && spec->has_full_nodes && leaves_messages_open(spec) &&
        algorithm != SLABS) {
        aggregate = true;
        algorithm = SLABS;
        planes = 0;
    }
    bool signals = given->sync == UNSET ? !aggregate && signals_are_cheap(&geometry, spec->ranks)
                                        : given->sync == SYNC_SIGNAL;
    EngineChoice engine = engine_for(spec);
    CpuSettings cpu = {.choice = engine,
                       .threads = (int)given->threads,
                       .may_compute_ahead = given->overlap,
                       .estimates = given->effort == EFFORT_ESTIMATE};
    return (Choices){
        .plan = {.geometry = geometry,
                 .own_arrays = has_own_arrays(given) && !has_separate_own_arrays(spec),
                 .algorithm = algorithm,
                 /* Padding would take aggregation past its one more array. */
                 .pad = given_or(given->pad, aggregate ? 0 : AUTOMATIC_PAD),
                 .pads_short_rows = spec->shares_one_memory && !has_own_arrays(given),
                 .message_rows = given_or(given->batch, algorithms[algorithm].message_rows),
                 .window = given_or(given->window, 0),
                 .chunk_units = planes,
                 .units_in_hand = units_in_hand(cpu),
                 .pipeline = given->pipeline,
                 .aggregate = aggregate,
                 .signals = signals || given->direct != OFF},
        /* Polling would move the peers' messages during computing, which no overlap rules out. */
        .send = {.direct = given->direct == ON,
                 .overlap = given->overlap,
                 .signals = signals,
                 .streaming = streaming_for(spec, &geometry, engine),
                 .poll = given_or(given->poll, given->overlap && !has_progress_thread(given)
                                                   ? algorithms[algorithm].poll
                                                   : 0)},
        .engine = cpu,
    };
}
