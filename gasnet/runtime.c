/* The programs' runtime on GASNet-EX. */
#include "segment.h"

#include "base/words.h"
#include "runtime/launch.h"
#include "runtime/runtime.h"
#include "runtime/status.h"

static gex_TM_t everyone = GEX_TM_INVALID;

/* The ofi conduit works only with the providers that it was configured for. */
static void fail_to_start(int code, Error *error) {
#ifdef GASNET_CONDUIT_OFI
    const char *chosen = getenv("FI_PROVIDER");
    if (code == GASNET_ERR_RESOURCE)
        fail(error, FTB_RUNTIME_ERROR,
             "GASNet found no libfabric provider that it can use. It was built for '%s', and "
             "FI_PROVIDER is %s; compare those with fi_info -l",
             GASNETC_OFI_PROVIDER_LIST, chosen ? chosen : "not set");
#endif
    fail(error, FTB_RUNTIME_ERROR, "GASNet did not start (%s); %s", gasnet_ErrorName(code),
         code == GASNET_ERR_RESOURCE ? "check that the node has an active card for this conduit"
                                     : "use its launcher for this conduit");
}

/* GASNET_SEQ allows other threads, as long as only one of them calls the library. */
static void start(int *argc, char ***argv, ThreadUse threads, Error *error) {
    (void)threads, (void)error;
    gex_Client_t client;
    gex_EP_t endpoint;
    int code = everyone == GEX_TM_INVALID
                   ? gex_Client_Init(&client, &endpoint, &everyone, "FTBENCH", argc, argv, 0)
                   : GASNET_OK;
    if (code == GASNET_OK)
        return;
    Error failure = {0};
    fail_to_start(code, &failure);
    exit_alone(&failure);
}

static bool launched(void) {
    return everyone != GEX_TM_INVALID || started_by_process_manager() ||
           getenv("GASNET_SPAWN_CONTROL") || getenv("GASNET_SPAWN_ARGS") ||
           getenv("GASNET_PSHM_NODES") || getenv("AMUDP_WORKER_ARGS") || getenv("AMUDP_SLAVE_ARGS");
}

/* Some spawners hand a rank its arguments only in gex_Client_Init, so that comes first. */
int main(int argc, char **argv) {
    if (launched())
        start(&argc, &argv, NO_THREADS, NULL);
    return program_main(argc, argv);
}

static Transport *open_everyone(Error *error) {
    return endpoint_open(everyone, error);
}

static void stop(int status) {
    gasnet_exit(status);
}

static RuntimeInfo describe(void) {
    RuntimeInfo info = {.name = "gasnet",
                        .network = NETWORK,
                        .emulated = conduit_is_emulated(NETWORK),
                        .layer = NETWORK,
                        .heap = &segment_setting};
    snprintf(info.library, sizeof info.library, "GASNet-EX %d.%d.%d%s",
             GASNET_RELEASE_VERSION_MAJOR, GASNET_RELEASE_VERSION_MINOR,
             GASNET_RELEASE_VERSION_PATCH, strstr(GASNET_CONFIG_STRING, ",debug") ? " debug" : "");
    return info;
}

static const char *variable(const char *name) {
    return everyone != GEX_TM_INVALID && starts_with(name, "GASNET_") ? gasnet_getenv(name)
                                                                      : getenv(name);
}

static void give_way(void) {
    gasnet_set_waitmode(GASNET_WAIT_BLOCK);
}

static char *make_segment(Transport *transport, const SegmentRequest *request, Error *error) {
    return segment_attach((Endpoint *)transport, request, request->bytes, error);
}

const Runtime runtime = {
    .start = start,
    .open = open_everyone,
    .stop = stop,
    .describe = describe,
    .launched = launched,
    .variable = variable,
    .give_way = give_way,
    .make_segment = make_segment,
};
