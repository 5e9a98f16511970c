#include "engine/workspace.h"

#include "base/memory.h"
#include "geometry/padding.h"

/* Each direction has its own kernel, so two take up to half a share. */
enum { SMALL_KERNEL = 5 * MIB, UNCACHED = 8 * MIB, KERNELS_IN_A_SHARE = 4 };

/* A kernel's struct, and its tables for a short line. FFTW's plans have more parts. */
enum { FIXED_VECTOR_BYTES = 16 * KIB, FIXED_FFTW_BYTES = 64 * KIB };

/* A complex vector. A work buffer has one for each point, and a gap after each block. */
static int64_t lanes_bytes(KernelChoice kernel) {
    return kernel.choice.vector_bits / 4;
}

static int64_t work_points(FftShape shape) {
    enum { MOST_GAPS = 32 };
    return fft_length(shape) + MOST_GAPS + (shape.kind == FOURIER ? 0 : shape.length);
}

static int64_t without_factors_to(int largest, int64_t length) {
    for (int factor = 2; factor <= largest; factor++)
        while (length % factor == 0)
            length /= factor;
    return length;
}

/* Only the rows that do not split into squares take a lane each. */
static bool splits_rows(FftShape shape) {
    enum { WHOLE_SQUARES = 512, LONGEST_IN_LANES = 2048 };
    return !shape.width && shape.kind == FOURIER && shape.element.components == 1 &&
           shape.length % WHOLE_SQUARES == 0 && shape.length > LONGEST_IN_LANES &&
           without_factors_to(7, shape.length) == 1;
}

static int64_t split_rows_bytes(KernelChoice kernel) {
    enum { SMALLEST_SPLIT = 8, GAP_POINTS = 1024 };
    FftShape shape = kernel.shape;
    int64_t n = shape.length / (shape.halved ? 2 : 1);
    int64_t element = complex_bytes(shape.element.precision);
    return allocated_bytes(shape.threads * (2 * n + GAP_POINTS), element) +
           allocated_bytes(n, element) + allocated_bytes(shape.halved ? n / 2 : 0, element) +
           allocated_bytes(3 * n * element / lanes_bytes(kernel), sizeof(char *)) +
           2 * allocated_bytes(n / SMALLEST_SPLIT, 2 * sizeof(double));
}

/* A large prime has tables for direct sums, or else for a convolution of up to 2.5 times its
 * length, with two work buffers. */
typedef struct {
    int64_t table_bytes, work_points;
} PrimeNeeds;

static PrimeNeeds prime_needs(KernelChoice kernel) {
    enum { LARGEST_SUMMED = 200, TABLE_BYTES = 80 };
    int64_t rest = without_factors_to(7, fft_length(kernel.shape));
    int64_t bytes = 0;
    int64_t points = 0;
    for (int64_t p = 11; rest > 1; p += 2)
        for (p = p * p > rest ? rest : p; rest % p == 0; rest /= p) {
            int64_t summed = min64(p, LARGEST_SUMMED) / 2 + 4;
            points = 5 * p / 2 + 32;
            bytes += FIXED_VECTOR_BYTES + summed * summed * 2 * (int64_t)sizeof(double) +
                     allocated_bytes(points, TABLE_BYTES);
        }
    return (PrimeNeeds){bytes, 2 * points};
}

static int64_t lanes_kernel_bytes(KernelChoice kernel) {
    enum { MIX_BYTES = 48 };
    FftShape shape = kernel.shape;
    int64_t n = work_points(shape);
    int64_t threads = shape.threads;
    int64_t table = allocated_bytes(n, sizeof(char *));
    PrimeNeeds primes = prime_needs(kernel);
    int64_t line = allocated_bytes(n, complex_bytes(shape.element.precision)) + primes.table_bytes +
                   (shape.kind == FOURIER ? 0 : 2 * allocated_bytes(n, MIX_BYTES));
    int64_t values = n * shape.element.components;
    bool has_components = has_components_in_lanes(shape, kernel.choice.vector_bits);
    int64_t copies = shape.halved * values * complex_bytes(shape.element.precision);
    int64_t points = shape.width      ? 2 * n
                     : has_components ? n + ceil_div(copies, lanes_bytes(kernel))
                                      : values;
    int64_t work = allocated_bytes(threads * (points + primes.work_points), lanes_bytes(kernel));
    if (has_components)
        return line + 4 * table + work;
    if (!shape.width)
        return line + 2 * table + work + allocated_bytes(3 * values, sizeof(int32_t)) +
               allocated_bytes(3 * threads * values, sizeof(char *));
    return line + 5 * table + work + allocated_bytes(threads * n, sizeof(char *)) +
           allocated_bytes(3 * n, sizeof(char *));
}

