#include "open_mpi.h"

#include "base/words.h"
#include "transport/ucx_threads.h"

#include <stdlib.h>

/* Of the library that runs, which may be newer than the header. 0 for any other MPI. */
static int release(void) {
    static const char start[] = "Open MPI v";
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(text, &length);
    if (!starts_with(text, start))
        return 0;
    int64_t parts[3] = {0};
    const char *at = text + strlen(start);
    for (int i = 0; i < 3 && read_digits(&at, &parts[i]) && *at; i++)
        at++;
    return open_mpi_release((int)parts[0], (int)parts[1], (int)parts[2]);
}

/* No call tells. Its component descriptor has held the kind and the name at these offsets in every
 * release so far. */
const char *open_mpi_message_layer(void) {
    enum { KIND = 40, NAME = 84 };
    extern const char mca_pml_base_selected_component[] __attribute__((weak));
    const char *component = mca_pml_base_selected_component;
    return component && strcmp(component + KIND, "pml") == 0 ? component + NAME : "";
}

static bool lists(const char *list, const char *component) {
    for (const char *at = list; *at; at += strcspn(at, ",")) {
        at += strspn(at, ",^");
        if (strcspn(at, ",") == strlen(component) && starts_with(at, component))
            return true;
    }
    return false;
}

bool open_mpi_is_told_to_use(const char *variable, const char *component) {
    const char *list = getenv(variable);
    return release() && list && list[0] != '^' && lists(list, component);
}

bool open_mpi_may_use(const char *variable, const char *component) {
    const char *list = getenv(variable);
    return release() && (!list || !list[0] || lists(list, component) != (list[0] == '^'));
}

bool open_mpi_ucx_needs_multiple(bool for_windows) {
    return release() && ucx_ignores_serialized(release(), for_windows);
}

bool open_mpi_may_mix_up_windows(MPI_Comm communicator) {
    if (!release() || release() >= open_mpi_release(5, 0, 0))
        return false;
    int likeness = MPI_UNEQUAL;
    MPI_Comm_compare(communicator, MPI_COMM_WORLD, &likeness);
    return likeness == MPI_UNEQUAL;
}
