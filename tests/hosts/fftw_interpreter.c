/* Carries out a script of FFTW-MPI calls that tests/support/fftw_programs.py has written, and
 * describes each result in a file for each rank. Arguments: the script, the files' stem, and
 * "multiple" or "funneled". Functions are found by name, so that one code serves both precisions.
 */
#include <dlfcn.h>
#include <fenv.h>
#include <fftw3-mpi.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DFT, R2C, C2R, R2R, TRANSPOSE };
enum { WORLD, COPY, REVERSED, PARITY, SELF, COMMS };
enum { GENERAL, ANY_RANK, FIXED_RANK, FORTRAN };
enum { OWN_ARRAYS, NEW_ARRAYS, OLD_FORTRAN, BY_HANDLE };
enum { MOST_PLANS = 64, GUARD_BYTES = 64, GUARD = 0x55, HALO = 4096 };

typedef struct {
    ptrdiff_t comm, is_single, family, rank, n[4], howmany, blocks[2], flags, sign, kinds[4],
        in_place, threads, form, by_handle;
} Call;

typedef struct {
    Call call;
    void *plan;
    char *arrays[2][2];                /* planned and new; input and output */
    ptrdiff_t reals, rows, row, pitch; /* of an array; the output's rows */
    char result[96];
} Plan;

static const char *const families[] = {"dft", "dft_r2c", "dft_c2r", "r2r", "transpose"};
static MPI_Comm comms[COMMS];
static Plan plans[MOST_PLANS];
static int world_rank;
static FILE *script, *results;

static void *function(ptrdiff_t is_single, int by_handle, const char *a, const char *b,
                      const char *c) {
    char name[64];
    snprintf(name, sizeof name, "fftw%s_%s%s%s", is_single ? "f" : "", a, b, c);
    const char *file = is_single ? "libfftw3f_mpi.so.3" : "libfftw3_mpi.so.3";
    return dlsym(by_handle ? dlopen(file, RTLD_LAZY) : RTLD_DEFAULT, name);
}

