#include "ft/turns.h"

#include "base/words.h"
#include "ft/team.h"
#include "machine/clock.h"
#include "runtime/allocate.h"
#include "runtime/usage.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { SECONDS_TO_MEET = 60, RANKS_STARTED_IN_A_SECOND = 8 };

struct Turns {
    const Job *job;
    Seat seat;
    int threads;
    int sockets[MOST_JOBS]; /* by the other job's place */
    int64_t turn;           /* counted over all jobs */
    Terms terms;            /* which every message carries on */
    double cpu_asleep, seconds_asleep;
};

bool seat_read(Seat *seat, const char *text, Error *error) {
    size_t length = strcspn(text, ":");
    const char *rest = text + length;
    int64_t place = 0;
    int64_t jobs = 0;
    if (!(length > 0 && length <= LONGEST_GROUP_NAME && *rest++ == ':' &&
          read_digits(&rest, &place) && *rest++ == '/' && read_digits(&rest, &jobs) && !*rest &&
          1 <= place && place <= jobs && jobs <= MOST_JOBS))
        return fail(error, FTB_BAD_OPTION,
                    "--turns takes a name of up to %d bytes and a place among up to %d jobs, as in "
                    "mine:1/2, not '%s'",
                    LONGEST_GROUP_NAME, MOST_JOBS, text);
    *seat = (Seat){.place = (int)place - 1, .jobs = (int)jobs};
    memcpy(seat->group, text, length);
    return true;
}

/* The other ranks may be asleep, so they cannot be told. The tool looks for these words. */
__attribute__((noreturn)) static void give_up(const char *cause) {
    Error error = {0};
    fail(&error, FTB_RUNTIME_ERROR, "cannot take turns: %s", cause);
    exit_alone(&error);
}

static void require_partner(bool is_there) {
    if (!is_there)
        give_up("another job has ended");
}

/* A rank that has left a collective may still owe the others a message, as over UDP. So it keeps
 * its library going until it knows that all have left. `socket` may be -1. */
static bool is_readable_soon(const Turns *turns, int socket) {
    Transport *transport = turns->job->transport;
    transport->table->progress(transport);
    return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, 1) > 0;
}

static void send_to(const Turns *turns, int place) {
    require_partner(TEMP_FAILURE_RETRY(send(turns->sockets[place], &turns->terms,
                                            sizeof turns->terms, MSG_NOSIGNAL)) > 0);
}

static void merge_terms(Turns *turns, Terms other) {
    turns->terms.transform_seconds = fmin(turns->terms.transform_seconds, other.transform_seconds);
    turns->terms.has_pipeline |= other.has_pipeline;
}

static void receive_from(Turns *turns, int place) {
    Terms other;
    require_partner(TEMP_FAILURE_RETRY(recv(turns->sockets[place], &other, sizeof other, 0)) ==
                    sizeof other);
    merge_terms(turns, other);
}

static void wait_for_start_of(Turns *turns, int place) {
    while (!is_readable_soon(turns, turns->sockets[place]))
        ;
    receive_from(turns, place);
}

/* Each cycle begins one job later than the last, so that none is always first. */
static int owner_of(const Turns *turns, int64_t turn) {
    return (int)((turn + turn / turns->seat.jobs) % turns->seat.jobs);
}

static void sleep_until_called(void *state) {
    Turns *turns = state;
    turns->cpu_asleep -= cpu_seconds();
    turns->seconds_asleep -= clock_seconds();
    receive_from(turns, owner_of(turns, turns->turn - 1));
    turns->cpu_asleep += cpu_seconds();
    turns->seconds_asleep += clock_seconds();
}

/* Once this job has passed a barrier, every rank of the one before has handed over. */
static void wait_for_own_turn(Turns *turns) {
    while (owner_of(turns, turns->turn) != turns->seat.place)
        turns->turn++;
    team_sleeps_during(turns->threads, sleep_until_called, turns);
    job_barrier(turns->job);
    send_to(turns, owner_of(turns, turns->turn - 1));
}

