/* Prints input elements FIRST to FIRST + COUNT - 1, or every class's references, for a test to
 * compare. */
#include "nas/problem.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    for (int c = 0; argc == 1 && c < NAS_CLASS_COUNT; c++)
        for (int i = 0; i < nas_classes[c].iterations; i++)
            printf("%s,%d,%.12e,%.12e\n", nas_classes[c].name, i + 1,
                   nas_classes[c].checksums[i].re, nas_classes[c].checksums[i].im);
    if (argc == 3) {
        Complex elements[64];
        int64_t count = strtoll(argv[2], NULL, 10);
        generate_input(strtoll(argv[1], NULL, 10), count, elements);
        for (int64_t i = 0; i < count; i++)
            printf("%a %a\n", elements[i].re, elements[i].im);
    }
    return 0;
}
