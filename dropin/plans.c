#include "plans.h"

#include "base/clock.h"
#include "times.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Serial plans run in any thread at any time, and are looked up too. So entries are reused and
 * never freed, and readers need no lock. */
typedef struct Entry {
    _Atomic(const void *) plan; /* NULL while the entry is free */
    Service service;
    int holders;
    bool is_timed;
    struct Entry *next;
} Entry;

static _Atomic(Entry *) entries;

/* FFTW's own calls can come back here, as its MPI executors do through the serial one. */
static _Thread_local bool is_timing;

static Entry *entry_of(const void *plan) {
    Entry *entry = atomic_load(&entries);
    while (entry && atomic_load(&entry->plan) != plan)
        entry = entry->next;
    return entry;
}

static Entry *free_entry(void) {
    Entry *entry = entry_of(NULL);
    if (entry || !(entry = calloc(1, sizeof *entry)))
        return entry;
    entry->next = atomic_load(&entries);
    atomic_store(&entries, entry);
    return entry;
}

void *plan_create(const Fftw *fftw, const Request *request) {
    double start = clock_seconds();
    Entry *entry = free_entry();
    void *plan = fftw->plan_nothing();
    Service service;
    void *fftws_own = serve_or_pass(&service, fftw, request, entry && plan);
    if (!service.transform) {
        fftw->destroy(plan);
        plan = fftws_own;
    }
    if (entry && plan) {
        entry->service = service;
        entry->holders = 1;
        entry->is_timed = times_are_kept();
        atomic_store(&entry->plan, plan);
    }
    times_add_plan(start, service.transform != NULL);
    return plan;
}

Execution execution_begin(const void *plan) {
    const Entry *entry = plan ? entry_of(plan) : NULL;
    Execution execution = {.service = entry && entry->service.transform ? &entry->service : NULL};
    if (entry && entry->is_timed && !is_timing) {
        execution.is_timed = is_timing = true;
        execution.start = clock_seconds();
    }
    return execution;
}

void execution_end(Execution execution) {
    if (!execution.is_timed)
        return;
    times_add_transform(execution.start);
    is_timing = false;
}

void plan_hold(const void *plan) {
    Entry *entry = plan ? entry_of(plan) : NULL;
    if (entry)
        entry->holders++;
}

void plan_release(const void *plan) {
    Entry *entry = plan ? entry_of(plan) : NULL;
    if (!entry || --entry->holders)
        return;
    service_close(&entry->service);
    atomic_store(&entry->plan, NULL);
}
