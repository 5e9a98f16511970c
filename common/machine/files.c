#include "machine/files.h"

#include "base/scramble.h"
#include "machine/host.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool fail_to_write(Error *error, const char *path) {
    return fail(error, FTB_FILE_ERROR, "cannot write '%s': %s; choose another path", path,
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

/* Containers may share a host's name, its files and their process numbers. */
static uint64_t process_hash(void) {
    struct stat numbering = {0};
    (void)stat("/proc/self/ns/pid", &numbering);
    return scramble(scramble(host_hash() ^ numbering.st_ino) ^ (uint64_t)getpid());
}

void draft_name(Draft *draft, const char *path) {
    resolve(path, draft->target, sizeof draft->target);
    snprintf(draft->path, sizeof draft->path, "%s.%016llx.part", draft->target,
             (unsigned long long)process_hash());
}

bool draft_create(Draft *draft, const char *path, Error *error) {
    draft_name(draft, path);
    struct stat existing;
    bool exists = stat(draft->target, &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode))
        return fail(error, FTB_FILE_ERROR,
                    "cannot write '%s': not a regular file; choose another path", path);
    if (exists && access(draft->target, W_OK) != 0)
        return fail_to_write(error, path);
    unlink(draft->path); /* a killed process may have had the same number */
    int descriptor = open(draft->path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (descriptor < 0)
        return fail_to_write(error, path);
    if (exists) /* not every file system has permissions */
        (void)fchmod(descriptor, (existing.st_mode & 0777) | S_IRUSR | S_IWUSR);
    close(descriptor);
    return true;
}

bool draft_finish(const Draft *draft, Error *error) {
    if (error->status == FTB_OK && rename(draft->path, draft->target) == 0)
        return true;
    fail_to_write(error, draft->target);
    unlink(draft->path);
    return false;
}

bool replace_file(const char *path, const char *data, int64_t bytes, Error *error) {
    Draft draft;
    if (!draft_create(&draft, path, error))
        return false;
    int descriptor = open(draft.path, O_WRONLY);
    if (descriptor < 0 || !write_at(descriptor, data, bytes, 0))
        fail_to_write(error, path);
    if (descriptor >= 0 && close(descriptor) != 0)
        fail_to_write(error, path);
    return draft_finish(&draft, error);
}

int64_t free_space(const char *path) {
    struct statvfs system;
    return statvfs(path, &system) == 0 ? (int64_t)(system.f_bavail * system.f_frsize) : -1;
}

char *read_bytes(const char *path, int64_t limit, size_t *length) {
    char *text = NULL;
    FILE *file = fopen(path, "r");
    FILE *copy = file ? open_memstream(&text, length) : NULL;
    char chunk[4096];
    size_t got = 0;
    for (int64_t total = 0;
         copy && total < limit && (got = fread(chunk, 1, sizeof chunk, file)) > 0;
         total += (int64_t)got)
        fwrite(chunk, 1, got, copy);
    bool whole = copy && !ferror(file) && !ferror(copy);
    whole &= copy && fclose(copy) == 0;
    if (file)
        fclose(file);
    if (whole)
        return text;
    free(text);
    return NULL;
}

char *read_file(const char *path, int64_t limit) {
    size_t length = 0;
    return read_bytes(path, limit, &length);
}
