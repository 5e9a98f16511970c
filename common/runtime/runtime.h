/* What the programs need of a communication library beyond its transport: starting and stopping the
 * process, and words about it. A program is linked with one. UPC compilers read this header too. */
#ifndef FTBENCH_RUNTIME_H
#define FTBENCH_RUNTIME_H

#include "transport/heap.h"

typedef struct {
    const char *name;    /* mpi, rma, upc, gasnet or shmem */
    const char *network; /* the conduit, or "default" where the library picks one at run time */
    char library[128];
    bool emulated;      /* one-sided calls are known to travel as messages */
    bool adopts_memory; /* any memory will do for a segment, even a mapped file */
    bool two_sided, has_partitioned;
    char layer[32]; /* the part of the library that moves our data, such as ucx; "" if unknown */
    const HeapSetting *heap; /* NULL if no heap is sized at launch */
} RuntimeInfo;

/* What other threads do than the one that starts the runtime. */
typedef enum { NO_THREADS, THREADS_COMPUTE, THREADS_CALL_IN_TURN } ThreadUse;

typedef struct {
    /* Collective. */
    void (*start)(int *argc, char ***argv, ThreadUse threads, Error *error);

    /* Collective. A transport over all ranks, or NULL with `error` set. */
    Transport *(*open)(Error *error);

    /* Collective. The process then ends with `status`, if this returns. */
    void (*stop)(int status);

    /* Before the start too. */
    RuntimeInfo (*describe)(void);

    /* The rest may be NULL. */

    /* Whether a launcher started this process, where mpirun's and srun's variables do not tell. If
     * none did, --help and --plan leave the library alone. */
    bool (*launched)(void);

    /* An environment variable as the library reads it, which some take from the launcher's host. */
    const char *(*variable)(const char *name);

    /* Something else needs this rank's CPU: from now on, waiting should yield. */
    void (*give_way)(void);

    /* Collective, once. For libraries that give a process one segment: makes it, of just this size,
     * to hand over. On failure it sets `error` on at least one rank. */
    char *(*make_segment)(Transport *transport, const SegmentRequest *request, Error *error);
} Runtime;

extern const Runtime runtime;

/* Provided by the program. main calls it: that of start.c, or of a runtime that must start first.
 */
int program_main(int argc, char **argv);

#endif
