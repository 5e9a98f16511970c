/* Between the two parts of the drop-in. The shim is what a program loads: it needs only the C
 * library, and does nothing until the first MPI plan. It then loads the back end that was built for
 * the program's MPI, if there is one. */
#ifndef FTBENCH_DROPIN_INTERFACE_H
#define FTBENCH_DROPIN_INTERFACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { COMPLEX, REAL_TO_COMPLEX, COMPLEX_TO_REAL, REAL_TO_REAL, TRANSPOSE } Family;

/* An MPI_Comm, which is an int or a pointer. Either is passed in one register or stack slot. */
typedef uintptr_t AnyComm;

/* How FFTW's libraries for threads and for OpenMP both run `work` on their threads. */
typedef struct {
    int first, end, thread;
    void *state;
} SpawnedWork;
typedef void (*SpawnLoop)(int items, int threads, void *(*work)(SpawnedWork *), void *state);

typedef struct Request Request;

/* The FFTW that the program would have called. */
typedef struct {
    int real_bytes;
    void *planner; /* the most general one of the request's family */
    void *(*plan)(const Request *request);
    int threads; /* that the program has set; 0 if this FFTW cannot tell */
    SpawnLoop spawn_loop;
    bool comes_first; /* the program's fftw_execute is FFTW's own, and not the shim's */
} Fftw;

/* What a program has asked one of FFTW's MPI planners for. */
struct Request {
    Family family;
    int dimensions;
    const ptrdiff_t *n; /* slowest first */
    ptrdiff_t howmany, in_block, out_block;
    void *in, *out;
    unsigned flags;
    int sign;
    const void *kinds;
    AnyComm comm;
    Fftw fftw;
};

typedef struct {
    void *in, *out;
} Arrays;

typedef struct {
    bool is_done; /* else FFTW is to execute the plan */
    bool is_timed;
    double start;
} Execution;

typedef struct {
    const char *version;
    /* Collective. Returns a plan of FFTW's for the request, or NULL where FFTW has none. */
    void *(*plan)(const Request *request);
    /* These two take any plan, from any thread. NULL stands for the plan's own arrays. */
    Execution (*begin)(const void *plan, const Arrays *arrays);
    void (*end)(Execution execution);
    /* Frees what is kept for later plans. */
    void (*clean_up)(void);
} Backend;

/* All that a back end exports. */
extern const Backend ftbench_backend;

#endif
