/* A whole new transport in one file: MPI's active-target RMA, with no overlap to speak of. */
#include "api/create.h"
#include "runtime/runtime.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

typedef struct Copy Copy;
struct Copy {
    Copy *next;
    char bytes[];
};

typedef struct {
    Transport transport;
    MPI_Win window;
    Copy *copies; /* only a fence frees a put's source */
} Fenced;

static char *attach(Transport *transport, const SegmentRequest *request, Error *error) {
    char *segment = NULL;
    (void)error;
    MPI_Win_allocate(request->bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &segment,
                     &((Fenced *)transport)->window);
    MPI_Win_fence(0, ((Fenced *)transport)->window);
    return segment;
}

static void close_window(Transport *transport) {
    if (((Fenced *)transport)->window != MPI_WIN_NULL)
        MPI_Win_free(&((Fenced *)transport)->window);
}

static void reduce(Transport *transport, void *values, int count, Reduction reduction) {
    const MPI_Op operations[] = {[REDUCE_SUM_DOUBLES] = MPI_SUM,
                                 [REDUCE_MAX_DOUBLES] = MPI_MAX,
                                 [REDUCE_OR_WORDS] = MPI_BOR};
    (void)transport;
    MPI_Allreduce(MPI_IN_PLACE, values, count,
                  reduction == REDUCE_OR_WORDS ? MPI_UINT64_T : MPI_DOUBLE, operations[reduction],
                  MPI_COMM_WORLD);
}

static void deliver(Transport *transport, const char *source, Piece piece) {
    Fenced *t = (Fenced *)transport;
    Copy *copy = malloc(sizeof *copy + (size_t)piece.bytes);
    copy->next = t->copies;
    t->copies = copy;
    MPI_Put(memcpy(copy->bytes, source, (size_t)piece.bytes), (int)piece.bytes, MPI_BYTE,
            piece.peer, piece.offset, (int)piece.bytes, MPI_BYTE, t->window);
}

static void write_piece(Transport *transport, int slot, const char *source, Piece piece) {
    (void)slot;
    deliver(transport, source, piece);
}

static void wait_source(Transport *transport, int slot) {
    (void)transport, (void)slot;
}

static void progress(Transport *transport) {
    (void)transport;
}

static void end_round(Transport *transport, Group group) {
    Fenced *t = (Fenced *)transport;
    (void)group;
    MPI_Win_fence(0, t->window);
    for (Copy *copy; (copy = t->copies); free(copy))
        t->copies = copy->next;
}

static Transport *open_world(Error *error) {
    static const TransportTable table = {.attach = attach,
                                         .close = close_window,
                                         .reduce = reduce,
                                         .write = write_piece,
                                         .wait_source = wait_source,
                                         .deliver = deliver,
                                         .progress = progress,
                                         .end_round = end_round};
    Fenced t = {.transport.table = &table, .window = MPI_WIN_NULL};
    MPI_Comm_rank(MPI_COMM_WORLD, &t.transport.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &t.transport.size);
    return transport_keep(&t.transport, sizeof t, error);
}

ftb_status plan_on_all_ranks(const Transport *job, ftb_plan **plan, const int64_t sizes[3],
                             ftb_options *options) {
    Error error = {0};
    (void)job;
    return ftb_plan_over(open_world(&error), &error, plan, sizes, options);
}

static void start(int *argc, char ***argv, ThreadUse threads, Error *error) {
    (void)threads, (void)error;
    MPI_Init(argc, argv);
}

static void stop(int status) {
    (void)status;
    MPI_Finalize();
}

static RuntimeInfo describe(void) {
    return (RuntimeInfo){.name = "fenced", .network = "default", .library = "MPI"};
}

const Runtime runtime = {.start = start, .open = open_world, .stop = stop, .describe = describe};
