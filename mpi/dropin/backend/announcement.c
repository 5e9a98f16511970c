#include "announcement.h"

#include "base/integers.h"
#include "service.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { MOST_SHOWN_SIZES = 6 };

typedef struct {
    char text[360];
} RequestName;

static RequestName name_of(const Request *request) {
    static const char *const families[] = {"complex", "r2c", "c2r", "r2r", "transpose"};
    int ranks = 0;
    MPI_Comm_size(comm_of(request), &ranks);
    char sizes[MOST_SHOWN_SIZES * 24] = "";
    for (int i = 0; i < min64(request->dimensions, MOST_SHOWN_SIZES); i++)
        snprintf(sizes + strlen(sizes), 24, "%s%td", i ? "x" : "", request->n[i]);
    char many[40] = "";
    if (request->howmany != 1)
        snprintf(many, sizeof many, ", howmany %td", request->howmany);
    char threads[40] = "";
    if (request->fftw.threads > 1)
        snprintf(threads, sizeof threads, " of %d threads", request->fftw.threads);
    RequestName name;
    snprintf(name.text, sizeof name.text, "%s %s%s%s, %s precision, on %d rank%s%s",
             families[request->family], sizes, request->dimensions > MOST_SHOWN_SIZES ? "x..." : "",
             many, request->fftw.real_bytes == sizeof(double) ? "double" : "single", ranks,
             ranks == 1 ? "" : "s", threads);
    return name;
}

void announce(const Request *request, const Error *outcome) {
    static atomic_flag has_complained = ATOMIC_FLAG_INIT;
    int rank = 0;
    MPI_Comm_rank(comm_of(request), &rank);
    if (rank != 0)
        return;
    bool is_in_options = outcome->status == FTB_BAD_OPTION ||
                         (outcome->status == FTB_UNSUPPORTED && *options_text());
    if (is_in_options && !atomic_flag_test_and_set(&has_complained))
        fprintf(stderr, "ftbench: error: FTBENCH_OPTIONS: %s. FFTW does the transforms instead.\n",
                outcome->message);
    if (is_verbose())
        fprintf(stderr, "ftbench: %s: %s: %s\n",
                outcome->status == FTB_OK ? "served" : "passed to FFTW", name_of(request).text,
                outcome->message);
}
