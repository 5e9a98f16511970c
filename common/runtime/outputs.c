#include "runtime/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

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
    char *text = read_file(path, 1);
    int kind = text ? 0 : OTHER_KIND;
    while (kind < OTHER_KIND && !starts_with(text, kinds[kind].start))
        kind++;
    free(text);
    return kind;
}

static bool check_replaceable(const char *path, int64_t bytes, Error *error) {
    Draft draft;
    if (!draft_create(&draft, path, error))
        return false;
    int64_t space = free_space(draft.path);
    unlink(draft.path);
    return space < 0 || space >= bytes ||
           fail(error, FTB_FILE_ERROR,
                "'%s' needs %s, and its file system has %s free; choose another path", path,
                size_text(bytes).text, size_text(space).text);
}

bool check_output(const char *path, FileKind kind, int64_t bytes, Error *error) {
    int found = kind_of(path);
    if (found != NO_CONTENT && found != (int)kind)
        return fail(error, FTB_BAD_OPTION,
                    "%s would replace '%s', which is not %s; choose another file",
                    kinds[kind].option, path, kinds[kind].name);
    return check_replaceable(path, bytes, error);
}

bool check_appendable(const char *path, Error *error) {
    if (strcmp(path, "-") == 0)
        return true;
    int found = kind_of(path);
    if (found != NO_CONTENT && found != OTHER_KIND)
        return fail(error, FTB_BAD_OPTION,
                    "--json would add records to '%s', which is %s; choose another file", path,
                    kinds[found].name);
    int descriptor = open(path, O_RDWR | O_APPEND);
    if (descriptor < 0)
        return errno == ENOENT ? check_replaceable(path, 1, error) : fail_to_write(error, path);
    bool writable = write(descriptor, "", 0) == 0 || fail_to_write(error, path);
    close(descriptor);
    return writable;
}
