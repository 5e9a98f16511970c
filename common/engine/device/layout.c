#include "engine/device/layout.h"

#include "base/integers.h"

#include <limits.h>

/* With fewer chunks, little would overlap. Larger ones gain nothing, and may not be allocatable. */
enum { FEWEST_CHUNKS = 8, LARGEST_CHUNK = 256 * MIB };

/* Chunks that pass through use the bus both ways, but for a pass's first and last. Small ones
 * shorten those ends, and this size was the fastest on an H100. */
enum { LARGEST_STAGED_CHUNK = 8 * MIB };

/* cuFFT's manual allows an awkward length work space of 8 times its data. */
enum { MOST_WORK_BUFFERS = 8 };

/* The FFT library's twiddles, for each point of each FFT, in complex numbers. */
enum { TWIDDLES_PER_POINT = 16 };

int64_t factor_count(const Step *steps, int count) {
    int64_t most = 1;
    for (int i = 0; i < count; i++)
        most = max64(most, steps[i].units + steps[i].rows + steps[i].columns);
    return most;
}

static int64_t table_bytes(DeviceNeeds needs, const Step *steps, int count) {
    int64_t real = real_bytes(needs.precision);
    int64_t bytes =
        factor_count(steps, count) * real + SAMPLED_REALS * (real + (int64_t)sizeof(int64_t));
    for (const Step *step = steps; step < steps + count; step++)
        bytes += (step->row_line.length + step->column_line.length) * TWIDDLES_PER_POINT *
                 complex_bytes(needs.precision);
    return bytes;
}

static DeviceLayout layout_with(DeviceNeeds needs, const Step *steps, int count,
                                DeviceLayout layout, int64_t chunks) {
    for (const Step *step = steps; step < steps + count; step++) {
        int64_t planes = max64(1, ceil_div(step->units, chunks));
        layout.chunks = max64(layout.chunks, ceil_div(step->units, planes));
        layout.chunk_bytes = max64(layout.chunk_bytes, planes * step->rows * step->columns *
                                                           complex_bytes(needs.precision));
    }
    int64_t work_buffers = 1; /* the FFT library's */
    int64_t buffers = (int64_t)layout.slots * needs.passes_at_once + work_buffers +
                      (layout.resident ? needs.mirrors * layout.chunks : 0);
    layout.bytes = buffers * layout.chunk_bytes + table_bytes(needs, steps, count);
    return layout;
}

/* A lone rank has no messages to overlap, and in one chunk it need not transpose. */
static bool suits_whole(DeviceNeeds needs, const Step *steps, int count, DeviceLayout whole) {
    for (const Step *step = steps; step < steps + count; step++)
        if (step->units * step->columns * complex_bytes(needs.precision) >=
            INT_MAX) /* a copy's pitch */
            return false;
    return needs.alone && needs.mirrors > 0 &&
           whole.bytes + (MOST_WORK_BUFFERS - 1) * whole.chunk_bytes <= needs.budget;
}

DeviceLayout device_layout(DeviceNeeds needs, const Step *steps, int count) {
    DeviceLayout layout =
        layout_with(needs, steps, count, (DeviceLayout){.resident = true, .whole = true}, 1);
    if (suits_whole(needs, steps, count, layout))
        return layout;
    int64_t planes = 1;
    for (int i = 0; i < count; i++)
        planes = max64(planes, steps[i].units);
    const DeviceLayout preferred[] = {
        {.resident = true, .slots = 2}, {.slots = MOST_SLOTS}, {.slots = 2}};
    for (int i = needs.mirrors > 0 ? 0 : 1; i < COUNT_OF(preferred); i++)
        for (int64_t each = ceil_div(planes, FEWEST_CHUNKS); each >= 1; each -= 1 + each / 16) {
            layout = layout_with(needs, steps, count, preferred[i], ceil_div(planes, each));
            int64_t largest = layout.resident ? LARGEST_CHUNK : LARGEST_STAGED_CHUNK;
            if (layout.bytes <= needs.budget && (layout.chunk_bytes <= largest || each == 1))
                return layout;
        }
    return layout;
}
