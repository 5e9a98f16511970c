/* Transforms arrays from files, for NumPy to judge. A case may also have
 *
 *   +in_place   one array for both    +shifted   arrays aligned to one real number only
 *   +source     input from a callback +scaled    backward with the factor 0.5 (1 + x) (2 + z)
 *
 *   +boxes      the file NUMBER.boxes has, for each rank, a box of the field and one of the
 *               spectrum, where `elements` tells whether to give it
 *   +series     the own spectrum also goes through a series
 *   +batch      it is the middle one of three transforms, whose other two are twice and half it
 *
 * and with layout=own, both results go to the plan's own arrays, and the field is transformed
 * again. */
#include "checks.h"

#include "machine/files.h"
#include "runtime/allocate.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int descriptor;
    ftb_box box;
    int64_t width, ny, value_bytes, point_bytes;
} File;

static File open_file(const char *folder, int number, const char *kind, File shape) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%d.%s", folder, number, kind);
    shape.descriptor = open(path, O_RDWR | O_CREAT, 0600);
    CHECK(shape.descriptor >= 0);
    return shape;
}

static int64_t offset_of(const File *file, int64_t y, int64_t z) {
    return (file->box.start[0] + file->width * (y + file->ny * z)) * file->point_bytes;
}

static void read_row(void *state, int64_t y, int64_t z, void *row) {
    const File *file = state;
    int64_t bytes = file->box.count[0] * file->point_bytes;
    CHECK(pread(file->descriptor, row, (size_t)bytes, offset_of(file, y, z)) == bytes);
}

/* Where the box starts in its array: with negative strides, not at the lowest address. */
static int64_t origin_of(const File *file) {
    int64_t origin = 0;
    for (int axis = 0; axis < 3; axis++)
        if (file->box.stride[axis] < 0 && file->box.count[0] && file->box.count[1] &&
            file->box.count[2])
            origin -= (file->box.count[axis] - 1) * file->box.stride[axis];
    return origin * file->value_bytes;
}

typedef enum { READ, WRITE, ERASE } Move;

static void move_row(const File *file, char *array, int64_t y, int64_t z, char *row, Move move) {
    const ftb_box *box = &file->box;
    int64_t bytes = file->point_bytes;
    for (int64_t x = 0; x < box->count[0]; x++) {
        int64_t index = origin_of(file) / file->value_bytes + x * box->stride[0] +
                        (y - box->start[1]) * box->stride[1] + (z - box->start[2]) * box->stride[2];
        CHECK(index >= 0 && index + bytes / file->value_bytes <= box->elements);
        char *place = array + index * file->value_bytes;
        if (move == ERASE)
            fill_with_nan(place, bytes);
        else
            memcpy(move == READ ? place : row + x * bytes, move == READ ? row + x * bytes : place,
                   (size_t)bytes);
    }
}

/* `own` is the plan if the rows come from its own field. */
static void move_rows(File file, char *array, Move move, const ftb_plan *own) {
    ftb_box box = file.box;
    int64_t row_bytes = box.count[0] * file.point_bytes;
    char *row = allocate(row_bytes, 1);
    char *rows_so_far = allocate(box.count[1], row_bytes);
    for (int64_t z = box.start[2]; box.count[0] && z < box.start[2] + box.count[2]; z++)
        for (int64_t y = box.start[1]; y < box.start[1] + box.count[1]; y++) {
            int64_t half = box.count[0] / 2;
            if (move == READ)
                read_row(&file, y, z, row);
            if (own) {
                CHECK(ftb_read_field(own, (int64_t[]){box.start[0], y, z}, half, row) == FTB_OK);
                CHECK(ftb_read_field(own, (int64_t[]){box.start[0] + half, y, z},
                                     box.count[0] - half, row + half * file.point_bytes) == FTB_OK);
                int64_t rows = y - box.start[1] + 1;
                CHECK(ftb_read_field(own, (int64_t[]){box.start[0], box.start[1], z},
                                     rows * box.count[0], rows_so_far) == FTB_OK);
                CHECK(!memcmp(rows_so_far + (rows - 1) * row_bytes, row, (size_t)row_bytes));
            }
            move_row(&file, array, y, z, row, own ? READ : move);
            if (move == WRITE)
                CHECK(write_at(file.descriptor, row, row_bytes, offset_of(&file, y, z)));
        }
    free(rows_so_far);
    free(row);
    if (move != ERASE)
        close(file.descriptor);
}

typedef struct {
    ftb_plan *plan;
    const char *description, *folder;
    int number;
    int64_t sizes[3], bytes;
    File field, spectrum;
    char *in, *out, *kept;
} Case;

static bool has(const Case *c, const char *word) {
    return strstr(c->description, word) != NULL;
}

