/* described CASE...: each is NXxNYxNZ,name=value,... and perhaps +bricks, +rma, or +handed for
 * memory that is sized by ftb_describe. Prints a line of JSON for each: what was described, what
 * was made, and what the busiest rank really allocates and sends in a forward transform. */
#include <ftbench_mpi.h>
#include <ftbench_rma.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TO_NEIGHBOURS, BETWEEN_NODES, LARGEST_MESSAGE, ALL_TO_ALLS, HEAP_BYTES, COUNTS };
static long counts[COUNTS];
static int rank;
static int node_size;

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    counts[dest / node_size == rank / node_size ? TO_NEIGHBOURS : BETWEEN_NODES]++;
    counts[LARGEST_MESSAGE] = count > counts[LARGEST_MESSAGE] ? count : counts[LARGEST_MESSAGE];
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Start(MPI_Request *request) {
    counts[ALL_TO_ALLS]++;
    return PMPI_Start(request);
}

static long heap_bytes(void) {
    return (long)mallinfo2().uordblks;
}

static ftb_options *options_of(const char *text, int64_t *sizes) {
    char *words = strdup(text);
    char *rest = words;
    for (int axis = 0; axis < 3; axis++)
        sizes[axis] = strtol(strsep(&rest, axis < 2 ? "x" : ","), NULL, 10);
    ftb_options *options = ftb_options_create(FTB_VERSION);
    for (char *value; (value = strsep(&rest, ","));) {
        const char *name = strsep(&value, "=");
        if (value)
            ftb_options_set(options, name, value);
    }
    free(words);
    return options;
}

/* On 8 ranks. */
static void give_bricks(ftb_options *options, const int64_t *sizes) {
    ftb_box brick = {0};
    for (int axis = 0; axis < 3; axis++) {
        brick.count[axis] = sizes[axis] / 2;
        brick.start[axis] = (rank >> axis & 1) * brick.count[axis];
    }
    ftb_options_set_boxes(options, &brick, NULL);
}

static void print_info(const char *name, const ftb_info *info) {
    printf("\"%s\": {\"algorithm\": \"%s\", \"procs\": [%d, %d], \"direct\": %d, \"signals\": %d, "
           "\"aggregate\": %ld, \"aggregated_reshapes\": %ld, \"steps\": %ld, \"planes\": %ld, "
           "\"window\": %ld, \"pad\": %ld, \"poll\": %ld, \"messages\": %ld, "
           "\"largest_message\": %ld, \"between_nodes\": %ld, \"shared_bytes\": %ld, "
           "\"memory_bytes\": %ld}, ",
           name, info->algorithm ? info->algorithm : "", info->process_rows, info->process_columns,
           info->direct, info->signals, info->aggregate, info->aggregated_reshapes, info->steps,
           info->planes, info->window, info->pad, info->poll, info->messages, info->largest_message,
           info->messages_between_nodes, info->shared_bytes, info->memory_bytes);
}

static void require(ftb_status status, const ftb_options *options) {
    if (status == FTB_OK)
        return;
    fprintf(stderr, "%s: %s\n", ftb_status_text(status), ftb_options_error(options));
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void run_case(const char *text, int ranks) {
    int64_t sizes[3];
    ftb_options *options = options_of(text, sizes);
    const char *named = ftb_options_get(options, "node_size");
    node_size = named ? (int)strtol(named, NULL, 10) : ranks;
    ftb_info described = {0};
    if (strstr(text, "+bricks"))
        give_bricks(options, sizes);
    else
        require(ftb_describe(&described, sizes, ranks, options), options);
    size_t handed = strstr(text, "+handed") ? (size_t)described.shared_bytes : 0;
    void *memory = handed ? malloc(handed) : NULL;
    ftb_options_set_memory(options, memory, described.shared_bytes);
    ftb_plan *plan = NULL;
    long before = heap_bytes();
    require(
        (strstr(text, "+rma") ? ftb_plan_rma : ftb_plan_mpi)(&plan, MPI_COMM_WORLD, sizes, options),
        options);
    memset(counts, 0, sizeof counts);
    counts[HEAP_BYTES] = heap_bytes() - before;
    void *array = ftb_allocate(plan);
    require(ftb_forward(plan, array, array), options);
    MPI_Allreduce(MPI_IN_PLACE, counts, COUNTS, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("{");
        print_info("described", &described);
        print_info("made", ftb_plan_info(plan));
        printf("\"to_neighbours\": %ld, \"between_nodes\": %ld, \"largest_message\": %ld, "
               "\"all_to_alls\": %ld, \"heap_bytes\": %ld}\n",
               counts[TO_NEIGHBOURS], counts[BETWEEN_NODES], counts[LARGEST_MESSAGE],
               counts[ALL_TO_ALLS], counts[HEAP_BYTES]);
    }
    ftb_free(array);
    ftb_destroy(plan);
    free(memory);
    ftb_options_destroy(options);
}

int main(int argc, char **argv) {
    mallopt(M_MMAP_MAX, 0); /* so that the heap holds all but the segment */
    MPI_Init(&argc, &argv);
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 1; i < argc; i++)
        run_case(argv[i], ranks);
    MPI_Finalize();
    return 0;
}
