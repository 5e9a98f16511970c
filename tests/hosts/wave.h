/* What the host programs share: a plane wave, whose spectrum is one spike. It is C, C++ and UPC. */
#ifndef FTBENCH_WAVE_H
#define FTBENCH_WAVE_H

#include <ftbench.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) require(condition, #condition)

static void require(int holds, const char *text) {
    if (holds)
        return;
    fprintf(stderr, "%s does not hold\n", text);
    abort();
}

static const int64_t sizes[3] = {64, 12, 8};
static const int64_t too_large[3] = {512, 256, 256}; /* for the heaps that the tests give */

/* i^(x + 2y + 3z), which needs no math.h. */
static void check_wave(ftb_plan *plan) {
    static const double powers[4][2] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    ftb_box box = ftb_field_box(plan);
    double *u = (double *)malloc((size_t)box.elements * sizeof powers[0]);
    for (int64_t z = 0; z < box.count[2]; z++)
        for (int64_t y = 0; y < box.count[1]; y++)
            for (int64_t x = 0; x < box.count[0]; x++)
                memcpy(u + 2 * (x + y * box.stride[1] + z * box.stride[2]),
                       powers[(x + 2 * (y + box.start[1]) + 3 * (z + box.start[2])) % 4],
                       sizeof powers[0]);
    REQUIRE(ftb_forward(plan, u, u) == FTB_OK);
    box = ftb_spectrum_box(plan);
    for (int64_t z = 0; z < box.count[2]; z++)
        for (int64_t y = 0; y < box.count[1]; y++)
            for (int64_t x = 0; x < box.count[0]; x++) {
                const double *got = u + 2 * (x + y * box.stride[1] + z * box.stride[2]);
                int spike = x + box.start[0] == 16 && y + box.start[1] == 6 && z == 6;
                double error = got[0] - (spike ? 64 * 12 * 8 : 0);
                REQUIRE(error * error + got[1] * got[1] < 1e-18);
            }
    free(u);
}

static int64_t bytes_needed(int ranks, ftb_options *options) {
    ftb_info info;
    REQUIRE(ftb_describe(&info, sizes, ranks, options) == FTB_OK);
    return info.shared_bytes;
}

#define REFUSED(call, status, cause)                                                               \
    REQUIRE((call) == (status) && strstr(ftb_options_error(options), cause))

#endif
