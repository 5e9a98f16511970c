#include "machine/threads.h"

#include "geometry/range.h"
#include "machine/stores.h"

#ifdef _OPENMP
#include <fenv.h>
#include <omp.h>
#endif

bool threads_are_built(void) {
#ifdef _OPENMP
    return true;
#else
    return false;
#endif
}

static void work_through(int thread, int threads, int64_t items, int64_t at_once, RangeWork work,
                         void *state) {
    Range ranges = share_of(ceil_div(items, at_once), threads, thread);
    for (int64_t i = ranges.start; i < ranges.start + ranges.count; i++)
        work(state, thread, i * at_once, min64(at_once, items - i * at_once));
}

void for_each_range(int threads, int64_t items, int64_t at_once, RangeWork work, void *state) {
    if (threads == 1 || items <= at_once) {
        work_through(0, 1, items, at_once, work, state);
        return;
    }
#ifdef _OPENMP
    fenv_t callers; /* all threads round alike, and each gets its own mode back */
    fegetenv(&callers);
#pragma omp parallel num_threads(threads)
    {
        fenv_t own;
        fegetenv(&own);
        fesetenv(&callers);
        work_through(omp_get_thread_num(), omp_get_num_threads(), items, at_once, work, state);
        fence_streams();
        fesetenv(&own);
    }
#endif
}
