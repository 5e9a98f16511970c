#include "problem/elements.h"

#include <string.h>

void generate_elements(int64_t first, int64_t count, int element_bytes, char *elements) {
    (void)element_bytes;
    generate_input(first, count, (Complex *)elements);
}

void read_elements(const char *elements, int64_t count, int element_bytes, Complex *values) {
    memcpy(values, elements, (size_t)(count * element_bytes));
}
