/* Faults that the linker puts between the core and a real transport. They strike the last rank.
 *
 *   FAULT=drop      one piece arrives with its first element only
 *   FAULT=corrupt   one element of one piece is off by a millionth, or by FAULT_SIZE
 *   FAULT=nan       one element of one piece is a NaN
 *   FAULT=slow      the rank dawdles after every round, while its peers run ahead
 *   FAULT=late      the rank takes a second longer to end one round
 *   FAULT=pin       no fault: a shared heap is resident from the start, as a network card has it
 *   FAULT=tell      no fault: says which kind of all-to-all the core asks for, and how many
 *                   receives a round starts with
 *
 * FAULT_ROUND counts redistributions from 1, the warm-up's included. */
#include "job/job.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker fixes these names
char *__real_transport_allocate(Transport *transport, const SegmentRequest *request, Error *error);
void __real_transport_write(Transport *transport, int slot, const char *source, Piece piece);
void __real_transport_deliver(Transport *transport, const char *source, Piece piece);
void __real_transport_end_round(Transport *transport, Group group);
void __real_transport_all_to_all(Transport *transport, const AllToAll *exchange);

static char *segment;
static long round_number = 1;
static bool struck, in_all_to_all;

static bool is_fault(const Transport *transport, const char *name) {
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0 &&
           transport_rank(transport) == transport_size(transport) - 1;
}

static double setting(const char *name, double otherwise) {
    const char *value = getenv(name);
    return value ? strtod(value, NULL) : otherwise;
}

static void strike(const Transport *transport, const char *source, Piece *piece) {
    if (struck || round_number != (long)setting("FAULT_ROUND", 0) ||
        piece->peer == transport_rank(transport))
        return;
    struck = true;
    double *element = (double *)source + 2;
    if (is_fault(transport, "drop"))
        piece->bytes = 16; /* a message that never came would only hang its receiver */
    if (is_fault(transport, "corrupt"))
        *element += setting("FAULT_SIZE", 1e-6);
    if (is_fault(transport, "nan"))
        *element = NAN;
}

static void after_round(const Transport *transport) {
    round_number++;
    if (is_fault(transport, "slow"))
        usleep(30000);
}

void __real_job_place(Job *job, bool bind, int threads);

void __wrap_job_place(Job *job, bool bind, int threads) {
    const char *fault = getenv("FAULT");
    FILE *maps = fault && strcmp(fault, "pin") == 0 ? fopen("/proc/self/maps", "r") : NULL;
    char line[1024];
    while (maps && fgets(line, sizeof line, maps)) {
        char *start = NULL;
        char *end = NULL;
        if (strstr(line, " /dev/shm/") &&
            sscanf(line, "%p-%p", (void **)&start, (void **)&end) == 2)
            for (volatile char *page = start; page < end; page += SEGMENT_ALIGNMENT)
                (void)*page;
    }
    if (maps)
        fclose(maps);
    __real_job_place(job, bind, threads);
}

char *__wrap_transport_allocate(Transport *transport, const SegmentRequest *request, Error *error) {
    return segment = __real_transport_allocate(transport, request, error);
}

void __real_transport_begin_round(Transport *transport, Arrivals arrivals, int slots);

static Arrivals counted;
static long taken;

static bool count_arrival(void *state, Piece *piece) {
    bool more = counted.next(state, piece);
    taken += more;
    return more;
}

void __wrap_transport_begin_round(Transport *transport, Arrivals arrivals, int slots) {
    counted = arrivals;
    taken = 0;
    arrivals.next = count_arrival;
    __real_transport_begin_round(transport, arrivals, slots);
    if (is_fault(transport, "tell"))
        fprintf(stderr, "%ld receives posted\n", taken);
}

void __wrap_transport_write(Transport *transport, int slot, const char *source, Piece piece) {
    strike(transport, source, &piece);
    __real_transport_write(transport, slot, source, piece);
}

void __wrap_transport_deliver(Transport *transport, const char *source, Piece piece) {
    strike(transport, source, &piece);
    __real_transport_deliver(transport, source, piece);
}

void __wrap_transport_end_round(Transport *transport, Group group) {
    if (is_fault(transport, "late") && round_number == (long)setting("FAULT_ROUND", 0))
        sleep(1);
    __real_transport_end_round(transport, group);
    if (!in_all_to_all)
        after_round(transport);
}

void __wrap_transport_all_to_all(Transport *transport, const AllToAll *exchange) {
    Block *first = (Block *)&exchange->blocks[0];
    strike(transport, segment + first->out_source, &first->out);
    if (is_fault(transport, "tell"))
        fputs(exchange->uniform ? "uniform all-to-all\n" : "uneven all-to-all\n", stderr);
    in_all_to_all = true;
    __real_transport_all_to_all(transport, exchange);
    in_all_to_all = false;
    after_round(transport);
}
// NOLINTEND(bugprone-reserved-identifier)
