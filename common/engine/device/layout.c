#include "engine/device/layout.h"

#include "base/integers.h"

#include <limits.h>

/* With fewer chunks, little would overlap. Larger ones gain nothing, and may not be allocatable. */
enum { FEWEST_CHUNKS = 8, LARGEST_CHUNK = 256 * MIB };

/* cuFFT's manual allows an awkward length work space of 8 times its data. */
enum { MOST_WORK_BUFFERS = 8 };

/* The FFT library's twiddles, for each point of each FFT, in complex numbers. */
enum { TWIDDLES_PER_POINT = 16 };

int64_t factor_count(const Stage *stages, int count) {
    int64_t most = 1;
    for (int i = 0; i < count; i++)
        most = max64(most, stages[i].planes + stages[i].rows + stages[i].columns);
    return most;
}

static int64_t table_bytes(DeviceNeeds needs, const Stage *stages, int count) {
    int64_t real_bytes = needs.element_bytes / 2;
    int64_t bytes = factor_count(stages, count) * real_bytes +
                    SAMPLED_REALS * (real_bytes + (int64_t)sizeof(int64_t));
    for (const Stage *stage = stages; stage < stages + count; stage++)
        bytes += (stage->row_line.length + stage->column_line.length) * TWIDDLES_PER_POINT *
                 needs.element_bytes;
    return bytes;
}

static DeviceLayout layout_with(DeviceNeeds needs, const Stage *stages, int count,
                                DeviceLayout layout, int64_t chunks) {
    for (const Stage *stage = stages; stage < stages + count; stage++) {
        int64_t planes = max64(1, ceil_div(stage->planes, chunks));
        layout.chunks = max64(layout.chunks, ceil_div(stage->planes, planes));
        layout.chunk_bytes =
            max64(layout.chunk_bytes, planes * stage->rows * stage->columns * needs.element_bytes);
    }
    int64_t work_buffers = 1; /* the FFT library's */
    int64_t buffers = (int64_t)layout.slots * needs.passes_at_once + work_buffers +
                      (layout.resident ? needs.mirrors * layout.chunks : 0);
    layout.bytes = buffers * layout.chunk_bytes + table_bytes(needs, stages, count);
    return layout;
}

/* A lone rank has no messages to overlap, and in one chunk it need not transpose. */
static bool suits_whole(DeviceNeeds needs, const Stage *stages, int count, DeviceLayout whole) {
    for (const Stage *stage = stages; stage < stages + count; stage++)
        if (stage->planes * stage->columns * needs.element_bytes >= INT_MAX) /* a copy's pitch */
            return false;
    return needs.alone && needs.mirrors > 0 &&
           whole.bytes + (MOST_WORK_BUFFERS - 1) * whole.chunk_bytes <= needs.budget;
}

DeviceLayout device_layout(DeviceNeeds needs, const Stage *stages, int count) {
    DeviceLayout layout =
        layout_with(needs, stages, count, (DeviceLayout){.resident = true, .whole = true}, 1);
    if (suits_whole(needs, stages, count, layout))
        return layout;
    int64_t planes = 1;
    for (int i = 0; i < count; i++)
        planes = max64(planes, stages[i].planes);
    const DeviceLayout preferred[] = {
        {.resident = true, .slots = 2}, {.slots = MOST_SLOTS}, {.slots = 2}};
    for (int i = needs.mirrors > 0 ? 0 : 1; i < COUNT_OF(preferred); i++)
        for (int64_t each = ceil_div(planes, FEWEST_CHUNKS); each >= 1; each -= 1 + each / 16) {
            layout = layout_with(needs, stages, count, preferred[i], ceil_div(planes, each));
            if (layout.bytes <= needs.budget && (layout.chunk_bytes <= LARGEST_CHUNK || each == 1))
                return layout;
        }
    return layout;
}
