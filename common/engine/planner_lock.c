#include "engine/planner_lock.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void lock_planner(void) {
    pthread_mutex_lock(&lock);
}

void unlock_planner(void) {
    pthread_mutex_unlock(&lock);
}
