/* Preloaded, it makes a process 3% slower: at each tick of CPU time, it spins for a share of the
 * time that the process has worked since the last. It does nothing while the process sleeps. */
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>
#include <time.h>

#define SLOWDOWN 0.025 /* the signals, and the ranks' waiting for each other, add the rest */

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void dawdle(int number) {
    static _Thread_local double last;
    double now = cpu_seconds();
    (void)number;
    for (double until = now + SLOWDOWN * (now - last); now < until;)
        now = cpu_seconds();
    last = now;
}

__attribute__((constructor)) static void start(void) {
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = dawdle, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{.tv_usec = 1000}, {.tv_usec = 1000}}, NULL);
}
