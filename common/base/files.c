#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

bool fail_to_write(Error *error, const char *path) {
    return fail(error, STATUS_RUNTIME, "cannot write '%s': %s; choose another path", path,
                strerror(errno));
}

/* A negative offset writes at the file's own position. */
bool write_at(int descriptor, const void *data, int64_t bytes, int64_t offset) {
    for (int64_t done = 0; done < bytes;) {
        const char *rest = (const char *)data + done;
        ssize_t written = offset < 0
                              ? write(descriptor, rest, (size_t)(bytes - done))
                              : pwrite(descriptor, rest, (size_t)(bytes - done), offset + done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : written;
    }
    return true;
}

static bool append_locked(int descriptor, const Text *lines) {
    (void)flock(descriptor, LOCK_EX); /* some file systems have no locks; O_APPEND still holds */
    struct stat before;
    if (fstat(descriptor, &before) != 0)
        return false;
    char last = '\n';
    if (before.st_size > 0 && pread(descriptor, &last, 1, before.st_size - 1) != 1)
        return false;
    /* A half-written last line must not swallow the new record. */
    if ((last == '\n' || write_at(descriptor, "\n", 1, -1)) &&
        write_at(descriptor, lines->text, lines->length, -1))
        return true;
    int cause = errno;
    if (S_ISREG(before.st_mode) && ftruncate(descriptor, before.st_size) != 0)
        return false;
    errno = cause;
    return false;
}

bool append_lines(const char *path, const Text *lines, Error *error) {
    if (strcmp(path, "-") == 0) {
        fflush(stdout);
        return write_at(STDOUT_FILENO, lines->text, lines->length, -1) ||
               fail_to_write(error, "standard output");
    }
    int descriptor = open(path, O_RDWR | O_CREAT | O_APPEND, 0666);
    if (descriptor < 0)
        return fail_to_write(error, path);
    bool written = append_locked(descriptor, lines) || fail_to_write(error, path);
    return (close(descriptor) == 0 || fail_to_write(error, path)) && written;
}

static const struct {
    const char *option, *name, *start;
} kinds[FILE_KINDS] = {
    [FILE_WISDOM] = {"--wisdom", "FFTW wisdom", "(fftw-"},
    [FILE_TRACE] = {"--trace", "a trace", "{\"otherData\":"},
    [FILE_DUMP] = {"--dump", "a NumPy array", "\x93NUMPY"},
};

enum { NO_CONTENT = -1, OTHER_KIND = FILE_KINDS };

static int kind_of(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0)
        return NO_CONTENT;
    Text text = {0};
    int kind = read_file(path, 1, &text) ? 0 : OTHER_KIND;
    while (kind < OTHER_KIND &&
           strncmp(text.text, kinds[kind].start, strlen(kinds[kind].start)) != 0)
        kind++;
    free(text.text);
    return kind;
}

bool check_output(const char *path, FileKind kind, int64_t bytes, Error *error) {
    int found = kind_of(path);
    if (found != NO_CONTENT && found != (int)kind)
        return fail(error, STATUS_BAD_REQUEST,
                    "%s would replace '%s', which is not %s; choose another file",
                    kinds[kind].option, path, kinds[kind].name);
    return check_replaceable(path, bytes, error);
}

bool check_appendable(const char *path, Error *error) {
    if (strcmp(path, "-") == 0)
        return true;
    int found = kind_of(path);
    if (found != NO_CONTENT && found != OTHER_KIND)
        return fail(error, STATUS_BAD_REQUEST,
                    "--json would add records to '%s', which is %s; choose another file", path,
                    kinds[found].name);
    int descriptor = open(path, O_RDWR | O_APPEND);
    if (descriptor < 0)
        return errno == ENOENT ? check_replaceable(path, 1, error) : fail_to_write(error, path);
    bool writable = write(descriptor, "", 0) == 0 || fail_to_write(error, path);
    close(descriptor);
    return writable;
}

/* The absolute name of a file that need not exist yet. */
static void resolve(const char *path, char *resolved, size_t capacity) {
    char real[PATH_MAX];
    char folder[PATH_MAX];
    char name[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    snprintf(name, sizeof name, "%s", path);
    if (realpath(path, real))
        snprintf(resolved, capacity, "%s", real);
    else if (!realpath(dirname(folder), real) ||
             snprintf(resolved, capacity, "%s/%s", real, basename(name)) >= (int)capacity)
        snprintf(resolved, capacity, "%s", path);
}

bool same_file(const char *a, const char *b) {
    char first[PATH_MAX];
    char second[PATH_MAX];
    resolve(a, first, sizeof first);
    resolve(b, second, sizeof second);
    return strcmp(first, second) == 0;
}

bool draft_create(Draft *draft, const char *path, Error *error) {
    resolve(path, draft->target, sizeof draft->target);
    struct stat existing;
    bool exists = stat(draft->target, &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode))
        return fail(error, STATUS_RUNTIME,
                    "cannot write '%s': not a regular file; choose another path", path);
    if (exists && access(draft->target, W_OK) != 0)
        return fail_to_write(error, path);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(draft->path, sizeof draft->path, "%s.%d-%ld.part", draft->target, (int)getpid(),
             now.tv_nsec);
    int descriptor = open(draft->path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    return (descriptor >= 0 && close(descriptor) == 0) || fail_to_write(error, path);
}

bool draft_finish(const Draft *draft, Error *error) {
    if (error->status == STATUS_OK && rename(draft->path, draft->target) == 0)
        return true;
    fail_to_write(error, draft->target);
    unlink(draft->path);
    return false;
}

int64_t free_space(const char *path) {
    struct statvfs system;
    return statvfs(path, &system) == 0 ? (int64_t)(system.f_bavail * system.f_frsize) : -1;
}

bool check_replaceable(const char *path, int64_t bytes, Error *error) {
    Draft draft;
    if (!draft_create(&draft, path, error))
        return false;
    int64_t space = free_space(draft.path);
    unlink(draft.path);
    return space < 0 || space >= bytes ||
           fail(error, STATUS_RUNTIME,
                "'%s' needs %s, and its file system has %s free; choose another path", path,
                size_text(bytes).text, size_text(space).text);
}

bool read_file(const char *path, int64_t limit, Text *text) {
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    char chunk[4096];
    text_add(text, "%s", "");
    size_t got = 0;
    for (int64_t total = 0; total < limit && (got = fread(chunk, 1, sizeof chunk, file)) > 0;
         total += (int64_t)got)
        text_add(text, "%.*s", (int)got, chunk);
    fclose(file);
    return true;
}
