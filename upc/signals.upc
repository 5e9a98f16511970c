#include "signals.h"

enum { CHANNELS = BARRIER_CHANNELS + REDUCE_CHANNELS };

#if defined(__BERKELEY_UPC_RUNTIME__) && !defined(STANDARD_UPC_SIGNALS)
/* Berkeley's semaphores carry data and signal in one message. */
typedef bupc_sem_t *Semaphore;
typedef struct {
    Semaphore channels[CHANNELS];
} Semaphores;

static shared Semaphores published[THREADS];

/* A channel's peer seldom changes, so its semaphore is fetched once. */
static struct {
    int peer;
    Semaphore semaphore;
} known[CHANNELS];

void signals_create(void) {
    Semaphores *mine = (Semaphores *)&published[MYTHREAD];
    for (int channel = 0; channel < CHANNELS; channel++) {
        mine->channels[channel] =
            bupc_sem_alloc(BUPC_SEM_INTEGER | BUPC_SEM_MPRODUCER | BUPC_SEM_SCONSUMER);
        known[channel].peer = -1;
    }
    upc_barrier;
}

static Semaphore semaphore_of(int peer, int channel) {
    if (known[channel].peer != peer) {
        known[channel].semaphore = published[peer].channels[channel];
        known[channel].peer = peer;
    }
    return known[channel].semaphore;
}

void signal_send(Transport *transport, int peer, int channel) {
    (void)transport;
    upc_fence;
    bupc_sem_post(semaphore_of(peer, channel));
}

void signal_send_after_put(int peer, int channel, Remote target, const void *source, size_t bytes) {
    bupc_memput_signal(target, source, bytes, semaphore_of(peer, channel), 1);
}

void signal_await(Transport *transport, int channel) {
    (void)transport;
    bupc_sem_wait(((Semaphores *)&published[MYTHREAD])->channels[channel]);
}
#else
/* A strict access follows all earlier ones. A channel's one sender can count without atomics. */
typedef struct {
    int64_t channels[CHANNELS];
} Counts;

static strict shared Counts arrived[THREADS];
static int64_t taken[CHANNELS];

void signals_create(void) {
}

void signal_send(Transport *transport, int peer, int channel) {
    (void)transport;
    arrived[peer].channels[channel] = arrived[peer].channels[channel] + 1;
}

void signal_send_after_put(int peer, int channel, Remote target, const void *source, size_t bytes) {
    upc_memput(target, source, bytes);
    signal_send(NULL, peer, channel);
}

void signal_await(Transport *transport, int channel) {
    while (arrived[MYTHREAD].channels[channel] == taken[channel])
        transport_progress(transport);
    taken[channel]++;
}
#endif
