"""Has a program transform cases with libftbench, and judges them by NumPy and SciPy.

A case is a grid and the words that tests/c/library/files.c takes, and perhaps all ranks' boxes.
Commas part the words, so a list within one has semicolons, as in kinds=dft;dct2;none.
"""

import itertools
import random
import re

import numpy as np
from scipy import fft, signal

PARTNERS = {1: 1, 2: 3, 3: 2, 4: 4}


def checker(build, name, flavour=None):
    return build.program(f"library-{name}", flavour, folder="test")


class Transform:
    """The answers to a case. Its lists are by x, y, z, and its arrays by z, y, x, c."""

    def __init__(self, grid, words):
        kinds, modes = re.search(r"kinds=([\w;]+)", words), re.search(r"modes=(\w+)", words)
        self.grid = grid
        self.kinds = kinds[1].split(";") if kinds else ["dft"] * 3
        self.modes = [int(n) for n in modes[1].split("x")] if modes else grid
        self.components = int((re.findall(r"components=(\d+)", words) or [1])[0])
        self.real = "type=real" in words
        self.halved = self.kinds.index("dft") if self.real and "dft" in self.kinds else None
        self.order = sorted(range(3), key=lambda axis: axis != self.halved)
        self.spectrum_grid = [len(self.kept(axis)) for axis in range(3)]

    def kept(self, axis):
        count = self.modes[axis]
        if axis == self.halved:
            return np.arange(count // 2 + 1)
        is_fourier = self.kinds[axis] == "dft"
        return np.rint(np.fft.fftfreq(count) * count).astype(int) if is_fourier else range(count)

    def line(self, values, axis, back):
        kind, along = self.kinds[axis], 2 - axis
        if axis == self.halved and back:
            return np.fft.irfft(values, self.grid[axis], along, "forward")
        if axis == self.halved:
            return np.fft.rfft(values, axis=along)
        if kind == "dft":
            return (
                np.fft.ifft(values, None, along, "forward")
                if back
                else np.fft.fft(values, None, along)
            )
        if kind == "none":
            return values
        number = PARTNERS[int(kind[3])] if back else int(kind[3])
        return getattr(fft, kind[:3])(values, number, axis=along)

    def resamples(self, axis):
        return self.real and self.kinds[axis] == "dft" and self.modes[axis] < self.grid[axis]

    def resampled_line(self, values, axis, back):
        """The spectrum is that of the coarser grid, with the finer one's scaling."""
        coarse, fine, along = self.modes[axis], self.grid[axis], 2 - axis
        is_halved = axis == self.halved
        if back:
            values = (np.fft.irfft if is_halved else np.fft.ifft)(values, coarse, along, "forward")
            return signal.resample(values, fine, axis=along)
        values = signal.resample(values, coarse, axis=along) * (fine / coarse)
        return (np.fft.rfft if is_halved else np.fft.fft)(values, axis=along)

    def forward(self, values):
        for axis in self.order:
            if self.resamples(axis):
                values = self.resampled_line(values, axis, False)
                continue
            values = np.take(self.line(values, axis, False), self.kept(axis), 2 - axis)
        return values

    def backward(self, values):
        for axis in reversed(self.order):
            if self.resamples(axis):
                values = self.resampled_line(values, axis, True)
                continue
            shape, n = list(values.shape), self.grid[axis]
            shape[2 - axis] = n // 2 + 1 if axis == self.halved else n
            whole = np.zeros(shape, values.dtype)
            np.moveaxis(whole, 2 - axis, 0)[self.kept(axis)] = np.moveaxis(values, 2 - axis, 0)
            values = self.line(whole, axis, True)
        return values


def scales_of(components):
    """Far apart, so that one's rounding errors would swamp another."""
    return 1024.0 ** (np.arange(components) % 3)


def judge(folder, number, field, grid, words):
    transform = Transform(grid, words)
    precise = field.astype(float if transform.real else complex)
    spectrum, scales = transform.forward(precise), scales_of(transform.components)
    nz, _, nx, _ = spectrum.shape
    factor = 0.5 * np.outer(2 + np.arange(nz), 1 + np.arange(nx))[:, None, :, None]
    factor = factor if "+scaled" in words else np.ones(1)
    back = transform.backward(spectrum * factor)
    spectrum_type = np.result_type(field.dtype, np.complex64 if spectrum.dtype == complex else "f4")
    # Dropped modes leave their rounding errors behind.
    size = np.linalg.norm(precise / scales) if "modes=" in words else 0
    for kind, dtype, expected, least in [
        (
            "spectrum",
            spectrum_type,
            transform.forward(back) if "layout=own" in words else spectrum,
            size,
        ),
        (
            "back",
            field.dtype,
            back,
            size * np.linalg.norm(factor * np.ones(spectrum.shape) / transform.components**0.5),
        ),
    ]:
        got = np.fromfile(folder / f"{number}.{kind}", dtype).reshape(expected.shape)
        limit = 30 * np.finfo(dtype).eps * max(abs(expected / scales).max(), least)
        error = abs((got - expected) / scales).max()
        assert error <= limit, f"the {kind} of case {number}, {grid} {words}"


def assert_cases_match_numpy(program, ranks, cases, folder, **options):
    """Returns the bytes that each case has sent."""
    generator, fields, descriptions = np.random.default_rng(2006), [], []
    for number, (grid, words, *boxes) in enumerate(cases):
        components = Transform(grid, words).components
        parts = generator.normal(size=(*grid[::-1], components, 2)) * scales_of(components)[:, None]
        parts = parts.astype(np.float32 if "single" in words else np.float64)
        field = parts[..., 0] if "real" in words else parts[..., 0] + 1j * parts[..., 1]
        field.tofile(folder / f"{number}.field")
        fields.append(field)
        if boxes:
            np.array(boxes[0], np.int64).tofile(folder / f"{number}.boxes")
        descriptions.append("x".join(map(str, grid)) + "," + words + ",+boxes" * bool(boxes))
    result = program.launch(ranks, "transform", folder, *descriptions, **options)
    lines = result.stdout.split()
    unfinished = descriptions[len(lines) : len(lines) + 2]
    assert (result.returncode, lines[-1:]) == (0, ["done"]), (unfinished, result.stderr)
    for number, (field, (grid, words, *_)) in enumerate(zip(fields, cases, strict=True)):
        judge(folder, number, field, grid, words)
    return [int(line) for line in lines[:-1]]


def bricks(grid, shape):
    parts = [
        [(n // count * i, n // count) for i in range(count)]
        for n, count in zip(grid, shape, strict=True)
    ]
    boxes = (zip(*box[::-1], strict=True) for box in itertools.product(*parts[::-1]))
    return [[*starts, *counts, 0, 0, 0, 1] for starts, counts in boxes]


# Both engines for rows and for columns, odd and even real rows, and ranks that own nothing.
GRIDS = [(128, 32, 5), (9, 7, 32), (256, 3, 2), (6, 2, 11), (1, 5, 4), (67, 6, 6), (2, 1, 1)]
ALGORITHMS = [
    "algorithm=exchange",
    "algorithm=slabs",
    "algorithm=pencils",
    "batch=2,window=1",
    "algorithm=chunks",
    "algorithm=chunks,planes=2,window=1",
]
CHOICES = [
    ["type=complex", "type=real"],
    ["precision=double", "precision=single"],
    ALGORITHMS,
    ["sync=barrier", "sync=signal"],
    ["", "+in_place", "+shifted", "+source", "layout=own", "layout=own,+source"],
    ["", "", "+scaled"],
    ["", "pad=0", "pad=3", "stream=on", "stream=off"],
    ["", "direct=on", "overlap=off", "threads=2", "check=off", "engine=fftw"],
]


def random_cases(seed, ranks, count):
    draw = random.Random(seed)
    grids = [f"procs={rows}x{ranks // rows}" for rows in range(1, ranks + 1) if ranks % rows == 0]
    return [
        (draw.choice(GRIDS), ",".join(filter(None, map(draw.choice, [*CHOICES, grids]))))
        for _ in range(count)
    ]
