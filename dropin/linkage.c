#include "linkage.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static const char *file_of(void *address) {
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fname : "an unknown file";
}

/* Looks in this library and in those that it was linked with, and nowhere else. */
static void *own_function(const char *name) {
    void *self = dlopen(file_of((void *)own_function), RTLD_LAZY | RTLD_NOLOAD);
    void *function = self ? dlsym(self, name) : NULL;
    if (self)
        dlclose(self);
    return function;
}

void *next_function(const char *name, _Atomic(void *) *cache) {
    void *function = atomic_load(cache);
    if (function)
        return function;
    function = dlsym(RTLD_NEXT, name);
    if (!function) {
        fprintf(stderr,
                "ftbench: error: no library after the drop-in has %s; link it before FFTW\n", name);
        exit(RUNTIME_FAILURE);
    }
    atomic_store(cache, function);
    return function;
}

bool is_intercepted(const char *name) {
    return dlsym(RTLD_DEFAULT, name) == own_function(name);
}

void require_own_mpi(void) {
    const char *name = "PMPI_Comm_size"; /* which profilers leave alone */
    void *used = dlsym(RTLD_DEFAULT, name);
    void *own = own_function(name);
    if (!used || !own || used == own)
        return;
    fprintf(stderr,
            "ftbench: error: the program runs on %s, and the drop-in was built for %s; build it "
            "with the program's MPICC\n",
            file_of(used), file_of(own));
    exit(RUNTIME_FAILURE);
}
