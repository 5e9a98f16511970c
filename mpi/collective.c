#include "collective.h"

#include "base/memory.h"

#include <stdlib.h>

MPI_Comm communicator_of(Collectives *collectives, Group group) {
    int kind = group.stride != 1;
    MPI_Comm *communicator = &collectives->kinds[kind].communicator;
    if (collectives->kinds[kind].stride != group.stride ||
        collectives->kinds[kind].size != group.size) {
        if (collectives->kinds[kind].size)
            MPI_Comm_free(communicator);
        MPI_Comm_split(MPI_COMM_WORLD, group.first, group.me, communicator);
        collectives->kinds[kind].stride = group.stride;
        collectives->kinds[kind].size = group.size;
    }
    return *communicator;
}

void library_all_to_all(Collectives *collectives, char *segment, const AllToAll *exchange) {
    if (exchange->group.size == 1)
        return;
    MPI_Comm communicator = communicator_of(collectives, exchange->group);
    int64_t size = exchange->group.size;
    int unit = exchange->unit;
    MPI_Datatype type = unit == 2 * sizeof(double) ? MPI_C_DOUBLE_COMPLEX : MPI_C_FLOAT_COMPLEX;
    int *send_counts = allocate(4 * size, sizeof(int));
    int *send_starts = send_counts + size;
    int *receive_counts = send_counts + 2 * size;
    int *receive_starts = send_counts + 3 * size;
    for (int member = 0; member < size; member++) {
        const Block *block = &exchange->blocks[member];
        send_counts[member] = (int)(block->out.bytes / unit);
        send_starts[member] = (int)((block->out_source - exchange->source_array) / unit);
        receive_counts[member] = (int)(block->in.bytes / unit);
        receive_starts[member] = (int)((block->in.offset - exchange->target_array) / unit);
    }
    char *source = segment + exchange->source_array;
    char *target = segment + exchange->target_array;
    if (exchange->uniform)
        MPI_Alltoall(source, send_counts[0], type, target, receive_counts[0], type, communicator);
    else
        MPI_Alltoallv(source, send_counts, send_starts, type, target, receive_counts,
                      receive_starts, type, communicator);
    free(send_counts);
}
