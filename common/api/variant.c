#include "api/variant.h"

static bool vectors_serve(const Spec *spec, Axis axis) {
    Line line = spec->axes.lines[axis];
    return vector_engine_serves((FftShape){
        .length = line.length, .width = axis != X, .real = line.real, .kind = line.kind});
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
    int64_t bytes = grid_elements(grid_on(geometry, SPECTRUM)) * geometry->element_bytes;
    return bytes / ranks / ranks >= 4 * MIB;
}

static Geometry geometry_of(const Spec *spec) {
    const Line *lines = spec->axes.lines;
    Geometry geometry = {.lines = {lines[X], lines[Y], lines[Z]},
                         .element_bytes = spec->axes.element_bytes[SPECTRUM],
                         .boxes = {spec->boxes[FIELD], spec->boxes[SPECTRUM]},
                         .natural = is_natural(&spec->given),
                         .flat = spec->axes.flat,
                         .process_rows = spec->process_rows};
    if (spec->process_rows == UNSET)
        geometry.process_rows =
            geometry.flat ? spec->ranks
                          : choose_process_rows(grid_on(&geometry, SPECTRUM), spec->ranks);
    geometry.process_columns = spec->ranks / geometry.process_rows;
    return geometry;
}

Variant variant_of(const Spec *spec) {
    const Settings *given = &spec->given;
    Algorithm open = given->planes == UNSET ? SLABS : CHUNKS;
    Algorithm algorithm =
        given->algorithm == UNSET || spec_is_tuned(spec) ? open : (Algorithm)given->algorithm;
    Geometry geometry = geometry_of(spec);
    bool signals = given->sync == UNSET ? signals_are_cheap(&geometry, spec->ranks)
                                        : given->sync == CHOICE(sync, "signal");
    EngineChoice engine = engine_for(spec);
    /* In place of streaming, the vector engine can prefetch what it overwrites. That measured
     * faster with AVX2 on Zen 3, and slower with AVX-512 on Ice Lake. */
    bool prefetches =
        engine.kind == ENGINE_VECTOR && vectors_serve(spec, X) && engine.vector_bits < 512;
    return (Variant){
        .plan = {.geometry = geometry,
                 .own_arrays = has_own_arrays(given),
                 .algorithm = algorithm,
                 .pad = given_or(given->pad, AUTOMATIC_PAD),
                 .batch = given_or(given->batch, algorithms[algorithm].batch),
                 .window = given_or(given->window, 0),
                 .planes = given_or(given->planes, 0),
                 .pipeline = given->pipeline,
                 .signals = signals},
        /* Polling would move the peers' messages during computing, which no overlap rules out. */
        .send = {.direct = given->direct,
                 .overlap = given->overlap,
                 .signals = signals,
                 .stream = given_or(given->stream, !prefetches),
                 .poll = given_or(given->poll, given->overlap && !has_progress_thread(given)
                                                   ? algorithms[algorithm].poll
                                                   : 0)},
        .engine = {.choice = engine,
                   .element_bytes = 2 * (int)(is_double(given) ? sizeof(double) : sizeof(float)),
                   .threads = (int)given->threads},
    };
}
