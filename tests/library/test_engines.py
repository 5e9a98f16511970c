"""Engines, vector widths, precisions, threads and the tuner."""

import shutil

import numpy as np
import pytest
from support.programs import ROOT, TRANSPORTS, records_of, run, slow
from support.reference import assert_matches_numpy, checksums_of, nas_checksums

TOLERANCES = {"double": 1e-13, "single": 1e-6}
# Between them, every radix in rows and columns, two to four stages, packed planes and ragged edges.
GRIDS = [
    (64, 32, 128),
    (128, 256, 3),
    (256, 5, 64),
    (256, 2, 256),
    (384, 96, 160),
    (21, 2048, 2),
    (1024, 3, 512),
    (8192, 2, 3),
    (3, 2, 4096),
]


@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize("engine", ["fftw", "native", "128", "256", "512"])
def test_whole_field(build, engine, precision, tmp_path, request):
    program = build.program("ft-mpi", "portable" if engine.isdigit() else None)
    options = {"fftw": ["--engine", "fftw"], "native": []}.get(engine, ["--vector-width", engine])
    grids = GRIDS[:2] if engine == "fftw" else GRIDS
    if engine != "fftw" and not request.config.getoption("full"):  # the precisions share them out
        grids = grids[precision == "single" :: 2]
    for number, grid in enumerate(grids):
        stream = ["--stream", ("on", "off")[number % 2], "--precision", precision]
        record = assert_matches_numpy(
            program,
            1 + number % 2,
            grid,
            tmp_path,
            *options,
            *stream,
            tolerance=TOLERANCES[precision],
        )
        assert (record["engine"], record["precision"]) == (
            "fftw" if engine == "fftw" else "vector",
            precision,
        )
        assert not engine.isdigit() or record["vector_width"] == int(engine)


@pytest.mark.parametrize("algorithm", ["exchange", "slabs"])
def test_messages_of_just_over_a_mebibyte_get_a_wide_gap(build, algorithm, tmp_path):
    program = build.program("ft-mpi")
    assert_matches_numpy(program, 2, (8192, 16, 16), tmp_path, "--algorithm", algorithm)


@pytest.mark.parametrize(
    ("precision", "flags", "limit"),
    [("double", [], 1e-15), slow("single", ["-DSINGLE_PRECISION"], 3e-7)],
)
def test_neon_in_an_emulator(build, precision, flags, limit, tmp_path):
    if not (shutil.which("aarch64-linux-gnu-gcc") and shutil.which("qemu-aarch64")):
        build.missing("neon", "no cross-compiler or emulator")
    sources = [
        "engine/vector/kernels",
        *(f"base/{name}" for name in ("memory", "error", "words")),
        "machine/stores",
        *(f"nas/{name}" for name in ("problem", "elements", "classes")),
        *(f"runtime/{name}" for name in ("allocate", "status")),
    ]
    flags = [
        *flags,
        "-O1",
        "-static",
        "-Icommon",
        "-Icommon/include",
        "-DVECTOR_BITS=128",
        f"-DKERNELS_NAME=kernels_128_{precision}",
    ]
    command = [
        "aarch64-linux-gnu-gcc",
        *flags,
        "tests/c/kernels_check.c",
        *(f"common/{name}.c" for name in sources),
    ]
    compiled = run([*command, "-lm", "-o", tmp_path / "check"], cwd=ROOT)
    assert compiled.returncode == 0, compiled.stderr
    assert_kernels_are_right(["qemu-aarch64", tmp_path / "check"], range(32, 257, 16), limit)


def assert_kernels_are_right(command, lengths, limit, shortest=8):
    result = run([*command, lengths.start, lengths.step, lengths[-1]], timeout=600)
    *served, error = result.stdout.split()
    assert 0 < float(error) < limit
    assert set(map(int, served)) >= {n for n in lengths if n >= shortest}


@pytest.mark.parametrize(("precision", "limit"), [("double", 1e-15), ("single", 3e-7)])
@pytest.mark.parametrize("bits", ["128", "native", "512"])
def test_every_length_has_right_kernels(build, bits, precision, limit, tmp_path, request):
    folder = build.folder / ("portable" if bits == "512" else "") / "obj"
    if bits == "native":
        bits = records_of(build.program("ft-mpi").alone("--plan", "--json", "-"))[0]["vector_width"]
    flags = ["-O1", "-Icommon", "-Icommon/include", f"-DKERNELS_NAME=kernels_{bits}_{precision}"]
    flags += ["-DSINGLE_PRECISION"] * (precision == "single")
    parts = ["tests/c/kernels_check.c", folder / "core.a", "-lm"]
    compiled = run(["cc", *flags, *parts, "-o", tmp_path / "check"], cwd=ROOT)
    assert compiled.returncode == 0, compiled.stderr
    lengths = range(1, 2100 if request.config.option.full else 200)
    # A real row must fill a vector; narrower kernels take the shorter ones.
    shortest = 16 if (int(bits), precision) == (512, "single") else 8
    assert_kernels_are_right([tmp_path / "check"], lengths, limit, shortest)


@pytest.mark.parametrize("precision", TOLERANCES)
def test_kernels_under_the_sanitizers(build, precision, tmp_path):
    options = ("--precision", precision, "--threads", 2, "--procs", "3x1")
    assert_matches_numpy(
        build.program("ft-mpi", "sanitized"),
        3,
        (128, 32, 64),
        tmp_path,
        *options,
        tolerance=TOLERANCES[precision],
    )


