/* cc poisson.c solver.c $(pkg-config --cflags --libs ftbench-mpi) -lm && mpirun -np 2 ./a.out */
#include "solver.h"

#include <ftbench_mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    ftb_options *options = ftb_options_create(FTB_VERSION);
    ftb_options_set(options, "type", "real");
    ftb_plan *plan = NULL;
    double error = 1;
    if (ftb_plan_mpi(&plan, MPI_COMM_WORLD, sizes, options) == FTB_OK) {
        double *u = ftb_allocate(plan);
        if (!u)
            MPI_Abort(MPI_COMM_WORLD, 1);
        error = solve_poisson(plan, u);
        ftb_free(u);
        MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    if (rank == 0 && plan)
        printf("largest error %.1e\n", error);
    else if (rank == 0)
        fprintf(stderr, "%s\n", ftb_options_error(options));
    ftb_destroy(plan);
    ftb_options_destroy(options);
    MPI_Finalize();
    return error < 1e-12 ? 0 : 1;
}