#define CALL(is_single, name, ...)                                                                 \
    ((__typeof__(&fftw_##name))function(is_single, 0, #name, "", ""))(__VA_ARGS__)

static ptrdiff_t number(void) {
    char word[24];
    if (fscanf(script, "%23s", word) != 1)
        abort();
    return strtol(word, NULL, 10);
}

static void make_comm(ptrdiff_t which) {
    int colour = which == PARITY ? world_rank % 2 : which == SELF ? world_rank : 0;
    if (which == WORLD)
        comms[which] = MPI_COMM_WORLD;
    else
        MPI_Comm_split(MPI_COMM_WORLD, colour, which == REVERSED ? -world_rank : 0, &comms[which]);
}

/* From FFTW's own calls for sizes, and no larger, so that the guards notice any more. */
static void find_sizes(Plan *p) {
    const Call *c = &p->call;
    MPI_Comm comm = comms[c->comm];
    ptrdiff_t n[4], shares[4], whole = c->howmany, room = 0, out = 0;
    memcpy(n, c->n, sizeof n);
    int halves = c->family == R2C || c->family == C2R;
    n[c->rank - 1] = halves ? n[c->rank - 1] / 2 + 1 : n[c->rank - 1];
    for (int i = 0; i < c->rank; i++)
        whole *= n[i];
    for (int side = 0; side < 2 && c->rank > 1; side++) {
        ptrdiff_t flag = side ? FFTW_MPI_TRANSPOSED_OUT : FFTW_MPI_TRANSPOSED_IN;
        ptrdiff_t swaps = c->family == TRANSPOSE ? side : (c->flags & flag) != 0;
        ptrdiff_t asked = fftw_mpi_local_size_many_transposed(
            (int)c->rank, n, c->howmany, swaps ? 0 : c->blocks[side], swaps ? c->blocks[side] : 0,
            comm, shares, shares + 1, shares + 2, shares + 3);
        room = asked > room ? asked : room;
        out = shares[2 * swaps] * (whole / n[swaps]);
    }
    if (c->rank == 1) {
        room = fftw_mpi_local_size_many_1d(n[0], c->howmany, comm, (int)c->sign, FFTW_ESTIMATE,
                                           shares, shares + 1, shares + 2, shares + 3);
        out = shares[2] * c->howmany;
    }
    for (int i = 0; i < c->rank; i++) /* with such an axis, FFTW's plans outgrow its sizes */
        room = n[i] == 1 ? 2 * whole : room;
    ptrdiff_t parts = c->family < R2R ? 2 : 1;
    p->reals = parts * room;
    p->pitch = c->family == C2R ? 2 * n[c->rank - 1] * c->howmany : parts * out;
    p->row = c->family == C2R ? c->n[c->rank - 1] * c->howmany : p->pitch;
    p->rows = out ? parts * out / p->pitch : 0;
}

static size_t bytes_of(const Plan *p) {
    return (size_t)p->reals * (p->call.is_single ? sizeof(float) : sizeof(double));
}

#define PLAN_WITH(...)                                                                             \
    (c->family == DFT   ? planner(__VA_ARGS__, in, out, comm, (int)c->sign, flags)                 \
     : c->family == R2R ? planner(__VA_ARGS__, in, out, comm, kinds, flags)                        \
                        : planner(__VA_ARGS__, in, out, comm, flags))

static void *call_planner(const Call *c, void *in, void *out, unsigned flags) {
    const ptrdiff_t *n = c->n;
    int kinds[] = {(int)c->kinds[0], (int)c->kinds[1], (int)c->kinds[2], (int)c->kinds[3]};
    const char *endings[] = {"", "", c->rank == 2 ? "_2d" : "_3d", "_f03"};
    int is_general = c->form == GENERAL || c->form == FORTRAN;
    void *(*planner)() =
        function(c->is_single, (int)c->by_handle, is_general ? "mpi_plan_many_" : "mpi_plan_",
                 families[c->family], endings[c->form]);
    intptr_t comm = c->form == FORTRAN ? MPI_Comm_c2f(comms[c->comm]) : (intptr_t)comms[c->comm];
    if (c->family == TRANSPOSE)
        return PLAN_WITH(n[0], n[1], c->howmany, c->blocks[0], c->blocks[1]);
    if (is_general)
        return PLAN_WITH((int)c->rank, n, c->howmany, c->blocks[0], c->blocks[1]);
    if (c->form == ANY_RANK)
        return PLAN_WITH((int)c->rank, n);
    return c->rank == 2 ? PLAN_WITH(n[0], n[1]) : PLAN_WITH(n[0], n[1], n[2]);
}

static void make_plan(Plan *p) {
    const Call *c = &p->call;
    for (size_t i = 0; i < sizeof *c / sizeof(ptrdiff_t); i++)
        ((ptrdiff_t *)&p->call)[i] = number();
    find_sizes(p);
    for (int i = 0; i < 4; i++)
        p->arrays[i / 2][i % 2] =
            i % 2 && c->in_place
                ? p->arrays[i / 2][0]
                : memset(fftw_malloc(bytes_of(p) + GUARD_BYTES), GUARD, bytes_of(p) + GUARD_BYTES);
    CALL(c->is_single, plan_with_nthreads, (int)c->threads);
    unsigned flags = (unsigned)c->flags;
    p->plan = call_planner(c, p->arrays[0][0], p->arrays[0][1], flags);
    if (!p->plan && flags & FFTW_WISDOM_ONLY)
        p->plan = call_planner(c, p->arrays[0][0], p->arrays[0][1],
                               (flags & ~FFTW_WISDOM_ONLY) | FFTW_ESTIMATE);
}

static double next_random(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(int64_t)*state / 0x1p63;
}

static uint64_t add_to_hash(uint64_t hash, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001B3);
    return hash;
}

static void execute(const Plan *p, ptrdiff_t way, char *const *arrays) {
    const Call *c = &p->call;
    const char *family = families[c->family == TRANSPOSE ? R2R : c->family];
    void (*run)() = function(c->is_single, way == BY_HANDLE, "execute", "", "");
    if (way == NEW_ARRAYS)
        run = function(c->is_single, 0, "mpi_execute_", family, "");
    if (way == OLD_FORTRAN)
        run = dlsym(RTLD_DEFAULT, c->is_single ? "sfftw_execute_" : "dfftw_execute_");
    feenableexcept(FE_INVALID | FE_DIVBYZERO);
    run(way == OLD_FORTRAN ? (void *)&p->plan : p->plan, arrays[0], arrays[1]);
    fedisableexcept(FE_ALL_EXCEPT);
}

/* Gives a random projection of the output, its length, its bits, and whether all else is intact. */
static void run_plan(Plan *p, ptrdiff_t way) {
    const Call *c = &p->call;
    char *const *arrays = p->arrays[way == NEW_ARRAYS];
    uint64_t state = (uint64_t)(world_rank + 100 * (p - plans));
    for (ptrdiff_t i = 0; i < p->reals; i++)
        if (c->is_single)
            ((float *)arrays[0])[i] = (float)next_random(&state);
        else
            ((double *)arrays[0])[i] = next_random(&state);
    uint64_t input = add_to_hash(0, arrays[0], bytes_of(p));
    if (p->plan)
        execute(p, way, arrays);
    double projection = 0, squares = 0;
    uint64_t bits = 0;
    for (ptrdiff_t i = 0; p->plan && i < p->rows * p->row; i++) {
        ptrdiff_t at = i / p->row * p->pitch + i % p->row;
        double value = c->is_single ? ((float *)arrays[1])[at] : ((double *)arrays[1])[at];
        projection += value * next_random(&state);
        squares += value * value;
        bits = add_to_hash(bits, &value, sizeof value);
    }
    int is_intact = c->in_place || c->flags & FFTW_DESTROY_INPUT || c->family == C2R ||
                    input == add_to_hash(0, arrays[0], bytes_of(p));
    for (size_t i = 0; i < 2 * (size_t)GUARD_BYTES; i++)
        is_intact &= arrays[i % 2][bytes_of(p) + i / 2] == GUARD;
    snprintf(p->result, sizeof p->result, "%.17g %.17g %llx %s\n", projection, sqrt(squares),
             (unsigned long long)bits, is_intact ? "intact" : "damaged");
}

static void *run_in_thread(void *plan) {
    usleep(300 * (unsigned)((world_rank + ((Plan *)plan - plans)) % 2));
    run_plan(plan, OWN_ARRAYS);
    return NULL;
}

/* The ranks start them in different orders, and one rank may run them one after the other. */
static void run_together(Plan *first, Plan *second, ptrdiff_t serial_rank) {
    pthread_t thread;
    pthread_create(&thread, NULL, run_in_thread, second);
    if (world_rank == serial_rank)
        pthread_join(thread, NULL);
    run_in_thread(first);
    if (world_rank != serial_rank)
        pthread_join(thread, NULL);
    fprintf(results, "%s%s", first->result, second->result);
}

/* By the ranks of that parity, or by all for 2. */
static void destroy_plan(Plan *p, ptrdiff_t parity, int by_handle) {
    if (parity != 2 && world_rank % 2 != parity)
        return;
    ((void (*)(void *))function(p->call.is_single, by_handle, "destroy_plan", "", ""))(p->plan);
    for (int i = 0; i < 4; i += p->call.in_place ? 2 : 1)
        fftw_free(p->arrays[i / 2][i % 2]);
}

/* It may get the address of a plan that has just been destroyed. */
static void use_serial_plan(ptrdiff_t is_single) {
    union {
        double doubles[4];
        float floats[4];
    } u = {{0}};
    fftw_plan plan =
        CALL(is_single, plan_dft_1d, 2, (void *)&u, (void *)&u, FFTW_FORWARD, FFTW_ESTIMATE);
    if (is_single)
        u.floats[0] = 3;
    else
        u.doubles[0] = 3;
    CALL(is_single, execute, plan);
    CALL(is_single, destroy_plan, plan);
    fprintf(results, "%g 1 0 intact\n", is_single ? u.floats[2] : u.doubles[2]);
}

static void pass_wisdom_around(ptrdiff_t is_single) {
    CALL(is_single, mpi_gather_wisdom, MPI_COMM_WORLD);
    char *text = CALL(is_single, export_wisdom_to_string);
    CALL(is_single, forget_wisdom);
    fprintf(results, "%d 1 0 intact\n", CALL(is_single, import_wisdom_from_string, text));
    free(text);
    CALL(is_single, mpi_broadcast_wisdom, MPI_COMM_WORLD);
}

static void start_fftw(int cleans_up) {
    for (int is_single = 0; is_single < 2; is_single++) {
        if (cleans_up) {
            CALL(is_single, mpi_cleanup);
            CALL(is_single, cleanup_threads);
        }
        CALL(is_single, init_threads);
        CALL(is_single, mpi_init);
    }
}

/* A ring whose receive would take any message of the library's, and stays open meanwhile. */
static void exchange_halos(ptrdiff_t which) {
    static double in[HALO], out[HALO];
    static MPI_Request request;
    if (which == COMMS) {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        fprintf(results, "%g 1 0 intact\n", in[HALO - 1]);
        return;
    }
    int rank = 0, ranks = 0;
    MPI_Comm_rank(comms[which], &rank);
    MPI_Comm_size(comms[which], &ranks);
    out[HALO - 1] = world_rank;
    MPI_Irecv(in, HALO, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[which], &request);
    MPI_Send(out, HALO, MPI_DOUBLE, (rank + 1) % ranks, 1, comms[which]);
}

static void obey(const char *word) {
    ptrdiff_t first = number();
    if (strcmp(word, "plan") == 0) {
        make_plan(&plans[first]);
    } else if (strcmp(word, "run") == 0) {
        run_plan(&plans[first], number());
        fputs(plans[first].result, results);
    } else if (strcmp(word, "together") == 0) {
        Plan *second = &plans[number()];
        run_together(&plans[first], second, number());
    } else if (strcmp(word, "destroy") == 0) {
        ptrdiff_t parity = number();
        destroy_plan(&plans[first], parity, (int)number());
    } else if (strcmp(word, "renew") == 0) {
        MPI_Comm_free(&comms[first]);
        make_comm(first);
    } else if (strcmp(word, "serial") == 0) {
        use_serial_plan(first);
    } else if (strcmp(word, "wisdom") == 0) {
        pass_wisdom_around(first);
    } else if (strcmp(word, "halo") == 0) {
        exchange_halos(first);
    } else {
        start_fftw(1);
    }
}

int main(int argc, char **argv) {
    int level = strcmp(argv[3], "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED;
    MPI_Init_thread(&argc, &argv, level, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    char path[4096];
    snprintf(path, sizeof path, "%s.%d", argv[2], world_rank);
    script = fopen(argv[1], "r");
    results = fopen(path, "w");
    if (!script || !results)
        abort();
    setvbuf(results, NULL, _IOLBF, 0);
    for (int which = 0; which < COMMS; which++)
        make_comm(which);
    start_fftw(0);
    for (char word[16]; fscanf(script, "%15s", word) == 1;)
        obey(word);
    fclose(script);
    fclose(results);
    MPI_Finalize();
}
