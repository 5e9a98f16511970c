#include "ft/dump.h"

#include "machine/files.h"
#include "runtime/allocate.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HEADER_BYTES = 128, PREFIX_BYTES = 10 };

static bool write_header(int descriptor, Grid grid) {
    char header[HEADER_BYTES] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_BYTES - PREFIX_BYTES,
                                 0};
    int used =
        PREFIX_BYTES + snprintf(header + PREFIX_BYTES, HEADER_BYTES - PREFIX_BYTES,
                                "{'descr': '%cc16', 'fortran_order': False, 'shape': (%" PRId64
                                ", %" PRId64 ", %" PRId64 ")}",
                                __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>', grid.n[Z],
                                grid.n[Y], grid.n[X]);
    memset(header + used, ' ', (size_t)(HEADER_BYTES - used));
    header[HEADER_BYTES - 1] = '\n';
    return write_at(descriptor, header, HEADER_BYTES, 0);
}

static bool write_rows(int descriptor, const Field *field) {
    const int64_t *n = field->grid.n;
    int64_t row_bytes = n[X] * (int64_t)sizeof(Complex);
    int64_t together = field_rows_at_once(field);
    Complex *rows = allocate(together, row_bytes);
    bool written = true;
    for (int64_t z = field->z.start; written && z < field->z.start + field->z.count; z++)
        for (int64_t y = field->y.start; written && y < field->y.start + field->y.count;
             y += together) {
            int64_t bytes = field_read_rows(field, y, z, rows) * row_bytes;
            written = write_at(descriptor, rows, bytes, HEADER_BYTES + (y + n[Y] * z) * row_bytes);
        }
    free(rows);
    return written;
}

static bool write_part(const char *path, const Field *field, bool with_header) {
    int descriptor = open(path, O_WRONLY);
    if (descriptor < 0)
        return false;
    bool written =
        (!with_header || write_header(descriptor, field->grid)) && write_rows(descriptor, field);
    return close(descriptor) == 0 && written;
}

void dump_field(const Job *job, const Field *field, const char *path) {
    Error error = {0};
    Draft draft = {0};
    if (job->rank == 0)
        draft_create(&draft, path, &error);
    job_require(job, &error);
    job_broadcast(job, 0, &draft, sizeof draft);
    if (!write_part(draft.path, field, job->rank == 0))
        fail_to_write(&error, path);
    bool complete = job_all(job, error.status == FTB_OK);
    if (job->rank == 0 && complete)
        draft_finish(&draft, &error);
    else if (job->rank == 0)
        unlink(draft.path);
    job_require(job, &error);
}
