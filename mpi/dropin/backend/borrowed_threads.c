#include "borrowed_threads.h"

#include "geometry/range.h"
#include "machine/stores.h"
#include "machine/threads.h"

#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>

static _Thread_local SpawnLoop borrowed;

void borrow_threads(SpawnLoop spawn_loop) {
    borrowed = spawn_loop;
}

bool threads_are_built(void) {
    return true;
}

typedef struct {
    int threads;
    int64_t items, at_once;
    RangeWork work;
    void *state;
    pthread_t caller;
    fenv_t mode;
    atomic_int helpers;
    bool caller_has_worked;
} Loop;

static void work_through(const Loop *loop, int thread) {
    Range blocks = share_of(ceil_div(loop->items, loop->at_once), loop->threads, thread);
    for (int64_t i = blocks.start; i < blocks.start + blocks.count; i++)
        loop->work(loop->state, thread, i * loop->at_once,
                   min64(loop->at_once, loop->items - i * loop->at_once));
}

/* Range 0 is the caller's, as it may communicate. FFTW may give it any number of turns, or none. */
static void *take_share(SpawnedWork *spawned) {
    Loop *loop = spawned->state;
    fenv_t own;
    fegetenv(&own);
    fesetenv(&loop->mode);
    for (int turn = spawned->first; turn < spawned->end; turn++) {
        bool is_callers = pthread_equal(pthread_self(), loop->caller) && !loop->caller_has_worked;
        int thread = is_callers ? 0 : ++loop->helpers;
        if (is_callers)
            loop->caller_has_worked = true;
        if (thread < loop->threads)
            work_through(loop, thread);
    }
    fence_streams();
    fesetenv(&own);
    return NULL;
}

void for_each_range(int threads, int64_t items, int64_t at_once, RangeWork work, void *state) {
    Loop loop = {items <= at_once ? 1 : threads, items, at_once, work, state};
    if (loop.threads > 1) {
        loop.caller = pthread_self();
        fegetenv(&loop.mode);
        borrowed(threads, threads, take_share, &loop);
    }
    if (!loop.caller_has_worked)
        work_through(&loop, 0);
}
