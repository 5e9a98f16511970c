#include "problem/elements.h"

#include "base/integers.h"

#include <string.h>

void generate_elements(int64_t first, int64_t count, int element_bytes, char *elements) {
    enum { CHUNK = 512 };
    if (element_bytes == sizeof(Complex)) {
        generate_input(first, count, (Complex *)elements);
        return;
    }
    float *parts = (float *)elements;
    for (int64_t done = 0; done < count; done += CHUNK) {
        Complex values[CHUNK];
        int64_t length = min64(CHUNK, count - done);
        generate_input(first + done, length, values);
        for (int64_t i = 0; i < length; i++) {
            *parts++ = (float)values[i].re;
            *parts++ = (float)values[i].im;
        }
    }
}

void read_elements(const char *elements, int64_t count, int element_bytes, Complex *values) {
    const float *parts = (const float *)elements;
    if (element_bytes == sizeof(Complex))
        memcpy(values, elements, (size_t)count * sizeof *values);
    else
        for (int64_t i = 0; i < count; i++)
            values[i] = (Complex){parts[2 * i], parts[2 * i + 1]};
}
