#include "plan/segment.h"

#include "base/memory.h"
#include "plan/blocks.h"

enum { SMALLEST_DEFAULT_WINDOW = 4, LARGEST_DEFAULT_WINDOW = 1024 };
enum { CHUNKS_IN_FLIGHT = 3 };

/* By default a ring is no larger than a landing array, unless it is this small anyway. */
enum { SMALL_RING = 4 * MIB };

/* A step reads one array while its messages land in another, so two serve in turn. The last array
 * can be one of them, unless it is kept or is still being read. Returns how many there are. */
static int assign_arrays(Plan *plan) {
    const PlanSettings *settings = &plan->settings;
    int last = plan->step_count - 2;
    int count = plan->end_arrays = 1 + settings->own_arrays + settings->pipeline;
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i <= last; i++) {
            int index = reshape_index(plan, direction, i);
            Buffers *buffers = &plan->buffers[index];
            if (i == last)
                buffers->array = settings->own_arrays && direction == INVERSE;
            else
                buffers->array = plan->end_arrays > 1 ? plan->end_arrays + i % 2 : (last - i) % 2;
            buffers->needs_barrier = i >= 2 && buffers->array == buffers[-2].array &&
                                     plan->reshapes[index - 1].group_size < plan_ranks(plan);
            count = (int)max64(count, buffers->array + 1);
        }
    return count;
}

/* It holds one unit more than the engine works on, which can drain meanwhile. */
static int64_t default_window(const Plan *plan, const Needs *needs) {
    int64_t units = max64(1, plan->settings.units_in_hand) + 1;
    int64_t window = SMALLEST_DEFAULT_WINDOW;
    for (int i = 0; i < plan_reshapes(plan); i++) {
        const Reshape *r = &plan->reshapes[i];
        window = max64(window,
                       has_ring(r) ? units * (int64_t)needs->of[i].unit_messages : r->group_size);
    }
    return min64(window, LARGEST_DEFAULT_WINDOW);
}

/* A buffer holds one message, or a chunk with a block for each link. */
static void size_ring(const Plan *plan, const Reshape *r, const Need *need, int64_t window,
                      Buffers *buffers) {
    int64_t chunks = most_chunks(r, 1);
    buffers->bytes = round_up(max64(1, (int64_t)need->buffer_bytes), CACHE_LINE);
    if (!plan->settings.window)
        window = min64(chunks ? CHUNKS_IN_FLIGHT + max64(0, plan->settings.units_in_hand - 1) /
                                                       r->layout.chunk_units
                              : window,
                       max64(plan->array_bytes, SMALL_RING) / buffers->bytes);
    buffers->count = max64(1, min64(window, chunks ? chunks : (int64_t)need->round_messages));
    buffers->slots = chunks ? max64(1, (int64_t)need->links) : 1;
}

static void size_send_array(const Reshape *r, const Need *need, int64_t window, Buffers *buffers) {
    buffers->count = 1;
    buffers->bytes = (int64_t)need->buffer_bytes;
    buffers->slots = min64(window, r->group_size);
}

/* A collective has tables for every member, which only a dense group repays. Beside aggregation,
 * chunks are writes, as those of leaders are. */
static void assign_keys(Plan *plan, const Reshape *r, const Need *need, Buffers *buffers) {
    bool collective =
        r->layout.algorithm == CHUNKS && is_dense(r, need) && !plan->settings.aggregate;
    buffers->first_key = collective ? plan->keys : NO_COLLECTIVES;
    plan->keys += collective ? most_chunks(r, 1) * (1 + plan->settings.pipeline) : 0;
}

/* Returns the bytes that the largest reshape needs. */
static int64_t size_send_buffers(Plan *plan, const Needs *needs) {
    int64_t window = plan->settings.window ? plan->settings.window : default_window(plan, needs);
    int64_t widest = 1;
    int64_t bytes = 0;
    for (int i = 0; i < plan_reshapes(plan); i++) {
        const Reshape *r = &plan->reshapes[i];
        Buffers *buffers = &plan->buffers[i];
        if (has_ring(r))
            size_ring(plan, r, &needs->of[i], window, buffers);
        else
            size_send_array(r, &needs->of[i], window, buffers);
        assign_keys(plan, r, &needs->of[i], buffers);
        bytes = max64(bytes, buffers->count * buffers->bytes);
        plan->slots = max64(plan->slots, buffers->count * buffers->slots);
        widest = max64(widest, has_ring(r) ? buffers->count : buffers->slots);
    }
    plan->settings.window = widest;
    return bytes;
}

void lay_out_segment(Plan *plan, const Needs *needs) {
    for (int i = 0; i < plan_reshapes(plan); i++)
        plan->array_bytes = max64(plan->array_bytes,
                                  round_up((int64_t)needs->of[i].array_bytes, SEGMENT_ALIGNMENT));
    plan->send_offset = assign_arrays(plan) * plan->array_bytes;
    plan->signal_offset =
        plan->send_offset + round_up(size_send_buffers(plan, needs), SEGMENT_ALIGNMENT);
    plan->segment_bytes = plan->settings.signals || plan->settings.aggregate
                              ? round_up(plan_signal(plan, 0, plan_ranks(plan)), SEGMENT_ALIGNMENT)
                              : plan->signal_offset;
}

int64_t whole_array_bytes(const Plan *plan) {
    for (int i = 0; i < plan_reshapes(plan); i++)
        if (!has_ring(&plan->reshapes[i]))
            return plan->signal_offset;
    return plan->send_offset;
}
