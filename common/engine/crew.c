/* Only the main thread may call the outlet. So between its own rows it lists the destinations of
 * the next units, which any thread can then take, and reports the finished ones in their order:
 *
 *     reported <= taken <= listed <= reported + units_in_hand
 *
 * If the outlet has no room for a whole unit, a thread computes that into a buffer of its own, and
 * the main one copies it out. */
#include "engine/crew.h"

#include "base/memory.h"
#include "engine/sending.h"
#include "machine/clock.h"
#include "machine/stores.h"
#include "machine/threads.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_LISTED = 1024 };

/* A unit that has been listed, or is next. */
typedef struct {
    Destination *destinations;
    int count, awaited;
    bool is_complete; /* else the outlet has more for it */
    const char *staged;
    atomic_bool is_done;
} Ticket;

typedef struct Crew Crew;

/* An outlet that gives out a ticket's destinations, and then those of `rest`, if that is set. */
typedef struct {
    Outlet outlet;
    Crew *crew;
    const Ticket *ticket;
    int next;
    Outlet *rest;
} Replay;

typedef struct {
    Engine *engine;
    char *staging;
} Worker;

struct Crew {
    Engine engine;
    CpuSettings settings;
    Step steps[MOST_PLAN_STEPS];
    Engine *sharing; /* for the steps that have few units */
    Worker *workers;
    Ticket *tickets; /* a ring */
    int room;        /* for a ticket's destinations */
    char **staged_rows;
    RowQueue queue;
    /* The units that were submitted. */
    const Pass *pass;
    int64_t end;
    _Atomic int64_t taken, listed, reported;
    atomic_bool has_begun; /* the main thread */
    Allocations allocations;
};

/* No thread may idle for more than a fifth of the pass. */
static bool goes_round(CpuSettings settings, const Step *step) {
    return units_in_hand(settings) > 1 && step->units &&
           4 * round_up(step->units, settings.threads) <= 5 * step->units;
}

static Ticket *ticket_of(const Crew *crew, int64_t unit) {
    return &crew->tickets[unit % units_in_hand(crew->settings)];
}

static DestinationState replay_next(Outlet *outlet, int64_t unit, Destination *destination) {
    Replay *replay = (Replay *)outlet;
    if (replay->next == replay->ticket->count)
        return replay->rest ? replay->rest->next(replay->rest, unit, destination)
                            : DESTINATION_NONE;
    *destination = replay->ticket->destinations[replay->next++];
    return DESTINATION_READY;
}

static void replay_finish(Outlet *outlet, int count) {
    Outlet *rest = ((Replay *)outlet)->rest;
    if (rest)
        rest->finish(rest, count);
}

static void replay_poll(Outlet *outlet) {
    Outlet *rest = ((Replay *)outlet)->rest;
    if (rest)
        rest->poll(rest);
}

static Replay replay_of(Crew *crew, const Ticket *ticket, Outlet *rest) {
    return (Replay){
        {.next = replay_next, .finish = replay_finish, .poll = replay_poll}, crew, ticket, 0, rest};
}

static void send_staged(Crew *crew, const Ticket *ticket, int64_t unit) {
    Extent extent = output_extent(&crew->steps[crew->pass->step_index], unit);
    for (int64_t row = 0; row < extent.rows; row++)
        crew->staged_rows[row] = (char *)ticket->staged + row * extent.row_bytes;
    Replay replay = replay_of(crew, ticket, crew->pass->outlet);
    crew->queue.outlet = &replay.outlet;
    crew->queue.streaming = crew->pass->streaming;
    send_rows(&crew->queue, unit, crew->staged_rows);
    fence_streams();
}

static void report_finished(Crew *crew) {
    Outlet *outlet = crew->pass->outlet;
    for (int64_t unit = crew->reported; unit < crew->listed && ticket_of(crew, unit)->is_done;) {
        Ticket *ticket = ticket_of(crew, unit);
        if (ticket->is_complete)
            outlet->finish(outlet, ticket->awaited);
        else
            send_staged(crew, ticket, unit);
        *ticket = (Ticket){.destinations = ticket->destinations};
        outlet->units_done(outlet, ++unit);
        crew->reported = unit;
    }
}

