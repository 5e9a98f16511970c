/* plan-steps: for each line of settings that it reads, prints a line of JSON with the steps of the
 * inverse transform on rank 0, which is the busiest. `ftbench model` reads its plans from here. */
#include "predict/question.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double levels_of(Line line) {
    return line.length ? log2((double)line.length) : 0;
}

static void print_step(const Plan *plan, int index) {
    const Step *step = &plan->steps[INVERSE][index];
    Box box = tiling_box(&step->slicing.tiling, step->data[SPECTRUM].grid, 0);
    printf("%c{\"elements\":%" PRId64 ",\"levels\":%.17g,\"fused\":%s", index ? ',' : '[',
           box_volume(box), levels_of(step->row_line) + levels_of(step->column_line),
           step->row_line.length && step->column_line.length ? "true" : "false");
    if (index + 1 < plan->step_count) {
        Sending sending = plan_sending(plan, &step->reshape, 0);
        printf(",\"traffic\":{\"messages\":%" PRId64 ",\"bytes\":%" PRId64 ",\"planes\":%" PRId64
               ",\"peers\":%" PRId64 ",\"chunks\":%" PRId64 "}",
               sending.messages_out, sending.bytes_out, unit_count(&step->slicing, box),
               sending.peers, sending.chunks);
    }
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
            print_step(&plan, i);
        puts("]");
    }
    free(line);
    if (error.status != FTB_OK)
        fprintf(stderr, "%s\n", error.message);
    return error.status != FTB_OK;
}
