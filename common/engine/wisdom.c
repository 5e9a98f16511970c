#include "engine/wisdom.h"

#include "base/files.h"
#include "base/integers.h"
#include "base/words.h"

#include <fcntl.h>
#include <fftw3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_FILE (16 * MIB)
#define OPENING "(fftw-"

/* The text holds one list for each precision, and each library takes only its own. */
bool wisdom_import(const char *text) {
    bool usable = starts_with(text, OPENING);
    for (const char *list = text; usable && list; list = strstr(list + 1, "\n" OPENING)) {
        usable = fftw_import_wisdom_from_string(list);
#ifdef HAVE_FFTW_SINGLE
        usable = usable || fftwf_import_wisdom_from_string(list);
#endif
    }
    return usable;
}

char *wisdom_export(void) {
    char *text = fftw_export_wisdom_to_string();
#ifdef HAVE_FFTW_SINGLE
    char *lists[] = {text, fftwf_export_wisdom_to_string()};
    if (!lists[0] || !lists[1] || asprintf(&text, "%s%s", lists[0], lists[1]) < 0)
        text = NULL;
    free(lists[0]);
    free(lists[1]);
#endif
    return text;
}

bool wisdom_load(const char *path) {
    char *text = read_file(path, LARGEST_FILE);
    bool usable = !text || !text[0] || wisdom_import(text);
    free(text);
    return usable;
}

static bool holds_something_else(const char *path) {
    struct stat file;
    char *start = stat(path, &file) == 0 && file.st_size > 0 ? read_file(path, 1) : NULL;
    bool other = start && !starts_with(start, OPENING);
    free(start);
    return other;
}

bool wisdom_save(const char *path, Error *error) {
    if (holds_something_else(path))
        return fail(error, FTB_BAD_OPTION,
                    "`wisdom` would replace '%s', which is not FFTW wisdom; choose another file",
                    path);
    wisdom_load(path); /* keep what other runs have added meanwhile */
    Draft draft;
    if (!draft_create(&draft, path, error))
        return false;
    char *text = wisdom_export();
    int descriptor = open(draft.path, O_WRONLY);
    if (!text || descriptor < 0 || !write_at(descriptor, text, (int64_t)strlen(text), 0))
        fail_to_write(error, path);
    if (descriptor >= 0 && close(descriptor) != 0)
        fail_to_write(error, path);
    free(text);
    return draft_finish(&draft, error);
}

const char *fftw_library_version(void) {
    return fftw_version;
}
