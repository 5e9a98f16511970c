"""Every transport, algorithm, rank count and fabric, against NAS and NumPy."""

import itertools
import re

import numpy as np
import pytest
from allpairspy import AllPairs
from support.programs import TRANSPORTS
from support.reference import assert_matches_numpy, checksums_of, nas_checksums

ALGORITHMS = ["exchange", "slabs", "pencils"]
BUILDS = [(name, None) for name in TRANSPORTS] + [("mpi", "mpich"), ("rma", "mpich")]
SETTINGS = [BUILDS, ALGORITHMS, ["off", "on"], [1, 2, 3, 7], ["memory", "sockets", "mixed"]]
# Primes, padded rows, and fewer planes than ranks in either direction.
GRIDS = [(67, 13, 5), (9, 2, 31), (96, 10, 9), (1, 17, 6)]


def is_possible(case):
    if len(case) < len(SETTINGS):
        return True
    (name, _), _, _, ranks, fabric = case
    if fabric == "mixed":
        return ranks > 2
    return not (name.endswith("smp") and fabric == "sockets")


def is_quick(case):
    """MPICH's ranks spin while they wait, so seven of them on a few cores crawl."""
    return is_possible(case) and not (len(case) > 3 and case[0][1] == "mpich" and case[3] == 7)


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        if metafunc.config.getoption("full"):
            cases = list(filter(is_possible, itertools.product(*SETTINGS)))
        else:
            cases = list(AllPairs(SETTINGS, filter_func=is_quick))
        names = ["-".join(str(part) for part in (*case[0], *case[1:]) if part) for case in cases]
        metafunc.parametrize("case", list(enumerate(cases)), ids=names)


def test_matches_nas_and_numpy(build, case, tmp_path):
    number, ((name, flavour), algorithm, direct, ranks, fabric) = case
    program = build.program(f"ft-{name}", flavour)
    options = ("--algorithm", algorithm, "--direct", direct)
    record = program.record(ranks, "--class", "S", *options, fabric=fabric)
    assert (record["verification"], record["ranks"]) == ("passed", ranks)
    np.testing.assert_allclose(checksums_of(record), nas_checksums("S"), rtol=1e-12)
    assert sum(record["bytes"].values()) == 7 * 64**3 * 16
    if direct == "off":
        assert record["bytes"]["direct"] == 0
    elif fabric == "memory":
        assert record["bytes"]["messages"] == 0
    grid = GRIDS[(number + number // 8) % len(GRIDS)]
    assert_matches_numpy(program, ranks, grid, tmp_path, *options, fabric=fabric)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("name", TRANSPORTS)
def test_one_job_mixes_stores_and_messages(build, name, algorithm, tmp_path):
    options = ("--algorithm", algorithm, "--direct", "on")
    record = assert_matches_numpy(
        build.program(f"ft-{name}"), 4, (70, 8, 12), tmp_path, *options, fabric="mixed"
    )
    quarter = 3 * 70 * 8 * 12 * 16 // 4
    assert record["bytes"] == {"own": quarter, "direct": quarter, "messages": 2 * quarter}


@pytest.mark.parametrize(
    "options",
    [
        "pencils --window 1 --poll 0",
        "slabs --window 1 --pad 3",
        "exchange --window 1 --pad 0",
        "pencils --overlap off",
    ],
)
@pytest.mark.parametrize("name", TRANSPORTS)
def test_tightest_settings_do_not_deadlock(build, name, options, tmp_path):
    # Rows this long are past the libraries' eager limits.
    fabric = "memory" if name.endswith("smp") else "sockets"
    program = build.program(f"ft-{name}")
    assert_matches_numpy(
        program, 3, (5120, 5, 7), tmp_path, "--algorithm", *options.split(), fabric=fabric
    )


@pytest.mark.parametrize("name", ["mpi", "rma"])
def test_more_messages_than_mpi_promises_tags(build, name):
    options = ("--grid", "2x400x400", "--iterations", 1, "--algorithm", "pencils")
    record = build.program(f"ft-{name}").record(2, *options)
    messages_to_the_peer = record["bytes"]["messages"] // (2 * 16) // 2 // 2
    assert (messages_to_the_peer, record["verification"]) == (40_000, "passed")


@pytest.mark.parametrize(
    ("ny", "direct", "call"),
    [(16, "off", "MPI_Alltoall"), (16, "on", "MPI_Alltoall"), (17, "off", "MPI_Alltoallv")],
)
def test_uniform_collective_of_a_large_group(build, ny, direct, call, spy):
    """Direct stores that reach no one change nothing."""
    program = build.program("ft-mpi")
    options = ("--grid", f"65x{ny}x24", "--algorithm", "exchange", "--direct", direct)
    result = program.launch(8, *options, "--node-size", 1, heap=spy)
    assert (result.returncode, set(re.findall(r"called (\w+)", result.stderr))) == (0, {call})


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("name", "direct"), [("mpi", "off"), ("mpi", "on"), ("rma", "on")])
def test_sanitized_with_split_transfers(build, name, direct, algorithm, tmp_path):
    program = build.program(f"ft-{name}", "sanitized")
    options = ("--algorithm", algorithm, "--direct", direct, "--wisdom", tmp_path / "wisdom")
    assert_matches_numpy(program, 3, (67, 13, 11), tmp_path, *options, fabric="mixed")


THIN_GRIDS = [(1, 64, 1), (1, 1, 64), (64, 1, 1), (1, 9, 20), (9, 1, 20), (9, 20, 1), (1, 1, 1)]
THIN_METHODS = [*ALGORITHMS, "chunks", "slabs --aggregate on --node-size 2", "slabs --procs 3x1"]


def thin_cases():
    """The quick ones have each transport, grid and method at least once."""
    for (i, name), (j, grid), (k, method) in itertools.product(
        enumerate(TRANSPORTS), enumerate(THIN_GRIDS), enumerate(THIN_METHODS)
    ):
        is_quick = (j, k) == (i % len(THIN_GRIDS), i % len(THIN_METHODS))
        marks = () if is_quick else pytest.mark.slow
        yield pytest.param(name, grid, method, marks=marks, id=f"{name} {grid} {method}")


@pytest.mark.parametrize(("name", "grid", "method"), list(thin_cases()))
def test_axes_of_one_point(build, name, grid, method, tmp_path):
    program = build.program(f"ft-{name}")
    assert_matches_numpy(program, 3, grid, tmp_path, "--algorithm", *method.split())
