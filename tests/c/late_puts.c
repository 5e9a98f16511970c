/* Preloaded, it hands each put to the real library as late as the standard allows, where shared
 * memory would complete it at once. It is built for MPI, and with -DSHMEM for OpenSHMEM. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct Put {
    const void *source;
    void *copy; /* once the source has been given back */
    size_t bytes;
    int peer;
    uintptr_t target, owner; /* the window or the context */
    struct Put *next;
} Put;

enum { ALL_PEERS = -1 };
static Put *held;

static void allocate_in(Put put) {
    put.next = held;
    held = malloc(sizeof put);
    if (!held)
        abort();
    *held = put;
}

static void send_now(const Put *put);

static void complete(uintptr_t owner, int peer, int is_remote) {
    for (Put **place = &held, *put; (put = *place);) {
        int is_due = put->owner == owner && (peer == ALL_PEERS || put->peer == peer);
        if (is_due && !put->copy)
            put->copy = memcpy(malloc(put->bytes), put->source, put->bytes);
        if (!is_due || !is_remote) {
            place = &put->next;
            continue;
        }
        send_now(put);
        *place = put->next;
        free(put->copy);
        free(put);
    }
}

// NOLINTBEGIN(performance-no-int-to-ptr)
#ifdef SHMEM
#include <shmem.h>

static void send_now(const Put *put) {
    shmem_ctx_putmem((shmem_ctx_t)put->owner, (void *)put->target, put->copy, put->bytes,
                     put->peer);
}

void shmem_ctx_putmem_nbi(shmem_ctx_t ctx, void *target, const void *source, size_t len, int pe) {
    allocate_in((Put){source, NULL, len, pe, (uintptr_t)target, (uintptr_t)ctx});
}

void pshmem_ctx_quiet(shmem_ctx_t ctx);

void shmem_ctx_quiet(shmem_ctx_t ctx) {
    complete((uintptr_t)ctx, ALL_PEERS, 1);
    pshmem_ctx_quiet(ctx);
}
#else
#include <mpi.h>

static void send_now(const Put *put) {
    PMPI_Put(put->copy, (int)put->bytes, MPI_BYTE, put->peer, (MPI_Aint)put->target,
             (int)put->bytes, MPI_BYTE, (MPI_Win)put->owner);
    PMPI_Win_flush(put->peer, (MPI_Win)put->owner);
}

/* A signal is one byte, which later progress alone must deliver. */
int MPI_Put(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
            MPI_Win win) {
    if (origin_count == 1)
        return PMPI_Put(origin_addr, 1, origin_datatype, target_rank, target_disp, target_count,
                        target_datatype, win);
    allocate_in((Put){origin_addr, NULL, (size_t)origin_count, target_rank, (uintptr_t)target_disp,
                      (uintptr_t)win});
    return MPI_SUCCESS;
}

int MPI_Win_flush_local(int rank, MPI_Win win) {
    complete((uintptr_t)win, rank, 0);
    return PMPI_Win_flush_local(rank, win);
}

int MPI_Win_flush(int rank, MPI_Win win) {
    complete((uintptr_t)win, rank, 1);
    return PMPI_Win_flush(rank, win);
}

int MPI_Win_flush_all(MPI_Win win) {
    complete((uintptr_t)win, ALL_PEERS, 1);
    return PMPI_Win_flush_all(win);
}
#endif
// NOLINTEND(performance-no-int-to-ptr)
