#include "engine/wisdom.h"

#include "base/files.h"
#include "base/integers.h"
#include "base/memory.h"

#include <fftw3.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_FILE (16 * MIB)

/* The text holds one list for each precision, and each library takes only its own. */
static bool import_text(const char *text) {
    bool usable = strncmp(text, "(fftw-", strlen("(fftw-")) == 0;
    for (const char *list = text; usable && list; list = strstr(list + 1, "\n(fftw-")) {
        usable = fftw_import_wisdom_from_string(list);
#ifdef HAVE_FFTW_SINGLE
        usable = usable || fftwf_import_wisdom_from_string(list);
#endif
    }
    return usable;
}

static void add_and_free(Text *text, char *wisdom) {
    text_add(text, "%s", wisdom ? wisdom : "");
    free(wisdom);
}

static Text export_text(void) {
    Text text = {0};
    add_and_free(&text, fftw_export_wisdom_to_string());
#ifdef HAVE_FFTW_SINGLE
    add_and_free(&text, fftwf_export_wisdom_to_string());
#endif
    return text;
}

static bool import_file(const char *path) {
    Text text = {0};
    bool usable =
        !read_file(path, LARGEST_FILE, &text) || text.length == 0 || import_text(text.text);
    free(text.text);
    return usable;
}

void wisdom_load(const char *path) {
    if (!import_file(path))
        fprintf(stderr,
                "ftbench: warning: the wisdom in '%s' is damaged or from another FFTW; planning "
                "afresh and replacing it\n",
                path);
}

bool wisdom_save(const char *path, Error *error) {
    import_file(path); /* keep what other runs have added meanwhile */
    Draft draft;
    if (!draft_create(&draft, path, error))
        return false;
    Text text = export_text();
    append_lines(draft.path, &text, error);
    free(text.text);
    return draft_finish(&draft, error);
}

void wisdom_share(const Job *job) {
    Text text = export_text();
    int64_t bytes = text.length + 1;
    job_broadcast(job, 0, &bytes, sizeof bytes);
    char *shared = allocate(bytes, 1);
    if (job->rank == 0)
        memcpy(shared, text.text, (size_t)bytes);
    job_broadcast(job, 0, shared, bytes);
    if (job->rank != 0)
        import_text(shared);
    free(shared);
    free(text.text);
}

const char *fftw_library_version(void) {
    return fftw_version;
}
