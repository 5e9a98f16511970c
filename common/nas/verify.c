#include "nas/verify.h"

#include "base/scramble.h"
#include "nas/projection.h"
#include "runtime/allocate.h"

#include <math.h>

enum { PROBES_PER_SWEEP = 16 };

static void probe_point(Grid grid, int64_t iteration, int64_t point[AXES]) {
    for (int axis = 0; axis < AXES; axis++)
        point[axis] =
            (int64_t)(scramble((uint64_t)(iteration * AXES + axis)) % (uint64_t)grid.n[axis]);
}

static bool holds(const Field *field, const int64_t point[AXES]) {
    return range_contains(field->y, point[Y]) && range_contains(field->z, point[Z]);
}

Sample sample_field(const Field *field, int64_t iteration) {
    int64_t points[CHECKSUM_POINTS + 1][AXES];
    Complex values[CHECKSUM_POINTS + 1];
    int64_t summed = 0;
    for (int64_t j = 1; j <= CHECKSUM_POINTS; j++) {
        checksum_point(field->grid, j, points[summed]);
        summed += holds(field, points[summed]);
    }
    probe_point(field->grid, iteration, points[summed]);
    int64_t count = summed + holds(field, points[summed]);
    if (field->sample)
        field->sample(field, count, (const int64_t *)points, values);
    else
        for (int64_t i = 0; i < count; i++)
            field->read(field, points[i], 1, &values[i]);
    Sample sample = {.probe = count > summed ? values[summed] : (Complex){0, 0}};
    for (int64_t i = 0; i < summed; i++) {
        sample.checksum.re += values[i].re;
        sample.checksum.im += values[i].im;
    }
    return sample;
}

void sum_samples(const Job *job, Sample *samples, int64_t count) {
    job_sum(job, (double *)samples, count * (int64_t)(sizeof *samples / sizeof(double)));
}

static void predict_probes(Verifier *verifier, const Field *input, int64_t first, int count) {
    Weights weights[PROBES_PER_SWEEP];
    for (int i = 0; i < count; i++) {
        int64_t point[AXES];
        probe_point(input->grid, first + i + 1, point);
        weights[i] = weights_at_point(input->grid, point);
        weights_diffuse(&weights[i], input->grid, first + i + 1);
    }
    project(input, weights, count, verifier->probes + first);
    job_sum(verifier->job, (double *)(verifier->probes + first), 2 * (int64_t)count);
    for (int i = 0; i < count; i++)
        weights_destroy(&weights[i]);
}

static Complex whole_sum(const Job *job, const Field *field, int64_t iterations_to_diffuse) {
    Weights weights = weights_everywhere(field->grid);
    if (iterations_to_diffuse)
        weights_diffuse(&weights, field->grid, iterations_to_diffuse);
    Complex sum;
    project(field, &weights, 1, &sum);
    weights_destroy(&weights);
    job_sum(job, (double *)&sum, 2);
    return sum;
}

Verifier verifier_create(const Job *job, Field field, int64_t iterations, double tolerance) {
    Verifier verifier = {.job = job,
                         .field = field,
                         .nas_class = nas_class_of(field.grid),
                         .iterations = iterations,
                         .tolerance = tolerance};
    verifier.referenced =
        verifier.nas_class ? min64(iterations, verifier.nas_class->iterations) : 0;
    verifier.probes = allocate(iterations, sizeof *verifier.probes);
    Field input = input_field(&field);
    for (int64_t first = verifier.referenced; first < iterations; first += PROBES_PER_SWEEP)
        predict_probes(&verifier, &input, first, (int)min64(PROBES_PER_SWEEP, iterations - first));
    verifier.whole_field = whole_sum(job, &input, iterations);
    return verifier;
}

static void keep_worst(double *worst, Complex got, Complex right, double size) {
    double error = hypot(got.re - right.re, got.im - right.im) / size;
    *worst = isnan(error) ? INFINITY : fmax(*worst, error);
}

Verdict verify(const Verifier *verifier, const Sample *samples) {
    Verdict verdict = {0};
    for (int64_t i = 0; i < verifier->referenced; i++) {
        Complex reference = verifier->nas_class->checksums[i];
        keep_worst(&verdict.checksum_error, samples[i].checksum, reference,
                   hypot(reference.re, reference.im));
    }
    /* Elements are of order 1, and a sum of N of them with random phases of order sqrt(N). */
    for (int64_t i = verifier->referenced; i < verifier->iterations; i++) {
        keep_worst(&verdict.probe_error, samples[i].probe, verifier->probes[i], 1);
        if (!isfinite(samples[i].checksum.re + samples[i].checksum.im))
            verdict.checksum_error = INFINITY;
    }
    keep_worst(&verdict.field_error, whole_sum(verifier->job, &verifier->field, 0),
               verifier->whole_field, sqrt((double)grid_elements(verifier->field.grid)));
    double worst = fmax(verdict.checksum_error, fmax(verdict.probe_error, verdict.field_error));
    verdict.passed = job_all(verifier->job, worst <= verifier->tolerance);
    return verdict;
}
