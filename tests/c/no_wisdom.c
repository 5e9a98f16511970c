/* Preloaded, it answers for wisdom as MKL's stand-in for FFTW does. */
#include <stddef.h>

#define WITHOUT_WISDOM(prefix)                                                                     \
    char *prefix##_export_wisdom_to_string(void) {                                                 \
        return NULL;                                                                               \
    }                                                                                              \
    int prefix##_import_wisdom_from_string(const char *text) {                                     \
        (void)text;                                                                                \
        return 0;                                                                                  \
    }

WITHOUT_WISDOM(fftw)
WITHOUT_WISDOM(fftwf)
