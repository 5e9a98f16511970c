#include "signals.h"

enum { CHANNELS = BARRIER_CHANNELS + REDUCE_CHANNELS };

#if defined(__BERKELEY_UPC_RUNTIME__) && !defined(STANDARD_UPC_SIGNALS)
#define SEMAPHORES /* Berkeley's carry data and signal in one message */
typedef bupc_sem_t *Channel;
#else
typedef int64_t Channel;
#endif

typedef struct {
    Channel channels[CHANNELS];
    char inboxes[REDUCE_CHANNELS][INBOX_BYTES];
} Mailbox;

static shared Mailbox *mailboxes;

Remote inbox_of(int thread, int channel) {
    return (Remote)&mailboxes[thread] + CHANNELS * sizeof(Channel) + channel * INBOX_BYTES;
}

#ifdef SEMAPHORES
/* A channel's peer seldom changes, so its semaphore is fetched once. */
static struct {
    int peer;
    Channel semaphore;
} known[CHANNELS];

static void open_channel(Mailbox *mine, int channel) {
    mine->channels[channel] =
        bupc_sem_alloc(BUPC_SEM_INTEGER | BUPC_SEM_MPRODUCER | BUPC_SEM_SCONSUMER);
    known[channel].peer = -1;
}

static Channel semaphore_of(int peer, int channel) {
    if (known[channel].peer != peer) {
        known[channel].semaphore = mailboxes[peer].channels[channel];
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
    bupc_sem_wait(((Mailbox *)&mailboxes[MYTHREAD])->channels[channel]);
}
#else
/* A strict access follows all earlier ones. A channel's one sender can count without atomics. */
static int64_t taken[CHANNELS];

static void open_channel(Mailbox *mine, int channel) {
    mine->channels[channel] = 0;
}

static strict shared[] int64_t *count_of(int thread, int channel) {
    return (strict shared[] int64_t *)&mailboxes[thread] + channel;
}

void signal_send(Transport *transport, int peer, int channel) {
    (void)transport;
    *count_of(peer, channel) = *count_of(peer, channel) + 1;
}

void signal_send_after_put(int peer, int channel, Remote target, const void *source, size_t bytes) {
    upc_memput(target, source, bytes);
    signal_send(NULL, peer, channel);
}

void signal_await(Transport *transport, int channel) {
    (void)transport;
    while (*count_of(MYTHREAD, channel) == taken[channel])
        poll_runtime();
    taken[channel]++;
}
#endif

bool signals_create(Error *error) {
    if (mailboxes != NULL)
        return true;
    mailboxes = blocks_allocate(sizeof(Mailbox), 1, error);
    if (mailboxes == NULL)
        return false;
    for (int channel = 0; channel < CHANNELS; channel++)
        open_channel((Mailbox *)&mailboxes[MYTHREAD], channel);
    upc_barrier;
    return true;
}
