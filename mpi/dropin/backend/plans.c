/* The program holds FFTW's own plan for its problem, and a service is attached to that.
 *
 * A plan can be destroyed by calls that bypass the shim, and another then get its address. So its
 * end is learnt from MPI: FFTW's plan keeps copies of the communicator, which inherit an attribute
 * that is set while it is made. MPI calls back when FFTW frees them. */
#include "announcement.h"
#include "base/memory.h"
#include "build_info.h"
#include "machine/clock.h"
#include "service.h"
#include "times.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Serial plans run in any thread at any time, and are looked up too. So entries are reused and
 * never freed, and readers need no lock. */
typedef struct Entry {
    _Atomic(const void *) plan; /* NULL until it is made, and once FFTW has begun to destroy it */
    atomic_int holders;         /* its maker and its communicators; with none the entry is free */
    Service service;
    bool is_timed;
    struct Entry *next;
} Entry;

static _Atomic(Entry *) entries;
static int attribute_key;

/* FFTW's own calls can come back here, as its MPI executors do through the serial one. */
static _Thread_local bool is_timing;

static Entry *take_entry(void) {
    for (Entry *entry = atomic_load(&entries); entry; entry = entry->next)
        if (atomic_compare_exchange_strong(&entry->holders, &(int){0}, 1))
            return entry;
    Entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return NULL;
    entry->holders = 1;
    entry->next = atomic_load(&entries);
    while (!atomic_compare_exchange_weak(&entries, &entry->next, entry))
        continue;
    return entry;
}

static int on_copy(MPI_Comm comm, int key, void *state, void *entry, void *copy, int *inherits) {
    (void)comm, (void)key, (void)state;
    ((Entry *)entry)->holders++;
    *(void **)copy = entry;
    *inherits = 1;
    return MPI_SUCCESS;
}

static int on_free(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)state;
    Entry *entry = value;
    if (atomic_exchange(&entry->plan, NULL))
        service_close(&entry->service);
    entry->holders--;
    return MPI_SUCCESS;
}

static void create_key(void) {
    MPI_Comm_create_keyval(on_copy, on_free, &attribute_key, NULL);
}

/* A served plan is FFTW's only for calls that bypass the shim, so it is not worth measuring. As it
 * leaves no such wisdom, none can be required of it either. */
static void *plan_and_watch(Entry *entry, Request request) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    if (entry->service.pool)
        request.flags =
            (request.flags | FFTW_ESTIMATE) & ~(FFTW_WISDOM_ONLY | FFTW_PATIENT | FFTW_EXHAUSTIVE);
    entry->holders++;
    MPI_Comm_set_attr(comm_of(&request), attribute_key, entry);
    void *plan = request.fftw.plan(&request);
    MPI_Comm_delete_attr(comm_of(&request), attribute_key);
    if (plan && entry->holders > 1)
        atomic_store(&entry->plan, plan);
    else
        service_close(&entry->service);
    return plan;
}

static void *make_plan(const Request *request) {
    double start = clock_seconds();
    Entry *entry = take_entry();
    Error outcome = {0};
    if (!entry)
        fail_for_tables(&outcome);
    Service service = service_open(request, &outcome);
    bool is_watched = entry && (service.pool || times_are_kept());
    if (is_watched) {
        entry->service = service;
        entry->is_timed = times_are_kept();
    }
    void *plan = is_watched ? plan_and_watch(entry, *request) : request->fftw.plan(request);
    if (!is_watched || !entry->service.pool)
        fail(&outcome, FTB_RUNTIME_ERROR, "FFTW has made no plan that can be served");
    announce(request, &outcome);
    times_add_plan(start, outcome.status == FTB_OK);
    if (entry)
        entry->holders--;
    return plan;
}

static Execution begin_execution(const void *plan, const Arrays *arrays) {
    const Entry *entry = plan ? atomic_load(&entries) : NULL;
    while (entry && atomic_load(&entry->plan) != plan)
        entry = entry->next;
    Execution execution = {0};
    if (entry && entry->is_timed && !is_timing) {
        execution.is_timed = is_timing = true;
        execution.start = clock_seconds();
    }
    execution.is_done = entry && entry->service.pool &&
                        service_run(&entry->service, arrays ? *arrays : entry->service.arrays);
    return execution;
}

static void end_execution(Execution execution) {
    if (!execution.is_timed)
        return;
    times_add_transform(execution.start);
    is_timing = false;
}

const Backend ftbench_backend = {.version = BUILD_VERSION,
                                 .plan = make_plan,
                                 .begin = begin_execution,
                                 .end = end_execution,
                                 .clean_up = pools_clean_up};
