/* Verification: the NAS checksums, a probe for each iteration that has none, and the whole of the
 * last field. */
#ifndef FTBENCH_VERIFY_H
#define FTBENCH_VERIFY_H

#include "nas/field.h"
#include "runtime/job.h"

#define NAS_TOLERANCE 1e-12
/* About 17 units of rounding. Right answers stay under 4; a lost row is thousands of times more. */
#define SINGLE_TOLERANCE 2e-6

/* What is kept of one iteration's field. */
typedef struct {
    Complex checksum;
    Complex probe; /* one pseudo-random point */
} Sample;

/* This rank's terms. */
Sample sample_field(const Field *field, int64_t iteration);

/* Collective. Adds up all ranks' terms. */
void sum_samples(const Job *job, Sample *samples, int64_t count);

typedef struct {
    const Job *job;
    Field field;
    const NasClass *nas_class;
    int64_t iterations;
    int64_t referenced; /* the first iterations, which NAS has a checksum for */
    double tolerance;
    Complex *probes; /* the right values */
    Complex whole_field;
} Verifier;

/* Collective. Works out the right answers. */
Verifier verifier_create(const Job *job, Field field, int64_t iterations, double tolerance);

/* The largest errors, each relative to the size of what it measures. NaN counts as infinite. */
typedef struct {
    bool passed;
    double checksum_error, probe_error, field_error;
} Verdict;

/* Collective, with the same result on every rank. The last field must still be in place. */
Verdict verify(const Verifier *verifier, const Sample *samples);

#endif
