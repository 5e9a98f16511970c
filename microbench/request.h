/* What the user asked of a net program. */
#ifndef FTBENCH_NET_REQUEST_H
#define FTBENCH_NET_REQUEST_H

#include "runtime/job.h"

typedef enum { LATENCY, FLOOD, OVERLAP, ALLTOALL, LOAD, MEMORY, BUS, TESTS } Test;

static inline bool is_local(Test test) {
    return test == MEMORY || test == BUS;
}

enum { INTER_NODE, INTRA_NODE };
enum { ROTATE, REUSE };
enum { MOST_SIZES = 256 };

typedef struct {
    int count;
    int64_t bytes[MOST_SIZES]; /* ascending */
} Sizes;

typedef struct {
#define OPTION OPTION_FIELD
#include "options.def"
#undef OPTION
} NetOptions;

typedef struct {
    JobOptions job;
    NetOptions given;
    bool tests[TESTS];
    bool names_load; /* or else it is left out on one node */
    Sizes sizes;     /* none for each test's default */
} NetRequest;

/* Parses the command line and starts the job. Ends it on a bad request, --help or --version. */
Job net_request_read(NetRequest *request, int argc, char **argv);

/* "8:4MiB" doubles from one end to the other; "4K,512K" lists sizes or such ranges. */
bool sizes_parse(const char *text, Sizes *sizes, Error *error);

#endif
