#include "api/variant.h"

static bool vectors_serve_rows(const Spec *spec) {
    return vector_engine_serves((FftShape){.length = spec->grid.n[X], .real = spec->given.type});
}

static EngineChoice engine_for(const Spec *spec) {
    bool useful = vectors_serve_rows(spec);
    for (int axis = Y; axis < AXES; axis++)
        useful |= vector_engine_serves((FftShape){.length = spec->grid.n[axis], .width = 1});
    if (spec->given.engine == ENGINE_FFTW || spec->given.device || !useful)
        return (EngineChoice){.kind = ENGINE_FFTW};
    int width = spec->given.vector_width;
    return (EngineChoice){.kind = ENGINE_VECTOR,
                          .vector_bits = width == UNSET ? widest_vector_bits() : 128 << width};
}

/* A barrier takes log P messages, and signals two for each peer. Those count for nothing beside
 * this much data for each peer. */
static bool signals_are_cheap(const Spec *spec, int element_bytes) {
    int64_t bytes = grid_elements(complex_grid(spec->grid, spec->given.type)) * element_bytes;
    return bytes / spec->ranks / spec->ranks >= 4 * MIB;
}

Variant variant_of(const Spec *spec) {
    const Settings *given = &spec->given;
    Algorithm open = given->planes == UNSET ? SLABS : CHUNKS;
    Algorithm algorithm =
        given->algorithm == UNSET || spec_is_tuned(spec) ? open : (Algorithm)given->algorithm;
    int element_bytes = 2 * (int)(given->precision ? sizeof(double) : sizeof(float));
    int rows = spec->process_rows == UNSET
                   ? choose_process_rows(complex_grid(spec->grid, given->type), spec->ranks)
                   : spec->process_rows;
    bool signals = given_or(given->sync, signals_are_cheap(spec, element_bytes));
    EngineChoice engine = engine_for(spec);
    /* In place of streaming, the vector engine can prefetch what it overwrites. That measured
     * faster with AVX2 on Zen 3, and slower with AVX-512 on Ice Lake. */
    bool prefetches =
        engine.kind == ENGINE_VECTOR && vectors_serve_rows(spec) && engine.vector_bits < 512;
    return (Variant){
        .plan = {.grid = spec->grid,
                 .real = given->type,
                 .own_arrays = given->layout,
                 .process_rows = rows,
                 .process_columns = spec->ranks / rows,
                 .algorithm = algorithm,
                 .layout = {.element_bytes = element_bytes,
                            .pad = given_or(given->pad, AUTOMATIC_PAD),
                            .batch = given_or(given->batch, algorithms[algorithm].batch)},
                 .window = given_or(given->window, 0),
                 .planes = given_or(given->planes, 0),
                 .pipeline = given->pipeline,
                 .signals = signals},
        /* Polling would move the peers' messages during computing, which no overlap rules out. */
        .send = {.direct = given->direct,
                 .overlap = given->overlap,
                 .signals = signals,
                 .stream = given_or(given->stream, !prefetches),
                 .poll =
                     given_or(given->poll,
                              given->overlap && !given->progress ? algorithms[algorithm].poll : 0)},
        .engine = {.choice = engine,
                   .element_bytes = element_bytes,
                   .threads = (int)given->threads},
    };
}
