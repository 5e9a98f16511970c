/* Faults, which strike the last rank.
 *
 *   FAULT=drop      one piece arrives with its first element only
 *   FAULT=corrupt   one element of one piece is off by a millionth, or by FAULT_SIZE
 *   FAULT=nan       one element of one piece is a NaN
 *   FAULT=slow      the rank dawdles after every round, while its peers run ahead
 *   FAULT=late      the rank takes a second longer to end one round
 *   FAULT=crawl     each delivery, on any rank, takes 0.2 s longer
 *   FAULT=tell      no fault: says what each round asks of the transport, and on which CPUs
 *
 * FAULT_ROUND counts redistributions from 1, the warm-up's included. */
#include "wrapper.h"

#include "machine/host.h"
#include "runtime/allocate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *fault; /* "" on other ranks than the last */
    long round;
    bool struck;
    Arrivals arrivals;
    long posted, writes, deliveries, polls;
} Faults;

static Faults *faults_of(Transport *transport) {
    return ((Wrapper *)transport)->state;
}

static bool is_fault(Transport *transport, const char *name) {
    return strcmp(faults_of(transport)->fault, name) == 0;
}

static double setting(const char *name, double otherwise) {
    const char *value = getenv(name);
    return value ? strtod(value, NULL) : otherwise;
}

static bool is_chosen_round(Transport *transport) {
    return faults_of(transport)->round == (long)setting("FAULT_ROUND", 0);
}

static void strike(Transport *transport, const char *source, Piece *piece) {
    if (faults_of(transport)->struck || !is_chosen_round(transport) ||
        piece->peer == transport->rank)
        return;
    faults_of(transport)->struck = true;
    double *element = (double *)source + 2;
    if (is_fault(transport, "drop"))
        piece->bytes = 16; /* a message that never came would only hang its receiver */
    if (is_fault(transport, "corrupt"))
        *element += setting("FAULT_SIZE", 1e-6);
    if (is_fault(transport, "nan"))
        *element = NAN;
}

static void after_round(Transport *transport) {
    Faults *faults = faults_of(transport);
    char cpus[256] = "";
    if (is_fault(transport, "tell") &&
        read_line_after("/proc/self/status", "Cpus_allowed_list", cpus, sizeof cpus))
        fprintf(stderr, "%ld writes, %ld deliveries, %ld polls, on CPUs %s\n", faults->writes,
                faults->deliveries, faults->polls, cpus);
    *faults =
        (Faults){.fault = faults->fault, .round = faults->round + 1, .struck = faults->struck};
    if (is_fault(transport, "slow"))
        usleep(30000);
}

static bool count_arrival(void *state, Piece *piece) {
    Faults *faults = state;
    bool more = faults->arrivals.next(faults->arrivals.state, piece);
    faults->posted += more;
    return more;
}

static void begin_round(Transport *transport, Arrivals arrivals, int slots) {
    Faults *faults = faults_of(transport);
    faults->arrivals = arrivals;
    real_begin_round(transport, (Arrivals){count_arrival, faults, arrivals.delivered}, slots);
    if (is_fault(transport, "tell"))
        fprintf(stderr, "%ld receives posted\n", faults->posted);
}

static void write_piece(Transport *transport, int slot, const char *source, Piece piece) {
    strike(transport, source, &piece);
    faults_of(transport)->writes++;
    real_of(transport)->table->write(real_of(transport), slot, source, piece);
}

static void wait_source(Transport *transport, int slot) {
    real_of(transport)->table->wait_source(real_of(transport), slot);
}

static void deliver(Transport *transport, const char *source, Piece piece) {
    strike(transport, source, &piece);
    faults_of(transport)->deliveries++;
    if (is_fault(transport, "crawl"))
        usleep(200000);
    real_of(transport)->table->deliver(real_of(transport), source, piece);
}

static void progress(Transport *transport) {
    faults_of(transport)->polls++;
    real_of(transport)->table->progress(real_of(transport));
}

static void end_round(Transport *transport, Group group) {
    if (is_fault(transport, "late") && is_chosen_round(transport))
        sleep(1);
    if (is_fault(transport, "tell"))
        fputs("end_round\n", stderr);
    real_of(transport)->table->end_round(real_of(transport), group);
    after_round(transport);
}

static void all_to_all(Transport *transport, const AllToAll *exchange) {
    BlockPair *first = (BlockPair *)&exchange->blocks[0];
    strike(transport, ((Wrapper *)transport)->segment + first->out_source, &first->out);
    real_of(transport)->table->all_to_all(real_of(transport), exchange);
    after_round(transport);
}

static void start_all_to_all(Transport *transport, int slot, const AllToAll *exchange) {
    faults_of(transport)->writes++;
    real_of(transport)->table->start_all_to_all(real_of(transport), slot, exchange);
}

static void complete(Transport *transport, Group group) {
    real_of(transport)->table->complete(real_of(transport), group);
}

/* Signals come in pairs, and the second ends the round. */
static void send_signal(Transport *transport, Group group, int64_t offset, unsigned char value) {
    bool ends = offset % 2;
    if (ends && is_fault(transport, "late") && is_chosen_round(transport))
        sleep(1);
    real_of(transport)->table->signal(real_of(transport), group, offset, value);
    if (ends)
        after_round(transport);
}

static void reduce(Transport *transport, void *values, int count, Reduction reduction) {
    if (is_fault(transport, "tell") && faults_of(transport)->round > 1)
        fputs("reduction\n", stderr);
    real_of(transport)->table->reduce(real_of(transport), values, count, reduction);
}

void add_faults(Wrapper *wrapper, const char *fault) {
    Faults *faults = wrapper->state = allocate(1, sizeof *faults);
    *faults =
        (Faults){.fault = wrapper->real->rank == wrapper->real->size - 1 ? fault : "", .round = 1};
    wrapper->table.begin_round = begin_round;
    wrapper->table.write = write_piece;
    wrapper->table.wait_source = wait_source;
    wrapper->table.deliver = deliver;
    wrapper->table.progress = progress;
    wrapper->table.end_round = end_round;
    wrapper->table.reduce = reduce;
    if (!wrapper->table.two_sided) {
        wrapper->table.complete = complete;
        wrapper->table.signal = send_signal;
        return;
    }
    wrapper->table.all_to_all = all_to_all;
    wrapper->table.start_all_to_all = start_all_to_all;
}
