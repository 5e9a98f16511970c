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

static void print_line(Printer *p, Line line, Axis axis) {
    const char *word = LINE_KIND_WORDS;
    for (LineKind kind = 0; kind < line.kind; kind++)
        word = strchr(word, '|') + 1;
    print(p, "%s%.*s along %c", line.real ? "real " : "", (int)strcspn(word, "|"), word,
          "xyz"[p->plan->axes.callers[axis]]);
}

static void print_step(Printer *p, const Step *step, int number) {
    int64_t counts[AXES];
    for (int axis = 0; axis < AXES; axis++)
        counts[p->plan->axes.callers[axis]] =
            step->boxes[side_before(step->direction)].on[axis].count;
    print(p, "  step %d: %s", number, has_lines(step) ? "" : "copy");
    if (step->row_line.length)
        print_line(p, step->row_line, X);
    if (step->row_line.length && step->column_line.length)
        print(p, " and ");
    if (step->column_line.length)
        print_line(p, step->column_line, step->slicing.down);
    print(p, ", on %" PRId64 "x%" PRId64 "x%" PRId64 " in ", counts[X], counts[Y], counts[Z]);
    print_count(p, step->units, has_planes(&step->slicing) ? "plane" : "strip");
    print(p, "\n");
}

static void print_reshape(Printer *p, int index) {
    const Plan *plan = &p->plan->executor.plan;
    const Reshape *reshape = &plan->reshapes[index];
    const Buffers *buffers = &plan->buffers[index];
    Messages messages = p->plan->messages[index];
    print(p, "    reshape among ");
    print_count(p, reshape->group_size, "rank");
    print(p, ", as %s%s: ", reshape->layout.aggregated ? "aggregated " : "",
          traits_of(reshape)->name);
    print_count(p, messages.count, "message");
    if (messages.count)
        print(p, " of up to %s", size_text(messages.largest).text);
    if (messages.count && messages.between_nodes >= 0)
        print(p, ", %" PRId64 " to other nodes", messages.between_nodes);
    print(p, "\n      from ");
    print_count(p, buffers->count, "send buffer");
    print(p, " of %s, into landing array %d\n", size_text(buffers->bytes).text, buffers->array + 1);
}

/* The tuner's candidates, and in an outline other nodes, may need more than the plan's own layout.
 */
static void print_memory(Printer *p) {
    const Plan *plan = &p->plan->executor.plan;
    const ftb_info *info = &p->plan->info;
    print(p, "memory: %s\n  shared: %s, with ", size_text(info->memory_bytes).text,
          size_text(info->shared_bytes).text);
    print_count(p, plan->send_offset / plan->array_bytes, "landing array");
    print(p, " of %s and %s to send from\n", size_text(plan->array_bytes).text,
          size_text(plan->signal_offset - plan->send_offset).text);
    print(p, "  private: %s\n", size_text(info->memory_bytes - info->shared_bytes).text);
}

int64_t ftb_print_plan(const ftb_plan *plan, char *buffer, int64_t bytes) {
    if (!plan || bytes < 0 || (bytes && !buffer))
        return -1;
    const Plan *steps = &plan->executor.plan;
    Printer p = {.plan = plan, .room = bytes};
    p.buffer = buffer;
    print(&p, "rank %d of %d\n", plan->rank, plan_ranks(steps));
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
