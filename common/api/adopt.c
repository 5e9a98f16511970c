/* Gives a plan its schedule and its engine, once or for each of the tuner's trials. */
#include "api/boxes.h"
#include "api/on_device.h"
#include "engine/wisdom.h"
#include "machine/clock.h"
#include "transport/agreement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Gives every rank FFTW's plans of rank 0, so that they all compute alike. */
static bool share_wisdom(Transport *transport, Error *error) {
    char *text = transport->rank == 0 ? wisdom_export() : NULL;
    int64_t bytes = (int64_t)largest_of_all(transport, text ? (double)strlen(text) : 0);
    int64_t words = bytes / 8 + 1;
    char *shared = try_allocate(words, 8);
    if (!shared)
        fail_for_tables(error);
    bool agreed = agree(transport, error);
    if (agreed && shared) {
        if (text)
            memcpy(shared, text, (size_t)bytes);
        merge_words(transport, shared, words);
        if (transport->rank != 0)
            wisdom_import(shared);
    }
    free(shared);
    free(text);
    return agreed;
}

static void create_engine(ftb_plan *plan, const Spec *spec, Error *error) {
    Executor *executor = &plan->executor;
    executor->engine = plan->device ? create_device_engine(plan, spec, error)
                                    : crew_create(choices_for(spec).engine, executor->plan.steps,
                                                  plan_steps(&executor->plan));
    if (!executor->engine)
        fail_for_tables(error);
}

/* Rank 0 measures while the others wait, and they then take its plans. A device's driver
 * caches the kernels that it compiles, so there the others gain too. */
static bool replace_engine(ftb_plan *plan, const Spec *spec, Error *error) {
    const char *wisdom = spec->given.wisdom;
    Executor *executor = &plan->executor;
    double start = clock_seconds();
    if (executor->engine)
        executor->engine->destroy(executor->engine);
    executor->engine = NULL;
    if (executor->transport->rank == 0) {
        plan->info.wisdom_discarded |= wisdom && !wisdom_load(wisdom);
        create_engine(plan, spec, error);
        if (wisdom && executor->engine)
            wisdom_save(wisdom, error);
    }
    if (!share_wisdom(executor->transport, error))
        return false;
    if (executor->transport->rank != 0)
        create_engine(plan, spec, error);
    bool agreed = agree(executor->transport, error);
    plan->info.plan_seconds += clock_seconds() - start;
    return agreed;
}

/* Of two plans for one problem. An engine knows nothing of messages but the patches that they land
 * in. */
static bool have_same_steps(const Plan *a, const Plan *b) {
    bool same = a->settings.geometry.process_rows == b->settings.geometry.process_rows;
    for (int i = 0; same && i < plan_steps(a); i++)
        same = a->steps[i].most_patches == b->steps[i].most_patches;
    return same;
}

bool adopt(ftb_plan *plan, const Spec *spec, Error *error) {
    Executor *executor = &plan->executor;
    Choices choices = choices_for(spec);
    settle_signals(executor);
    Plan made = plan_on_rank(spec, executor->transport->rank);
    bool keeps_engine = holds_on_all(executor->transport, have_same_steps(&executor->plan, &made));
    if (!executor_follow(executor, &made))
        fail_for_tables(error);
    plan->axes = spec->axes;
    callers_boxes(spec, &made, executor->transport->rank, plan->boxes);
    choices.send.direct = executor->settings.direct;
    /* Two-sided transports need no signals: a posted receive says that the array is free. */
    choices.send.signals &= !executor->transport->table->two_sided;
    executor->settings = choices.send;
    reset_signals(executor);
    return keeps_engine ? agree(executor->transport, error) : replace_engine(plan, spec, error);
}

typedef struct {
    ftb_plan *plan;
    char *array; /* NULL if the plan has its own */
    Error *error;
} Trials;

/* Transforms whatever the arrays hold: the time does not depend on it. */
static TrialResult try_transform(void *state, const Spec *candidate) {
    const Trials *trials = state;
    ftb_plan *plan = trials->plan;
    double begun = clock_seconds();
    if (!adopt(plan, candidate, trials->error))
        return (TrialResult){.seconds = INFINITY, .spent = INFINITY};
    Factor factor = {.scale = 1, .along = {plan->ones, plan->ones, plan->ones}};
    ftb_box boxes[SIDES];
    library_boxes(candidate, &plan->executor.plan, plan->executor.transport->rank, boxes);
    Task task = {.direction = INVERSE,
                 .from = end_in_array(&plan->axes, SPECTRUM, trials->array, boxes[SPECTRUM].stride),
                 .to = end_in_array(&plan->axes, FIELD, trials->array, boxes[FIELD].stride),
                 .factor = &factor};
    double start = clock_seconds();
    execute(&plan->executor, task);
    double seconds = largest_of_all(plan->executor.transport, clock_seconds() - start);
    return (TrialResult){.seconds = seconds,
                         .spent =
                             largest_of_all(plan->executor.transport, clock_seconds() - begun)};
}

bool adopt_tuned(ftb_plan *plan, Spec *spec, Error *error) {
    Executor *executor = &plan->executor;
    double start = clock_seconds();
    int64_t bytes = footprint_of(spec).trial_bytes;
    Trials trials = {.plan = plan, .array = bytes ? try_allocate(bytes, 1) : NULL, .error = error};
    if (bytes && !trials.array)
        fail_for_tables(error);
    try_transform(&trials, spec); /* peers' first writes to a page are slow */
    if (error->status == FTB_OK)
        *spec = tune(spec, try_transform, &trials);
    free(trials.array);
    memset(executor->bytes_sent, 0,
           (size_t)executor->transport->size * sizeof *executor->bytes_sent);
    bool adopted = error->status == FTB_OK && adopt(plan, spec, error);
    plan->info.tune_seconds = clock_seconds() - start;
    return adopted;
}
