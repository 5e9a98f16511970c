/* mpi_check siblings|aliased|overwritten|polls|receives|thread|separate|failing CASE...
 * Drives the MPI transports where an MPI's own faults and limits lie. Rank 0 prints the outcome. */
#include "../../mpi/rma.h"
#include "check.h"
#include "ftbench_rma.h"
#include "transport/progress_thread.h"

#include <complex.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIDE = 8, POINTS = SIDE * SIDE * SIDE };
static const int64_t sizes[] = {SIDE, SIDE, SIDE};
static int rank;
static const char *window_file; /* that every window lies in, if set */
static long engine_entries, receives_posted;
static bool model_is_separate, flushes_fail;

/* These stand in front of the library's own. */

int MPI_Win_allocate(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
                     MPI_Win *win) {
    if (!window_file)
        return PMPI_Win_allocate(size, disp_unit, info, comm, baseptr, win);
    int file = open(window_file, O_RDWR | O_CREAT, 0600);
    CHECK(file >= 0 && ftruncate(file, size) == 0);
    void *base = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    *(void **)baseptr = base;
    return PMPI_Win_create(base, size, disp_unit, info, comm, win);
}

int MPI_Win_get_attr(MPI_Win win, int win_keyval, void *attribute_val, int *flag) {
    static int separate = MPI_WIN_SEPARATE;
    int code = PMPI_Win_get_attr(win, win_keyval, attribute_val, flag);
    if (model_is_separate && win_keyval == MPI_WIN_MODEL)
        *(int **)attribute_val = &separate;
    return code;
}

int MPI_Win_flush(int target,
                  MPI_Win win) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    int code = PMPI_Win_flush(target, win);
    return flushes_fail ? MPI_ERR_OTHER : code;
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request) {
    receives_posted++;
    return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

int opal_progress(void) {
    static int (*real)(void);
    real = real ? real : (int (*)(void))dlsym(RTLD_NEXT, "opal_progress");
    engine_entries++;
    return real();
}

static bool transforms_rightly(ftb_plan *plan, int value) {
    double complex *u = ftb_allocate(plan);
    for (int64_t i = 0; i < ftb_field_box(plan).elements; i++)
        u[i] = value;
    bool right = ftb_forward(plan, u, u) == FTB_OK &&
                 (ftb_spectrum_box(plan).start[1] != 0 || u[0] == POINTS * value);
    ftb_free(u);
    return right;
}

/* Even and odd ranks plan at once, each with a field of their own. */
static void plan_on_siblings(char *setting, int rounds) {
    static char memory[1 << 20];
    int faults[2] = {0};
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    ftb_options *options = ftb_options_create(FTB_VERSION);
    const char *name = strsep(&setting, "=");
    CHECK((setting ? ftb_options_set(options, name, setting)
                   : ftb_options_set_memory(options, memory, sizeof memory)) == FTB_OK);
    for (int round = 0; round < rounds; round++) {
        ftb_plan *plan = NULL;
        MPI_Barrier(MPI_COMM_WORLD);
        if (ftb_plan_rma(&plan, half, sizes, options) != FTB_OK)
            faults[1]++;
        else
            faults[0] += !transforms_rightly(plan, 1 + rank % 2);
        ftb_destroy(plan);
    }
    MPI_Allreduce(MPI_IN_PLACE, faults, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d wrong, %d refused%s\n", faults[0], faults[1],
               faults[1] ? ftb_options_error(options) : "");
}

static ftb_plan *plan_and_tell(const char *name, const char *value) {
    ftb_plan *plan = NULL;
    ftb_options *options = ftb_options_create(FTB_VERSION);
    ftb_options_set(options, name, value);
    ftb_status status = ftb_plan_rma(&plan, MPI_COMM_WORLD, sizes, options);
    if (rank == 0)
        printf("%s\n", status == FTB_OK ? "planned" : ftb_options_error(options));
    return plan;
}

/* A second plan gets the memory of the first. */
static void overwrite(const char *folder) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", folder, rank);
    window_file = path;
    ftb_plan *first = plan_and_tell("direct", "off");
    bool worked = transforms_rightly(first, 1);
    ftb_destroy(plan_and_tell("direct", "off"));
    ftb_status later = ftb_forward(first, ftb_allocate(first), ftb_allocate(first));
    if (rank == 0)
        printf("%s, then %s\n", worked ? "right" : "wrong", later == FTB_OK ? "ok" : "an error");
    ftb_destroy(first);
    window_file = NULL;
}

static Transport *attached(Transport *(*open_over)(MPI_Comm, bool, Error *), int node_ranks) {
    Error error = {0};
    Transport *transport = open_over(MPI_COMM_WORLD, true, &error);
    SegmentRequest request = {.bytes = SEGMENT_ALIGNMENT, .slots = 1, .node_ranks = node_ranks};
    CHECK(transport && transport_attach(transport, &request, &error));
    return transport;
}

static void count_polls(const char *name) {
    Transport *transport = attached(strcmp(name, "rma") == 0 ? rma_open : two_sided_open, 2);
    engine_entries = 0;
    for (int i = 0; i < 1000; i++)
        transport->table->progress(transport);
    if (rank == 0)
        printf("%ld\n", engine_entries);
    transport_release(transport);
}

static void attach_behind_a_thread(void) {
    Error error = {0};
    Transport *transport = with_progress_thread(rma_open(MPI_COMM_WORLD, true, &error), 20, &error);
    CHECK(error.status == FTB_OK);
    SegmentRequest request = {.bytes = SEGMENT_ALIGNMENT, .slots = 1, .node_ranks = 2};
    const char *segment = transport_attach(transport, &request, &error);
    if (rank == 0)
        printf("%s\n", segment ? "attached" : error.message);
    transport_release(transport);
}

static bool next_of_many(void *left, Piece *piece) {
    *piece = (Piece){.peer = MPI_PROC_NULL, .bytes = 1};
    return --*(int *)left >= 0;
}

/* At the start of a round of 10,000, and in all. */
static void count_receives(int node_ranks) {
    int left = 10000;
    Transport *transport = attached(two_sided_open, node_ranks);
    receives_posted = 0;
    transport->table->begin_round(transport, (Arrivals){.next = next_of_many, .state = &left}, 1);
    long at_once = receives_posted;
    transport->table->end_round(transport, (Group){0});
    printf("%ld %ld\n", at_once, receives_posted);
    transport_release(transport);
}

int main(int argc, char **argv) {
    CHECK(argc >= 3);
    int granted = 0;
    int level = strcmp(argv[2], "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED;
    MPI_Init_thread(&argc, &argv, level, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 2; i < argc; i++)
        if (strcmp(argv[1], "siblings") == 0) {
            plan_on_siblings(argv[i], 40);
        } else if (strcmp(argv[1], "aliased") == 0) {
            window_file = argv[i];
            ftb_destroy(plan_and_tell("direct", "off"));
        } else if (strcmp(argv[1], "overwritten") == 0) {
            overwrite(argv[i]);
        } else if (strcmp(argv[1], "polls") == 0) {
            count_polls(argv[i]);
        } else if (strcmp(argv[1], "receives") == 0) {
            count_receives((int)strtol(argv[i], NULL, 10));
        } else if (strcmp(argv[1], "separate") == 0) {
            model_is_separate = rank == 1;
            ftb_destroy(plan_and_tell("sync", argv[i]));
        } else if (strcmp(argv[1], "failing") == 0) {
            flushes_fail = rank == 1;
            attach_behind_a_thread();
        } else {
            ftb_destroy(plan_and_tell("progress", "thread"));
        }
    MPI_Finalize();
    return 0;
}
