/* Between the arrays' element type and the doubles that everything else uses. */
#ifndef FTBENCH_ELEMENTS_H
#define FTBENCH_ELEMENTS_H

#include "problem/problem.h"

void generate_elements(int64_t first, int64_t count, int element_bytes, char *elements);
void read_elements(const char *elements, int64_t count, int element_bytes, Complex *values);

#endif