static int64_t fftw_bytes(FftShape shape) {
    enum { TILE_BYTES = 512, TILE_PADDING = 64, SMOOTH_TABLES = 2, CONVOLUTION_TABLES = 12 };
    int64_t pitch = (shape.width ? shape.width : shape.element.components) *
                    complex_bytes(shape.element.precision);
    pitch = shape.width && pitch >= TILE_BYTES ? TILE_BYTES + TILE_PADDING : pitch;
    bool is_smooth = shape.kind == FOURIER && without_factors_to(13, shape.length) == 1;
    return allocated_bytes(shape.threads, 2 * round_up(shape.length * pitch, LINE_PAIR)) +
           (is_smooth ? SMOOTH_TABLES : CONVOLUTION_TABLES) * shape.length *
               complex_bytes(shape.element.precision) / (shape.halved ? 2 : 1);
}

int64_t kernel_bytes(KernelChoice kernel) {
    int64_t threads = kernel.shape.threads;
    if (kernel.choice.kind == ENGINE_FFTW)
        return threads * FIXED_FFTW_BYTES + fftw_bytes(kernel.shape);
    return threads * FIXED_VECTOR_BYTES +
           (splits_rows(kernel.shape) ? split_rows_bytes(kernel) : lanes_kernel_bytes(kernel));
}

/* Whoever asks for threads expects a buffer for each. */
static bool fits(KernelChoice kernel, int64_t room) {
    kernel.shape.threads = 1;
    return kernel_bytes(kernel) <= room;
}

/* A tile that no cache holds gains nothing from rows longer than a pair of cache lines. */
static bool is_too_wide(KernelChoice kernel, int64_t room) {
    bool has_long_rows =
        kernel.shape.width * complex_bytes(kernel.shape.element.precision) > LINE_PAIR;
    return kernel.shape.width > 1 && !fits(kernel, has_long_rows ? min64(room, UNCACHED) : room);
}

KernelChoice kernel_for(EngineChoice widest, FftShape shape, int64_t share) {
    int64_t room = max64(SMALL_KERNEL, share / KERNELS_IN_A_SHARE);
    int bits = widest.kind == ENGINE_VECTOR ? widest.vector_bits : 0;
    for (; (bits = vector_bits_serving(bits, shape)); bits /= 2) {
        KernelChoice kernel = {{ENGINE_VECTOR, bits}, shape};
        if (splits_rows(shape) || fits(kernel, room) || (bits == 128 && !has_fftw_engine()))
            return kernel;
    }
    KernelChoice kernel = {{ENGINE_FFTW}, shape};
    while (is_too_wide(kernel, room))
        kernel.shape.width /= 2;
    return kernel;
}

int64_t kept_modes_bytes(FftShape shape) {
    int64_t pitch =
        padded_row_bytes((shape.width ? shape.width : shape.length * shape.element.components) *
                         complex_bytes(shape.element.precision));
    if (shape.width)
        return FIXED_VECTOR_BYTES + allocated_bytes(1, pitch) +
               2 * allocated_bytes(shape.length, sizeof(char *));
    int64_t block = MOST_ROWS_AT_ONCE / (shape.element.precision == PRECISION_DOUBLE ? 2 : 1);
    return FIXED_VECTOR_BYTES + allocated_bytes(shape.threads * block, pitch);
}

int64_t tiled_plane_bytes(KernelChoice kernel) {
    if (kernel.choice.kind != ENGINE_VECTOR || kernel.shape.kind != FOURIER)
        return 0;
    return ceil_div(kernel.shape.width * complex_bytes(kernel.shape.element.precision),
                    lanes_bytes(kernel)) *
           (work_points(kernel.shape) * lanes_bytes(kernel) + 2 * (int64_t)LINE_PAIR);
}
