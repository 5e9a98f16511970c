/* plan-steps: for each line of settings that it reads, prints a line of JSON with the steps of the
 * inverse transform on rank 0, which is the busiest. `ftbench model` reads its plans from here. */
#include "plan/traffic.h"
#include "predict/question.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double levels_of(Line line) {
    return line.length ? log2((double)line.length) : 0;
}

/* An aggregating rank stores into its neighbours, so only the other nodes get messages from it. */
static void print_traffic(const Plan *plan, int index, Nodes nodes) {
    const Reshape *reshape = &plan->reshapes[reshape_index(plan, INVERSE, index)];
    const Buffers *buffers = &plan->buffers[reshape_index(plan, INVERSE, index)];
    Schedule schedule;
    if (!schedule_outline(&schedule, reshape, 0, nodes))
        abort();
    Traffic remote = traffic_of(&schedule, &nodes);
    Traffic sent = plan->settings.aggregate ? remote : traffic_of(&schedule, &(Nodes){0});
    int64_t parts = traits_of(reshape)->in_parts ? schedule.chunks : 1;
    sent.messages *= parts; /* each part travels as a message does */
    int64_t window = buffers->count * buffers->slots * parts;
    bool has_chunks = reshape->layout.aggregated || reshape->layout.algorithm == CHUNKS;
    printf(",\"traffic\":{\"messages\":%" PRId64 ",\"bytes\":%" PRId64 ",\"remote_bytes\":%" PRId64
           ",\"planes\":%" PRId64 ",\"peers\":%" PRId64 ",\"chunks\":%" PRId64
           ",\"window\":%" PRId64 ",\"poll\":%" PRId64 "}",
           sent.messages, sent.bytes, remote.bytes, unit_count(&reshape->from, schedule.sent),
           sent.targets, has_chunks ? schedule.chunks : 0, window,
           (int64_t)traits_of(reshape)->poll);
    schedule_free(&schedule);
}

static void print_step(const Plan *plan, int index, Nodes nodes) {
    const Step *step = step_at(plan, INVERSE, index);
    Box box = tiling_box(&step->slicing.tiling, step->data[SPECTRUM].grid, 0);
    printf("%c{\"elements\":%" PRId64 ",\"levels\":%.17g,\"fused\":%s", index ? ',' : '[',
           box_volume(box), levels_of(step->row_line) + levels_of(step->column_line),
           step->row_line.length && step->column_line.length ? "true" : "false");
    if (index + 1 < plan->step_count)
        print_traffic(plan, index, nodes);
    printf("}");
}

int main(void) {
    char *line = NULL;
    Error error = {0};
    Question question;
    Plan plan;
    for (size_t room = 0;
         getline(&line, &room, stdin) > 0 && question_read(&question, &plan, line, &error);) {
        for (int i = 0; i < plan.step_count; i++)
            print_step(&plan, i, (Nodes){.size = (int)question.node_size});
        puts("]");
    }
    free(line);
    if (error.status != FTB_OK)
        fprintf(stderr, "%s\n", error.message);
    return error.status != FTB_OK;
}
