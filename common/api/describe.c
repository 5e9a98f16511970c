/* What callers can ask about a plan. */
#include "api/on_device.h"
#include "api/placement.h"
#include "engine/wisdom.h"

static void describe_options(ftb_info *info, const Variant *variant, const Plan *plan) {
    const PlanSettings *settings = &plan->settings;
    info->algorithm = algorithms[settings->algorithm].name;
    info->engine = variant->engine.choice.kind == ENGINE_FFTW ? "fftw" : "vector";
    info->process_rows = settings->geometry.process_rows;
    info->process_columns = settings->geometry.process_columns;
    info->aggregated_reshapes = aggregated_reshapes(plan, FORWARD);
    info->aggregate = info->aggregated_reshapes || aggregated_reshapes(plan, INVERSE);
    /* Without leaders, all that is left of aggregation is the stores into neighbours. */
    info->direct = variant->send.direct || (settings->aggregate && !info->aggregate);
    info->overlap = variant->send.overlap;
    info->pipeline = settings->pipeline;
    info->signals = variant->send.signals;
    info->planes = settings->planes;
    info->stream = variant->send.stream;
    info->threads = variant->engine.threads;
    info->vector_width = variant->engine.choice.vector_bits;
    info->element_bytes = variant->engine.element_bytes;
    info->batch = settings->batch == WHOLE_SHARE ? 0 : settings->batch;
    info->pad = settings->pad;
    info->poll = variant->send.poll;
    info->window = settings->window;
}

static void describe_steps(ftb_info *info, const Plan *plan) {
    info->steps = plan->step_count;
    info->passes = (int)min64(plan->step_count, COUNT_OF(info->flops[0]));
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i < plan->step_count; i++) {
            int pass = i + 1 == plan->step_count ? info->passes - 1 : i > 0;
            info->flops[direction][pass] += step_flops(&plan->steps[direction][i]);
        }
}

void describe(ftb_info *info, const Spec *asked, const Spec *chosen) {
    Variant variant = variant_of(chosen);
    Plan plan = plan_for(chosen);
    describe_options(info, &variant, &plan);
    info->progress_thread = has_progress_thread(&asked->given);
    info->tuned = spec_is_tuned(asked);
    info->node_size = given_or(asked->given.node_size, 0);
    info->tune_budget = info->tuned ? given_or(asked->given.tune_seconds, DEFAULT_TUNE_SECONDS) : 0;
    info->messages = plan.messages;
    info->largest_message = plan.largest_message;
    Footprint footprint = footprint_of(asked);
    info->shared_bytes = footprint.segment_bytes;
    info->memory_bytes = footprint.memory_bytes;
    info->array_bytes = plan_arrays_bytes(&plan);
    describe_steps(info, &plan);
    info->fft_library = fftw_library_version();
    if (has_device(&chosen->given))
        describe_device(info, chosen);
}

void describe_traffic(ftb_info *info, const Plan *plan, Traffic busiest) {
    info->messages_between_nodes = busiest.between_nodes;
    if (plan->settings.aggregate) {
        info->messages = busiest.loads;
        info->largest_message = busiest.largest_load;
    }
}

/* As ftb_plan_mpi would settle it on nodes of so many ranks, of which the last may have fewer. */
static Spec on_nodes_of(const Spec *spec, int64_t node_size, bool stores) {
    Spec placed = *spec;
    int fullest = (int)min64(node_size, spec->ranks);
    settle_placement(&placed, (Placing){.fullest = fullest,
                                        .node_ranks = spec->ranks % fullest ? 0 : fullest,
                                        .can_store = stores,
                                        .stores_by_default = stores});
    return placed;
}

static bool plans_alike(const Spec *a, const Spec *b) {
    PlanSettings one = variant_of(a).plan;
    PlanSettings other = variant_of(b).plan;
    return one.geometry.process_rows == other.geometry.process_rows &&
           one.algorithm == other.algorithm && one.aggregate == other.aggregate &&
           one.signals == other.signals &&
           (!spec_is_tuned(a) || a->has_full_nodes == b->has_full_nodes);
}

/* Of the plans that are alike, the one on the fullest nodes has the largest tables. */
static void cover_node_sizes(ftb_info *info, const Spec *spec, Range sizes, bool stores) {
    int64_t largest = sizes.start + sizes.count - 1;
    Spec last = {0};
    for (int64_t size = largest; size >= sizes.start; size--) {
        /* One of the first two stands for all that leave a node partly empty. */
        if (spec->ranks % size && size < largest - 1)
            continue;
        Spec placed = on_nodes_of(spec, size, stores);
        if (size < largest && plans_alike(&placed, &last))
            continue;
        Footprint footprint = footprint_of(&placed);
        info->shared_bytes = max64(info->shared_bytes, footprint.segment_bytes);
        info->memory_bytes = max64(info->memory_bytes, footprint.memory_bytes);
        last = placed;
    }
}

/* Callers size their memory by the description, and may use it with a transport that stores into
 * no neighbour. Unless they name the nodes, those may have any size too. */
static void cover_placements(ftb_info *info, const Spec *spec, int64_t named) {
    enum { MOST_NODE_RANKS = 1024 };
    Range sizes = named ? (Range){named, 1} : (Range){1, min64(spec->ranks, MOST_NODE_RANKS)};
    cover_node_sizes(info, spec, sizes, true);
    cover_node_sizes(info, spec, sizes, false);
}

static void describe_ahead(ftb_info *info, const Spec *spec, bool has_memory) {
    int64_t named = given_or(spec->given.node_size, 0);
    Spec placed = on_nodes_of(spec, named ? named : spec->ranks, !has_memory);
    *info = (ftb_info){0};
    describe(info, &placed, &placed);
    cover_placements(info, spec, named);
    Plan plan = plan_for(&placed);
    if (named || plan.settings.aggregate)
        describe_traffic(info, &plan, busiest_traffic(&plan, (int)max64(1, named)));
    if (!named)
        info->messages_between_nodes = -1;
}

ftb_status ftb_describe(ftb_info *info, const int64_t sizes[3], int ranks, ftb_options *options) {
    Error error = {0};
    Spec spec;
    if (!info) {
        fail(&error, FTB_BAD_ARGUMENT, "the place for the description is a null pointer");
    } else if (options && (options->has_box[FIELD] || options->has_box[SPECTRUM])) {
        fail(&error, FTB_UNSUPPORTED,
             "with your own boxes, a plan depends on those of all ranks; make it, and ask "
             "ftb_plan_info");
    } else if (spec_read(&spec, sizes, ranks, options, &error)) {
        describe_ahead(info, &spec, options && options->memory);
        if (ranks || spec.given.procs)
            check_device_memory(&spec, &error);
    }
    return options_report(options, &error);
}

const ftb_info *ftb_plan_info(const ftb_plan *plan) {
    return plan ? &plan->info : NULL;
}

const char *ftb_plan_error(const ftb_plan *plan) {
    if (plan && plan->error.status == FTB_OK && plan->device)
        return plan->device->error.message;
    return plan ? plan->error.message : "";
}
