"""2D process grids, arrays in files, traces and imbalance."""

import itertools
import json
import re
import subprocess
import time
from pathlib import Path

import pytest
from allpairspy import AllPairs
from support.programs import TRANSPORTS, records_of, run
from support.reference import assert_matches_numpy

# The last two leave ranks with nothing.
LAYOUTS = {"2x2": (64, 32, 6), "3x2": (70, 11, 7), "1x5": (9, 3, 4), "3x1": (2, 2, 5)}
SETTINGS = [TRANSPORTS, ["exchange", "slabs", "pencils"], list(LAYOUTS)]


def pytest_generate_tests(metafunc):
    if metafunc.function.__name__ == "test_process_grid":
        full = metafunc.config.getoption("full")
        metafunc.parametrize(
            ("name", "algorithm", "procs"),
            list(itertools.product(*SETTINGS) if full else AllPairs(SETTINGS)),
        )


def test_process_grid(build, name, algorithm, procs, tmp_path):
    rows, columns = map(int, procs.split("x"))
    options = (
        "--procs",
        procs,
        "--algorithm",
        algorithm,
        *(["--window", 1] if procs == "3x2" else ["--direct", "on"]),
    )
    record = assert_matches_numpy(
        build.program(f"ft-{name}"),
        rows * columns,
        LAYOUTS[procs],
        tmp_path,
        *options,
        fabric="mixed",
    )
    assert record["procs"] == [rows, columns]
    assert (record["phases"]["middle_pass"]["max"] > 0) == (rows > 1)


def test_slow_rank_changes_nothing_on_a_process_grid(build, tmp_path):
    program = build.program("ft-rma", folder="test")
    assert_matches_numpy(
        program, 4, (12, 10, 8), tmp_path, "--procs", "2x2", "--direct", "on", env={"FAULT": "slow"}
    )


@pytest.mark.parametrize(
    ("name", "ranks", "procs"),
    [("C", 512, [1, 512]), ("C", 1024, [32, 32]), ("F", 262144, [512, 512]), ("S", 67, [1, 67])],
)
def test_process_grid_is_chosen_when_ranks_outnumber_planes(build, name, ranks, procs):
    (record,) = records_of(
        build.program("ft-mpi").alone("--plan", "--class", name, "--ranks", ranks, "--json", "-")
    )
    assert record["procs"] == procs


@pytest.mark.parametrize(
    ("text", "cause"),
    [("2x2", "needs 4 ranks, and there are 2"), ("2", "two sizes"), ("0x2", "two sizes")],
)
def test_process_grid_must_match_the_job(build, text, cause):
    result = build.program("ft-mpi").launch(2, "--procs", text)
    assert (result.returncode, result.stderr.count(cause)) == (2, 1)


@pytest.fixture
def scratch(build, tmp_path):
    folder = tmp_path / "scratch"
    folder.mkdir()
    if int(run(["df", "--output=avail", "-B1", folder]).stdout.split()[1]) < 11e9:
        build.missing("disk", "under 11 GB free")
    return folder


@pytest.mark.parametrize(
    "options", ["--algorithm slabs", "--algorithm exchange", "--algorithm pencils --procs 3x1"]
)
def test_arrays_in_files(build, options, scratch, tmp_path):
    record = assert_matches_numpy(
        build.program("ft-mpi"), 3, (70, 100, 130), tmp_path, "--scratch", scratch, *options.split()
    )
    assert record["memory_bytes"] < record["segment_bytes"]
    assert not list(scratch.iterdir())


def test_killed_run_leaves_no_file(build, scratch):
    with subprocess.Popen(
        [build.program("ft-mpi").path, "--class", "S", "--repeat", "5000", "--scratch", scratch]
    ) as process:
        while (
            process.poll() is None
            and str(scratch) not in Path(f"/proc/{process.pid}/maps").read_text()
        ):
            time.sleep(0.05)
        process.kill()
    assert process.returncode == -9
    assert not list(scratch.iterdir())


def test_scratch_that_cannot_work_is_refused(build, tmp_path):
    result = build.program("ft-mpi").alone("--class", "F", "--scratch", tmp_path, "--window", 1)
    assert re.search(r"needs 4[\d.]* TiB .* leaves 10 GB free", result.stderr)
    assert (
        build.program("ft-mpi").alone("--class", "S", "--scratch", tmp_path / "missing").returncode
        == 3
    )
    assert build.program("ft-rma").alone("--scratch", tmp_path).returncode == 2


def test_trace_accounts_for_all_the_time(build, tmp_path):
    path = tmp_path / "trace.json"
    record = build.program("ft-mpi").record(2, "--class", "S", "--trace", path, "--imbalance", 50)
    trace = json.loads(path.read_text())
    spans = [event for event in trace["traceEvents"] if event["ph"] == "X"]
    assert trace["otherData"]["truncated"] is False
    assert record["trace"] == "trace.json"
    assert record["standard"] is False
    assert {span["cat"] for span in spans} == {"compute", "send", "poll", "wait"}
    for name, spread in record["phases"].items():
        assert sum(span["dur"] for span in spans if span["name"] == name) / 2e6 == pytest.approx(
            spread["mean"], abs=1e-5
        )


def test_trace_is_bounded(build, tmp_path):
    path = tmp_path / "trace.json"
    build.program("ft-mpi").record(
        2, "--grid", "2x300x300", "--algorithm", "pencils", "--trace", path
    )
    assert json.loads(path.read_text())["otherData"]["truncated"] is True
    assert path.stat().st_size < 25e6


def test_imbalance_slows_one_rank(build):
    phases = build.program("ft-mpi").record(2, "--class", "W", "--imbalance", 1000, "--repeat", 3)[
        "phases"
    ]
    assert phases["last_pass"]["max"] > 2 * phases["last_pass"]["min"]


@pytest.mark.parametrize("grid", [(4, 12, 8), (4, 8, 12)])
def test_large_group_with_shares_that_are_even_on_one_side_only(build, grid, tmp_path):
    """From 8 ranks up, equal blocks go through MPI_Alltoall, and these must not."""
    assert_matches_numpy(build.program("ft-mpi"), 8, grid, tmp_path, "--algorithm", "exchange")
