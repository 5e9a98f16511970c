/* upcc -network=udp poisson.upc solver.c $(pkg-config --cflags --libs ftbench-upc-udp)
 * UPC_NODES="node1 node2" upcrun -n 2 ./a.out
 * On one machine, use smp in place of udp, and leave out UPC_NODES. */
#include "solver.h"

#include <ftbench_upc.h>
#include <stdio.h>
#include <upc.h>

static shared double errors[THREADS];

int main(void) {
    ftb_options *options = ftb_options_create(FTB_VERSION);
    ftb_options_set(options, "type", "real");
    ftb_plan *plan = NULL;
    if (ftb_plan_upc(&plan, sizes, options) != FTB_OK) {
        if (MYTHREAD == 0)
            fprintf(stderr, "%s\n", ftb_options_error(options));
        return 1;
    }
    double *u = ftb_allocate(plan);
    if (!u)
        upc_global_exit(1);
    errors[MYTHREAD] = solve_poisson(plan, u);
    upc_barrier;
    double error = 0;
    for (int thread = 0; thread < THREADS; thread++)
        error = errors[thread] > error ? errors[thread] : error;
    if (MYTHREAD == 0)
        printf("largest error %.1e\n", error);
    ftb_free(u);
    ftb_destroy(plan);
    ftb_options_destroy(options);
    return error < 1e-12 ? 0 : 1;
}
