"""The benchmark's own names and sizes."""

import math

from ftbench.errors import UserError

Grid = tuple[int, ...]

TRANSPORTS = ["mpi", "rma", "shmem", "gasnet", "upc", "fftw-mpi"]
ONE_SIDED = ("rma", "shmem", "gasnet", "upc")
PEERS = ("nas", "fftw-mpi")
ALGORITHMS = ["exchange", "slabs", "pencils"]
MOST_RANKS = 2**24
GRIDS: dict[str, Grid] = {
    "S": (64, 64, 64),
    "W": (128, 128, 32),
    "A": (256, 256, 128),
    "B": (512, 256, 256),
    "C": (512, 512, 512),
    "D": (2048, 1024, 1024),
    "E": (4096, 2048, 2048),
    "F": (8192, 4096, 4096),
}
ITERATIONS = {"S": 6, "W": 6, "A": 6, "B": 20, "C": 20, "D": 25, "E": 25, "F": 25}


def class_of(grid: Grid) -> str | None:
    return next((name for name, known in GRIDS.items() if known == grid), None)


def grid_text(grid: Grid) -> str:
    return "x".join(map(str, grid))


def problem_options(grid: Grid, iterations: int) -> dict[str, str]:
    """The fewest options of an FT program that give this problem."""
    name = class_of(grid)
    options = {"class": name} if name else {"grid": grid_text(grid)}
    usual = ITERATIONS[name] if name else 6
    return options | ({"iterations": str(iterations)} if iterations != usual else {})


def mops(elements: int, iterations: int, seconds: float) -> float:
    log = math.log(elements)
    operations = elements * (14.8157 + 7.19641 * log + (5.23518 + 7.21113 * log) * iterations)
    return 1e-6 * operations / seconds


def whole_number(key: str, value: object, least: int = 1, most: int = 2**64) -> int:
    text = str(value).strip()
    if not (text.isascii() and text.isdigit()) or len(text) > 30 or int(text) < least:
        raise UserError(f"'{key}' takes a whole number from {least} up, not {value!r}")
    if int(text) > most:
        raise UserError(f"'{key}' is {text}, over the limit of {most:,}")
    return int(text)


def grid_from(text: str) -> Grid:
    grid = tuple(whole_number("grid", size) for size in text.lower().split("x"))
    if len(grid) != 3 or max(grid) >= 2**31:
        raise UserError(f"'grid' takes three sizes below 2^31, as in 96x60x45, not '{text}'")
    return grid


def grown(grid: Grid, factor: int) -> Grid:
    """For weak scaling: each prime of `factor` goes to the shortest axis, z first."""
    sizes, prime = list(grid), 2
    while factor > 1:
        while factor % prime:
            prime += 1
        sizes[min((2, 1, 0), key=sizes.__getitem__)] *= prime
        factor //= prime
    return tuple(sizes)
