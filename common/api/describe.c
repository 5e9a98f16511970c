/* What callers can ask about a plan. */
#include "api/on_device.h"
#include "engine/wisdom.h"

static void describe_options(ftb_info *info, const Variant *variant, const Plan *plan) {
    const PlanSettings *settings = &plan->settings;
    info->algorithm = algorithms[settings->algorithm].name;
    info->engine = variant->engine.choice.kind == ENGINE_FFTW ? "fftw" : "vector";
    info->process_rows = settings->geometry.process_rows;
    info->process_columns = settings->geometry.process_columns;
    info->direct = variant->send.direct;
    info->overlap = variant->send.overlap;
    info->pipeline = settings->pipeline;
    info->signals = variant->send.signals;
    info->aggregate = settings->aggregate;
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

void describe_traffic(ftb_info *info, Traffic busiest) {
    info->messages_between_nodes = busiest.between_nodes;
    if (info->aggregate) {
        info->messages = busiest.loads;
        info->largest_message = busiest.largest_load;
    }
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
        *info = (ftb_info){0};
        describe(info, &spec, &spec);
        Plan plan = plan_for(&spec);
        if (spec.node_ranks || info->aggregate)
            describe_traffic(info, busiest_traffic(&plan, (int)max64(1, spec.node_ranks)));
        if (!spec.node_ranks)
            info->messages_between_nodes = -1;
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
