/* The peer: the same problem on FFTW's own MPI transform, with measured plans and transposed
 * spectra. The field is [z][y][x], split in z, and the spectrum [y][z][x], split in y. */
#include "engine/wisdom.h"
#include "ft/solver.h"
#include "ft/subnormals.h"
#include "machine/memory_limits.h"
#include "runtime/allocate.h"

#include <fftw3-mpi.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { SPECTRUM, DECAYED, FIELD, ARRAYS }; /* out of place, which measures faster */

struct Solver {
    Grid grid;
    Range z, y;
    int64_t array_bytes;
    Complex *arrays[ARRAYS];
    fftw_plan forward, inverse;
    double *decay[AXES];
    Meter *meter;
    Setup setup;
};

/* The options that describe FFTW's method, as far as any of ours does. */
static const struct {
    const char *name, *value;
} fixed[] = {{"algorithm", "exchange"}, {"engine", "fftw"},  {"direct", "off"},
             {"overlap", "on"},         {"threads", "1"},    {"precision", "double"},
             {"pipeline", "off"},       {"sync", "barrier"}, {"progress", "poll"}};

static bool leaves_method_alone(const Request *request) {
    static const char *const refused[] = {"batch", "planes", "stream",       "pad",
                                          "poll",  "window", "vector_width", "aggregate"};
    bool alone = !request->given.scratch && !request->given.imbalance;
    for (int i = 0; i < COUNT_OF(refused); i++)
        alone &= !ftb_options_get(request->options, refused[i]);
    for (int i = 0; i < COUNT_OF(fixed); i++) {
        const char *given = ftb_options_get(request->options, fixed[i].name);
        alone &= !given || strcasecmp(given, fixed[i].value) == 0;
    }
    return alone;
}

void solver_adjust_request(Request *request, int ranks, Error *error) {
    if (!request->foreign && !leaves_method_alone(request))
        fail(error, FTB_BAD_OPTION,
             "ft-fftw-mpi leaves the method to FFTW; give it only the problem, --repeat, --bind "
             "and files");
    request->foreign = true;
    for (int i = 0; i < COUNT_OF(fixed); i++)
        ftb_options_set(request->options, fixed[i].name, fixed[i].value);
    ftb_options_set(request->options, "pad", "0");
    char procs[32];
    snprintf(procs, sizeof procs, "1x%d", ranks);
    if (ranks && !ftb_options_get(request->options, "procs"))
        ftb_options_set(request->options, "procs", procs);
}

static void allocate_arrays(Solver *solver, const Job *job) {
    const int64_t *n = solver->grid.n;
    ptrdiff_t planes[2];
    ptrdiff_t first[2];
    ptrdiff_t elements = fftw_mpi_local_size_3d_transposed(
        n[Z], n[Y], n[X], MPI_COMM_WORLD, &planes[0], &first[0], &planes[1], &first[1]);
    solver->z = (Range){first[0], planes[0]};
    solver->y = (Range){first[1], planes[1]};
    solver->array_bytes =
        round_up(max64(elements, 1) * (int64_t)sizeof(Complex), SEGMENT_ALIGNMENT);
    Error error = {0};
    char *memory = NULL;
    if (check_memory_beside(ARRAYS * solver->array_bytes, 0, job->node_ranks, &error))
        memory = allocate_segment(ARRAYS * solver->array_bytes, &error);
    job_require(job, &error);
    prepare_pages(memory, ARRAYS * solver->array_bytes);
    for (int i = 0; i < ARRAYS; i++)
        solver->arrays[i] = (Complex *)(memory + i * solver->array_bytes);
    for (int axis = 0; axis < AXES; axis++)
        solver->decay[axis] = allocate(n[axis], sizeof(double));
}

static fftw_plan plan(const Solver *solver, int from, int to, int sign, unsigned layout) {
    const int64_t *n = solver->grid.n;
    return fftw_mpi_plan_dft_3d(n[Z], n[Y], n[X], (fftw_complex *)solver->arrays[from],
                                (fftw_complex *)solver->arrays[to], MPI_COMM_WORLD, sign,
                                FFTW_MEASURE | FFTW_DESTROY_INPUT | layout);
}

