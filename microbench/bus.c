/* Copies between pinned memory and a device, with all ranks busy. */
#include "base/integers.h"
#include "payload.h"
#include "runtime/allocate.h"
#include "sampling.h"

typedef struct {
    Loop loop;
    Device *device;
    void *incoming, *outgoing; /* on the device */
    bool up, down;
} BusLoop;

/* Uploads read the start of the segment, and downloads write from `target` on. */
static void copy(const BusLoop *bus, bool to_device, void *buffer) {
    int64_t bytes = bus->loop.bytes;
    bus->device->table->transfer(
        bus->device, to_device ? UPLOADS : DOWNLOADS,
        &(Transfer){.to_device = to_device,
                    .buffer = buffer,
                    .pitch = bytes,
                    .host = bus->loop.segment + (to_device ? 0 : bus->loop.target),
                    .host_pitch = bytes,
                    .bytes = bytes,
                    .rows = 1});
}

static void run(const Loop *loop, int64_t repeats) {
    const BusLoop *bus = (const BusLoop *)loop;
    for (int64_t i = 0; i < repeats; i++) {
        if (bus->up)
            copy(bus, true, bus->incoming);
        if (bus->down)
            copy(bus, false, bus->outgoing);
    }
    bus->device->table->finish(bus->device);
    if (device_failed(bus->device))
        exit_alone(&bus->device->error);
}

static Result measure(Bench *bench, BusLoop *bus, const char *name) {
    Loop *loop = &bus->loop;
    uint64_t key = payload_key(bench->job->rank, 0, ++bench->measurements);
    payload_fill(loop->segment, loop->bytes, key);
    payload_spoil(loop->segment + loop->target, loop->bytes, key);
    copy(bus, true, bus->outgoing);
    run(loop, 0);
    Samples samples;
    take_samples(bench, loop, run, LONG_SAMPLE, true, &samples);
    scale_samples(&samples, 1e-6 * (double)loop->bytes * (bus->up + bus->down) * bench->job->size,
                  true);
    Result result = summarise(name, "MB/s", true, loop, &samples);
    bool right = !bus->down || payload_matches(loop->segment + loop->target, loop->bytes, key);
    if (bus->up) {
        payload_spoil(loop->segment + loop->target, loop->bytes, key);
        copy(bus, false, bus->incoming);
        run(loop, 0);
        right &= payload_matches(loop->segment + loop->target, loop->bytes, key);
    }
    result.verified = job_all(bench->job, right);
    return result;
}

int measure_bus(Bench *bench, int64_t bytes, Result *results) {
    const char *const names[] = {"to_device", "from_device", "both_ways"};
    Device *device = bench->device;
    BusLoop bus = {.loop = {.initiates = true,
                            .bytes = bytes,
                            .depth = 1,
                            .segment = bench->pinned,
                            .target = round_up(bytes, SEGMENT_ALIGNMENT)},
                   .device = device,
                   .incoming = device->table->allocate(device, bytes),
                   .outgoing = device->table->allocate(device, bytes)};
    job_require(bench->job, &device->error);
    for (int i = 0; i < COUNT_OF(names); i++) {
        bus.up = i != 1;
        bus.down = i != 0;
        results[i] = measure(bench, &bus, names[i]);
    }
    device->table->release(device, bus.incoming);
    device->table->release(device, bus.outgoing);
    return COUNT_OF(names);
}

void open_bus(Bench *bench, int64_t largest) {
    const NetOptions *given = &bench->request->given;
    Error error = {0};
    bench->device = device_open(&(DeviceRequest){.kind = (DeviceKind)given->device,
                                                 .indices = given->device_index,
                                                 .node_rank = bench->job->node_rank},
                                &error);
    job_require(bench->job, &error);
    int64_t bytes = 2 * round_up(largest, SEGMENT_ALIGNMENT);
    bench->pinned = allocate(bytes, 1);
    bench->device->table->pin(bench->device, bench->pinned, bytes);
}
