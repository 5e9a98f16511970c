#include "options/spec.h"

#include "base/words.h"
#include "device/device.h"
#include "engine/choice.h"
#include "execute/delivery.h"
#include "machine/threads.h"

#include <inttypes.h>
#include <limits.h>

/* With the limit on padding, it keeps byte counts inside 63 bits. */
#define MOST_ELEMENTS (INT64_C(1) << 44)

static bool read_sizes(Grid *grid, const int64_t *n, Error *error) {
    if (!n)
        return fail(error, FTB_BAD_ARGUMENT, "the sizes are a null pointer");
    bool valid = true;
    for (int axis = 0; axis < AXES; axis++) {
        grid->n[axis] = n[axis];
        valid &= n[axis] >= 1 && n[axis] <= INT_MAX;
    }
    return (valid && n[X] * n[Y] <= MOST_ELEMENTS / n[Z]) ||
           fail(error, FTB_BAD_SIZE, "the grid is %" PRId64 "x%" PRId64 "x%" PRId64 ", but %s",
                n[X], n[Y], n[Z], ftb_status_text(FTB_BAD_SIZE));
}

static bool check_components(const Spec *spec, Error *error) {
    const int64_t *n = spec->grid.n;
    int64_t components = spec->given.components;
    return (max64(n[X], max64(n[Y], n[Z])) <= INT_MAX / components &&
            grid_elements(spec->grid) <= MOST_ELEMENTS / components) ||
           fail(error, FTB_BAD_SIZE,
                "with %" PRId64
                " `components`, an axis has over 2^31 - 1 values, or the grid over 2^44",
                components);
}

static bool read_process_grid(Spec *spec, Error *error) {
    const char *text = spec->given.procs;
    int64_t sides[2] = {1, spec->ranks ? spec->ranks : 1};
    if (text && !(read_product(text, 2, sides) && sides[0] * sides[1] <= MOST_PLANNED_RANKS))
        return fail(error, FTB_BAD_OPTION,
                    "`procs` takes two sizes, as in 4x8, of up to %d ranks in all, not '%s'",
                    MOST_PLANNED_RANKS, text);
    int needed = (int)(sides[0] * sides[1]);
    if (spec->ranks && spec->ranks != needed)
        return fail(error, FTB_BAD_OPTION,
                    "`procs` %s needs %d ranks, and there are %d; change one", text, needed,
                    spec->ranks);
    spec->ranks = spec->fullest = needed;
    spec->process_rows = text ? (int)sides[0] : UNSET;
    return true;
}

Algorithm asked_algorithm(const Settings *given) {
    if (given->algorithm != UNSET && given->algorithm != AUTOMATIC_ALGORITHM)
        return (Algorithm)given->algorithm;
    return given->planes == UNSET ? SLABS : CHUNKS;
}

/* The tool leaves out the corners of a sweep whose refusal ends in "keep one". */
bool check_combination(const Settings *given, const TransportTable *transport, Error *error) {
    DeliveryRequest request = {.algorithm = asked_algorithm(given),
                               .has_batch = given->batch != UNSET,
                               .has_planes = given->planes != UNSET,
                               .overlap = given->overlap,
                               .aggregate = asks_to_aggregate(given),
                               .needs_overlap = given->pipeline              ? "`pipeline` on"
                                                : has_progress_thread(given) ? "`progress` thread"
                                                                             : NULL,
                               .transport = transport};
    if (request.has_planes && request.has_batch)
        return fail(error, FTB_BAD_OPTION,
                    "`planes` and `batch` belong to different algorithms; keep one");
    if (!delivery_for(request.algorithm)->serves(&request, error))
        return false;
    if (request.needs_overlap && !given->overlap)
        return fail(error, FTB_BAD_OPTION, "%s does not go with `overlap` off; keep one",
                    request.needs_overlap);
    if (has_progress_thread(given) && given->poll > 0)
        return fail(error, FTB_BAD_OPTION, "`progress` thread takes the place of `poll`; keep one");
    if (given->tune_seconds != UNSET && given->algorithm != AUTOMATIC_ALGORITHM)
        return fail(error, FTB_BAD_OPTION, "`tune_seconds` goes with `algorithm` auto");
    if (given->vector_width != UNSET && given->engine == ENGINE_FFTW)
        return fail(error, FTB_BAD_OPTION, "`vector_width` goes with `engine` vector");
    return true;
}

