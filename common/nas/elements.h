/* Between the arrays' element type and the doubles that everything else uses. */
#ifndef FTBENCH_ELEMENTS_H
#define FTBENCH_ELEMENTS_H

#include "nas/problem.h"

void generate_elements(int64_t first, int64_t count, int element_bytes, char *elements);

/* Turns the elements at the start of `values` into doubles, in place. */
void widen_elements(Complex *values, int64_t count, int element_bytes);

#endif