static void backward(const Case *c, const char *spectrum, char *field) {
    spectrum += origin_of(&c->spectrum);
    field += origin_of(&c->field);
    double *by_x = allocate(c->sizes[0], sizeof(double));
    double *by_z = allocate(c->sizes[2], sizeof(double));
    for (int64_t i = 0; i < c->sizes[0]; i++)
        by_x[i] = (double)(1 + i);
    for (int64_t i = 0; i < c->sizes[2]; i++)
        by_z[i] = (double)(2 + i);
    ftb_factor factor = {.scale = 0.5, .along = {by_x, NULL, by_z}};
    CHECK((has(c, "+scaled") ? ftb_backward_scaled(c->plan, spectrum, field, &factor)
                             : ftb_backward(c->plan, spectrum, field)) == FTB_OK);
    free(by_x);
    free(by_z);
}

static void forward(const Case *c, char *spectrum) {
    char *first = spectrum + origin_of(&c->spectrum);
    File input = open_file(c->folder, c->number, "field", c->field);
    if (has(c, "+source"))
        CHECK(ftb_forward_from(c->plan, read_row, &input, first) == FTB_OK);
    move_rows(input, has(c, "+source") ? c->kept : c->in, READ, NULL);
    memcpy(c->kept, c->in, (size_t)c->bytes);
    if (!has(c, "+source"))
        CHECK(ftb_forward(c->plan, c->in + origin_of(&c->field), first) == FTB_OK);
    CHECK(c->in == spectrum || memcmp(c->kept, c->in, (size_t)c->bytes) == 0);
}

/* Ghost cells and padding are as they were. */
static void check_only_box_written(const Case *c, File file, char *array) {
    move_rows(file, array, ERASE, NULL);
    fill_with_nan(c->kept, c->bytes);
    CHECK(memcmp(c->kept, array, (size_t)c->bytes) == 0);
}

static void through_boxes(const Case *c) {
    forward(c, c->out);
    move_rows(open_file(c->folder, c->number, "spectrum", c->spectrum), c->out, WRITE, NULL);
    memcpy(c->kept, c->out, (size_t)c->bytes);
    backward(c, c->out, c->in);
    CHECK(c->in == c->out || memcmp(c->kept, c->out, (size_t)c->bytes) == 0);
    move_rows(open_file(c->folder, c->number, "back", c->field), c->in, WRITE, NULL);
    if (c->in != c->out) {
        check_only_box_written(c, c->field, c->in);
        check_only_box_written(c, c->spectrum, c->out);
    }
}

static void scale_array(const Case *c, char *array, double factor) {
    for (int64_t i = 0; ftb_plan_info(c->plan)->element_bytes == 16 && i < c->bytes / 8; i++)
        ((double *)array)[i] *= factor;
    for (int64_t i = 0; ftb_plan_info(c->plan)->element_bytes == 8 && i < c->bytes / 4; i++)
        ((float *)array)[i] *= (float)factor;
}

/* Powers of two scale exactly, so the three must agree to the bit. */
static void check_alike(const Case *c, char *const arrays[3]) {
    for (int i = 0; i < 3; i += 2) {
        memcpy(c->kept, arrays[i], (size_t)c->bytes);
        scale_array(c, c->kept, i ? 2 : 0.5);
        CHECK(memcmp(c->kept, arrays[1], (size_t)c->bytes) == 0);
    }
}

static void as_a_batch(const Case *c) {
    char *arrays[3] = {ftb_allocate(c->plan), c->in, ftb_allocate(c->plan)};
    move_rows(open_file(c->folder, c->number, "field", c->field), c->in, READ, NULL);
    for (int i = 0; i < 3; i += 2)
        scale_array(c, memcpy(arrays[i], c->in, (size_t)c->bytes), i ? 0.5 : 2);
    void *fields[3];
    void *spectra[3];
    for (int i = 0; i < 3; i++) {
        fields[i] = arrays[i] + origin_of(&c->field);
        spectra[i] = arrays[i] + origin_of(&c->spectrum);
    }
    CHECK(ftb_forward_batch(c->plan, 3, (const void *const *)fields, spectra) == FTB_OK);
    check_alike(c, arrays);
    move_rows(open_file(c->folder, c->number, "spectrum", c->spectrum), c->in, WRITE, NULL);
    CHECK(ftb_backward_batch(c->plan, 3, (const void *const *)spectra, fields) == FTB_OK);
    check_alike(c, arrays);
    move_rows(open_file(c->folder, c->number, "back", c->field), c->in, WRITE, NULL);
    ftb_free(arrays[0]);
    ftb_free(arrays[2]);
}

typedef struct {
    ftb_plan *plan;
    int64_t point[3];
    double seen[2][2]; /* room for one element of each field */
} Samples;

static void double_the_second(void *state, int64_t index, ftb_factor *factor) {
    (void)state;
    factor->scale = (double)(1 + index);
}

static void sample_field(void *state, int64_t index) {
    Samples *samples = state;
    ftb_sample_field(samples->plan, 1, samples->point, samples->seen[index]);
}

