/* A program with an MPI life of its own. Tests compile it as C and as C++, for 4 ranks. */
#include "wave.h"

#include <ftbench_mpi.h>
#include <ftbench_rma.h>

static void check_communicators(int rank, ftb_options *options) {
    ftb_plan *plans[3] = {NULL, NULL, NULL};
    MPI_Comm part;
    MPI_Comm between;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 1, -rank, &part);
    MPI_Intercomm_create(part, 0, MPI_COMM_WORLD, rank == 1 ? 3 : 1, 0, &between);
    REFUSED(ftb_plan_mpi(&plans[0], between, sizes, options), FTB_BAD_ARGUMENT,
            "intercommunicator");
    REFUSED(ftb_plan_rma(&plans[0], MPI_COMM_NULL, sizes, options), FTB_BAD_ARGUMENT,
            "MPI_COMM_NULL");
    REQUIRE(ftb_plan_mpi(&plans[0], part, sizes, NULL) == FTB_OK);
    REQUIRE(ftb_plan_rma(&plans[1], part, sizes, NULL) == FTB_OK);
    ftb_options_set(options, "procs", "2x2");
    REQUIRE(ftb_plan_mpi(&plans[2], MPI_COMM_WORLD, sizes, options) == FTB_OK);
    MPI_Comm_free(&between);
    MPI_Comm_free(&part);
    for (int i = 0; i < 6; i++)
        check_wave(plans[i % 3]);
    for (int i = 0; i < 3; i++)
        ftb_destroy(plans[i]);
}

static void check_own_memory(ftb_options *options) {
    int64_t bytes = bytes_needed(4, options);
    char *memory = (char *)malloc((size_t)bytes + 1);
    memory[bytes] = 'x';
    ftb_plan *plan = NULL;
    ftb_options_set_memory(options, memory, bytes);
    REQUIRE(ftb_plan_mpi(&plan, MPI_COMM_WORLD, sizes, options) == FTB_OK);
    check_wave(plan);
    ftb_destroy(plan);
    REQUIRE(ftb_plan_rma(&plan, MPI_COMM_WORLD, sizes, options) == FTB_OK);
    check_wave(plan);
    ftb_destroy(plan);
    REQUIRE(memory[bytes] == 'x');
    free(memory);
}

int main(int argc, char **argv) {
    ftb_options *options = ftb_options_create(FTB_VERSION);
    ftb_plan *plan = NULL;
    REFUSED(ftb_plan_mpi(&plan, MPI_COMM_WORLD, sizes, options), FTB_RUNTIME_ERROR, "MPI_Init");
    MPI_Init(&argc, &argv);
    int rank = 0;
    int received = -1;
    int arrived = 0;
    MPI_Request request;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm mine;
    MPI_Comm_dup(MPI_COMM_WORLD, &mine);
    /* This receive would take any message that the library sent on the communicator itself. */
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, mine, &request);
    REQUIRE(ftb_plan_mpi(&plan, mine, sizes, NULL) == FTB_OK);
    check_wave(plan);
    check_communicators(rank, options);
    check_own_memory(options);
    MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
    REQUIRE(!arrived);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % 4, 1, mine);
    check_wave(plan);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(received == (rank + 3) % 4);
    MPI_Comm_free(&mine);
    ftb_destroy(plan);
    ftb_options_destroy(options);
    MPI_Finalize();
    (void)too_large;
    return rank == 0 ? puts("done") < 0 : 0;
}