static void make_plans(Solver *solver, const Job *job, const char *wisdom) {
    Error error = {0};
    if (wisdom && job->rank == 0 && !wisdom_load(wisdom))
        warn_of_damaged_wisdom(wisdom);
    fftw_mpi_broadcast_wisdom(MPI_COMM_WORLD);
    solver->forward = plan(solver, FIELD, SPECTRUM, FFTW_FORWARD, FFTW_MPI_TRANSPOSED_OUT);
    solver->inverse = plan(solver, DECAYED, FIELD, FFTW_BACKWARD, FFTW_MPI_TRANSPOSED_IN);
    if (!solver->forward || !solver->inverse)
        fail(&error, FTB_RUNTIME_ERROR,
             "FFTW's MPI library has no plan for this grid; choose another");
    fftw_mpi_gather_wisdom(MPI_COMM_WORLD);
    if (wisdom && job->rank == 0)
        wisdom_save(wisdom, &error);
    job_require(job, &error);
}

Solver *solver_create(Job *job, const Request *request, Meter *meter) {
    Solver *solver = allocate(1, sizeof *solver);
    *solver = (Solver){.grid = request->grid, .meter = meter};
    Error error = {0};
    if (request->info.process_rows != 1)
        fail(&error, FTB_BAD_OPTION,
             "FFTW's MPI transform has no 2D process grid; leave out --procs");
    if (!wisdom_is_supported()) /* FFTW's MPI library would crash */
        fail(&error, FTB_RUNTIME_ERROR,
             "another library, such as MKL, stands in for FFTW, and FFTW's MPI transform cannot "
             "run on it; load FFTW first");
    job_require(job, &error);
    fftw_mpi_init();
    flush_subnormals_to_zero();
    double start = clock_seconds();
    allocate_arrays(solver, job);
    double allocated = clock_seconds();
    make_plans(solver, job, ftb_options_get(request->options, "wisdom"));
    solver->setup = (Setup){.info = request->info, .copy_seconds = NAN, .peak_flops = NAN};
    solver->setup.info.plan_seconds = clock_seconds() - allocated;
    solver->setup.info.allocate_seconds = allocated - start;
    return solver;
}

void solver_clear(Solver *solver) {
    fill_with_nan((char *)solver->arrays[0], ARRAYS * solver->array_bytes);
}

/* FFTW does not tell computing from communicating, so its whole transform counts as the last pass.
 */
void solver_forward(Solver *solver) {
    int64_t plane = solver->grid.n[X] * solver->grid.n[Y];
    meter_enter(solver->meter, FTB_FIRST_PASS);
    generate_input(solver->z.start * plane, solver->z.count * plane, solver->arrays[FIELD]);
    meter_enter(solver->meter, FTB_LAST_PASS);
    fftw_execute(solver->forward);
}

static void inverse(Solver *solver, int64_t iteration) {
    const int64_t *n = solver->grid.n;
    meter_enter(solver->meter, FTB_FIRST_PASS);
    fill_decay_tables(solver->grid, iteration, solver->decay);
    const Complex *from = solver->arrays[SPECTRUM];
    Complex *to = solver->arrays[DECAYED];
    for (int64_t y = solver->y.start; y < solver->y.start + solver->y.count; y++)
        for (int64_t z = 0; z < n[Z]; z++, from += n[X], to += n[X]) {
            double by_row =
                solver->decay[Y][y] * solver->decay[Z][z] / (double)grid_elements(solver->grid);
            for (int64_t x = 0; x < n[X]; x++) {
                double factor = by_row * solver->decay[X][x];
                to[x] = (Complex){from[x].re * factor, from[x].im * factor};
            }
        }
    meter_enter(solver->meter, FTB_LAST_PASS);
    fftw_execute(solver->inverse);
}

void solver_inverses(Solver *solver, Range iterations, FieldReader reader, void *state) {
    for (int64_t index = 0; index < iterations.count; index++) {
        inverse(solver, iterations.start + index);
        reader(state, iterations.start + index);
    }
}

static void read_field(const Field *field, const int64_t first[AXES], int64_t count,
                       Complex *values) {
    const int64_t *n = field->grid.n;
    const Complex *array = field->state;
    memcpy(values, array + first[X] + n[X] * (first[Y] + n[Y] * (first[Z] - field->z.start)),
           (size_t)count * sizeof *values);
}

Field solver_field(const Solver *solver) {
    return (Field){.grid = solver->grid,
                   .y = {0, solver->grid.n[Y]},
                   .z = solver->z,
                   .read = read_field,
                   .state = solver->arrays[FIELD]};
}

ftb_traffic solver_traffic_to(const Solver *solver, int rank) {
    (void)solver, (void)rank; /* FFTW does not tell */
    return (ftb_traffic){0};
}

ftb_bus_traffic solver_bus_traffic(const Solver *solver) {
    (void)solver;
    return (ftb_bus_traffic){0};
}

Setup solver_setup(const Solver *solver) {
    return solver->setup;
}
