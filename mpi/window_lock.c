#include "window_lock.h"

#include "machine/clock.h"
#include "machine/host.h"
#include "transport/agreement.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum { MOST_SECONDS = 600 };

/* The folder of the windows' files serves as the lock, so nothing is left behind. */
bool window_lock(Transport *transport, bool leads, int *lock, Error *error) {
    *lock = leads ? open("/dev/shm", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : NO_LOCK;
    double place = (double)(host_hash() >> 12); /* in an order of the nodes that all agree on */
    double start = clock_seconds();
    for (;;) {
        bool waits = *lock != NO_LOCK && flock(*lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
        double first_waiting = -largest_of_all(transport, waits ? -place : -INFINITY);
        if (isinf(first_waiting))
            return true;
        /* To wait while holding earlier locks only cannot deadlock. */
        if (*lock != NO_LOCK && place > first_waiting)
            flock(*lock, LOCK_UN);
        if (largest_of_all(transport, clock_seconds() - start) > MOST_SECONDS)
            return fail(error, FTB_RUNTIME_ERROR,
                        "another process has held a lock on /dev/shm for %d s; end it",
                        MOST_SECONDS);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

void window_unlock(int lock) {
    if (lock != NO_LOCK)
        close(lock);
}
