#include "window.h"

#include "base/words.h"
#include "machine/files.h"
#include "machine/memory_limits.h"
#include "open_mpi.h"
#include "transport/agreement.h"
#include "window_lock.h"

#include <stdio.h>
#include <stdlib.h>

static const char *window_advice(void) {
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
    return "try --mca osc sm,ucx, or --mca osc sm,pt2pt over TCP";
#elif defined(OMPI_MAJOR_VERSION)
    return "try --mca osc sm,ucx, or --mca osc sm,rdma";
#else
    return "see its manual";
#endif
}

typedef struct {
    Window *window;
    Ranks *ranks;
    const SegmentRequest *request;
    MPI_Info info;
    MPI_Aint bytes;
    char *base;
    Error *error;
} Opening;

/* A window that some ranks lack cannot even be freed, so all forget it. */
static bool created(const Opening *opening, int code, const char *call, MPI_Win *window) {
    const SegmentRequest *request = opening->request;
    if (code != MPI_SUCCESS &&
        check_shared_memory(request->bytes, request->node_ranks, opening->error)) {
        char text[MPI_MAX_ERROR_STRING];
        int length = 0;
        MPI_Error_string(code, text, &length);
        fail(opening->error, FTB_RUNTIME_ERROR,
             "%s of %s failed (%.*s). The library needs one-sided support for this network: %s",
             call, size_text(request->bytes).text, (int)strcspn(text, "\n"), text, window_advice());
    }
    if (agree(&opening->ranks->transport, opening->error))
        return true;
    *window = MPI_WIN_NULL;
    return false;
}

static void find_reachable(Window *window, MPI_Comm node, MPI_Comm all) {
    MPI_Group members;
    MPI_Group everyone;
    int size = 0;
    MPI_Comm_size(node, &size);
    MPI_Comm_group(node, &members);
    MPI_Comm_group(all, &everyone);
    for (int member = 0; member < size; member++) {
        int rank = 0;
        int unit = 0;
        MPI_Aint bytes = 0;
        char *base = NULL;
        MPI_Group_translate_ranks(members, 1, &member, everyone, &rank);
        MPI_Win_shared_query(window->node, member, &bytes, &unit, &base);
        /* Mappings start on pages, so the same bytes are aligned in every process. */
        window->reached[rank] = align_up(base, SEGMENT_ALIGNMENT);
    }
    MPI_Group_free(&members);
    MPI_Group_free(&everyone);
}

static bool create_over_base(Opening *o) {
    return created(o, MPI_Win_create(o->base, o->bytes, 1, o->info, o->ranks->all, &o->window->all),
                   "MPI_Win_create", &o->window->all);
}

/* A shared window for this node, under a second window if other nodes put into it. */
static bool create_shared(Opening *o) {
    Window *window = o->window;
    MPI_Comm node = node_communicator(o->ranks, o->request->node_size);
    int node_ranks = 0;
    MPI_Comm_size(node, &node_ranks);
    MPI_Info_set(o->info, "alloc_shared_noncontig",
                 "true"); /* each rank's pages near its own core */
    bool made =
        created(o, MPI_Win_allocate_shared(o->bytes, 1, o->info, node, &o->base, &window->node),
                "MPI_Win_allocate_shared", &window->node);
    if (made)
        find_reachable(window, node, o->ranks->all);
    MPI_Comm_free(&node);
    window->all = window->node;
    return made && (node_ranks == o->ranks->transport.size || create_over_base(o));
}

static bool allocate(Opening *o) {
    return created(o,
                   MPI_Win_allocate(o->bytes, 1, o->info, o->ranks->all, &o->base, &o->window->all),
                   "MPI_Win_allocate", &o->window->all);
}

/* Open MPI's shared windows have files of their own. Its others need the lock. */
static bool create_among_siblings(Opening *o, bool (*make)(Opening *)) {
    MPI_Comm node = node_communicator(o->ranks, 0);
    int place = 0;
    int node_ranks = 0;
    MPI_Comm_rank(node, &place);
    MPI_Comm_size(node, &node_ranks);
    MPI_Comm_free(&node);
    if (make == allocate && node_ranks == o->ranks->transport.size && !o->request->node_size &&
        holds_on_all(&o->ranks->transport, open_mpi_may_use("OMPI_MCA_osc", "sm"))) {
        Opening attempt = *o;
        attempt.error = &(Error){0}; /* a file of settings may have ruled them out */
        if (create_shared(&attempt)) {
            o->base = attempt.base;
            return true;
        }
    }
    int lock = NO_LOCK;
    bool made =
        window_lock(&o->ranks->transport, place == 0 && node_ranks > 1, &lock, o->error) && make(o);
    window_unlock(lock);
    return made;
}

