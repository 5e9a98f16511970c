"""The transforms that the library is timed on, drawn at random from families."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

CUBES, THREADS, TRANSPOSES = "cubes", "threads", "transposes"
TYPES = ("complex", "real")


@dataclass(frozen=True)
class Shape:
    grid: tuple[int, ...]  # x first; with nz = 1, in two dimensions
    type: str
    kind: str = "dft"
    components: int = 1
    threads: int = 1
    family: str = CUBES

    def __str__(self) -> str:
        lengths = [n for n in self.grid if n > 1]
        is_cube = len(set(self.grid)) == 1
        words = [f"{self.grid[0]}^3" if is_cube else "x".join(map(str, lengths))]
        words += [{"dft": self.type, "none": "transpose"}.get(self.kind, self.kind)]
        words += [f"of {self.components}"] * (self.components > 1)
        return " ".join(words + [f"on {self.threads} threads"] * (self.threads > 1))

    @property
    def fields(self) -> dict[str, object]:
        """For the records and library.json."""
        return {"length": self.grid[0], **vars(self)}


def _smooth(least: int, most: int) -> list[int]:
    """The lengths that have no prime factor over 7."""
    return [n for n in range(least, most + 1) if 210**13 % n == 0]


def sampled_lengths(count: int, seed: int) -> list[int]:
    smooth = _smooth(32, 512)
    return sorted(random.Random(seed).sample(smooth, min(count, len(smooth))))


def cubes(lengths: Sequence[int], types: Sequence[str]) -> list[Shape]:
    return [Shape((length,) * 3, one) for length in lengths for one in types]


def _grid(chance: random.Random, lengths: Sequence[int], dimensions: int = 3) -> tuple[int, ...]:
    return (*chance.choices(lengths, k=dimensions), 1)[:3]


def _components(chance: random.Random, type_: str) -> Shape:
    """Vectors and tensors on a grid, or a channel's points from wall to wall on a plane."""
    if chance.random() < 0.3:
        return Shape(_grid(chance, _smooth(32, 256), 2), type_, components=chance.randint(9, 51))
    return Shape(_grid(chance, _smooth(32, 128)), type_, components=chance.choice((2, 3, 6, 9)))


def _walls(chance: random.Random, _: str) -> Shape:
    """The first kinds are fast with a point more or less than a smooth length."""
    kind = f"{chance.choice(('dct', 'dst'))}{chance.randint(1, 4)}"
    more = {"dct1": 1, "dst1": -1}.get(kind, 0)
    return Shape(_grid(chance, [n + more for n in _smooth(32, 256)]), "real", kind)


def _primes(chance: random.Random, type_: str) -> Shape:
    return Shape(_grid(chance, sorted({*range(32, 201)} - {*_smooth(32, 200)})), type_)


FAMILIES: dict[str, Callable[[random.Random, str], Shape]] = {
    "components": _components,
    "walls": _walls,
    "primes": _primes,
    "small": lambda chance, type_: Shape(_grid(chance, _smooth(16, 40)), type_),
    THREADS: lambda chance, type_: Shape(_grid(chance, _smooth(64, 256)), type_),
    "2d": lambda chance, type_: Shape(_grid(chance, _smooth(128, 4096), 2), type_),
    TRANSPOSES: lambda chance, _: Shape(
        _grid(chance, range(64, 2049), 2), "real", "none", chance.choice((1, 2))
    ),
}


def sampled(family: str, count: int, seed: int, types: Sequence[str], threads: int) -> list[Shape]:
    """A larger sample begins with the smaller one, so that it resumes."""
    if family == CUBES:
        return cubes(sampled_lengths(count, seed), types)
    chance = random.Random(f"{family} {seed}")
    drawn = (FAMILIES[family](chance, types[i % len(types)]) for i in range(count))
    own = threads if family == THREADS else 1
    return list(dict.fromkeys(replace(shape, family=family, threads=own) for shape in drawn))
