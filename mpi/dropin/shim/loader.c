#include "loader.h"

#include "build_info.h"
#include "lookup.h"
#include "mpi_name.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static _Atomic(const Backend *) loaded;

const Backend *loaded_backend(void) {
    return atomic_load(&loaded);
}

/* An FFTW that names no MPI of its own gets that of the library which has loaded it. */
static void *mpi_function(const void *planner, const char *name) {
    void *function = reached_from(planner, name);
    Dl_info fftw;
    return !function && dladdr(planner, &fftw) && fftw.dli_sname
               ? function_with(name, fftw.dli_sname, planner)
               : function;
}

/* Where MPI_Comm_f2c is a macro, both handles are the same int. */
AnyComm comm_from_fortran(const void *planner, int handle) {
    AnyComm (*convert)(int) = mpi_function(planner, "MPI_Comm_f2c");
    return convert ? convert(handle) : (AnyComm)(intptr_t)handle;
}

static bool is_first_rank(const Request *request) {
    int (*get_rank)(AnyComm, int *) = mpi_function(request->fftw.planner, "MPI_Comm_rank");
    int rank = 0;
    return !get_rank || (get_rank(request->comm, &rank), rank == 0);
}

/* A relative path holds only until the program changes its folder. */
static char *own_path;
__attribute__((constructor)) static void find_own_path(void) {
    Dl_info shim;
    own_path = dladdr((void *)find_own_path, &shim) ? realpath(shim.dli_fname, NULL) : NULL;
}

/* By its whole path, as sanitizers and links to the shim hide the shim's search path. */
static void *open_backend(const char *mpi) {
    const char *slash = own_path ? strrchr(own_path, '/') : NULL;
    char *file = NULL;
    if (asprintf(&file, "%.*slibftbench-fftw3-mpi-%s.so", slash ? (int)(slash + 1 - own_path) : 0,
                 slash ? own_path : "", mpi) < 0)
        return NULL;
    void *library = dlopen(file, RTLD_NOW);
    free(file);
    return library;
}

/* A back end is linked with no MPI, so it can only ever use the program's. */
static const Backend *load(const Request *request, char *cause, size_t room) {
    void *get_version = mpi_function(request->fftw.planner, "MPI_Get_library_version");
    if (!get_version) {
        snprintf(cause, room, "no library of the program has an MPI of version 3 or later");
        return NULL;
    }
    MpiName name = mpi_name(get_version);
    share_library_of(get_version);
    void *library = open_backend(name.text);
    const Backend *backend = library ? dlsym(library, "ftbench_backend") : NULL;
    if (backend && strcmp(backend->version, BUILD_VERSION) == 0)
        return backend;
    snprintf(cause, room,
             "the program runs on %s, and the drop-in has no back end for that (%s); run make "
             "drop-in with the program's MPICC",
             name.text, backend ? "the one that was found is of another release" : dlerror());
    return NULL;
}

const Backend *backend_for(const Request *request) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool has_tried;
    pthread_mutex_lock(&lock);
    if (!has_tried) {
        char cause[1024];
        atomic_store(&loaded, load(request, cause, sizeof cause));
        if (!loaded_backend() && is_first_rank(request))
            fprintf(stderr, "ftbench: nothing is served: %s\n", cause);
    }
    has_tried = true;
    pthread_mutex_unlock(&lock);
    return loaded_backend();
}
