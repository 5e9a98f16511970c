/* The programs' runtime on UPC, which starts before main. */
#include "runtime/runtime.h"

#include "base/words.h"
#include "open.h"

#include <stdio.h>
#include <stdlib.h>
#include <upc.h>

int main(int argc, char **argv) {
    return program_main(argc, argv);
}

static bool launched(void) {
    return true;
}

static void start(int *argc, char ***argv, ThreadUse threads, Error *error) {
    (void)argc, (void)argv, (void)threads, (void)error;
}

/* Translators replace this exit by the runtime's own. */
static void stop(int status) {
    exit(status);
}

static RuntimeInfo describe(void) {
    RuntimeInfo info = {.name = "upc",
                        .network = NETWORK,
                        .library = "UPC",
                        .emulated = conduit_is_emulated(NETWORK),
                        .layer = NETWORK,
                        .heap = &shared_heap};
#ifdef __BERKELEY_UPC_RUNTIME__
    snprintf(info.library, sizeof info.library, "Berkeley UPC %d.%d.%d",
             __BERKELEY_UPC_RUNTIME_RELEASE__, __BERKELEY_UPC_RUNTIME_RELEASE_MINOR__,
             __BERKELEY_UPC_RUNTIME_RELEASE_PATCHLEVEL__);
#endif
    return info;
}

/* Berkeley UPC's getenv reads the launcher's environment. Other libraries read this process's. */
static const char *variable(const char *name) {
    bool by_runtime = starts_with(name, "GASNET_") || starts_with(name, "UPC_");
    return by_runtime ? getenv(name) : (getenv)(name);
}

/* What upcrun -polite-sync tells the GASNet beneath. */
static void give_way(void) {
#ifdef __BERKELEY_UPC_RUNTIME__
    enum { WAIT_BY_YIELDING = 1 };
    extern int gasneti_set_waitmode(int wait_mode);
    gasneti_set_waitmode(WAIT_BY_YIELDING);
#endif
}

const Runtime runtime = {.start = start,
                         .open = threads_open,
                         .stop = stop,
                         .describe = describe,
                         .launched = launched,
                         .variable = variable,
                         .give_way = give_way};
