/* An FFTW-MPI program that does what its argument names, and checks its own results. */
#include <complex.h>
#include <fftw3-mpi.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { N = 60, ROOM = 64 * 64 * 64 };
static fftw_complex u[ROOM], v[ROOM];
static int rank, ranks;
static char **arguments;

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
    double *in = (double *)u, *out = (double *)v;
    /* Of a point at the origin, a cosine transform of type 3 gives ones, and one of type 2 not. */
    check_point(fftw_mpi_plan_r2r_3d(6, 4, 4, in, out, world, FFTW_REDFT10, FFTW_DHT, FFTW_REDFT01,
                                     FFTW_ESTIMATE),
                !rank, 0, "3D cosine");
    require(rank || fabs(out[15] - 2) < 1e-14, "3D cosine");
    require(!fftw_mpi_plan_many_dft(3, (const ptrdiff_t[]){N, N, N}, 1, 1, 0, u, v, world,
                                    FFTW_FORWARD, FFTW_ESTIMATE),
            "a plan with too small a block");
    require(!fftw_mpi_plan_dft_r2c_2d(6, 8, in, v, world, FFTW_ESTIMATE | FFTW_MPI_TRANSPOSED_IN),
            "a plan with a transposed real array");
}

/* The further arguments are shapes, such as 64x64x32, or 64x64x32,3 with a howmany. */
static void plan_shapes(void) {
    for (char **shape = arguments; *shape; shape++) {
        ptrdiff_t n[3], howmany = 1;
        int dimensions = 0;
        char *at = *shape;
        do
            n[dimensions++] = strtol(at, &at, 10);
        while (*at++ == 'x');
        howmany = at[-1] == ',' ? strtol(at, NULL, 10) : 1;
        fftw_destroy_plan(fftw_mpi_plan_many_dft(dimensions, n, howmany, 0, 0, u, u, MPI_COMM_WORLD,
                                                 FFTW_FORWARD, FFTW_ESTIMATE));
    }
}

static void use_plans_for_a_while(void) {
    MPI_Comm half, copy;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    fftw_plan forward = checked_cube(MPI_COMM_WORLD, FFTW_FORWARD);
    fftw_plan backward = checked_cube(copy, FFTW_BACKWARD);
    fftw_plan apart = checked_cube(half, FFTW_FORWARD);
    MPI_Comm_free(&half);
    MPI_Comm_free(&copy);
    fftw_destroy_plan(forward);
    check_point(backward, !rank, N, "the plan that is left of a pair");
    char *description = fftw_sprint_plan(backward);
    require(strstr(description, "mpi-dft") != NULL, "a plan's description");
    free(description);
    fftw_destroy_plan(apart);
    fftw_destroy_plan(NULL);
    fftw_mpi_cleanup();
}

