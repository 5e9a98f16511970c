/* Copy bandwidth with all ranks busy. */
#include "base/integers.h"
#include "machine/stores.h"
#include "payload.h"
#include "runtime/allocate.h"
#include "sampling.h"

#include <stdlib.h>

static void copy(const Loop *loop, int64_t repeats, bool stream) {
    for (int64_t i = 0; i < repeats; i++)
        copy_bytes(loop->segment + loop->target, loop->segment, loop->bytes, stream);
    fence_streams();
}

static void copy_plainly(const Loop *loop, int64_t repeats) {
    copy(loop, repeats, false);
}

static void copy_streaming(const Loop *loop, int64_t repeats) {
    copy(loop, repeats, true);
}

int measure_memory(Bench *bench, int64_t bytes, Result *results) {
    const Operation operations[] = {{"copy", copy_plainly}, {"stream_copy", copy_streaming}};
    Loop loop = {.initiates = true,
                 .bytes = bytes,
                 .depth = 1,
                 .target = round_up(bytes, SEGMENT_ALIGNMENT)};
    loop.segment = allocate(2, loop.target);
    for (int i = 0; i < COUNT_OF(operations); i++) {
        uint64_t key = payload_key(bench->job->rank, 0, ++bench->measurements);
        payload_fill(loop.segment, bytes, key);
        payload_spoil(loop.segment + loop.target, bytes, key);
        Samples samples;
        take_samples(bench, &loop, operations[i].run, LONG_SAMPLE, true, &samples);
        scale_samples(&samples, 1e-6 * (double)bytes * bench->job->size, true);
        results[i] = summarise(operations[i].name, "MB/s", true, &loop, &samples);
        results[i].verified =
            job_all(bench->job, payload_matches(loop.segment + loop.target, bytes, key));
    }
    free(loop.segment);
    return COUNT_OF(operations);
}
