#include "node_memory.h"

#include "base/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* In a container, a process id may mean another process, so the file's own numbers come too. */
typedef struct {
    int64_t rank, process, descriptor, device, inode;
} Offer;

static Offer offer_segment(int rank, int64_t bytes) {
    Offer offer = {.rank = rank, .process = getpid(), .descriptor = -1};
#ifdef MFD_CLOEXEC
    struct rlimit limit; /* to exceed it raises a signal */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= (rlim_t)bytes)
        offer.descriptor = memfd_create("ftbench", MFD_CLOEXEC);
#endif
    struct stat file;
    if (ftruncate((int)offer.descriptor, bytes) == 0 && fstat((int)offer.descriptor, &file) == 0) {
        offer.device = (int64_t)file.st_dev;
        offer.inode = (int64_t)file.st_ino;
    }
    return offer;
}

static char *map_offer(const Offer *offer, int64_t bytes) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)offer->process, (int)offer->descriptor);
    struct stat file;
    if (stat(path, &file) != 0 || (int64_t)file.st_dev != offer->device ||
        (int64_t)file.st_ino != offer->inode)
        return NULL;
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    char *segment = allocate_segment(bytes, &(Error){0}); /* a place that suits huge pages */
    if (segment && mmap(segment, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                        descriptor, 0) == MAP_FAILED) {
        free_segment(segment, bytes);
        segment = NULL;
    }
    close(descriptor);
    return segment;
}

static bool holds_on_node(Ranks *ranks, MPI_Comm node, int holds) {
    checked(ranks, MPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_INT, MPI_LAND, node));
    return holds && !ranks->transport.failed;
}

void map_node_segments(Ranks *ranks, const SegmentRequest *request, char **segments) {
    MPI_Comm node = node_communicator(ranks, request->node_size);
    int size = 0;
    MPI_Comm_size(node, &size);
    Offer *offers = size > 1 ? try_allocate(size, sizeof *offers) : NULL;
    if (holds_on_node(ranks, node, offers != NULL) && offers) {
        Offer mine = offer_segment(ranks->transport.rank, request->bytes);
        checked(ranks,
                MPI_Allgather(&mine, sizeof mine, MPI_BYTE, offers, sizeof mine, MPI_BYTE, node));
        bool mapped = true;
        for (int i = 0; i < size && mapped; i++)
            mapped = (segments[offers[i].rank] = map_offer(&offers[i], request->bytes)) != NULL;
        mapped = holds_on_node(ranks, node, mapped);
        for (int i = 0; i < size && !mapped; i++) {
            free_segment(segments[offers[i].rank], request->bytes);
            segments[offers[i].rank] = NULL;
        }
        if (mine.descriptor >= 0)
            close((int)mine.descriptor);
    }
    free(offers);
    MPI_Comm_free(&node);
}
