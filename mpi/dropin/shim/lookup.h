/* Finds functions among the libraries that the program has loaded, the shim aside. Python and
 * others load libraries late and privately, so the dynamic linker's own search is not enough. */
#ifndef FTBENCH_DROPIN_LOOKUP_H
#define FTBENCH_DROPIN_LOOKUP_H

#include <stdbool.h>

/* What was found for one name. Start from zeros. */
typedef struct {
    _Atomic(void *) for_all;
    _Atomic(struct CallSite *) sites;
} Found;

/* The function of FFTW's that the code at `caller` would have reached without the shim. */
void *fftws_own(const char *name, const void *caller, Found *found);

#define FFTWS_OWN_NAMED(name, caller)                                                              \
    ({                                                                                             \
        static Found for_name;                                                                     \
        fftws_own(#name, caller, &for_name);                                                       \
    })
#define FFTWS_OWN(name, caller) FFTWS_OWN_NAMED(name, caller)

/* The function that the code at `caller` would reach, or NULL. */
void *reached_from(const void *caller, const char *name);

/* The first library with that function that also reaches `partner` under `partners_name`. */
void *function_with(const char *name, const char *partners_name, const void *partner);

/* Grows whenever the program loads or unloads a library. */
unsigned long long library_changes(void);

/* Lets libraries that are loaded later use the one that holds this function. */
void share_library_of(const void *function);

#endif
