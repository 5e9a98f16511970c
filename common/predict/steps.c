/* plan-steps: for each line of settings that it reads, prints a line of JSON with the steps of the
 * inverse transform on rank 0, which is the busiest. `ftbench model` reads its plans from here. */
#include "plan/schedule.h"
#include "predict/question.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double levels_of(Line line) {
    return line.length ? log2((double)line.length) : 0;
}

/* The rows that an aggregating rank stores into its neighbours are no messages. */
static Sending aggregated(Sending remote, const Reshape *reshape, Nodes sharers) {
    Schedule schedule;
    if (!schedule_create(&schedule, reshape, 0, sharers))
        abort();
    remote.messages_out = 0;
    for (int i = 0; i < schedule.load_out_count; i++)
        remote.messages_out += schedule.loads_out[i].bytes > 0;
    remote.chunks = schedule.chunks;
    schedule_free(&schedule);
    return remote;
}

static void print_traffic(const Plan *plan, int index, Nodes nodes) {
    const Step *step = &plan->steps[INVERSE][index];
    const Reshape *reshape = &step->reshape;
    int64_t planes =
        unit_count(&step->slicing, tiling_box(&step->slicing.tiling, reshape->grid, 0));
    Sending remote = plan_sending(plan, INVERSE, index, 0, nodes);
    Sending sending = reshape->layout.aggregated ? aggregated(remote, reshape, nodes)
                      : plan->settings.aggregate
                          ? remote
                          : plan_sending(plan, INVERSE, index, 0, (Nodes){0});
    if (algorithms[plan->settings.algorithm].in_parts) /* each part travels as a message does */
        sending.messages_out *= planes;
    printf(",\"traffic\":{\"messages\":%" PRId64 ",\"bytes\":%" PRId64 ",\"remote_bytes\":%" PRId64
           ",\"planes\":%" PRId64 ",\"peers\":%" PRId64 ",\"chunks\":%" PRId64 "}",
           sending.messages_out, sending.bytes_out, remote.bytes_out, planes, sending.peers,
           sending.chunks);
}

static void print_step(const Plan *plan, int index, Nodes nodes) {
    const Step *step = &plan->steps[INVERSE][index];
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
