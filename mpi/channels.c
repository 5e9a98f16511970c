#include "channels.h"

#include "base/integers.h"
#include "base/memory.h"
#include "machine/clock.h"
#include "transport/agreement.h"

#include <assert.h>
#include <stdlib.h>

/* From its second start on, a send of Open MPI 5.0 counts each part that is not yet ready as
 * delivered. If progress comes between two parts, it counts some twice and never ends. So each send
 * is driven once before any part is ready, and as it then ends too soon, a barrier ends the round.
 */
#ifdef OPEN_MPI
enum { SENDS_END_TOO_SOON = true };
#else
enum { SENDS_END_TOO_SOON = false };
#endif

static void forget(Channels *channels) {
    for (int key = 0; key < MOST_CHANNEL_KEYS; key++) {
        for (int i = 0; i < 2 * channels->by_key[key].members; i++)
            if (channels->by_key[key].requests[i] != MPI_REQUEST_NULL)
                MPI_Request_free(&channels->by_key[key].requests[i]);
        channels->by_key[key].members = 0;
    }
}

void channels_free(Channels *channels) {
    if (mpi_is_running())
        forget(channels);
    free(channels->room);
}

bool channels_advance(Channels *channels, Ranks *ranks, bool waits) {
    int count = 2 * channels->by_key[channels->key].members;
    int left_open = waits ? 0 : count / 2; /* the sends, whose parts may still be marked */
    for (; channels->unfinished > left_open && !ranks->transport.failed; channels->unfinished--) {
        MPI_Request *request =
            &channels->by_key[channels->key].requests[count - channels->unfinished];
        int finished = 1;
        checked(ranks, waits ? MPI_Wait(request, MPI_STATUS_IGNORE)
                             : MPI_Test(request, &finished, MPI_STATUS_IGNORE));
        if (!finished)
            return false;
    }
    if (SENDS_END_TOO_SOON && waits && channels->is_open && !ranks->transport.failed)
        checked(ranks, MPI_Barrier(channels->group));
    channels->is_open &= !waits;
    return true;
}

#ifdef HAVE_PARTITIONED

enum { TRIAL_TAG = MOST_CHANNEL_KEYS, TRIAL_PART = 64 * KIB };
#define TRIAL_SECONDS 0.2

static void start(Ranks *ranks, MPI_Request *request, bool sends) {
    int ended = 0;
    if (*request == MPI_REQUEST_NULL)
        return;
    checked(ranks, MPI_Start(request));
    if (SENDS_END_TOO_SOON && sends)
        checked(ranks, MPI_Request_get_status(*request, &ended, MPI_STATUS_IGNORE));
}

/* Each rank marks one of two parts for the next rank, which looks whether that comes alone. The
 * first turn only lets the library finish its set-up. */
static bool parts_leave_early(Ranks *ranks, char *buffers) {
    int rank = ranks->transport.rank;
    int size = ranks->transport.size;
    MPI_Request requests[2];
    checked(ranks, MPI_Precv_init(buffers, 2, TRIAL_PART, MPI_BYTE, (rank + size - 1) % size,
                                  TRIAL_TAG, ranks->all, MPI_INFO_NULL, &requests[0]));
    checked(ranks,
            MPI_Psend_init(buffers + 2 * (int64_t)TRIAL_PART, 2, TRIAL_PART, MPI_BYTE,
                           (rank + 1) % size, TRIAL_TAG, ranks->all, MPI_INFO_NULL, &requests[1]));
    int arrived = 0;
    for (int turn = 0; turn < 2 && !ranks->transport.failed; turn++) {
        start(ranks, &requests[0], false);
        start(ranks, &requests[1], true);
        checked(ranks, MPI_Pready(0, requests[1]));
        if (turn)
            transport_barrier(&ranks->transport);
        for (double end = clock_seconds() + TRIAL_SECONDS;
             turn && !arrived && clock_seconds() < end;)
            checked(ranks, MPI_Parrived(requests[0], 0, &arrived));
        if (turn)
            transport_barrier(&ranks->transport);
        checked(ranks, MPI_Pready(1, requests[1]));
        for (int i = 0; i < 2; i++)
            checked(ranks, MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
        transport_barrier(&ranks->transport);
    }
    for (int i = 0; i < 2 && !ranks->transport.failed; i++)
        MPI_Request_free(&requests[i]);
    return holds_on_all(&ranks->transport, arrived);
}

bool channels_try(Channels *channels, Ranks *ranks, bool *leave_early, Error *error) {
#ifdef OPEN_MPI
    int likeness = MPI_UNEQUAL;
    MPI_Comm_compare(ranks->all, MPI_COMM_WORLD, &likeness);
    if (likeness != MPI_IDENT && likeness != MPI_CONGRUENT)
        fail(error, FTB_UNSUPPORTED,
             "Open MPI sets up partitioned messages on all of MPI_COMM_WORLD; pass that, or choose "
             "another `algorithm`");
#endif
    channels->room =
        try_allocate(2 * (int64_t)MOST_CHANNEL_KEYS * ranks->transport.size, sizeof(MPI_Request));
    char *buffers = try_allocate(4, TRIAL_PART);
    if (!buffers || !channels->room)
        fail_for_tables(error);
    bool agreed = agree(&ranks->transport, error);
    *leave_early = agreed && buffers && parts_leave_early(ranks, buffers);
    free(buffers);
    return agreed;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the messages land in the segment
static void set_up(MPI_Request *requests, Ranks *ranks, char *segment, const AllToAll *exchange) {
    int members = exchange->group.size;
    for (int member = 0; member < members; member++) {
        const BlockPair *block = &exchange->blocks[member];
        requests[member] = requests[members + member] = MPI_REQUEST_NULL;
        if (block->in.bytes)
            checked(ranks, MPI_Precv_init(segment + block->in.offset,
                                          (int)(block->in.bytes / block->in_part), block->in_part,
                                          MPI_BYTE, block->in.peer, exchange->key, ranks->all,
                                          MPI_INFO_NULL, &requests[member]));
        if (block->out.bytes)
            checked(ranks, MPI_Psend_init(segment + block->out_source,
                                          (int)(block->out.bytes / block->out_part),
                                          block->out_part, MPI_BYTE, block->out.peer, exchange->key,
                                          ranks->all, MPI_INFO_NULL, &requests[members + member]));
    }
}

void channels_open(Channels *channels, Ranks *ranks, char *segment, const AllToAll *exchange) {
    assert(exchange->key < MOST_CHANNEL_KEYS);
    if (channels->epoch != exchange->epoch)
        forget(channels);
    channels->epoch = exchange->epoch;
    channels->key = exchange->key;
    channels->unfinished = 2 * exchange->group.size;
    MPI_Request *requests = channels->room + 2 * (int64_t)exchange->key * ranks->transport.size;
    if (!channels->by_key[exchange->key].members)
        set_up(requests, ranks, segment, exchange);
    channels->by_key[exchange->key].requests = requests;
    channels->by_key[exchange->key].members = exchange->group.size;
    for (int i = 0; i < channels->unfinished; i++)
        start(ranks, &requests[i], i >= exchange->group.size);
    channels->is_open = true;
    channels->group = communicator_of(ranks, exchange->group);
}

void channels_mark_ready(Channels *channels, Ranks *ranks, int member, int first, int count) {
    int members = channels->by_key[channels->key].members;
    checked(ranks, MPI_Pready_range(first, first + count - 1,
                                    channels->by_key[channels->key].requests[members + member]));
}

#endif