static void fill_ticket(const Crew *crew, Ticket *ticket, int64_t unit) {
    Outlet *outlet = crew->pass->outlet;
    DestinationState state = DESTINATION_READY;
    while (ticket->count < crew->room &&
           (state = outlet->next(outlet, unit, &ticket->destinations[ticket->count])) ==
               DESTINATION_READY)
        ticket->awaited += ticket->destinations[ticket->count++].awaited;
    ticket->is_complete = state == DESTINATION_NONE;
}

/* The outlet takes units in order, so none is asked about behind one that is not complete. Such a
 * unit is given out only if a thread would idle. */
static void list_units(Crew *crew) {
    int64_t reported = crew->reported;
    int64_t end = min64(crew->end, reported + units_in_hand(crew->settings));
    for (int64_t unit = crew->listed; unit < end; crew->listed = ++unit) {
        Ticket *ticket = ticket_of(crew, unit);
        if (unit == reported || ticket_of(crew, unit - 1)->is_complete)
            fill_ticket(crew, ticket, unit);
        if (!ticket->is_complete && unit - reported >= crew->settings.threads)
            return;
    }
}

static void serve(Crew *crew) {
    const Pass *pass = crew->pass;
    if (pass->outlet) {
        report_finished(crew);
        list_units(crew);
    }
    if (pass->polled)
        pass->polled->poll(pass->polled);
}

static void serve_between_rows(Outlet *outlet) {
    serve(((Replay *)outlet)->crew);
}

/* Until `count` has passed `unit`. */
static void wait_for(Crew *crew, int thread, const _Atomic int64_t *count, int64_t unit) {
    enum { SPINS = 256 };
    for (int turn = 1; *count <= unit; turn++) {
        if (thread == 0)
            serve(crew);
        if (turn % SPINS == 0)
            sched_yield();
    }
}

/* Borrowed threads may run without the caller, who then does all afterwards. */
static bool main_thread_begins(const Crew *crew) {
    for (double end = clock_seconds() + 0.01; !crew->has_begun; sched_yield())
        if (clock_seconds() > end)
            return false;
    return true;
}

static Destination whole_unit(const Step *step, int64_t unit, char *buffer) {
    Extent extent = output_extent(step, unit);
    return (Destination){{{0, extent.rows}, {0, extent.row_bytes}, buffer, extent.row_bytes},
                         .cached = true};
}

static void work(void *state, int thread, int64_t first, int64_t count) {
    (void)first, (void)count;
    Crew *crew = state;
    const Worker *worker = &crew->workers[thread];
    if (thread == 0)
        crew->has_begun = true;
    else if (!main_thread_begins(crew))
        return;
    Replay replay = replay_of(crew, NULL, NULL);
    Pass pass = *crew->pass;
    if (thread == 0)
        replay.outlet.poll = serve_between_rows;
    pass.other_threads = crew->settings.threads - 1;
    pass.polled = &replay.outlet;
    pass.outlet = pass.outlet ? &replay.outlet : NULL;
    cpu_begin_pass(worker->engine, &pass);
    for (int64_t unit, staged = -1; (unit = crew->taken++) < crew->end;) {
        wait_for(crew, thread, &crew->listed, unit);
        Ticket *ticket = ticket_of(crew, unit);
        Destination all = whole_unit(&crew->steps[pass.step_index], unit, worker->staging);
        Ticket to_staging = {.destinations = &all, .count = 1};
        bool stages = pass.outlet && !ticket->is_complete;
        if (stages) {
            wait_for(crew, thread, &crew->reported, staged);
            ticket->staged = worker->staging;
            staged = unit;
        }
        replay.ticket = stages ? &to_staging : ticket;
        replay.next = 0;
        worker->engine->submit(worker->engine, &pass, (Range){unit, 1});
        fence_streams();
        if (pass.outlet)
            ticket->is_done = true;
    }
    if (thread == 0 && pass.outlet)
        wait_for(crew, thread, &crew->reported, crew->end - 1);
}

static void submit(Engine *engine, const Pass *pass, Range units) {
    Crew *crew = (Crew *)engine;
    if (!goes_round(crew->settings, &crew->steps[pass->step_index])) {
        crew->sharing->submit(crew->sharing, pass, units);
        return;
    }
    crew->pass = pass;
    crew->end = units.start + units.count;
    crew->taken = crew->reported = units.start;
    crew->listed = pass->outlet ? units.start : crew->end;
    crew->has_begun = false;
    for_each_range(crew->settings.threads, crew->settings.threads, 1, work, crew);
}

static EngineState test(Engine *engine) {
    Engine *sharing = ((Crew *)engine)->sharing;
    return sharing->test(sharing);
}

