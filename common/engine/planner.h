/* FFTW has one planner for each precision, which a host program shares with us. These give it our
 * settings for the time of a plan, and then the host's again. */
#ifndef FTBENCH_PLANNER_H
#define FTBENCH_PLANNER_H

#include "engine/planner_lock.h"
#include "engine/real.h"

#include <dlfcn.h>
#include <fftw3.h>
#include <stddef.h>
#include <string.h>

#define AS_TEXT(name) #name
#define NAME_OF(name) AS_TEXT(name)
#ifdef SINGLE_PRECISION
#define FFTW_FILE(part) "libfftw3f_" part ".so.3"
#else
#define FFTW_FILE(part) "libfftw3_" part ".so.3"
#endif

/* Weak, because only a host links FFTW's threads, and not every FFTW has all of these. */
// NOLINTBEGIN(readability-redundant-declaration)
__attribute__((weak)) int FFTW(init_threads)(void);
__attribute__((weak)) int FFTW(planner_nthreads)(void);
__attribute__((weak)) void FFTW(plan_with_nthreads)(int nthreads);
__attribute__((weak)) void *FFTW(the_planner)(void);
// NOLINTEND(readability-redundant-declaration)

typedef struct {
    int (*init)(void);
    int (*get)(void);
    void (*set)(int threads);
} ThreadCalls;

typedef struct {
    ThreadCalls calls;
    int threads;
    double time_limit;
} HostSettings;

/* Python loads the libraries of its extensions privately, where a weak name does not see them. */
static ThreadCalls find_thread_calls(void) {
    ThreadCalls calls = {FFTW(init_threads), FFTW(planner_nthreads), FFTW(plan_with_nthreads)};
    const char *const files[] = {FFTW_FILE("threads"), FFTW_FILE("omp")};
    for (size_t i = 0; !calls.get && i < sizeof files / sizeof *files; i++) {
        void *loaded = dlopen(files[i], RTLD_LAZY | RTLD_NOLOAD);
        if (!loaded)
            continue;
        calls = (ThreadCalls){dlsym(loaded, NAME_OF(FFTW(init_threads))),
                              dlsym(loaded, NAME_OF(FFTW(planner_nthreads))),
                              dlsym(loaded, NAME_OF(FFTW(plan_with_nthreads)))};
        dlclose(loaded);
    }
    return calls;
}

/* Returns the limit that was set before. FFTW has no call for that, so this looks which number in
 * its planner changes. It only reads there, and assumes no more than the planner's least size. */
static double swap_time_limit(double seconds) {
    enum { NUMBERS = 32 };
    const double marker = 12345.678;
    double before[NUMBERS] = {0};
    double after[NUMBERS] = {0};
    const void *planner = FFTW(the_planner) ? FFTW(the_planner)() : NULL;
    if (planner) {
        memcpy(before, planner, sizeof before);
        FFTW(set_timelimit)(marker);
        memcpy(after, planner, sizeof after);
    }
    FFTW(set_timelimit)(seconds);
    for (int i = 0; i < NUMBERS; i++)
        if (after[i] == marker)
            return before[i];
    return FFTW_NO_TIMELIMIT;
}

/* Our plans have one thread each, since the engine divides the work itself. */
static HostSettings borrow_planner(double seconds) {
    lock_planner();
    HostSettings host = {.calls = find_thread_calls(), .threads = 1};
    if (host.calls.init && host.calls.get && host.calls.set)
        host.threads = host.calls.get();
    /* Without `init`, the library that the host has not used would destroy all of FFTW's plans. */
    if (host.threads > 1 && host.calls.init())
        host.calls.set(1);
    else
        host.threads = 1;
    host.time_limit = swap_time_limit(seconds);
    return host;
}

static void return_planner(HostSettings host) {
    FFTW(set_timelimit)(host.time_limit);
    if (host.threads > 1)
        host.calls.set(host.threads);
    unlock_planner();
}

#endif
