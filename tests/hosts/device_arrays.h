/* A program whose arrays never leave the device, checked against a plan on the CPU. */
#ifndef FTBENCH_DEVICE_ARRAYS_H
#define FTBENCH_DEVICE_ARRAYS_H

#include "wave.h"

#include <ftbench_mpi.h>

/* The including file defines these, with its own library's calls. */
static void start_device(void);
static void choose_device(ftb_options *options);
static void *device_copy_of(const void *values, size_t bytes);
static void read_back(void *values, void *array, size_t bytes);
static void release(void *array);
/* One that a transform must refuse. */
static void *unusable_array(void);

/* `doubles` are in an element. */
static void check_array(void *array, const double *right, ftb_box box, int64_t doubles) {
    size_t bytes = (size_t)(box.elements * doubles) * sizeof(double);
    double *got = malloc(bytes);
    read_back(got, array, bytes);
    for (int64_t row = 0; row < box.count[1] * box.count[2]; row++)
        for (int64_t x = 0; x < box.count[0] * doubles; x++) {
            int64_t i = (row % box.count[1] * box.stride[1] + row / box.count[1] * box.stride[2]) *
                            doubles +
                        x;
            REQUIRE((got[i] - right[i]) * (got[i] - right[i]) < 1e-16);
        }
    free(got);
}

static void check_case(const char *type, const char *procs, int rank) {
    ftb_options *options = ftb_options_create(FTB_VERSION);
    ftb_plan *on_host = NULL;
    ftb_plan *plan = NULL;
    ftb_options_set(options, "type", type);
    ftb_options_set(options, "procs", procs);
    REQUIRE(ftb_plan_mpi(&on_host, MPI_COMM_WORLD, sizes, options) == FTB_OK);
    ftb_options_set(options, "arrays", "device");
    choose_device(options);
    REQUIRE(ftb_plan_mpi(&plan, MPI_COMM_WORLD, sizes, options) == FTB_OK);
    size_t count = 2 * (size_t)ftb_spectrum_box(plan).elements;
    double *u = ftb_allocate(plan);
    for (size_t i = 0; i < count; i++)
        u[i] = (double)((i * i + (size_t)rank) % 17);
    void *in = device_copy_of(u, count * sizeof *u);
    void *out = device_copy_of(u, count * sizeof *u);
    REQUIRE(ftb_forward(plan, in, rank ? out : unusable_array()) == FTB_BAD_ARGUMENT);
    REQUIRE(ftb_forward(plan, in, out) == FTB_OK && ftb_forward(on_host, u, u) == FTB_OK);
    check_array(out, u, ftb_spectrum_box(plan), 2);
    ftb_factor factor = {.scale = 0.25};
    REQUIRE(ftb_backward_scaled(plan, out, out, &factor) == FTB_OK);
    REQUIRE(ftb_backward_scaled(on_host, u, u, &factor) == FTB_OK);
    check_array(out, u, ftb_field_box(plan), type[0] == 'r' ? 1 : 2);
    const ftb_info *info = ftb_plan_info(plan);
    int64_t sent = ftb_traffic_on_bus(plan).from_device;
    MPI_Allreduce(MPI_IN_PLACE, &sent, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    REQUIRE(sent == info->bus_bytes[0][1] + info->bus_bytes[1][1]);
    release(in);
    release(out);
    ftb_free(u);
    ftb_destroy(plan);
    ftb_destroy(on_host);
    ftb_options_destroy(options);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    start_device();
    check_case("complex", ranks == 1 ? "1x1" : "1x2", rank);
    check_case("real", ranks == 1 ? "1x1" : "2x1", rank);
    MPI_Finalize();
    (void)too_large, (void)check_wave, (void)bytes_needed;
    return rank == 0 ? puts("done") < 0 : 0;
}

#endif
