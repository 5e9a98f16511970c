/* ftb_print_plan. Sizes and axes are the caller's. */
#include "api/handle.h"
#include "base/words.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct {
    const ftb_plan *plan;
    char *buffer;
    int64_t room, length; /* the length goes on counting when the room is used up */
} Printer;

__attribute__((format(printf, 2, 3))) static void print(Printer *p, const char *format, ...) {
    int64_t left = max64(0, p->room - p->length);
    va_list arguments;
    va_start(arguments, format);
    p->length += vsnprintf(left ? p->buffer + p->length : NULL, (size_t)left, format, arguments);
    va_end(arguments);
}

static void print_count(Printer *p, int64_t count, const char *noun) {
    print(p, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static void print_line(Printer *p, Line line, Axis axis, Direction direction) {
    print(p, "%s%s along %c", line.halved ? "real " : "",
          kind_word(direction == FORWARD ? line.kind : inverse_kind(line.kind)),
          "xyz"[p->plan->axes.callers[axis]]);
}

static void print_step(Printer *p, const Step *step, int number) {
    const Line lines[] = {step->row_line, step->column_line};
    const Axis axes[] = {X, step->slicing.down};
    int printed = 0;
    print(p, "  step %d: ", number);
    for (int turn = 0; turn < COUNT_OF(lines); turn++) {
        int i = step->direction == FORWARD ? turn : 1 - turn;
        if (!lines[i].length || is_point(lines[i]))
            continue;
        print(p, "%s", printed++ ? " and " : "");
        print_line(p, lines[i], axes[i], step->direction);
    }
    int64_t counts[AXES];
    for (int axis = 0; axis < AXES; axis++)
        counts[p->plan->axes.callers[axis]] =
            step->boxes[side_before(step->direction)].on[axis].count;
    print(p, "%s, from a box of %" PRId64 "x%" PRId64 "x%" PRId64 " in ", printed ? "" : "copy",
          counts[X], counts[Y], counts[Z]);
    print_count(p, step->units, has_planes(&step->slicing) ? "plane" : "strip");
    print(p, "\n");
}

static void print_reshape(Printer *p, int index) {
    const Plan *plan = &p->plan->executor.plan;
    const Reshape *reshape = &plan->reshapes[index];
    const Buffers *buffers = &plan->buffers[index];
    const Messages *messages = &p->plan->messages[index];
    print(p, "    reshape among ");
    print_count(p, reshape->group_size, "rank");
    print(p, ", as %s%s, into landing array %d\n", reshape->layout.aggregated ? "aggregated " : "",
          traits_of(reshape)->name, buffers->array + 1);
    if (messages->sent.messages) {
        print(p, "      ");
        print_count(p, messages->sent.messages, "message");
        print(p, " of up to %s", size_text(messages->sent.largest).text);
        if (p->plan->info.messages_between_nodes >= 0)
            print(p, ", %" PRId64 " to other nodes", messages->remote.messages);
        print(p, ", from ");
        print_count(p, buffers->count, "send buffer");
        print(p, " of %s\n", size_text(buffers->bytes).text);
    }
    print(p, "      %s with no message\n",
          size_text(messages->all.bytes - messages->sent.bytes).text);
}

static void print_memory(Printer *p) {
    const Plan *plan = &p->plan->executor.plan;
    const ftb_info *info = &p->plan->info;
    print(p, "memory: %s\n  ", size_text(info->memory_bytes).text);
    print_count(p, plan->send_offset / plan->array_bytes, "landing array");
    print(p, " of %s\n  %s of send buffers and signals\n", size_text(plan->array_bytes).text,
          size_text(plan->segment_bytes - plan->send_offset).text);
    if (info->shared_bytes > plan->segment_bytes)
        print(p, "  %s more for %s\n", size_text(info->shared_bytes - plan->segment_bytes).text,
              info->tuned ? "the tuner's trials" : "other nodes or transports");
    print(p, "  %s private\n", size_text(info->memory_bytes - info->shared_bytes).text);
}

int64_t ftb_print_plan(const ftb_plan *plan, char *buffer, int64_t bytes) {
    if (!plan || bytes < 0 || (bytes && !buffer))
        return -1;
    const Plan *steps = &plan->executor.plan;
    Printer p = {.plan = plan, .room = bytes};
    p.buffer = buffer;
    print(&p, "rank %d of %d%s\n", plan->rank, plan_ranks(steps),
          plan->info.tuned && !can_run(plan) ? ", before tuning" : "");
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++) {
        print(&p, "%s\n", direction == FORWARD ? "forward" : "backward");
        for (int i = 0; i < steps->step_count; i++) {
            print_step(&p, step_at(steps, direction, i), i + 1);
            if (i + 1 < steps->step_count)
                print_reshape(&p, reshape_index(steps, direction, i));
        }
    }
    print_memory(&p);
    return p.length;
}