static void destroy(Engine *engine) {
    Crew *crew = (Crew *)engine;
    if (crew->sharing)
        crew->sharing->destroy(crew->sharing);
    for (int i = 0; crew->workers && i < crew->settings.threads; i++)
        if (crew->workers[i].engine)
            crew->workers[i].engine->destroy(crew->workers[i].engine);
    allocations_free(&crew->allocations);
    free(crew);
}

/* Which engine does each step: for the others, it has no units. */
typedef struct {
    Step shared[MOST_PLAN_STEPS], taken[MOST_PLAN_STEPS];
    CpuSettings alone;
    bool has_workers;
    int64_t rows, staging_bytes, room;
} Division;

static void divide(Division *d, CpuSettings settings, const Step *steps, int count) {
    *d = (Division){.alone = settings};
    d->alone.threads = 1;
    for (int i = 0; i < count; i++) {
        const Step *step = &steps[i];
        bool is_taken = goes_round(settings, step);
        d->shared[i] = d->taken[i] = *step;
        (is_taken ? d->shared : d->taken)[i].units = 0;
        if (!is_taken)
            continue;
        Extent extent = output_extent(step, 0);
        d->has_workers = true;
        d->rows = max64(d->rows, extent.rows);
        d->staging_bytes = max64(d->staging_bytes, round_up(extent.rows * extent.row_bytes, 128));
        d->room =
            max64(d->room, step->cuts_rows ? MOST_LISTED : min64(MOST_LISTED, extent.rows + 1));
    }
}

int64_t crew_bytes(CpuSettings settings, const Step *steps, int count) {
    Division d;
    divide(&d, settings, steps, count);
    int64_t bytes = cpu_engine_bytes(settings, d.shared, count);
    if (!d.has_workers)
        return bytes;
    int64_t tickets = units_in_hand(settings);
    return bytes + settings.threads * cpu_engine_bytes(d.alone, d.taken, count) +
           allocated_bytes(1, sizeof(Crew)) + allocated_bytes(settings.threads, sizeof(Worker)) +
           allocated_bytes(tickets, sizeof(Ticket)) +
           allocated_bytes(tickets * d.room, sizeof(Destination)) +
           allocated_bytes(d.rows, sizeof(char *)) +
           allocated_bytes(settings.threads, d.staging_bytes);
}

static bool equip(Crew *crew, const Division *d, int count) {
    CpuSettings settings = crew->settings;
    Allocations *allocations = &crew->allocations;
    int64_t tickets = units_in_hand(settings);
    crew->room = (int)d->room;
    crew->workers = allocate_in(allocations, settings.threads, sizeof(Worker));
    crew->tickets = allocate_in(allocations, tickets, sizeof(Ticket));
    crew->staged_rows = allocate_in(allocations, d->rows, sizeof(char *));
    Destination *destinations = allocate_in(allocations, tickets * d->room, sizeof(Destination));
    char *staging = allocate_in(allocations, settings.threads, d->staging_bytes);
    crew->sharing = cpu_engine_create(settings, d->shared, count);
    bool made = crew->sharing && !allocations->failed;
    for (int64_t i = 0; made && i < tickets; i++)
        crew->tickets[i].destinations = destinations + i * d->room;
    for (int i = 0; made && i < settings.threads; i++) {
        crew->workers[i] =
            (Worker){cpu_engine_create(d->alone, d->taken, count), staging + i * d->staging_bytes};
        made = crew->workers[i].engine != NULL;
    }
    return made;
}

Engine *crew_create(CpuSettings settings, const Step *steps, int count) {
    enum { TURNS_AT_ONCE = 8 };
    Division d;
    divide(&d, settings, steps, count);
    if (!d.has_workers)
        return cpu_engine_create(settings, steps, count);
    Crew *crew = try_allocate(1, sizeof *crew);
    if (!crew)
        return NULL;
    crew->engine =
        (Engine){.submit = submit, .test = test, .destroy = destroy, .prefers_whole_passes = true};
    crew->settings = settings;
    crew->queue.threads = 1;
    for (int i = 0; i < count; i++) {
        crew->steps[i] = steps[i];
        crew->engine.units_at_once[i] =
            d.taken[i].units ? (int64_t)TURNS_AT_ONCE * settings.threads : 1;
    }
    if (equip(crew, &d, count))
        return &crew->engine;
    destroy(&crew->engine);
    return NULL;
}
