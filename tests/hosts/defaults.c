/* Prints what a plan chooses for cubes of the given lengths. A last word "apart" turns off direct
 * stores, and "pairs" makes each two ranks a node. */
#include "wave.h"

#include <ftbench_mpi.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    ftb_options *options = ftb_options_create(FTB_VERSION);
    if (strcmp(argv[argc - 1], "apart") == 0 && argc--)
        ftb_options_set(options, "direct", "off");
    else if (strcmp(argv[argc - 1], "pairs") == 0 && argc--)
        ftb_options_set(options, "node_size", "2");
    for (int i = 1; i < argc; i++) {
        int64_t n = strtol(argv[i], NULL, 10);
        ftb_plan *plan = NULL;
        REQUIRE(ftb_plan_mpi(&plan, MPI_COMM_WORLD, (int64_t[]){n, n, n}, options) == FTB_OK);
        const ftb_info *info = ftb_plan_info(plan);
        if (rank == 0)
            printf("%s %d %d%s\n", info->algorithm, info->direct, info->mapped_ranks,
                   info->aggregate ? " aggregated" : "");
        ftb_destroy(plan);
    }
    ftb_plan *plan = NULL;
    REQUIRE(ftb_plan_mpi(&plan, MPI_COMM_WORLD, sizes, NULL) == FTB_OK);
    check_wave(plan);
    ftb_destroy(plan);
    ftb_options_destroy(options);
    MPI_Finalize();
    return 0;
}
