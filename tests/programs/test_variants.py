"""Beyond the paper: chunks, the pipeline, signals and the progress thread."""

import itertools
import json
import os
import re

import numpy as np
import pytest
from support.programs import TRANSPORTS, plan, records_of
from support.reference import assert_matches_numpy, checksums_of, nas_checksums

ONE_SIDED = [name for name in TRANSPORTS if name != "mpi"]


def faulty(build, name):
    return build.program(f"ft-{name}", folder="test")


@pytest.mark.parametrize("name", TRANSPORTS)
def test_every_iteration_of_a_pipeline_is_right(build, name):
    algorithm = ("slabs", "pencils", "chunks")[TRANSPORTS.index(name) % 3]
    fabric = "memory" if name.endswith("smp") else "sockets"
    options = ("--class", "S", "--pipeline", "on", "--algorithm", algorithm)
    record = build.program(f"ft-{name}").record(3, *options, fabric=fabric)
    np.testing.assert_allclose(checksums_of(record), nas_checksums("S"), rtol=1e-12)
    assert record["verification"] == "passed"
    assert record["pipeline"] is True
    assert record["standard"] is False
    assert sum(record["bytes"].values()) == 7 * 64**3 * 16


@pytest.mark.parametrize("round_number", [5, 6])
def test_pipeline_notices_a_fault_in_either_array(build, round_number):
    env = {"FAULT": "nan", "FAULT_ROUND": str(round_number)}
    faulty(build, "rma").record(2, "--grid", "3x5x2", "--pipeline", "on", env=env, status=1)


def test_pipeline_costs_one_array(build):
    one, two = (plan(build, "--class", "C", "--ranks", 2, "--pipeline", on) for on in ("off", "on"))
    assert 2**30 <= two["memory_bytes"] - one["memory_bytes"] <= 1.02 * 2**30
    assert "one more array" in build.program("ft-mpi").alone("--plan", "--pipeline", "on").stdout


def test_last_pass_runs_between_the_next_fields_messages(build, tmp_path):
    trace = tmp_path / "trace.json"
    options = ("--grid", "64x16x16", "--iterations", 2, "--pipeline", "on", "--trace", trace)
    build.program("ft-mpi").record(2, *options)
    events = json.loads(trace.read_text())["traceEvents"]
    names = [e["name"] for e in events if e["pid"] == 0 and e["name"] in ("start", "last_pass")]
    runs = [name for name, _ in itertools.groupby(names)]
    # The forward one; then the first field's, which begins, and does 8 planes between 8 slabs.
    assert runs.count("last_pass") == 1 + 1 + 8


@pytest.mark.parametrize(
    ("planes", "count", "kib"), [(1, 1024, 128), (3, 512, 384), (4, 256, 512), (9, 256, 512)]
)
def test_chunks_range_from_slabs_to_exchange(build, planes, count, kib):
    options = ("--grid=1024x2048x1024", "--ranks", 256, "--algorithm", "chunks", "--planes", planes)
    record = plan(build, *options)
    assert (record["messages"]["count"], record["messages"]["max_bytes"]) == (count, kib * 1024)
    assert record["planes"] == min(planes, 8)


@pytest.mark.parametrize(
    ("flavour", "ranks", "grid"),
    [
        (None, 8, (65, 24, 40)),
        (None, 3, (9, 7, 2)),
        ("mpich", 8, (5, 16, 24)),
        ("sanitized", 3, (67, 13, 11)),
    ],
)
def test_chunks_on_two_sided_mpi(build, flavour, ranks, grid, tmp_path):
    """Uniform with a short last chunk; a rank with no planes; and too long for a collective."""
    options = ("--algorithm", "chunks", "--planes", 2, "--window", 2)
    assert_matches_numpy(build.program("ft-mpi", flavour), ranks, grid, tmp_path, *options)


def test_a_chunk_is_one_persistent_collective(build, spy):
    options = ("--grid", "8x16x16", "--iterations", 1, "--algorithm", "chunks", "--planes", 2)
    errors = build.program("ft-mpi").launch(2, *options, heap=spy).stderr
    assert re.findall(r"called (\w+)", errors) == ["MPI_Start"] * (2 * 4 * 4)


@pytest.mark.parametrize(("sync", "each"), [("signal", 0), ("barrier", 2)])
def test_signals_need_no_collective(build, spy, sync, each):
    """With barriers, an iteration has one, and the checksum's reduction."""
    launches = (
        build.program("ft-rma").launch(
            2, "--class", "S", "--iterations", n, "--sync", sync, heap=spy
        )
        for n in (1, 6)
    )
    few, many = (result.stderr.count("met\n") for result in launches)
    assert few > 0
    assert many - few == 2 * 5 * each


@pytest.mark.parametrize(
    "options", ["exchange", "pencils --procs 2x2", "chunks --pipeline on", "slabs --direct on"]
)
@pytest.mark.parametrize("name", ["rma", "shmem", "gasnet-udp", "upc-udp"])
def test_signals_with_one_rank_far_behind(build, name, options, tmp_path):
    words = ("--sync", "signal", "--algorithm", *options.split())
    env = {"FAULT": "delay", "BEHIND": "1"}
    record = assert_matches_numpy(faulty(build, name), 4, (9, 7, 10), tmp_path, *words, env=env)
    assert record["sync"] == "signal"


