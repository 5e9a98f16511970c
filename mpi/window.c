#include "window.h"

#include "base/memory.h"
#include "base/text.h"
#include "job/room.h"

#include <stdio.h>
#include <string.h>

static bool all_agree(bool mine) {
    int all = mine;
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return all;
}

static const char *window_advice(void) {
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
    return "try --mca osc sm,ucx, or --mca osc sm,pt2pt over TCP";
#elif defined(OMPI_MAJOR_VERSION)
    return "try --mca osc sm,ucx, or --mca osc sm,rdma";
#else
    return "see its manual";
#endif
}

static bool created(int code, const char *call, const SegmentRequest *request, Error *error) {
    if (code != MPI_SUCCESS && check_shared_memory(request->bytes, request->node_ranks, error)) {
        char text[MPI_MAX_ERROR_STRING];
        int length = 0;
        MPI_Error_string(code, text, &length);
        fail(error, STATUS_RUNTIME,
             "%s of %s failed (%.*s). The library needs one-sided support for this network: %s",
             call, size_text(request->bytes).text, (int)strcspn(text, "\n"), text, window_advice());
    }
    return all_agree(code == MPI_SUCCESS);
}

static MPI_Comm node_communicator(int rank, int node_size) {
    MPI_Comm machine;
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_split(machine, node_size ? rank / node_size : 0, rank, &node);
    MPI_Comm_free(&machine);
    return node;
}

static void find_reachable(Window *window, MPI_Comm node) {
    MPI_Group members;
    MPI_Group world;
    int size = 0;
    MPI_Comm_size(node, &size);
    MPI_Comm_group(node, &members);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    for (int member = 0; member < size; member++) {
        int rank = 0;
        int unit = 0;
        MPI_Aint bytes = 0;
        char *base = NULL;
        MPI_Group_translate_ranks(members, 1, &member, world, &rank);
        MPI_Win_shared_query(window->node, member, &bytes, &unit, &base);
        /* Mappings start on pages, so the same bytes are aligned in every process. */
        window->reached[rank] = align_up(base, SEGMENT_ALIGNMENT);
    }
    MPI_Group_free(&members);
    MPI_Group_free(&world);
}

/* A shared window for this node, under a second window if other nodes put into it. */
static bool create_shared(Window *window, const SegmentRequest *request, MPI_Aint bytes,
                          MPI_Info info, char **base, Error *error) {
    MPI_Comm node = node_communicator(transport_rank(NULL), request->node_size);
    int node_ranks = 0;
    MPI_Comm_size(node, &node_ranks);
    MPI_Info_set(info, "alloc_shared_noncontig", "true"); /* each rank's pages near its own core */
    if (!created(MPI_Win_allocate_shared(bytes, 1, info, node, base, &window->node),
                 "MPI_Win_allocate_shared", request, error))
        return false;
    find_reachable(window, node);
    MPI_Comm_free(&node);
    window->world = window->node;
    return node_ranks == transport_size(NULL) ||
           created(MPI_Win_create(*base, bytes, 1, info, MPI_COMM_WORLD, &window->world),
                   "MPI_Win_create", request, error);
}

static bool create(Window *window, const SegmentRequest *request, char **base, Error *error) {
    MPI_Aint bytes = request->bytes + SEGMENT_ALIGNMENT;
    MPI_Errhandler fatal;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &fatal);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "same_size", "true");
    MPI_Info_set(info, "same_disp_unit", "true");
    bool made =
        request->direct
            ? create_shared(window, request, bytes, info, base, error)
            : created(MPI_Win_allocate(bytes, 1, info, MPI_COMM_WORLD, base, &window->world),
                      "MPI_Win_allocate", request, error);
    MPI_Info_free(&info);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, fatal);
    MPI_Errhandler_free(&fatal);
    return made;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void on_error(MPI_Win *window, int *code, ...) {
    (void)window;
    runtime_fail(*code);
}

static bool has_second_window(const Window *window) {
    return window->node != MPI_WIN_NULL && window->node != window->world;
}

bool window_open(Window *window, const SegmentRequest *request, Error *error) {
    int size = transport_size(NULL);
    *window = (Window){MPI_WIN_NULL, MPI_WIN_NULL, NULL, allocate(size, sizeof(int)),
                       allocate(size, sizeof(char *))};
    bool fits = check_address_space(request->bytes, request->node_ranks, error);
    char *base = NULL;
    if (!all_agree(fits) || !create(window, request, &base, error))
        return false;
    window->segment = align_up(base, SEGMENT_ALIGNMENT);
    int shift = (int)(window->segment - base);
    MPI_Allgather(&shift, 1, MPI_INT, window->shifts, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(on_error, &handler);
    MPI_Win_set_errhandler(window->world, handler);
    MPI_Errhandler_free(&handler);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window->world);
    if (has_second_window(window))
        MPI_Win_lock_all(MPI_MODE_NOCHECK, window->node);
    return true;
}

void window_sync(const Window *window) {
    if (!window->segment)
        return;
    MPI_Win_sync(window->world);
    if (has_second_window(window))
        MPI_Win_sync(window->node);
}

void window_close(Window *window) {
    if (!window->segment)
        return;
    bool second = has_second_window(window);
    MPI_Win_unlock_all(window->world);
    MPI_Win_free(&window->world);
    if (second) {
        MPI_Win_unlock_all(window->node);
        MPI_Win_free(&window->node);
    }
}

/* Open MPI names a window after the component that serves it. */
void window_name_component(const Window *window, char *name, size_t capacity) {
    char title[MPI_MAX_OBJECT_NAME] = "";
    int length = 0;
    if (window->segment)
        MPI_Win_get_name(window->world, title, &length);
    const char *end = strstr(title, " window");
    snprintf(name, capacity, "%.*s", end ? (int)(end - title) : 0, title);
}
