#include "lookup.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNTIME_FAILURE = 3 }; /* the exit status of the programs too */

/* Privately loaded libraries may each have an FFTW of their own. */
typedef struct CallSite {
    const void *caller;
    void *function;
    struct CallSite *next;
} CallSite;

static void *open_library_of(const void *address, int flags) {
    Dl_info info;
    return dladdr(address, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | flags) : NULL;
}

void share_library_of(const void *function) {
    open_library_of(function, RTLD_GLOBAL);
}

/* In a library and in those that it needs. A program without PIE that takes a function's address
 * has a stub of that name, which leads back to the shim. */
static void *function_in(void *library, const char *name) {
    void *function = library ? dlsym(library, name) : NULL;
    Dl_info found, shim;
    const ElfW(Sym) *symbol = NULL;
    bool is_real = function && dladdr1(function, &found, (void **)&symbol, RTLD_DL_SYMENT) &&
                   dladdr((void *)function_in, &shim) && found.dli_fbase != shim.dli_fbase &&
                   !(symbol && symbol->st_shndx == SHN_UNDEF);
    dlerror(); /* or the program would find the error */
    return is_real ? function : NULL;
}

static void *function_near(const void *address, const char *name) {
    void *library = open_library_of(address, 0);
    void *function = function_in(library, name);
    if (library)
        dlclose(library);
    return function;
}

void *reached_from(const void *caller, const char *name) {
    void *function = dlsym(RTLD_DEFAULT, name);
    return function ? function : function_near(caller, name);
}

typedef struct {
    int skipped;
    char path[PATH_MAX];
} Listing;

static int copy_path(struct dl_phdr_info *library, size_t bytes, void *state) {
    (void)bytes;
    Listing *listing = state;
    return listing->skipped-- == 0 &&
           snprintf(listing->path, sizeof listing->path, "%s", library->dlpi_name) >= 0;
}

/* With no `partner`, any function of that name will do. With no `partners_name`, none is needed. */
void *function_with(const char *name, const char *partners_name, const void *partner) {
    void *function = NULL;
    Listing listing; /* dlopen must not be called while the list is held */
    for (int i = 1; !function && (listing.skipped = i, dl_iterate_phdr(copy_path, &listing)); i++) {
        void *library = dlopen(listing.path, RTLD_LAZY | RTLD_NOLOAD);
        void *other = partners_name ? function_in(library, partners_name) : NULL;
        if (!partners_name || (other && (!partner || other == partner)))
            function = function_in(library, name);
        if (library)
            dlclose(library);
    }
    return function;
}

static int count_changes(struct dl_phdr_info *library, size_t bytes, void *count) {
    (void)bytes;
    *(unsigned long long *)count = library->dlpi_adds + library->dlpi_subs;
    return 1;
}

unsigned long long library_changes(void) {
    unsigned long long count = 0;
    dl_iterate_phdr(count_changes, &count);
    return count;
}

/* A tail call hides the caller. The real FFTW, which has a planner, then goes before stand-ins such
 * as MKL's. And a linker drops FFTW from a program that calls only what the shim has too. */
static void *find_privately(const char *name, const void *caller) {
    bool is_single = strncmp(name, "fftwf_", strlen("fftwf_")) == 0 || name[0] == 's';
    void *function = function_near(caller, name);
    if (!function)
        function = function_with(name, is_single ? "fftwf_the_planner" : "fftw_the_planner", NULL);
    if (!function)
        function = function_with(name, NULL, NULL);
    char file[32];
    snprintf(file, sizeof file, "libfftw3%s%s.so.3", is_single ? "f" : "",
             strstr(name, "_mpi_") ? "_mpi" : "");
    if (!function)
        function = function_in(dlopen(file, RTLD_LAZY), name);
    if (!function) {
        fprintf(stderr, "ftbench: error: the program calls %s, and %s is not to be found\n", name,
                file);
        exit(RUNTIME_FAILURE);
    }
    return function;
}

void *fftws_own(const char *name, const void *caller, Found *found) {
    void *function = atomic_load(&found->for_all);
    for (CallSite *site = atomic_load(&found->sites); site; site = site->next)
        if (site->caller == caller)
            return site->function;
    if (function)
        return function;
    function = dlsym(RTLD_NEXT, name);
    CallSite *site = function ? NULL : malloc(sizeof *site);
    if (function)
        atomic_store(&found->for_all, function);
    else
        function = find_privately(name, caller);
    open_library_of(function, 0); /* what is remembered must stay loaded */
    if (site) {
        *site = (CallSite){caller, function, atomic_load(&found->sites)};
        while (!atomic_compare_exchange_weak(&found->sites, &site->next, site))
            continue;
    }
    return function;
}
