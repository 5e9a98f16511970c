/* The tuner, on made-up times. */
#include "api/tuner.h"
#include "check.h"

#include <math.h>

typedef struct {
    double gain; /* of each setting that the made-up machine likes */
    bool has_full_nodes;
    double spent;
    Footprint footprint;
} Machine;

static TrialResult time_of(void *state, const Spec *candidate) {
    Machine *machine = state;
    Choices choices = choices_for(candidate);
    Plan plan = plan_for(candidate);
    CHECK(plan.segment_bytes <= machine->footprint.segment_bytes &&
          plan.slots <= machine->footprint.slots);
    CHECK(!choices.plan.pipeline && !has_progress_thread(&candidate->given));
    int liked = (choices.plan.algorithm == PENCILS) + (choices.plan.geometry.process_rows == 2) +
                (choices.send.poll == 16) + (choices.plan.pad == 0);
    liked += 3 * choices.plan.aggregate;
    double seconds = 0.01 * pow(1 - machine->gain, liked);
    machine->spent += seconds;
    return (TrialResult){.seconds = seconds, .spent = seconds};
}

static Choices tuned(Machine *machine, const char *name, const char *value) {
    ftb_options *options = ftb_options_create(FTB_VERSION);
    ftb_options_set(options, "algorithm", "auto");
    ftb_options_set(options, name, value);
    Spec spec;
    CHECK(spec_read(&spec, (int64_t[]){256, 256, 128}, 8, options, &(Error){0}));
    spec.has_full_nodes = machine->has_full_nodes;
    machine->footprint = footprint_of(&spec);
    Spec best = tune(&spec, time_of, machine);
    ftb_options_destroy(options);
    return choices_for(&best);
}

int main(void) {
    Machine machine = {.gain = 0.1};
    Choices best = tuned(&machine, "tune_seconds", "1");
    CHECK(best.plan.algorithm == PENCILS && best.plan.geometry.process_rows == 2);
    CHECK(best.send.poll == 16 && best.plan.pad == 0);
    CHECK(machine.spent > 0.5 && machine.spent < 1.02);

    best = tuned(&machine, "poll", "7");
    CHECK(best.plan.algorithm == PENCILS && best.send.poll == 7);

    best = tuned(&(Machine){.gain = 0.01}, "tune_seconds", "1"); /* within the noise */
    CHECK(best.plan.algorithm == SLABS && best.plan.geometry.process_rows == 1 &&
          best.plan.pad == AUTOMATIC_PAD);

    best = tuned(&(Machine){.gain = 0.1, .has_full_nodes = true}, "node_size", "4");
    CHECK(best.plan.aggregate);
    return 0;
}
