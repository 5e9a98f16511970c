#include "api/describe.h"

#include "api/on_device.h"
#include "engine/wisdom.h"
#include "plan/segment.h"

#include <math.h>

static int aggregated_reshapes(const Plan *plan, Direction direction) {
    int count = 0;
    for (int i = 0; i + 1 < plan->step_count; i++)
        count += plan->reshapes[reshape_index(plan, direction, i)].layout.aggregated;
    return count;
}

static void describe_options(ftb_info *info, const Choices *choices, const Plan *plan) {
    const PlanSettings *settings = &plan->settings;
    info->algorithm = algorithms[settings->algorithm].name;
    info->engine = choices->engine.choice.kind == ENGINE_FFTW ? "fftw" : "vector";
    info->process_rows = settings->geometry.process_rows;
    info->process_columns = settings->geometry.process_columns;
    info->aggregated_reshapes = aggregated_reshapes(plan, FORWARD);
    info->aggregate = info->aggregated_reshapes || aggregated_reshapes(plan, INVERSE);
    /* Without leaders, all that is left of aggregation is the stores into neighbours. */
    info->direct = choices->send.direct || (settings->aggregate && !info->aggregate);
    info->overlap = choices->send.overlap;
    info->pipeline = settings->pipeline;
    info->signals = choices->send.signals;
    info->planes = settings->chunk_units;
    info->stream = choices->send.streaming == STREAM_ALL;
    info->threads = choices->engine.threads;
    info->vector_width = choices->engine.choice.vector_bits;
    info->element_bytes = complex_bytes(settings->geometry.element.precision);
    info->batch = settings->message_rows == WHOLE_SHARE ? 0 : settings->message_rows;
    info->pad = settings->pad;
    info->poll = choices->send.poll;
    info->window = settings->window;
}

/* Of all ranks, at 5 n log2 n for an FFT of n complex numbers. */
static double step_flops(const Step *step) {
    const Data *data = &step->data[SPECTRUM];
    double flops = 0;
    const Line lines[] = {step->row_line, step->column_line};
    for (int i = 0; i < COUNT_OF(lines); i++) {
        if (!lines[i].length)
            continue;
        Line whole = lines[i];
        whole.modes = whole.length;
        double count = (double)grid_elements(data->grid) / (double)spectrum_length(lines[i]);
        flops += 5 * count * (double)spectrum_length(whole) * log2((double)whole.length);
    }
    return flops;
}

static void describe_steps(ftb_info *info, const Plan *plan) {
    info->steps = plan->step_count;
    info->passes = (int)min64(plan->step_count, COUNT_OF(info->flops[0]));
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i < plan->step_count; i++) {
            int pass = i + 1 == plan->step_count ? info->passes - 1 : i > 0;
            info->flops[direction][pass] += step_flops(step_at(plan, direction, i));
        }
}

void describe(ftb_plan *plan, const Spec *asked, const Spec *chosen) {
    ftb_info *info = &plan->info;
    Choices choices = choices_for(chosen);
    describe_options(info, &choices, &plan->executor.plan);
    info->progress_thread = has_progress_thread(&asked->given);
    info->tuned = spec_is_tuned(asked);
    info->node_size = given_or(asked->given.node_size, 0);
    info->tune_budget = info->tuned ? given_or(asked->given.tune_seconds, DEFAULT_TUNE_SECONDS) : 0;
    Footprint footprint = footprint_of(asked);
    info->shared_bytes = footprint.segment_bytes;
    info->memory_bytes = footprint.memory_bytes;
    info->array_bytes = whole_array_bytes(&plan->executor.plan);
    describe_steps(info, &plan->executor.plan);
    info->fft_library = fftw_library_version();
    if (has_device(&chosen->given))
        describe_device(info, chosen);
}

Messages messages_of(const Schedule *schedule, Nodes nodes, Nodes sharers) {
    return (Messages){traffic_of(schedule, NULL), traffic_of(schedule, &sharers),
                      traffic_of(schedule, &nodes)};
}

/* The paper counts a rank's own share among its messages. Aggregation is there to save messages, so
 * with it only the real ones count. */
void raise_message_counts(ftb_info *info, const Plan *plan, const Messages *by_reshape) {
    int64_t count = 0;
    int64_t between_nodes = 0;
    for (const Messages *one = by_reshape; one < by_reshape + plan->step_count - 1; one++) {
        const Traffic *counted = plan->settings.aggregate ? &one->sent : &one->all;
        count += counted->messages;
        between_nodes += one->remote.messages;
        info->largest_message = max64(info->largest_message, counted->largest);
    }
    info->messages = max64(info->messages, count);
    info->messages_between_nodes = max64(info->messages_between_nodes, between_nodes);
}

const ftb_info *ftb_plan_info(const ftb_plan *plan) {
    return plan ? &plan->info : NULL;
}

const char *ftb_plan_error(const ftb_plan *plan) {
    if (plan && plan->error.status == FTB_OK && plan->device)
        return plan->device->error.message;
    return plan ? plan->error.message : "";
}
