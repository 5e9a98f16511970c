/* Order statistics, which assume nothing about the distribution. */
#ifndef FTBENCH_STATISTICS_H
#define FTBENCH_STATISTICS_H

#include <stdint.h>

/* Interpolates linearly between neighbouring samples. */
double quantile(const double *samples, int64_t count, double fraction);

static inline double median(const double *samples, int64_t count) {
    return quantile(samples, count, 0.5);
}

typedef struct {
    double low, high;
} Interval;

/* Two samples that enclose the true median with at least 95% confidence. NaN below six samples. */
Interval median_interval(const double *samples, int64_t count);

#endif
