#include "ftbench_mpi.h"

#include "api/create.h"
#include "ranks.h"

ftb_status ftb_plan_mpi(ftb_plan **plan, MPI_Comm comm, const int64_t sizes[3],
                        ftb_options *options) {
    Error error = {0};
    return ftb_plan_over(two_sided_open(comm, true, &error), &error, plan, sizes, options);
}

ftb_status ftb_plan_mpi_f(ftb_plan **plan, MPI_Fint comm, const int64_t sizes[3],
                          ftb_options *options) {
    return ftb_plan_mpi(plan, mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, sizes,
                        options);
}

ftb_status plan_on_all_ranks(const Transport *job, ftb_plan **plan, const int64_t sizes[3],
                             ftb_options *options) {
    return ftb_plan_mpi(plan, ((const Ranks *)job)->all, sizes, options);
}
