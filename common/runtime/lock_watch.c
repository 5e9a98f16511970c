/* With too little locked memory, UCX spins for ever inside whichever call opens the card. That may
 * come before main, as in UPC, and a run may never use the card at all. So where the limit is that
 * low, a thread ends the process once it has had a card open for longer than a probe takes. */
#include "runtime/lock_watch.h"

#include "machine/cards.h"
#include "machine/locking.h"
#include "runtime/status.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

static atomic_bool is_stopped;

void lock_watch_stop(void) {
    is_stopped = true;
}

static void *watch(void *unused) {
    enum { HALF_SECOND = 500000000, LOOKS = 6 };
    (void)unused;
    for (int looks = 0; looks < LOOKS && !is_stopped;
         looks = verbs_device_is_open() ? looks + 1 : 0)
        nanosleep(&(struct timespec){.tv_nsec = HALF_SECOND}, NULL);
    Error error = {0};
    if (is_stopped || check_lock_limit(0, &error)) /* the library may have raised it */
        return NULL;
    error_print(&error);
    _exit(STATUS_RUNTIME);
}

__attribute__((constructor)) static void start_watching(void) {
    if (!verbs_device_exists() || check_lock_limit(0, &(Error){0}))
        return;
    sigset_t all;
    sigset_t callers;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    if (pthread_create(&thread, NULL, watch, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
}
