#ifndef FTBENCH_ORDER_H
#define FTBENCH_ORDER_H

#include <stdint.h>

void sort_ascending(double *samples, int64_t count);

/* Interpolates linearly between neighbouring samples. */
double quantile_of_sorted(const double *sorted, int64_t count, double fraction);

#endif