static bool create(Opening *o) {
    MPI_Comm all = o->ranks->all;
    MPI_Errhandler callers;
    MPI_Comm_get_errhandler(all, &callers);
    MPI_Comm_set_errhandler(all, MPI_ERRORS_RETURN);
    MPI_Info_create(&o->info);
    MPI_Info_set(o->info, "same_size", "true");
    MPI_Info_set(o->info, "same_disp_unit", "true");
    bool (*make)(Opening *) = o->base              ? create_over_base
                              : o->request->direct ? create_shared
                                                   : allocate;
    bool made = open_mpi_may_mix_up_windows(all) ? create_among_siblings(o, make) : make(o);
    MPI_Info_free(&o->info);
    MPI_Comm_set_errhandler(all, callers);
    MPI_Errhandler_free(&callers);
    return made;
}

/* Open MPI names a window after the component that serves it. */
static void name_layer(const Window *window, Transport *transport) {
    char title[MPI_MAX_OBJECT_NAME] = "";
    int length = 0;
    MPI_Win_get_name(window->all, title, &length);
    const char *end = strstr(title, " window");
    snprintf(transport->layer, sizeof transport->layer, "%.*s", end ? (int)(end - title) : 0,
             title);
}

static bool has_second_window(const Window *window) {
    return window->node != MPI_WIN_NULL && window->node != window->all;
}

/* Ranks store into their windows while others put into them, and poll them for signals. */
static bool check_memory_model(const Window *window, Error *error) {
    const int *model = NULL;
    int is_known = 0;
    MPI_Win_get_attr(window->all, MPI_WIN_MODEL, &model, &is_known);
    return (is_known && *model == MPI_WIN_UNIFIED) ||
           fail(error, FTB_UNSUPPORTED,
                "this MPI's windows lack the unified memory model; use another one-sided "
                "component, or the two-sided transport");
}

/* Open MPI's `osc sm` finds the lack of room on one rank, and leaves the others waiting in the
 * call. It wants a twentieth more than it takes. */
static void check_room(const Opening *o) {
    const SegmentRequest *request = o->request;
    bool on_one_node = request->node_ranks == o->ranks->transport.size;
    bool may_be_shared = request->direct || (on_one_node && open_mpi_may_use("OMPI_MCA_osc", "sm"));
    int64_t bytes = o->bytes + o->bytes / 19 + 4 * SEGMENT_ALIGNMENT;
    const char *folder = getenv("OMPI_MCA_osc_sm_backing_directory");
    if (!check_address_space(request->bytes, request->node_ranks, o->error) || !may_be_shared)
        return;
    if (!folder)
        check_shared_memory(bytes, request->node_ranks, o->error);
    else if (request->node_ranks > 1 && free_space(folder) / request->node_ranks < bytes)
        fail(o->error, FTB_NO_MEMORY,
             "each of a node's %d ranks needs %s in %s, which has less; set "
             "OMPI_MCA_osc_sm_backing_directory to a larger folder",
             request->node_ranks, size_text(bytes).text, folder);
}

void window_open(Window *window, Ranks *ranks, const SegmentRequest *request, Error *error) {
    /* One rank puts nothing, and Open MPI makes no window for it over memory that it is given. */
    if (request->memory && ranks->transport.size == 1) {
        window->segment = request->memory;
        return;
    }
    /* In whole pages: MPICH 4.0 misplaces a node's parts if their sizes are odd. */
    int64_t with_seal = round_up(seal_offset(request->bytes) + 1, SEGMENT_ALIGNMENT);
    Opening opening = {.window = window,
                       .ranks = ranks,
                       .request = request,
                       .bytes = request->memory ? request->bytes : with_seal + SEGMENT_ALIGNMENT,
                       .base = request->memory,
                       .error = error};
    if (!request->memory)
        check_room(&opening);
    if (!agree(&ranks->transport, error) || !create(&opening))
        return;
    window->segment = request->memory ? request->memory : align_up(opening.base, SEGMENT_ALIGNMENT);
    int shift = (int)(window->segment - opening.base);
    checked(ranks, MPI_Allgather(&shift, 1, MPI_INT, window->shifts, 1, MPI_INT, ranks->all));
    name_layer(window, &ranks->transport);
    MPI_Win_set_errhandler(window->all, MPI_ERRORS_RETURN);
    checked(ranks, MPI_Win_lock_all(MPI_MODE_NOCHECK, window->all));
    if (has_second_window(window))
        MPI_Win_lock_all(MPI_MODE_NOCHECK, window->node);
    check_memory_model(window, error);
    if (agree(&ranks->transport, error))
        window_seal(window, ranks, request, error);
}

void window_sync(const Window *window) {
    if (!window->segment || window->all == MPI_WIN_NULL)
        return;
    MPI_Win_sync(window->all);
    if (has_second_window(window))
        MPI_Win_sync(window->node);
}

static void free_window(MPI_Win *window, bool locked) {
    if (*window == MPI_WIN_NULL)
        return;
    if (locked)
        MPI_Win_unlock_all(*window);
    MPI_Win_free(window);
}

void window_close(Window *window) {
    bool second = has_second_window(window);
    if (window->seal && window_is_intact(window)) /* the memory may serve a later window */
        *window->seal = 0;
    free_window(&window->all, window->segment);
    if (second)
        free_window(&window->node, window->segment);
}
