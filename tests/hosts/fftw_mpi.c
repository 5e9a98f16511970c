/* An FFTW-MPI program that does what its argument names, and checks its own results. */
#include <complex.h>
#include <fftw3-mpi.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { N = 34, ROOM = N * N * N * 2 };
static fftw_complex u[ROOM], v[ROOM];
static int rank;

static void require(int holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "rank %d: %s is wrong\n", rank, what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Every mode of a point at the origin is 1. */
static void check_point(fftw_plan plan, int holds_origin, ptrdiff_t count, const char *what) {
    require(plan != NULL, what);
    memset(u, 0, sizeof u);
    memset(v, 0, sizeof v);
    u[0] = holds_origin;
    fftw_execute(plan);
    for (ptrdiff_t i = 0; i < count; i++)
        require(cabs(v[i] - 1) < 1e-13, what);
}

static fftw_plan checked_cube(MPI_Comm comm, int sign) {
    ptrdiff_t count, start;
    fftw_mpi_local_size_3d(N, N, N, comm, &count, &start);
    fftw_plan plan = fftw_mpi_plan_dft_3d(N, N, N, u, v, comm, sign, FFTW_ESTIMATE);
    check_point(plan, count && !start, count * N * N, "a cube");
    return plan;
}

static void use_unserved_plans(void) {
    MPI_Comm world = MPI_COMM_WORLD;
    ptrdiff_t count, start, in_count, in_start;
    fftw_mpi_local_size_1d(60, world, FFTW_FORWARD, FFTW_ESTIMATE, &in_count, &in_start, &count,
                           &start);
    check_point(fftw_mpi_plan_dft_1d(60, u, v, world, FFTW_FORWARD, FFTW_ESTIMATE), !rank, count,
                "1D");
    const ptrdiff_t n[] = {6, 4, 3, 2};
    fftw_mpi_local_size(4, n, world, &count, &start);
    check_point(fftw_mpi_plan_dft(4, n, u, v, world, FFTW_FORWARD, FFTW_ESTIMATE), !rank,
                count * 24, "4D");
    fftw_mpi_local_size_2d(6, 4, world, &count, &start);
    fftw_plan hartley = fftw_mpi_plan_r2r_2d(6, 4, (double *)u, (double *)v, world, FFTW_DHT,
                                             FFTW_DHT, FFTW_ESTIMATE);
    check_point(hartley, !rank, 0, "Hartley");
    require(((double *)v)[count * 4 - 1] == 1, "Hartley");
    fftw_plan transpose =
        fftw_mpi_plan_transpose(6, 4, (double *)u, (double *)v, world, FFTW_ESTIMATE);
    check_point(transpose, !rank, 0, "a transpose");
    require(creal(v[0]) == !rank, "a transpose");
    require(!fftw_mpi_plan_many_dft(3, n, 1, 1, 0, u, v, world, FFTW_FORWARD, FFTW_ESTIMATE),
            "a plan with too small a block");
    require(!fftw_mpi_plan_dft_r2c_2d(6, 4, (double *)u, v, world,
                                      FFTW_ESTIMATE | FFTW_MPI_TRANSPOSED_IN),
            "a plan with a transposed real array");
}

/* N has a factor that the library leaves to FFTW, whose cleanup voids such plans. */
static void use_plans_for_a_while(void) {
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    fftw_plan forward = checked_cube(MPI_COMM_WORLD, FFTW_FORWARD);
    fftw_plan backward = checked_cube(MPI_COMM_WORLD, FFTW_BACKWARD);
    fftw_plan apart = checked_cube(half, FFTW_FORWARD);
    MPI_Comm_free(&half);
    fftw_destroy_plan(forward);
    fftw_plan serial = fftw_plan_dft_1d(N, u, v, FFTW_FORWARD, FFTW_ESTIMATE);
    check_point(serial, 1, N, "a serial plan, perhaps where a served one was");
    fftw_destroy_plan(serial);
    check_point(backward, !rank, N, "the plan that is left of a pair");
    free(fftw_sprint_plan(backward));
    fftw_destroy_plan(apart);
    fftw_destroy_plan(NULL);
    fftw_mpi_cleanup();
    checked_cube(MPI_COMM_WORLD, FFTW_FORWARD);
}

static int mapped_segments(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    require(maps != NULL, "the list of mappings");
    int count = 0;
    for (char line[512]; fgets(line, sizeof line, maps);)
        count += strstr(line, "memfd:ftbench") != NULL;
    fclose(maps);
    return count;
}

/* Prints how many segments are left after each step. */
static void plan_for_each_transform(void) {
    for (int step = 0; step < 8; step++) {
        if (step == 3)
            fftw_destroy_plan(
                fftw_mpi_plan_dft_2d(N, N, u, v, MPI_COMM_WORLD, FFTW_FORWARD, FFTW_ESTIMATE));
        else if (step == 7)
            fftw_cleanup();
        else
            fftw_destroy_plan(
                checked_cube(MPI_COMM_WORLD, step % 2 ? FFTW_BACKWARD : FFTW_FORWARD));
        if (rank == 0)
            printf("%d", mapped_segments());
    }
}

/* The first plan leaves wisdom, with which FFTW does not overwrite the arrays for the second. */
static void plan_twice(void) {
    for (int turn = 0; turn < 2; turn++) {
        for (int i = 0; i < ROOM; i++)
            u[i] = v[i] = i;
        fftw_mpi_plan_many_dft(3, (const ptrdiff_t[]){8, 6, 4}, 3, 0, 0, u, v, MPI_COMM_WORLD,
                               FFTW_FORWARD, FFTW_MEASURE);
    }
    for (int i = 0; i < ROOM; i++)
        require(u[i] == i && v[i] == i, "an array after planning");
}

/* With FFTW_ESTIMATE, neither FFTW nor the drop-in may touch the array. */
static void plan_for_untouched_array(ptrdiff_t planes) {
    ptrdiff_t count, start;
    ptrdiff_t room = fftw_mpi_local_size_3d(planes, 256, 256, MPI_COMM_WORLD, &count, &start);
    void *array = mmap(NULL, (size_t)room * sizeof(fftw_complex), PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(fftw_mpi_plan_dft_3d(planes, 256, 256, array, array, MPI_COMM_WORLD, FFTW_FORWARD,
                                 FFTW_ESTIMATE | FFTW_MPI_TRANSPOSED_OUT) != NULL,
            "a large plan");
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "unserved") == 0)
        use_unserved_plans();
    else if (strcmp(argv[1], "lifetimes") == 0)
        use_plans_for_a_while();
    else if (strcmp(argv[1], "again") == 0)
        plan_for_each_transform();
    else if (strcmp(argv[1], "wisdom") == 0)
        plan_twice();
    else if (strcmp(argv[1], "other-mpi") == 0)
        fftw_mpi_plan_dft_2d(N, N, u, v, MPI_COMM_WORLD, FFTW_FORWARD, FFTW_ESTIMATE);
    else
        plan_for_untouched_array(strtol(argv[1], NULL, 10));
    MPI_Finalize();
}
