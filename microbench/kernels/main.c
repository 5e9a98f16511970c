/* Nanoseconds an element for the 1D FFTs alone, on one core, beside FFTW and MKL. */
#include "contender.h"

#include "geometry/padding.h"
#include "machine/clock.h"
#include "runtime/allocate.h"
#include "runtime/command_line.h"
#include "runtime/statistics.h"
#include "runtime/status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
#define OPTION OPTION_FIELD
#include "options.def"
#undef OPTION
} Request;

static const Option declared[] = {
#define OPTION(...) OPTION_ROW(Request, __VA_ARGS__)
#include "options.def"
#undef OPTION
};

enum { WIDTHS = 3, FFTW = WIDTHS, MKL, CONTENDERS, ROUNDS = 5 };
enum { TILE_BYTES = 128, MOST_LENGTHS = 64, LONGEST = 1 << 16 };

static const struct {
    const char *name;
    int64_t plane_bytes, bytes;
} places[] = {{"L1", 16 << 10, 0}, {"L2", 256 << 10, 0}, {"memory", 4 * MIB, 256 * MIB}};

/* Columns come in whole tiles, so long ones outgrow their place. The table gives the true size. */
static Workload workload_of(int64_t length, bool columns, int place, Precision precision) {
    int element_bytes = complex_bytes(precision);
    int64_t least = columns ? TILE_BYTES / element_bytes : 1;
    int64_t count = max64(1, places[place].plane_bytes / element_bytes / length / least) * least;
    Workload work = {.length = length,
                     .count = count,
                     .planes = max64(1, places[place].bytes / (count * length * element_bytes)),
                     .columns = columns,
                     .precision = precision,
                     .pitch = padded_row_bytes((columns ? count : length) * element_bytes)};
    work.data = allocate(work.planes * rows_of(&work), work.pitch);
    return work;
}

static double seconds_for_a_run(Contender *contender, double least_seconds) {
    int64_t runs = 0;
    double start = clock_seconds();
    double seconds = 0;
    while (seconds < least_seconds) {
        for (int64_t end = 2 * runs + 1; runs < end; runs++)
            contender->run(contender);
        seconds = clock_seconds() - start;
    }
    return seconds / (double)runs;
}

static void measure(const Request *request, int64_t length, bool columns, int place) {
    Workload work = workload_of(length, columns, place, (Precision)request->precision);
    Contender *contenders[CONTENDERS] = {0};
    for (int width = 0; width < WIDTHS; width++)
        contenders[width] = vector_contender(&work, 128 << width);
    contenders[FFTW] = request->peers ? fftw_contender(&work) : NULL;
    contenders[MKL] = request->peers ? mkl_contender(&work) : NULL;
    /* Repeated transforms would overflow anything else but zeros, which may be stored faster. */
    fill_with_nan(work.data, work.planes * rows_of(&work) * work.pitch);
    double seconds[CONTENDERS][ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < CONTENDERS; i++)
            if (contenders[i])
                seconds[i][round] =
                    seconds_for_a_run(contenders[i], 1e-3 * (double)request->milliseconds / ROUNDS);
    int64_t elements = work.planes * work.count * length;
    printf("%6lld  %-7s  %-6s  %9s", (long long)length, columns ? "columns" : "rows",
           places[place].name, size_text(elements * complex_bytes(work.precision)).text);
    for (int i = 0; i < CONTENDERS; i++)
        if (contenders[i]) {
            printf(" %8.2f", 1e9 * median(seconds[i], ROUNDS) / (double)elements);
            contenders[i]->destroy(contenders[i]);
        } else {
            printf(" %8s", "-");
        }
    printf("\n");
    (void)fflush(stdout);
    free(work.data);
}

/* Returns how many there are. */
static int read_lengths(const char *text, int64_t lengths[MOST_LENGTHS], Error *error) {
    const char *at = text;
    for (int count = 0; count < MOST_LENGTHS; at++) {
        char *end = NULL;
        lengths[count] = strtoll(at, &end, 10);
        at = end + strspn(end, " ");
        if (lengths[count] < 2 || lengths[count++] > LONGEST || (*at && *at != ','))
            break;
        if (!*at)
            return count;
    }
    fail(error, FTB_BAD_OPTION,
         "--lengths takes up to %d lengths from 2 to %d, as in 384,512, not '%s'", MOST_LENGTHS,
         LONGEST, text);
    return 0;
}

int main(int argc, char **argv) {
    Request request;
    CommandLine line = {
        .own = {.options = declared, .count = COUNT_OF(declared), .values = &request}};
    Error error = {0};
    int64_t lengths[MOST_LENGTHS];
    int count = command_line_parse(&line, argc, argv, &error)
                    ? read_lengths(request.lengths, lengths, &error)
                    : 0;
    if (!count)
        exit_alone(&error);
    if (request.help) {
        printf("Times the 1D FFTs alone, on one core. It needs no launcher.\n");
        command_line_print_help(&line);
        return STATUS_OK;
    }
    printf("Nanoseconds an element, in place; medians of %d interleaved rounds\n", ROUNDS);
    printf("Length  Along    Data in      Size 128 bits 256 bits 512 bits     FFTW      MKL\n");
    for (int i = 0; i < count; i++)
        for (int columns = 0; columns < 2; columns++)
            for (int place = 0; place < (int)COUNT_OF(places); place++)
                if (request.data == UNSET || request.data == place)
                    measure(&request, lengths[i], columns, place);
    return STATUS_OK;
}
