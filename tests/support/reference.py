"""NAS FT from its definition, in NumPy and Python's own integers."""

import csv
import functools
from pathlib import Path

import numpy as np

NAS_CHECKSUMS = Path(__file__).parents[1] / "data" / "nas-ft-checksums.csv"


def nas_checksums(name):
    with NAS_CHECKSUMS.open() as file:
        rows = [row for row in csv.DictReader(file) if row["class"] == name]
    return np.array([complex(float(row["real"]), float(row["imag"])) for row in rows])


def random_number(k):
    return 314159265 * pow(5**13, k, 2**46) % 2**46 / 2**46


@functools.cache
def spectrum(nx, ny, nz):
    powers = np.cumprod(np.full(2 * nx * ny * nz, 5**13, dtype=np.uint64))  # wraps at 2^64
    numbers = (powers * np.uint64(314159265) % np.uint64(2**46)) / 2**46
    return np.fft.fftn(numbers.view(complex).reshape(nz, ny, nx))


@functools.lru_cache(maxsize=2)
def field(grid, iteration):
    kx, ky, kz = ((np.arange(n) + n // 2) % n - n // 2 for n in grid)
    squares = kx**2 + ky[:, None] ** 2 + kz[:, None, None] ** 2
    return np.fft.ifftn(spectrum(*grid) * np.exp(-4e-6 * np.pi**2 * iteration * squares))


@functools.cache
def checksum(grid, iteration):
    j = np.arange(1, 1025)
    return field(grid, iteration)[5 * j % grid[2], 3 * j % grid[1], j % grid[0]].sum()


def checksums_of(record):
    return np.array([complex(*pair) for pair in record["checksums"]])


def assert_matches_numpy(program, ranks, grid, folder, *arguments, tolerance=1e-13, **options):
    """Runs two iterations, and compares the checksums and the whole last field."""
    dump = folder / "field.npy"
    size = "x".join(map(str, grid))
    record = program.record(
        ranks, "--grid", size, "--iterations", 2, "--dump", dump, *arguments, **options
    )
    assert record["verification"] == "passed"
    np.testing.assert_allclose(np.load(dump), field(grid, 2), rtol=0, atol=tolerance)
    expected = [checksum(grid, 1), checksum(grid, 2)]
    np.testing.assert_allclose(checksums_of(record), expected, rtol=tolerance)
    return record