/* A rank tells the next when it has destroyed the plan, and only then does that one. */
static void destroy_in_turn(void) {
    for (int round = 0; round < 3; round++) {
        fftw_plan plan = checked_cube(MPI_COMM_WORLD, FFTW_FORWARD);
        if (rank > 0)
            MPI_Recv(NULL, 0, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        fftw_destroy_plan(plan);
        if (rank + 1 < ranks)
            MPI_Send(NULL, 0, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    }
}

/* A neighbour's send ends only if this rank's MPI makes progress inside the transform. */
static void transform_with_a_receive_open(void) {
    static double in[4096], out[4096];
    fftw_plan plan = checked_cube(MPI_COMM_WORLD, FFTW_FORWARD);
    for (int step = 0; step < 100; step++) {
        MPI_Request request;
        MPI_Irecv(in, 4096, MPI_DOUBLE, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, &request);
        MPI_Send(out, 4096, MPI_DOUBLE, (rank + 1) % ranks, 0, MPI_COMM_WORLD);
        fftw_execute(plan);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static int mapped_segments(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    require(maps != NULL, "the list of mappings");
    int found = 0;
    for (char line[512]; fgets(line, sizeof line, maps);)
        found += strstr(line, "memfd:ftbench") && strstr(line, " 00000000 ");
    fclose(maps);
    return found;
}

/* Prints whether a segment is left after each step. */
static void plan_for_each_transform(void) {
    for (int step = 0; step < 4; step++) {
        if (step == 3)
            fftw_cleanup();
        else
            fftw_destroy_plan(
                checked_cube(MPI_COMM_WORLD, step % 2 ? FFTW_BACKWARD : FFTW_FORWARD));
        if (rank == 0)
            printf("%d", mapped_segments() > 0);
    }
}

/* Prints how many groups' segments are left. */
static void plan_again_on_two_groups(void) {
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    for (int step = 0; step < 4; step++)
        fftw_destroy_plan(checked_cube(step % 2 ? reversed : MPI_COMM_WORLD, FFTW_FORWARD));
    if (rank == 0)
        printf("%d", mapped_segments() / ranks);
}

/* Prints the growth of the peak, in arrays. */
static void keep_many_plans(void) {
    enum { PLANS = 22, SIDE = 96 };
    static const ptrdiff_t lengths[] = {48, 50, 54, 56, 60, 64, 70, 72, 80, 90, SIDE};
    size_t count = (size_t)SIDE * SIDE * SIDE / (size_t)ranks;
    fftw_complex *w = memset(fftw_alloc_complex(count), 1, count * sizeof *w);
    fftw_destroy_plan(checked_cube(MPI_COMM_SELF, FFTW_FORWARD)); /* loads what is not memory */
    fftw_mpi_cleanup();
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    fftw_plan plans[PLANS];
    for (int i = 0; i < PLANS; i++)
        plans[i] =
            fftw_mpi_plan_dft_3d(SIDE, SIDE, lengths[i / 2], w, w, MPI_COMM_WORLD, FFTW_FORWARD,
                                 FFTW_ESTIMATE | (i % 2 ? FFTW_MPI_TRANSPOSED_OUT : 0));
    for (int i = 0; i < 2 * PLANS; i++) {
        memset(w, 0, count * sizeof *w);
        w[0] = !rank;
        fftw_execute(plans[i % PLANS]);
        require(cabs(w[count / SIDE * (size_t)lengths[i % PLANS / 2] - 1] - 1) < 1e-13, "a mode");
    }
    getrusage(RUSAGE_SELF, &after);
    if (rank == 0)
        printf("%g",
               1024.0 * (double)(after.ru_maxrss - before.ru_maxrss) / (double)(count * sizeof *w));
}

static int reductions;
int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
    reductions++;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

/* Prints the reductions for each transform in the second cycle, to which planning would add. */
static void use_plans_in_turn(void) {
    static const ptrdiff_t lengths[] = {64, 60, 56, 54, 50, 48};
    fftw_plan plans[36] = {0};
    int count = (int)strtol(arguments[0], NULL, 10);
    for (int i = 0; i < count; i++)
        plans[i] = fftw_mpi_plan_dft_3d(64, lengths[i / 6], lengths[i % 6], u, v, MPI_COMM_WORLD,
                                        FFTW_FORWARD, FFTW_ESTIMATE);
    for (int i = 0; i < 2 * count; i++) {
        reductions *= i != count;
        check_point(plans[i % count], !rank, N, "one of many plans");
    }
    if (rank == 0)
        printf("%g", (double)reductions / count);
}

static void transform_odd_addresses(void) {
    char *in = (char *)u + (rank ? 0 : 4), *out = (char *)v + (rank ? 0 : 2);
    ptrdiff_t count, start;
    fftw_mpi_local_size_3d(N, N, N, MPI_COMM_WORLD, &count, &start);
    for (int turn = 0; turn < 2; turn++, out = in) {
        fftw_plan plan = fftw_mpi_plan_dft_3d(N, N, N, (void *)in, (void *)out, MPI_COMM_WORLD,
                                              FFTW_FORWARD, FFTW_ESTIMATE | FFTW_UNALIGNED);
        memcpy(in, &(double){!rank}, sizeof(double));
        fftw_execute(plan);
        for (ptrdiff_t i = 0; i < count * N * N; i++) {
            fftw_complex mode;
            memcpy(&mode, out + i * sizeof mode, sizeof mode);
            require(cabs(mode - 1) < 1e-13, "a mode at an odd address");
        }
    }
}

static void *check_cube(void *unused) {
    checked_cube(MPI_COMM_WORLD, FFTW_FORWARD);
    return unused;
}

static void transform_on_a_small_stack(void) {
    check_cube(NULL);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 32 << 10);
    pthread_t thread;
    if (pthread_create(&thread, &small, check_cube, NULL) != 0) /* Arm's least is larger */
        pthread_create(&thread, NULL, check_cube, NULL);
    pthread_join(thread, NULL);
}

/* Prints the bits of identical plans, which were to be measured. */
static void print_bits(void) {
    for (int turn = 0; turn < 12; turn++) {
        for (int i = 0; i < ROOM; i++)
            u[i] = sin(i + rank);
        fftw_plan plan = fftw_mpi_plan_dft_3d(N, N, N, u, v, MPI_COMM_WORLD, FFTW_FORWARD,
                                              turn % 3 ? FFTW_MEASURE : FFTW_WISDOM_ONLY);
        require(plan && u[ROOM / 4] == sin(ROOM / 4.0 + rank), "an array after planning");
        fftw_execute(plan);
        double sum = 0;
        for (int i = 0; i < N * N; i++)
            sum += creal(v[i]) * sin(i);
        if (rank == 0)
            printf("%a\n", sum);
    }
}

static void *plan_serially(void *stop) {
    fftw_complex *a = fftw_alloc_complex(5000);
    for (int n = 2; !*(atomic_int *)stop; n = n % 4999 + 1)
        fftw_destroy_plan(fftw_plan_dft_1d(n, a, a, FFTW_FORWARD, FFTW_ESTIMATE));
    return NULL;
}

static void *plan_on_own_communicator(void *comm) {
    fftw_complex *w = fftw_alloc_complex(ROOM);
    for (int i = 0; i < 20; i++) {
        fftw_plan plan = fftw_mpi_plan_dft_3d(60 + i % 2 * 4, 64, 64, w, w, *(MPI_Comm *)comm,
                                              FFTW_FORWARD, FFTW_ESTIMATE);
        memset(w, 0, ROOM * sizeof *w);
        w[0] = 1;
        fftw_execute(plan);
        require(cabs(w[ROOM / 2] - 1) < 1e-13, "a thread's transform");
        fftw_destroy_plan(plan);
    }
    return NULL;
}

static void plan_in_three_threads(void) {
    fftw_make_planner_thread_safe();
    fftw_mpi_init();
    atomic_int stop = 0;
    pthread_t serial, other;
    MPI_Comm comms[2];
    for (int i = 0; i < 2; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
    pthread_create(&serial, NULL, plan_serially, &stop);
    pthread_create(&other, NULL, plan_on_own_communicator, &comms[0]);
    plan_on_own_communicator(&comms[1]);
    pthread_join(other, NULL);
    stop = 1;
    pthread_join(serial, NULL);
}

/* FFTW takes only wisdom from a planner with the same solvers, which MPI and threads add to. */
static void look_for_traces(void) {
    cpu_set_t before, after;
    sched_getaffinity(0, sizeof before, &before);
    fftw_plan_with_nthreads(2);
    fftw_destroy_plan(checked_cube(MPI_COMM_WORLD, FFTW_FORWARD));
    sched_getaffinity(0, sizeof after, &after);
    require(CPU_EQUAL(&before, &after), "the set of CPUs");
    require(fftw_planner_nthreads() == 2, "the number of threads");
    fftwf_init_threads();
    fftwf_mpi_init();
    printf("%s%s", fftw_export_wisdom_to_string(), fftwf_export_wisdom_to_string());
}

/* With FFTW_ESTIMATE, neither FFTW nor the drop-in may touch the array. */
static void plan_for_untouched_array(void) {
    ptrdiff_t planes = strtol(arguments[0], NULL, 10), count, start;
    ptrdiff_t room = fftw_mpi_local_size_3d(planes, 256, 256, MPI_COMM_WORLD, &count, &start);
    void *array = mmap(NULL, (size_t)room * sizeof(fftw_complex), PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(fftw_mpi_plan_dft_3d(planes, 256, 256, array, array, MPI_COMM_WORLD, FFTW_FORWARD,
                                 FFTW_ESTIMATE | FFTW_MPI_TRANSPOSED_OUT) != NULL,
            "a large plan");
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
        int level;
    } tasks[] = {{"unserved", use_unserved_plans},
                 {"shapes", plan_shapes},
                 {"lifetimes", use_plans_for_a_while},
                 {"in-turn", destroy_in_turn},
                 {"halo", transform_with_a_receive_open},
                 {"again", plan_for_each_transform},
                 {"groups", plan_again_on_two_groups},
                 {"many", keep_many_plans, MPI_THREAD_MULTIPLE},
                 {"cycle", use_plans_in_turn},
                 {"odd", transform_odd_addresses},
                 {"stack", transform_on_a_small_stack, MPI_THREAD_SERIALIZED},
                 {"bits", print_bits},
                 {"threads", plan_in_three_threads, MPI_THREAD_MULTIPLE},
                 {"traces", look_for_traces, MPI_THREAD_FUNNELED},
                 {"untouched", plan_for_untouched_array}};
    size_t task = 0;
    while (task + 1 < sizeof tasks / sizeof *tasks && strcmp(argv[1], tasks[task].name) != 0)
        task++;
    MPI_Init_thread(&argc, &argv, tasks[task].level, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    arguments = argv + 2;
    tasks[task].run();
    MPI_Finalize();
}