@pytest.mark.parametrize(("ranks", "sync"), [(64, "signal"), (256, "barrier")])
def test_signals_are_the_default_beside_large_blocks(build, ranks, sync):
    assert plan(build, "--class", "D", "--ranks", ranks)["sync"] == sync


@pytest.mark.parametrize("name", ONE_SIDED)
def test_signals_outlast_their_byte(build, name):
    options = ("--grid", "4x4x4", "--iterations", 300, "--sync", "signal")
    fabric = "memory" if name.endswith("smp") else "sockets"
    assert (
        build.program(f"ft-{name}").record(2, *options, fabric=fabric)["verification"] == "passed"
    )


@pytest.mark.parametrize(
    ("name", "flavour"),
    [
        ("mpi", None),
        ("rma", None),
        ("shmem", None),
        ("mpi", "mpich"),
        ("rma", "mpich"),
        ("gasnet-udp", "par"),
    ],
)
@pytest.mark.parametrize("options", ["slabs --sync barrier", "chunks --pipeline on --sync signal"])
def test_progress_thread(build, name, flavour, options, tmp_path):
    words = ("--progress", "thread", "--algorithm", *options.split())
    program = build.program(f"ft-{name}", flavour)
    record = assert_matches_numpy(program, 2, (5120, 9, 7), tmp_path, *words, fabric="sockets")
    assert (record["progress"], record["poll"]) == ("thread", 0)


def test_thread_polls_in_place_of_the_rank(build):
    options = ("--class", "A", "--iterations", 1, "--progress", "thread", "--json", "-")
    result = faulty(build, "mpi").launch(2, *options, env={"FAULT": "tell"})
    assert records_of(result)[0]["phases"]["poll"]["max"] == 0
    assert min(map(int, re.findall(r"(\d+) polls", result.stderr))) > 0


@pytest.mark.parametrize("cpus", [1, 2])
def test_record_says_whether_the_thread_had_a_cpu(build, cpus):
    allowed = sorted(os.sched_getaffinity(0))[:cpus]
    taskset = ["taskset", "-c", ",".join(map(str, allowed))]
    record = build.program("ft-mpi").record(
        1, "--grid", "4x4x4", "--progress", "thread", heap=taskset
    )
    assert record["progress_cpu"] == (len(allowed) == 2)


@pytest.mark.parametrize(
    ("name", "cause"), [("upc-smp", "only UPC threads"), ("gasnet-smp", "GASNET_MODE=par")]
)
def test_library_without_threads_says_why(build, name, cause):
    result = build.program(f"ft-{name}").launch(2, "--class", "S", "--progress", "thread")
    assert (result.returncode, result.stderr.count(cause)) == (2, 1)


@pytest.mark.parametrize(
    "arguments",
    [
        "--pipeline on --algorithm exchange",
        "--pipeline on --overlap off",
        "--progress thread --algorithm exchange",
        "--progress thread --overlap off",
        "--progress thread --poll 4",
        "--planes 2 --algorithm slabs",
        "--batch 2 --algorithm chunks",
        "--planes 2 --batch 2 --algorithm auto",
    ],
)
def test_settings_that_clash_are_refused_by_name(build, arguments):
    result = build.program("ft-mpi").alone("--class", "F", *arguments.split())
    first, _, second, value, *_ = arguments.split()
    assert result.returncode == 2
    assert first in result.stderr
    assert second in result.stderr or value in result.stderr


def test_tuner_keeps_a_pipeline_and_signals_that_it_is_given(build):
    options = ("--class", "S", "--algorithm", "auto", "--tune-seconds", 1, "--sync", "signal")
    record = build.program("ft-rma").record(4, *options, "--pipeline", "on")
    assert record["verification"] == "passed"
    assert record["pipeline"] is True
    assert record["sync"] == "signal"


@pytest.mark.slow
def test_compare_asks_about_each_variant(ftbench, tmp_path):
    options = (
        "--class",
        "S",
        "--transport",
        "mpi,rma",
        "--launches",
        1,
        "--no-micro",
        "--out",
        "r",
    )
    extras = ("--pipeline", "on", "--progress", "thread", "--sync", "signal")
    result = ftbench("compare", *options, *extras, "--algorithm", "slabs,chunks", timeout=200)
    assert result.returncode == 0, result.stderr
    asked = {one["question"] for one in json.loads((tmp_path / "r" / "verdict.json").read_text())}
    assert asked >= {
        "one_sided",
        "one_sided_paper",
        "pipeline",
        "chunks",
        "signal",
        "progress_thread",
    }


def test_compare_gives_two_sided_mpi_chunks_and_sweeps_do_not(tool, tmp_path):
    (tmp_path / "sweep.toml").write_text('class = "S"\nlaunches = 1\n')
    lines = tool("compare", "--class", "S", "--dry-run").stdout.splitlines()
    assert [("ft-mpi" in line) for line in lines if "chunks" in line] == [True]
    swept = tool("sweep", "sweep.toml", "--dry-run").stdout
    assert "pencils" in swept
    assert "chunks" not in swept
