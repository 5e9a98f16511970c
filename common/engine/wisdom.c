/* Wisdom is a list in brackets. Its first line names FFTW's version, the precision, and a hash of
 * the algorithms on offer, which threads and MPI add to. FFTW takes only a list whose first line is
 * its own. A file may hold any number of lists, and each keeps its place, because FFTW's own calls
 * read only the first. */
#include "engine/wisdom.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/words.h"
#include "engine/fft.h"
#include "engine/planner_lock.h"
#include "machine/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fftw3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define OPENING "(fftw-"

static const struct {
    int (*import)(const char *list);
    char *(*export)(void); /* MKL's stand-in for FFTW has no wisdom, and gives NULL */
} libraries[] = {
    {fftw_import_wisdom_from_string, fftw_export_wisdom_to_string},
#ifdef HAVE_FFTW_SINGLE
    {fftwf_import_wisdom_from_string, fftwf_export_wisdom_to_string},
#endif
};
enum { LIBRARIES = COUNT_OF(libraries), FOREIGN = -1, DAMAGED = -2 };

static bool import_into(int library, const char *list) {
    lock_planner();
    bool taken = libraries[library].import(list);
    unlock_planner();
    return taken;
}

static char *export_from(int library) {
    lock_planner();
    char *list = libraries[library].export();
    unlock_planner();
    return list;
}

typedef struct {
    const char *start;
    const char *closed; /* just past its last bracket, or NULL if it has none */
    const char *end;    /* of whatever lies between it and the next list */
} List;

static List list_at(const char *start, const char *end_of_text) {
    const char *next =
        memmem(start + 1, (size_t)(end_of_text - start - 1), OPENING, strlen(OPENING));
    List list = {.start = start, .end = next ? next : end_of_text};
    int64_t depth = 0;
    for (const char *at = start; at < list.end && *at && !list.closed; at++) {
        depth += (*at == '(') - (*at == ')');
        list.closed = depth == 0 ? at + 1 : NULL;
    }
    return list;
}

static bool has_heading_of(int library, List list) {
    char *own = export_from(library);
    bool same = own && strncmp(own, list.start, strcspn(own, "\n")) == 0;
    free(own);
    return same;
}

/* Returns the library that has taken it, FOREIGN or DAMAGED. */
static int import_list(List list) {
    if (!list.closed)
        return DAMAGED;
    for (int library = 0; library < LIBRARIES; library++) {
        if (import_into(library, list.start))
            return library;
        if (has_heading_of(library, list))
            return DAMAGED;
    }
    return FOREIGN;
}

static bool import_lists(const char *text, size_t length) {
    bool intact = true;
    for (List list = {.end = text}; list.end < text + length;) {
        list = list_at(list.end, text + length);
        intact &= import_list(list) != DAMAGED;
    }
    return intact;
}

void wisdom_import(const char *text) {
    import_lists(text, strlen(text));
}

/* Returns false if the library has none to give. */
static bool write_own_list(FILE *stream, int library, bool ends_line) {
    char *own = export_from(library);
    if (!own)
        return false;
    size_t length = strlen(own);
    fwrite(own, 1, length - (!ends_line && length && own[length - 1] == '\n'), stream);
    free(own);
    return true;
}

/* `text` with this process's plans added, for free(); NULL if memory has run out. */
static char *merge(const char *text, size_t length, size_t *merged_length) {
    char *merged = NULL;
    FILE *stream = open_memstream(&merged, merged_length);
    if (!stream)
        return NULL;
    import_lists(text, length); /* all of them, before any library's list is written */
    bool written[LIBRARIES] = {false};
    for (List list = {.end = text}; list.end < text + length;) {
        list = list_at(list.end, text + length);
        int owner = import_list(list);
        if (owner == DAMAGED)
            continue;
        const char *kept = list.start;
        if (owner != FOREIGN && (written[owner] || write_own_list(stream, owner, false))) {
            written[owner] = true;
            kept = list.closed;
        }
        fwrite(kept, 1, (size_t)(list.end - kept), stream);
        if (kept == list.end || list.end[-1] != '\n')
            fputc('\n', stream);
    }
    for (int library = 0; library < LIBRARIES; library++)
        if (!written[library])
            write_own_list(stream, library, true);
    bool whole = !ferror(stream);
    if (fclose(stream) == 0 && whole)
        return merged;
    free(merged);
    return NULL;
}

char *wisdom_export(void) {
    size_t length = 0;
    return merge("", 0, &length);
}

static bool holds_something_else(const char *path) {
    struct stat file;
    char *start = stat(path, &file) == 0 && file.st_size > 0 ? read_file(path, 1) : NULL;
    bool other = start && !starts_with(start, OPENING);
    free(start);
    return other;
}

static char *read_lists(const char *path, size_t *length) {
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return strdup("");
    return read_bytes(path, INT64_MAX, length);
}

bool wisdom_load(const char *path) {
    size_t length = 0;
    char *text = holds_something_else(path) ? NULL : read_lists(path, &length);
    bool intact = !text || import_lists(text, length);
    free(text);
    return intact;
}

/* Returns a descriptor that holds the lock, or -1. It gives up on a file system without locks, and
 * on a holder that is stuck: saving then risks only what another run adds at that very moment. */
static int lock(const char *path) {
    enum { MOST_TRIES = 5000 };
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        int descriptor = open(path, O_RDWR | O_CREAT | O_NONBLOCK, 0666);
        if (descriptor < 0)
            return -1;
        int cause = flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
        struct stat held;
        struct stat named; /* the last holder may have replaced the file */
        if (!cause && fstat(descriptor, &held) == 0 && stat(path, &named) == 0 &&
            held.st_ino == named.st_ino)
            return descriptor;
        close(descriptor);
        if (cause && cause != EWOULDBLOCK)
            return -1;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return -1;
}

static void update(const char *path, Error *error) {
    size_t length = 0;
    size_t merged_length = 0;
    char *text = read_lists(path, &length);
    char *merged = text ? merge(text, length, &merged_length) : NULL;
    if (!text)
        fail(error, FTB_FILE_ERROR, "cannot read '%s': %s; choose another path", path,
             strerror(errno));
    else if (!merged)
        fail_for_tables(error);
    else
        replace_file(path, merged, (int64_t)merged_length, error);
    free(text);
    free(merged);
}

bool wisdom_is_supported(void) {
    char *text = wisdom_export();
    bool has = text && text[0];
    free(text);
    return has;
}

void wisdom_save(const char *path, Error *error) {
    if (holds_something_else(path)) {
        fail(error, FTB_BAD_OPTION,
             "`wisdom` would replace '%s', which is not FFTW wisdom; choose another file", path);
    } else if (wisdom_is_supported()) {
        int descriptor = lock(path);
        update(path, error);
        if (descriptor >= 0)
            close(descriptor);
    }
}

bool has_fftw_engine(void) {
    return true;
}

const char *fftw_library_version(void) {
    return fftw_version;
}
