#include "nas/elements.h"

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

/* From the end, since each element moves up over those that follow it. */
void widen_elements(Complex *values, int64_t count, int element_bytes) {
    for (int64_t i = count - 1; element_bytes != sizeof(Complex) && i >= 0; i--) {
        float parts[2];
        memcpy(parts, (char *)values + i * sizeof parts, sizeof parts);
        Complex value = {parts[0], parts[1]};
        memcpy(values + i, &value, sizeof value);
    }
}
