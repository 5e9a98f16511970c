/* From a request to the settings that it stands for, and back to flags. */
#include "ft/request.h"

#include <inttypes.h>

/* Over sockets a poll is a system call, and sends an acknowledgement: too dear for every few rows.
 */
enum { DEFAULT_POLL = 4, PENCILS_POLL = 128, SCRATCH_BATCH = 32 };

const char *algorithm_name(Algorithm algorithm) {
    static const char *const names[] = {"exchange", "slabs", "pencils"};
    return names[algorithm];
}

static EngineChoice engine_for(const Request *request) {
    const int64_t *n = request->grid.n;
    bool useful = vector_engine_serves(n[X], true) || vector_engine_serves(n[Y], false) ||
                  vector_engine_serves(n[Z], false);
    if (request->engine == ENGINE_FFTW || !useful)
        return (EngineChoice){ENGINE_FFTW, 0};
    return (EngineChoice){ENGINE_VECTOR, request->vector_width == UNSET
                                             ? widest_vector_bits()
                                             : 128 << request->vector_width};
}

static int64_t given_or(int64_t value, int64_t otherwise) {
    return value == UNSET ? otherwise : value;
}

Variant request_variant(const Request *request, int ranks) {
    bool open = request->algorithm == UNSET || request->algorithm == AUTOMATIC_ALGORITHM;
    Algorithm algorithm = open ? SLABS : (Algorithm)request->algorithm;
    /* On disk, whole slabs would scatter the reads, and pencils the writes. */
    int64_t default_batch = algorithm == PENCILS                     ? 1
                            : request->scratch && algorithm == SLABS ? SCRATCH_BATCH
                                                                     : WHOLE_SHARE;
    Layout layout = {request->element_bytes, given_or(request->pad, AUTOMATIC_PAD),
                     given_or(request->batch, default_batch)};
    /* Polling would move the peers' messages during computing, which --overlap off rules out. */
    int64_t default_poll = !request->overlap || algorithm == EXCHANGE ? 0
                           : algorithm == PENCILS                     ? PENCILS_POLL
                                                                      : DEFAULT_POLL;
    EngineChoice engine = engine_for(request);
    /* The vector engine can prefetch what it overwrites instead. That measured faster with AVX2 on
     * Zen 3, and slower with AVX-512 on Ice Lake. */
    bool by_vector = engine.kind == ENGINE_VECTOR && vector_engine_serves(request->grid.n[X], true);
    bool stream = given_or(request->stream, !by_vector || engine.vector_bits == 512);
    int rows = request->process_rows == UNSET ? choose_process_rows(request->grid, ranks)
                                              : request->process_rows;
    return (Variant){
        {request->grid, rows, ranks / rows, algorithm, layout, given_or(request->window, 0)},
        {request->direct, request->overlap, stream, given_or(request->poll, default_poll)},
        engine,
    };
}

Text variant_flags(Variant variant) {
    PlanSettings settings = plan_create(variant.plan, 0).settings;
    Text flags = {0};
    text_add(&flags, "--algorithm %s --poll %" PRId64 " --window %" PRId64,
             algorithm_name(settings.algorithm), variant.send.poll, settings.window);
    text_add(&flags, " --stream %s --procs %dx%d", variant.send.stream ? "on" : "off",
             settings.process_rows, settings.process_columns);
    if (settings.layout.batch != (settings.algorithm == PENCILS ? 1 : WHOLE_SHARE))
        text_add(&flags, " --batch %" PRId64, settings.layout.batch);
    if (settings.layout.pad != AUTOMATIC_PAD)
        text_add(&flags, " --pad %" PRId64, settings.layout.pad);
    return flags;
}