/* Each field of a series must be there when it is announced. Doubling a double is exact. */
static void check_series(const Case *c) {
    Samples samples = {.plan = c->plan};
    for (int axis = 0; axis < 3; axis++)
        samples.point[axis] = c->field.box.start[axis] + c->field.box.count[axis] / 2;
    CHECK(ftb_backward(c->plan, ftb_own_spectrum(c->plan), ftb_own_field(c->plan)) == FTB_OK);
    sample_field(&samples, 0);
    Samples alone = samples;
    CHECK(ftb_backward_series(c->plan, 2,
                              &(ftb_series){double_the_second, sample_field, &samples}) == FTB_OK);
    for (int i = 0; i < 2; i++)
        CHECK(samples.seen[i][0] == (1 + i) * alone.seen[0][0]);
}

static void through_own_arrays(const Case *c) {
    forward(c, ftb_own_spectrum(c->plan));
    if (has(c, "+series"))
        check_series(c);
    backward(c, ftb_own_spectrum(c->plan), ftb_own_field(c->plan));
    move_rows(open_file(c->folder, c->number, "back", c->field), c->in, WRITE, c->plan);
    CHECK(ftb_read_field(c->plan, c->field.box.start, 0, NULL) == FTB_OK);
    CHECK(ftb_sample_field(c->plan, 0, NULL, NULL) == FTB_OK);
    CHECK(ftb_forward(c->plan, ftb_own_field(c->plan), c->out) == FTB_OK);
    move_rows(open_file(c->folder, c->number, "spectrum", c->spectrum), c->out, WRITE, NULL);
}

static void print_traffic(const Job *job, const ftb_plan *plan) {
    double bytes = 0;
    for (int rank = 0; rank < job->size; rank++)
        bytes += (double)ftb_traffic_to(plan, rank).bytes;
    job_sum(job, &bytes, 1);
    if (job->rank == 0)
        printf("%.0f\n", bytes);
    fflush(stdout);
}

static void give_boxes(const Case *c, const Job *job, ftb_options *options) {
    ftb_box boxes[2];
    int descriptor = open_file(c->folder, c->number, "boxes", (File){0}).descriptor;
    CHECK(pread(descriptor, boxes, sizeof boxes, job->rank * (off_t)sizeof boxes) == sizeof boxes);
    close(descriptor);
    ftb_options_set_boxes(options, boxes[0].elements ? &boxes[0] : NULL,
                          boxes[1].elements ? &boxes[1] : NULL);
}

/* The boxes of all ranks together. */
static int64_t spectrum_size(const Job *job, ftb_box box, int axis) {
    bool is_empty = !box.count[0] || !box.count[1] || !box.count[2];
    return (int64_t)job_spread(job, is_empty ? 0 : (double)(box.start[axis] + box.count[axis])).max;
}

void transform_files(const Job *job, const char *folder, int number, const char *description) {
    Case c = {.description = description, .folder = folder, .number = number};
    char grid[64];
    snprintf(grid, sizeof grid, "%.*s", (int)strcspn(description, ","), description);
    CHECK(read_product(grid, 3, c.sizes));
    ftb_options *options = options_from(description);
    if (has(&c, "+boxes"))
        give_boxes(&c, job, options);
    if (plan_on_all_ranks(job->transport, &c.plan, c.sizes, options) != FTB_OK)
        fprintf(stderr, "%s: %s\n", description, ftb_options_error(options));
    ftb_options_destroy(options);
    CHECK(c.plan != NULL);
    int64_t element = ftb_plan_info(c.plan)->element_bytes;
    bool real = has(&c, "type=real");
    c.field = (File){.box = ftb_field_box(c.plan),
                     .width = c.sizes[0],
                     .ny = c.sizes[1],
                     .value_bytes = real ? element / 2 : element};
    c.field.point_bytes = c.field.value_bytes * ftb_components(c.plan);
    c.bytes = c.field.box.elements * c.field.value_bytes;
    ftb_box box = ftb_spectrum_box(c.plan);
    c.spectrum = (File){.box = box,
                        .width = spectrum_size(job, box, 0),
                        .ny = spectrum_size(job, box, 1),
                        .value_bytes = c.bytes / box.elements};
    c.spectrum.point_bytes = c.spectrum.value_bytes * ftb_components(c.plan);
    int64_t shift = has(&c, "+shifted") ? element / 2 : 0;
    char *arrays[3];
    for (int i = 0; i < 3; i++) {
        arrays[i] = shift ? malloc((size_t)(c.bytes + shift)) : ftb_allocate(c.plan);
        CHECK(arrays[i] != NULL);
        fill_with_nan(arrays[i], c.bytes + shift);
    }
    c.in = arrays[0] + shift;
    c.out = has(&c, "+in_place") ? c.in : arrays[1] + shift;
    c.kept = arrays[2];
    if (has(&c, "+batch"))
        as_a_batch(&c);
    else if (ftb_own_field(c.plan))
        through_own_arrays(&c);
    else
        through_boxes(&c);
    print_traffic(job, c.plan);
    for (int i = 0; i < 3; i++)
        (shift ? free : ftb_free)(arrays[i]);
    ftb_destroy(c.plan);
}
