/* The program has a message of its own in flight, which rank 0 cannot finish without rank 1's help.
 * Rank 1 is by then in a transform, where it waits for rank 0. */
#include "checks.h"

#include "runtime/runtime.h"
#include "transport/agreement.h"

#include <string.h>
#include <unistd.h>

enum { BYTES = 1 << 16, HEAD_START_MICROSECONDS = 50000 };

static bool next_arrival(void *is_due, Piece *piece) {
    bool was_due = *(bool *)is_due;
    *(bool *)is_due = false;
    *piece = (Piece){.peer = 0, .bytes = BYTES};
    return was_due;
}

void check_pending_message(const Job *job, const char *list) {
    ftb_options *options = options_from(list);
    ftb_plan *plan = NULL;
    if (plan_on_all_ranks(job->transport, &plan, (int64_t[]){16, 8, 8}, options) != FTB_OK)
        fprintf(stderr, "%s: %s\n", list, ftb_options_error(options));
    ftb_options_destroy(options);
    CHECK(plan != NULL);
    double *u = ftb_allocate(plan);
    memset(u, 0, (size_t)ftb_field_box(plan).elements * 2 * sizeof *u);
    CHECK(ftb_forward(plan, u, u) == FTB_OK); /* the first one may set up communicators */

    Error error = {0};
    Transport *own = runtime.open(&error);
    SegmentRequest request = {.bytes = BYTES, .slots = 1, .node_ranks = job->size};
    char *segment = own ? transport_attach(own, &request, &error) : NULL;
    CHECK(segment != NULL);
    memset(segment, job->rank == 0, BYTES);
    bool is_due = job->rank == 1;
    if (own->table->begin_round)
        own->table->begin_round(own, (Arrivals){next_arrival, &is_due, .delivered = true}, 1);
    transport_barrier(own);

    if (job->rank == 0) {
        usleep(HEAD_START_MICROSECONDS);
        own->table->deliver(own, segment, (Piece){.peer = 1, .bytes = BYTES});
    }
    CHECK(ftb_forward(plan, u, u) == FTB_OK);
    own->table->end_round(own, (Group){.stride = 1, .size = job->size, .me = job->rank});
    CHECK(segment[BYTES - 1] == (job->rank <= 1));
    transport_release(own);
    ftb_free(u);
    ftb_destroy(plan);
}
