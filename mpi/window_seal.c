/* Proves that a window is this plan's alone, since a library that mixes two up says nothing.
 *
 * Each rank stamps its part with a word of its own, and its neighbour must read that word through
 * the window. The stamp stays for as long as the plan lives, so that whichever of two plans comes
 * second finds the first's, and the first finds its own gone. */
#include "window.h"

#include "base/scramble.h"
#include "machine/clock.h"
#include "machine/host.h"
#include "transport/agreement.h"

#include <string.h>
#include <unistd.h>

#define STAMP_SIGN UINT32_C(0xF7B5EA1D)

/* Only the token is ever copied, so that no freed buffer can pass for a stamp in a later window. */
typedef union {
    uint64_t word;
    struct {
        uint32_t token, sign;
    };
} Stamp;

static uint32_t new_token(void) {
    uint64_t moment = (uint64_t)(clock_seconds() * 1e9);
    return (uint32_t)scramble(scramble(host_hash() + (uint64_t)getpid()) + moment);
}

static uint64_t stamp_of(const Window *window) {
    return (Stamp){.token = window->token, .sign = STAMP_SIGN}.word;
}

static bool neighbour_shows_its_stamp(const Window *window, Ranks *ranks, int64_t offset) {
    int size = ranks->transport.size;
    int next = (ranks->transport.rank + 1) % size;
    int previous = (ranks->transport.rank + size - 1) % size;
    uint32_t told = 0;
    uint32_t shown = 0;
    window_sync(window);
    checked(ranks, MPI_Sendrecv(&window->token, 1, MPI_UINT32_T, previous, 0, &told, 1,
                                MPI_UINT32_T, next, 0, ranks->all, MPI_STATUS_IGNORE));
    checked(ranks, MPI_Get(&shown, sizeof shown, MPI_BYTE, next, window->shifts[next] + offset,
                           sizeof shown, MPI_BYTE, window->all));
    checked(ranks, MPI_Win_flush(next, window->all));
    return shown == told;
}

bool window_seal(Window *window, Ranks *ranks, const SegmentRequest *request, Error *error) {
    Stamp before = {0};
    window->token = new_token();
    /* A caller's memory has no word to spare, so there the stamp only visits. */
    int64_t offset = request->memory ? 0 : seal_offset(request->bytes);
    if (request->memory) {
        memcpy(&before, window->segment, sizeof before);
        memcpy(window->segment, &(uint64_t){stamp_of(window)}, sizeof before);
    } else {
        window->seal = (uint64_t *)(window->segment + offset);
        before.word = __atomic_exchange_n(window->seal, stamp_of(window), __ATOMIC_SEQ_CST);
    }
    bool was_free = request->memory || before.sign != STAMP_SIGN;
    bool is_private = holds_on_all(&ranks->transport,
                                   neighbour_shows_its_stamp(window, ranks, offset) && was_free);
    if (request->memory)
        memcpy(window->segment, &before, sizeof before);
    return is_private ||
           fail(error, FTB_RUNTIME_ERROR,
                "MPI gave this plan a window whose memory is another's too; use another one-sided "
                "component, a newer MPI, or the two-sided transport");
}

bool window_is_intact(const Window *window) {
    return !window->seal || __atomic_load_n(window->seal, __ATOMIC_RELAXED) == stamp_of(window);
}
