/* Watching a plan's transforms, and measuring the limits that the machine sets them. */
#include "api/handle.h"
#include "engine/device/device_engine.h"
#include "machine/clock.h"
#include "machine/stores.h"
#include "machine/threads.h"
#include "transport/agreement.h"

#include <math.h>

void ftb_observe(ftb_plan *plan, const ftb_observer *observer) {
    if (plan)
        plan->executor.observer = observer ? *observer : (ftb_observer){0};
}

ftb_traffic ftb_traffic_to(const ftb_plan *plan, int rank) {
    if (!can_run(plan) || rank < 0 || rank >= plan->executor.transport->size)
        return (ftb_traffic){0};
    return (ftb_traffic){.bytes = plan->executor.bytes_sent[rank],
                         .stored = plan->executor.reachable[rank] != NULL};
}

ftb_bus_traffic ftb_traffic_on_bus(const ftb_plan *plan) {
    int64_t bytes[2] = {0};
    if (plan && plan->device)
        device_engine_traffic(plan->executor.engine, bytes);
    return (ftb_bus_traffic){.to_device = bytes[0], .from_device = bytes[1]};
}

typedef struct {
    char *from, *to;
    bool stream;
} Copy;

static void copy_range(void *state, int thread, int64_t first, int64_t count) {
    const Copy *copy = state;
    (void)thread;
    copy_bytes(copy->to + first, copy->from + first, count, copy->stream);
}

/* The best of streamed and plain copies, of up to a size that no cache holds. */
static double measure_copy(const ftb_plan *plan) {
    const Executor *executor = &plan->executor;
    const Geometry *geometry = &executor->plan.settings.geometry;
    double share = (double)spectrum_bytes(geometry) / executor->transport->size;
    int64_t half = min64(executor->plan.array_bytes, executor->plan.send_offset / 2);
    int64_t bytes = min64(half, 256 * MIB);
    double best = INFINITY;
    for (int trial = 0; trial < 4; trial++) {
        Copy copy = {
            .from = executor->segment, .to = executor->segment + half, .stream = trial % 2};
        transport_barrier(executor->transport);
        double start = clock_seconds();
        for_each_range(plan->info.threads, bytes, MIB, copy_range, &copy);
        fence_streams();
        best = fmin(best, largest_of_all(executor->transport, clock_seconds() - start));
    }
    return best * share / (double)bytes;
}

ftb_status ftb_measure_limits(ftb_plan *plan, double *copy_seconds, double *peak_flops) {
    if (!can_run(plan))
        return FTB_BAD_ARGUMENT;
    Transport *transport = plan->executor.transport;
    if (copy_seconds)
        *copy_seconds = measure_copy(plan);
    if (peak_flops) {
        *peak_flops = plan->info.threads * measure_peak_flops(plan->axes.element.precision);
        transport->table->reduce(transport, peak_flops, 1, REDUCE_SUM_DOUBLES);
    }
    return transport->failed ? FTB_RUNTIME_ERROR : FTB_OK;
}