static bool read_device(Spec *spec, Error *error) {
    const Settings *given = &spec->given;
    const char *needs_device = given->device_memory       ? "`device_memory`"
                               : given->device_index      ? "`device_index`"
                               : has_device_arrays(given) ? "`arrays` device"
                               : given->input_kernel      ? "`input_kernel`"
                                                          : NULL;
    if (!has_device(given))
        return !needs_device ||
               fail(error, FTB_BAD_OPTION, "%s goes with `device` opencl or cuda", needs_device);
    const char *needs_cpu = given->engine != UNSET         ? "engine"
                            : given->vector_width != UNSET ? "vector_width"
                            : given->threads > 1           ? "threads"
                                                           : NULL;
    if (needs_cpu)
        return fail(error, FTB_BAD_OPTION,
                    "`%s` is for the CPU, and does not go with `device`; keep one", needs_cpu);
    const char *end = given->device_memory;
    if (end && (!read_size(&end, &spec->device_bytes) || *end))
        return fail(error, FTB_BAD_OPTION,
                    "`device_memory` takes a whole size up to 1 TiB, as in 512MiB or 8GB, not '%s'",
                    given->device_memory);
    return check_device_indices(given->device_index, "`device_index`", error);
}

static bool check_capabilities(const Settings *given, Error *error) {
    if (given->vector_width != UNSET && 128 << given->vector_width > widest_vector_bits())
        return fail(error, FTB_UNSUPPORTED,
                    "this CPU's vectors have at most %d bits; lower `vector_width`",
                    widest_vector_bits());
    if (given->threads > 1 && !threads_are_built())
        return fail(error, FTB_UNSUPPORTED,
                    "`threads` needs a compiler with OpenMP; see make info");
    if (given->precision == PRECISION_SINGLE && !has_device(given) && !single_precision_is_built())
        return fail(error, FTB_UNSUPPORTED,
                    "`precision` single needs FFTW's libfftw3f; see make info");
    return true;
}

static bool check_layouts(const Spec *spec, Error *error) {
    const Settings *given = &spec->given;
    bool has_boxes = spec->has_box[FIELD] || spec->has_box[SPECTRUM];
    const char *needs_cpu = has_boxes                      ? "ftb_options_set_boxes"
                            : is_natural(given)            ? "`order` natural"
                            : given->components > 1        ? "`components`"
                            : given->modes                 ? "`modes`"
                            : has_other_lines(&spec->axes) ? "`kinds` other than dft"
                                                           : NULL;
    if (needs_cpu && has_device(given))
        return fail(error, FTB_UNSUPPORTED,
                    "%s works on the CPU only, and does not go with `device`; keep one", needs_cpu);
    return !has_boxes || !has_own_arrays(given) ||
           fail(error, FTB_BAD_OPTION,
                "ftb_options_set_boxes is about your arrays, and does not go with `layout` own; "
                "keep one");
}

bool spec_read(Spec *spec, const int64_t sizes[3], int ranks, const ftb_options *options,
               Error *error) {
    *spec = (Spec){.given = settings_of(options), .ranks = ranks, .device_bytes = INT64_MAX};
    spec->node_ranks = (int)given_or(spec->given.node_size, 0);
    if (options && options->spoiled.status != FTB_OK)
        return fail(error, options->spoiled.status, "%s", options->spoiled.message);
    for (Side side = FIELD; options && side < SIDES; side++) {
        spec->has_box[side] = options->has_box[side];
        spec->given_boxes[side] = options->boxes[side];
    }
    if (ranks < 0 || ranks > MOST_PLANNED_RANKS)
        return fail(error, FTB_BAD_ARGUMENT, "a plan has from 1 to %d ranks, not %d",
                    MOST_PLANNED_RANKS, ranks);
    return read_sizes(&spec->grid, sizes, error) && check_components(spec, error) &&
           read_process_grid(spec, error) && check_combination(&spec->given, NULL, error) &&
           read_device(spec, error) && axes_read(&spec->axes, spec->grid, &spec->given, error) &&
           check_layouts(spec, error) && check_capabilities(&spec->given, error);
}
