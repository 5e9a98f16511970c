"""The caller's boxes, natural order, 2D, other kinds of transform and dropped modes."""

import itertools
import random

import pytest
from support.library_cases import ALGORITHMS, Transform, assert_cases_match_numpy, bricks, checker
from support.programs import TRANSPORTS

KINDS = ["dft"] * 8 + ["none"] * 2 + [f"{name}{n}" for name in ("dct", "dst") for n in range(1, 5)]
METHODS = [
    ["type=complex", "type=real"],
    ["precision=double", "precision=single"],
    [
        *ALGORITHMS,
        "pipeline=on",
        "aggregate=on",
        "aggregate=on,algorithm=exchange",
        "aggregate=on,algorithm=pencils,pipeline=on",
        "",
    ],
    ["sync=barrier", "sync=signal"],
    ["", "", "+scaled", "+in_place", "+in_place,+scaled", "+shifted", "+batch"],
    ["", "", "order=natural"],
    ["", "", "pad=0", "pad=3", "stream=on", "stream=off"],
    ["", "direct=on", "direct=off", "overlap=on", "check=off", "engine=fftw"],
    ["", "", "", "threads=2", "threads=3"],
    ["", "", "node_size=2"],
]
NOT_GIVEN = [0] * 10


def cuts(draw, n, parts):
    ends = [0, *sorted(draw.randint(0, n) for _ in range(parts - 1)), n]
    if draw.random() < 0.6:  # as FFTW cuts
        ends = [min(n, -(-n // parts) * i) for i in range(parts + 1)]
    return [(low, high - low) for low, high in itertools.pairwise(ends)]


def random_tiling(draw, grid, ranks):
    """Slabs, pencils or bricks on a process grid, or boxes that are cut in two again and again."""
    if draw.random() < 0.7:
        shapes = [
            s
            for s in itertools.product(range(1, ranks + 1), repeat=3)
            if s[0] * s[1] * s[2] == ranks
        ]
        parts = (cuts(draw, n, count) for n, count in zip(grid, draw.choice(shapes), strict=True))
        boxes = [list(box) for box in itertools.product(*parts)]
    else:
        boxes = [[(0, n) for n in grid]]
        while len(boxes) < ranks:
            old, axis = draw.choice(boxes), draw.randrange(3)
            (start, count), new = old[axis], list(old)
            kept = draw.randint(0, count)
            old[axis], new[axis] = (start, kept), (start + kept, count - kept)
            boxes.append(new)
    if draw.random() < 0.5:
        draw.shuffle(boxes)
    return boxes


def random_strides(draw, counts, components):
    """Dense, or with ghost cells, the axes in any order, interleaved fields and reversed axes."""
    if draw.random() < 0.25:
        return [0, 0, 0]
    strides, stride = [0, 0, 0], components + draw.choice([0, 0, 0, 2])
    for axis in draw.choice([range(3), draw.sample(range(3), 3)]):
        strides[axis] = stride * draw.choice([1] * 7 + [-1])
        stride *= max(1, counts[axis] + draw.choice([0, 0, 2, 5]))
    return strides


def given(draw, tiling, components):
    for box in tiling:
        starts, counts = zip(*box, strict=True)
        yield [*starts, *counts, *random_strides(draw, counts, components), 1]


def random_case(draw, ranks):
    grid = [draw.choice([1, 2, 3, 5, 6, 8, 9, 12]) for _ in range(3)]
    grid[draw.randrange(3)] = draw.choice([4, 7, 20, 22, 32, 35, 38, 64, 70, 101, 128])
    words = [word for word in map(draw.choice, METHODS) if word]
    components = draw.choice([1] * 6 + [2, 3, 3, 9, 17, 35])
    words += [f"components={components}"] * (components > 1)
    kinds = ["dft"] * 3
    if draw.random() < 0.5:
        kinds = [draw.choice([k for k in KINDS if k != "dct1" or n > 1]) for n in grid]
        words.append("kinds=" + ";".join(kinds))
    if draw.random() < 0.3:
        modes = (n if k == "none" else draw.randint(1, n) for n, k in zip(grid, kinds, strict=True))
        words.append("modes=" + "x".join(map(str, modes)))
    if draw.random() < 0.4:
        rows = draw.choice([rows for rows in range(1, ranks + 1) if ranks % rows == 0])
        words.append(f"procs={rows}x{ranks // rows}")
    text = ",".join(words)
    if draw.random() < 0.3:
        return grid, text + ",layout=own" * ("+batch" not in text and draw.random() < 0.5)
    sides = [
        given(draw, random_tiling(draw, sizes, ranks), components)
        if draw.random() < 0.7
        else [NOT_GIVEN] * ranks
        for sizes in (grid, Transform(grid, text).spectrum_grid)
    ]
    return grid, text, list(zip(*sides, strict=True))


def check_random_cases(program, ranks, count, folder, seed="", fault=None):
    draw = random.Random(f"{program.path.name} {ranks} {seed}")
    cases = [random_case(draw, ranks) for _ in range(count)]
    env = {"FAULT": fault} if fault else {}
    assert_cases_match_numpy(program, ranks, cases, folder, env=env, timeout=300)


@pytest.mark.parametrize("name", TRANSPORTS)
def test_random_layouts_on_every_transport(build, name, request, tmp_path):
    count = 150 if request.config.option.full else 15
    check_random_cases(checker(build, name), 4, count, tmp_path, fault="delay")


@pytest.mark.parametrize(("name", "ranks"), [("mpi", 2), ("rma", 6)])
def test_random_layouts_under_the_sanitizers(build, name, ranks, tmp_path):
    check_random_cases(checker(build, name, "sanitized"), ranks, 80, tmp_path)


def test_lone_rank_spoils_no_input_that_its_output_overlaps(build, tmp_path):
    """In place, with boxes whose first elements lie at different addresses."""
    check_random_cases(checker(build, "mpi"), 1, 40, tmp_path, seed=0)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("ranks", [1, 2, 3, 5, 8])
@pytest.mark.parametrize("name", ["mpi", "rma"])
def test_ten_thousand_random_layouts(build, name, ranks, seed, tmp_path):
    check_random_cases(checker(build, name), ranks, 250, tmp_path, seed)


def test_bytes_that_travel(build, tmp_path):
    """Each reshape moves the array once, if a rank's own share is counted."""
    grid, array = (12, 12, 12), 16 * 12**3

    def between(field, spectrum):
        return list(zip(bricks(grid, field), bricks(grid, spectrum), strict=True))

    cases = [
        (grid, ""),
        (grid, "", between((1, 1, 4), (1, 4, 1))),  # the library's own
        (grid, "", between((1, 4, 1), (1, 1, 4))),
        (grid, "order=natural"),
        (grid, "", between((2, 2, 1), (2, 2, 1))),
        (grid, "modes=8x8x8"),
        ((48, 36, 1), ""),
        ((48, 1, 36), ""),
        ((1, 48, 36), ""),
    ]
    sent = assert_cases_match_numpy(checker(build, "mpi"), 4, cases, tmp_path)
    assert [n / (2 * array) for n in sent] == pytest.approx([1, 1, 1, 2, 2, 4 / 9, 1, 1, 1])


@pytest.mark.parametrize("sync", ["barrier", "signal"])
def test_arrays_that_serve_twice_wait_for_a_slow_rank(build, sync, tmp_path):
    """Five steps on a process grid, whose third reshape lands where the first one did."""
    grid = (16, 8, 8)
    boxes = list(zip(bricks(grid, (2, 2, 2)), bricks((8, 8, 8), (2, 2, 2)), strict=True))
    cases = [
        (grid, f"type=real,modes=15x8x8,procs=2x4,sync={sync},direct=on,{words}", boxes)
        for words in ("check=off", "+batch,pipeline=on")
    ]
    assert_cases_match_numpy(checker(build, "rma"), 8, cases, tmp_path, env={"FAULT": "slow"})


def test_own_arrays_in_natural_order_and_with_fewer_modes(build, tmp_path):
    grids = {(32, 64, 16): "21x40x9", (64, 32, 1): "32x11x1", (1, 32, 20): "1x16x20"}
    layouts = ["order=natural", "modes={}", "order=natural,modes={},pad=3"]
    more = [",+series", ",type=real,+scaled", ",procs=2x2,algorithm=pencils,pipeline=on,+series"]
    cases = [
        (grid, f"layout=own,{layout.format(modes)}{words}")
        for (grid, modes), layout, words in itertools.product(grids.items(), layouts, more)
    ]
    assert_cases_match_numpy(checker(build, "mpi"), 4, cases, tmp_path)


def test_tuner_with_the_callers_boxes(build, tmp_path):
    boxes = list(zip(bricks((8, 8, 8), (2, 2, 1)), bricks((8, 8, 8), (1, 2, 2)), strict=True))
    cases = [((8, 8, 8), "algorithm=auto,tune_seconds=1", boxes)]
    assert_cases_match_numpy(checker(build, "mpi"), 4, cases, tmp_path)
