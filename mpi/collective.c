#include "collective.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#if MPI_VERSION >= 4 || (defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5)
#define PERSISTENT(name) MPI_##name##_init
#elif defined(OMPI_HAVE_MPI_EXT_PCOLLREQ)
#define PERSISTENT(name) MPIX_##name##_init
#endif

/* SimGrid would really pack such a datatype, which takes all of a large simulation's time and
 * memory. */
#ifdef SMPI_H
#define HAS_SPACED_BLOCKS 0
#else
#define HAS_SPACED_BLOCKS 1
#endif

/* One side of an all-to-all. */
typedef struct {
    char *array;
    int *counts, *starts;
} Side;

typedef struct {
    Side out, in;
    MPI_Datatype element;
    MPI_Comm communicator;
} Call;

void collectives_create(Collectives *collectives, Allocations *allocations, int ranks, int keys) {
    collectives->counts = allocate_in(allocations, (keys + INT64_C(1)) * ranks, 4 * sizeof(int));
    collectives->prepared = allocate_in(allocations, keys, sizeof(Prepared));
    collectives->keys = collectives->prepared ? keys : 0;
    for (int key = 0; key < collectives->keys; key++)
        collectives->prepared[key] =
            (Prepared){MPI_REQUEST_NULL, MPI_DATATYPE_NULL, MPI_DATATYPE_NULL};
}

static void forget(Prepared *prepared) {
    if (prepared->request != MPI_REQUEST_NULL)
        MPI_Request_free(&prepared->request);
    if (prepared->out != MPI_DATATYPE_NULL) {
        MPI_Type_free(&prepared->out);
        MPI_Type_free(&prepared->in);
    }
}

void collectives_forget(Collectives *collectives) {
    for (int key = 0; key < collectives->keys; key++)
        forget(&collectives->prepared[key]);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the call receives into the segment
static Call call_of(Collectives *collectives, int key, Ranks *ranks, char *segment,
                    const AllToAll *exchange) {
    int64_t size = exchange->group.size;
    int unit = exchange->unit;
    int *arrays = collectives->counts + (int64_t)key * 4 * ranks->transport.size;
    Call call = {.out = {.array = segment + exchange->source_array,
                         .counts = arrays,
                         .starts = arrays + size},
                 .in = {.array = segment + exchange->target_array,
                        .counts = arrays + 2 * size,
                        .starts = arrays + 3 * size},
                 .element = unit == 2 * sizeof(double) ? MPI_C_DOUBLE_COMPLEX
                            : unit == sizeof(double)   ? MPI_C_FLOAT_COMPLEX
                                                       : MPI_FLOAT,
                 .communicator = communicator_of(ranks, exchange->group)};
    for (int member = 0; member < size; member++) {
        const BlockPair *block = &exchange->blocks[member];
        call.out.counts[member] = (int)(block->out.bytes / unit);
        call.out.starts[member] = (int)((block->out_source - exchange->source_array) / unit);
        call.in.counts[member] = (int)(block->in.bytes / unit);
        call.in.starts[member] = (int)((block->in.offset - exchange->target_array) / unit);
    }
    return call;
}

#define UNEVEN(c)                                                                                  \
    (c).out.array, (c).out.counts, (c).out.starts, (c).element, (c).in.array, (c).in.counts,       \
        (c).in.starts, (c).element, (c).communicator

void collective_run(Collectives *collectives, Ranks *ranks, char *segment,
                    const AllToAll *exchange) {
    if (exchange->group.size == 1)
        return;
    Call c = call_of(collectives, collectives->keys, ranks, segment, exchange);
    checked(ranks, exchange->uniform
                       ? MPI_Alltoall(c.out.array, c.out.counts[0], c.element, c.in.array,
                                      c.in.counts[0], c.element, c.communicator)
                       : MPI_Alltoallv(UNEVEN(c)));
}

/* A chunk's blocks are equal, but lie apart. Moves the array's start to the first of them. */
static MPI_Datatype spaced_block(Side *side, MPI_Datatype element, int unit) {
    MPI_Datatype block;
    MPI_Datatype spaced;
    MPI_Type_contiguous(side->counts[0], element, &block);
    MPI_Type_create_resized(block, 0, (MPI_Aint)(side->starts[1] - side->starts[0]) * unit,
                            &spaced);
    MPI_Type_commit(&spaced);
    MPI_Type_free(&block);
    side->array += (int64_t)side->starts[0] * unit;
    return spaced;
}

#ifdef PERSISTENT
#define BEGIN(name, immediate, request, ...) PERSISTENT(name)(__VA_ARGS__, MPI_INFO_NULL, request)
#else
#define BEGIN(name, immediate, request, ...) immediate(__VA_ARGS__, request)
#endif

static MPI_Request set_up(Prepared *prepared, Ranks *ranks, Call c, const AllToAll *exchange) {
    MPI_Request request = MPI_REQUEST_NULL;
    forget(prepared);
    if (!exchange->uniform || !HAS_SPACED_BLOCKS) {
        checked(ranks, BEGIN(Alltoallv, MPI_Ialltoallv, &request, UNEVEN(c)));
        return request;
    }
    MPI_Datatype out = prepared->out = spaced_block(&c.out, c.element, exchange->unit);
    MPI_Datatype in = prepared->in = spaced_block(&c.in, c.element, exchange->unit);
    checked(ranks, BEGIN(Alltoall, MPI_Ialltoall, &request, c.out.array, 1, out, c.in.array, 1, in,
                         c.communicator));
    return request;
}

MPI_Request collective_start(Collectives *collectives, Ranks *ranks, char *segment,
                             const AllToAll *exchange) {
    if (exchange->group.size == 1)
        return MPI_REQUEST_NULL;
    Prepared *prepared = &collectives->prepared[exchange->key];
#ifdef PERSISTENT
    if (collectives->epoch != exchange->epoch)
        collectives_forget(collectives);
    collectives->epoch = exchange->epoch;
    MPI_Request *request = &prepared->request;
    if (*request == MPI_REQUEST_NULL)
        *request = set_up(prepared, ranks,
                          call_of(collectives, exchange->key, ranks, segment, exchange), exchange);
    checked(ranks, MPI_Start(request));
    return *request;
#else
    return set_up(prepared, ranks, call_of(collectives, exchange->key, ranks, segment, exchange),
                  exchange);
#endif
}