@pytest.mark.parametrize("name", TRANSPORTS)
def test_threads_and_single_precision_on_every_transport(build, name, tmp_path):
    algorithm = ("exchange", "slabs", "pencils")[TRANSPORTS.index(name) % 3]
    options = ("--threads", 3, "--precision", "single", "--algorithm", algorithm)
    record = assert_matches_numpy(
        build.program(f"ft-{name}"),
        2,
        (128, 45, 32),
        tmp_path,
        *options,
        tolerance=1e-6,
    )
    assert record["threads"] == 3
    assert record["standard"] is False


@pytest.mark.parametrize("round_number", [3, 9])
def test_single_precision_still_catches_a_lost_row(build, round_number):
    program = build.program("ft-mpi", folder="test")
    options = ("--class", "S", "--precision", "single", "--algorithm", "pencils")
    assert program.record(2, *options)["standard"] is False
    record = program.record(
        2, *options, env={"FAULT": "drop", "FAULT_ROUND": str(round_number)}, status=1
    )
    assert record["verification"] == "failed"


@pytest.mark.parametrize(("name", "ranks"), [("mpi", 4), ("rma", 2), ("upc-smp", 3)])
def test_tuner_names_flags_that_repeat_its_choice(build, name, ranks):
    program = build.program(f"ft-{name}")
    tuned = program.record(ranks, "--class", "S", "--algorithm", "auto", "--tune-seconds", 1)
    np.testing.assert_allclose(checksums_of(tuned), nas_checksums("S"), rtol=1e-12)
    again = program.record(ranks, "--class", "S", *tuned["tuned_flags"].split())
    settings = [
        "algorithm",
        "batch",
        "pad",
        "poll",
        "window",
        "stream",
        "procs",
        "direct",
        "messages",
    ]
    assert [again[key] for key in settings] == [tuned[key] for key in settings]
    assert tuned["tuned"] is True
    assert again["tuned"] is False


def test_tuner_leaves_alone_what_was_set(build):
    fixed = {"batch": 3, "pad": 5, "poll": 7, "window": 2}
    options = [word for key, value in fixed.items() for word in (f"--{key}", value)]
    record = build.program("ft-rma").record(
        2, "--class", "S", "--algorithm", "auto", "--tune-seconds", 1, "--direct", "on", *options
    )
    assert record | fixed | {"direct": True} == record
    assert (record["messages"]["count"], record["messages"]["max_bytes"]) == (
        32 * 2 * 11,
        3 * 64 * 16,
    )


def test_profile_is_consistent(build):
    record = build.program("ft-mpi").record(1, "--class", "W")
    profile, first = record["profile"], record["phases"]["first_pass"]["mean"]
    assert profile["first_pass"]["memory_share"] == pytest.approx(
        profile["ceiling_seconds"] / 2 / first
    )
    flops = 5 * 2**19 * (14 + 6 * 12)
    assert profile["first_pass"]["arithmetic_share"] == pytest.approx(
        flops / first / profile["peak_flops"]
    )


@pytest.mark.parametrize(("ranks", "grid"), [(1, (8, 6, 5)), (3, (16, 7, 10)), (4, (5, 3, 2))])
def test_fftw_mpi_peer(build, ranks, grid, tmp_path):
    program = build.program("ft-fftw-mpi")
    assert assert_matches_numpy(program, ranks, grid, tmp_path)["transport"] == "fftw-mpi"
    assert program.alone("--algorithm", "slabs").returncode == 2


@pytest.mark.parametrize("grid", ["384x7x7", "7x7x160", "34x19x23"])
def test_vector_engine_takes_every_length(build, grid):
    result = build.program("ft-mpi").alone("--plan", "--grid", grid, "--json", "-")
    assert records_of(result)[0]["engine"] == "vector"


@pytest.mark.parametrize(
    "lengths",
    [
        [1, 2, 3, 7, 16, 17, 22, 33, 59, 101, 136, 257],
        pytest.param([*range(4, 71), 121, 127, 143, 211, 289, 479], marks=pytest.mark.slow),
        pytest.param([1009, 1024, 2039, 3721, 5003], marks=pytest.mark.slow),
    ],
)
def test_every_kind_of_line_is_within_three_times_fftws_error(build, lengths):
    result = run([build.folder / "test/accuracy_test", *lengths], timeout=600)
    assert result.returncode == 0, result.stderr
    assert 0.5 < float(result.stdout) <= 3


def test_kernel_benchmark_times_each_engine(build):
    program = build.folder / "bin" / "kernelbench"
    result = run([program, "--lengths", "96, 7", "--data", "L1", "--milliseconds", 1])
    rows = [line.split() for line in result.stdout.splitlines()[2:]]
    timed = {(row[0], row[1]): (row[5] != "-", 0.05 < float(row[8]) < 1e4) for row in rows}
    assert timed == {
        ("96", "rows"): (True, True),
        ("96", "columns"): (True, True),
        ("7", "rows"): (True, True),
        ("7", "columns"): (True, True),
    }
    for wrong in ("", "8,", "1", "9x", "65537"):
        result = run([program, "--lengths", wrong])
        assert result.returncode == 2
        assert "--lengths" in result.stderr