/* Names in the abstract namespace need no file, and vanish with their process. */
static struct sockaddr_un address_of(const Turns *turns, int place) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "ftbench-%s-%d-%d",
             turns->seat.group, turns->job->node_rank, place);
    return address;
}

static int new_socket(void) {
    int made = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (made < 0)
        give_up(strerror(errno));
    return made;
}

/* Any user of the node can reach such a name. */
static bool is_this_users(int socket) {
    struct ucred peer;
    socklen_t bytes = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) == 0 && peer.uid == geteuid();
}

static bool call(Turns *turns, int place) {
    struct sockaddr_un address = address_of(turns, place);
    int socket = turns->sockets[place] = new_socket();
    if (connect(socket, (struct sockaddr *)&address, sizeof address) == 0 &&
        is_this_users(socket) &&
        send(socket, &turns->seat.place, sizeof turns->seat.place, MSG_NOSIGNAL) > 0)
        return true;
    close(socket);
    is_readable_soon(turns, -1);
    return false;
}

static bool answer(Turns *turns, int listener) {
    int socket =
        is_readable_soon(turns, listener) ? accept4(listener, NULL, NULL, SOCK_CLOEXEC) : -1;
    int place = 0;
    if (socket < 0)
        return false;
    if (is_this_users(socket) && recv(socket, &place, sizeof place, 0) == sizeof place &&
        place > turns->seat.place && place < turns->seat.jobs) {
        turns->sockets[place] = socket;
        return true;
    }
    close(socket);
    return false;
}

/* Each job calls those before it, and answers those after it. */
static void meet_the_others(Turns *turns) {
    Seat seat = turns->seat;
    struct sockaddr_un own = address_of(turns, seat.place);
    int listener = new_socket();
    if (bind(listener, (struct sockaddr *)&own, sizeof own) != 0 ||
        listen(listener, MOST_JOBS) != 0)
        give_up(errno == EADDRINUSE ? "another job has this name and place" : strerror(errno));
    double patience = SECONDS_TO_MEET + (double)turns->job->size / RANKS_STARTED_IN_A_SECOND;
    for (int met = 0; met < seat.jobs - 1; met++) {
        double deadline = clock_seconds() + patience;
        while (!(met < seat.place ? call(turns, met) : answer(turns, listener)))
            if (clock_seconds() > deadline)
                give_up("the other jobs have not started on this node");
    }
    close(listener);
}

Turns *turns_join(const Job *job, Seat seat, int threads) {
    Turns *turns = allocate(1, sizeof *turns);
    *turns =
        (Turns){.job = job, .seat = seat, .threads = threads, .terms.transform_seconds = INFINITY};
    meet_the_others(turns);
    if (seat.place == 0) {
        job_barrier(job);
        for (int place = 1; place < seat.jobs; place++)
            send_to(turns, place);
    } else {
        wait_for_start_of(turns, 0);
        wait_for_own_turn(turns);
    }
    return turns;
}

static void hand_over(Turns *turns) {
    int next = owner_of(turns, turns->turn);
    job_barrier(turns->job);
    send_to(turns, next);
    wait_for_start_of(turns, next);
}

void turns_pass(Turns *turns) {
    if (owner_of(turns, ++turns->turn) == turns->seat.place)
        return;
    hand_over(turns);
    wait_for_own_turn(turns);
}

Terms turns_agree(Turns *turns, Terms own) {
    merge_terms(turns, own);
    turns_pass(turns);
    return turns->terms;
}

void turns_leave(Turns *turns) {
    if (++turns->turn % turns->seat.jobs != 0)
        hand_over(turns);
    for (int place = 0; place < turns->seat.jobs; place++)
        if (place != turns->seat.place)
            close(turns->sockets[place]);
    free(turns);
}

double turns_cpu_share_asleep(const Turns *turns) {
    return job_spread(turns->job, turns->cpu_asleep / fmax(turns->seconds_asleep, 1e-9)).max;
}
