"""Aggregation, and MPI's partitioned messages."""

import json

import numpy as np
import pytest
from support.library_cases import assert_cases_match_numpy, checker
from support.machine import by_hand
from support.programs import TRANSPORTS, plan, records_of, slow
from support.reference import assert_matches_numpy, checksums_of, nas_checksums
from support.samples import ON_RDMA, comparison, launches
from support.verdicts import pairs_of, statuses

CLASS_D = ("--class", "D", "--ranks", 4096, "--node-size", 128)
METHODS = [
    "slabs",
    "pencils --pipeline on --sync signal",
    "exchange --procs 2x3",
    "slabs --procs 3x2 --window 1 --poll 0",
    "slabs --overlap off",
    "chunks --planes 5 --procs 3x2",
]


@pytest.mark.parametrize(("algorithm", "separate"), [("slabs", 992), ("pencils", 992 * 16)])
def test_class_d_sends_a_sixteenth_of_the_messages_for_one_more_array(build, algorithm, separate):
    """Without, each of a rank's 16 planes goes to 62 ranks on other nodes."""
    off, on = (
        plan(build, *CLASS_D, "--algorithm", algorithm, "--aggregate", word)
        for word in ("off", "on")
    )
    assert off["messages"]["between_nodes"] == separate >= 16 * on["messages"]["between_nodes"] > 0
    assert on["segment_bytes"] - off["segment_bytes"] <= 16 * 2**31 // 4096
    assert on["procs"] == [32, 128]


def test_plan_without_a_node_size_does_not_guess(build):
    assert plan(build, "--class", "D", "--ranks", 4096)["messages"]["between_nodes"] is None


@pytest.mark.parametrize(
    ("name", "method"),
    [
        (name, method) if name == "mpi" or i % len(METHODS) == j else slow(name, method)
        for i, name in enumerate(TRANSPORTS)
        for j, method in enumerate(METHODS)
    ],
)
def test_aggregation_on_uneven_nodes(build, name, method, tmp_path):
    options = ("--aggregate", "on", "--node-size", 4, "--algorithm", *method.split())
    record = assert_matches_numpy(build.program(f"ft-{name}"), 6, (70, 13, 27), tmp_path, *options)
    assert record["aggregate"] is True
    assert record["direct"] is False
    assert min(record["bytes"].values()) > 0
    assert 0 < record["messages"]["between_nodes"] <= 6


@pytest.mark.parametrize("name", ["mpi", "rma"])
def test_leaders_wait_for_a_slow_neighbour(build, name, tmp_path):
    words = "aggregate=on,node_size=2,check=off"
    others = ("procs=2x2", "+batch,pipeline=on", "overlap=off", "planes=1,order=natural")
    cases = [((16, 12, 12), f"{words},{more}") for more in others]
    assert_cases_match_numpy(checker(build, name), 4, cases, tmp_path, env={"FAULT": "slow"})


def test_plans_that_choose_aggregation_for_themselves(build, tmp_path):
    choices = ["", ",type=real,order=natural", ",algorithm=auto,tune_seconds=1"]
    cases = [((16, 12, 12), f"node_size=2{more}") for more in choices]
    assert_cases_match_numpy(checker(build, "mpi"), 4, cases, tmp_path)


@pytest.mark.slow
def test_every_transport_gets_the_process_grid_that_fits_the_nodes(build, on_cluster, tmp_path):
    """GASNet's program hands the library its memory. The squarest grid would be 2x4."""
    build.program("ft-gasnet-udp")
    (tmp_path / "sweep.toml").write_text(
        'grid = "96x4x4"\ncluster = 4\nranks = 8\ntransport = ["mpi", "gasnet-udp"]\n'
        'algorithm = "slabs"\naggregate = true\nlaunches = 1'
    )
    assert on_cluster("sweep", "sweep.toml", "--out", "out").returncode == 0
    lines = (tmp_path / "out/records.jsonl").read_text().splitlines()
    assert [json.loads(line)["procs"] for line in lines] == [[4, 2]] * 2


@pytest.mark.slow
def test_ranks_that_are_placed_round_robin(build):
    launcher = ["mpirun", "--host", "node1:3,node2:3", "--map-by", "node", "--oversubscribe"]
    options = ["--class", "S", "--aggregate", "on", "--json", "-"]
    result = by_hand(build, *launcher, "-np", 5, build.program("ft-mpi").path, *options)
    (record,) = records_of(result)
    np.testing.assert_allclose(checksums_of(record), nas_checksums("S"), rtol=1e-12)
    assert record["bytes"]["messages"] == record["bytes_between_nodes"]
    assert record["messages"]["between_nodes"] == 4  # of 3 targets, 2 for a leader, in 2 chunks


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--aggregate on --batch 3", "--batch"),
        ("--algorithm partitioned --overlap off", "exchange"),
        ("--algorithm partitioned --planes 2", "chunks"),
    ],
)
def test_clashing_options(build, words, cause):
    result = build.program("ft-mpi").alone("--plan", *words.split())
    assert result.returncode == 2
    assert cause in result.stderr


@pytest.mark.parametrize("name", ["mpi", "rma"])
def test_partitioned_runs_or_is_refused_as_the_plan_says(build, name):
    program = build.program(f"ft-{name}")
    (planned,) = records_of(program.alone("--plan", "--json", "-"))
    result = program.launch(2, "--class", "S", "--algorithm", "partitioned")
    assert (result.returncode == 0) == planned["has_partitioned"]
    assert planned["has_partitioned"] or "MPI_Psend_init" in result.stderr


@pytest.mark.parametrize(
    ("ranks", "grid", "options"),
    [
        (2, (67, 13, 5), ""),
        (2, (40, 70, 1), "--pipeline on"),
        slow(4, (96, 10, 3), "--procs 2x2 --progress thread"),
        (3, (67, 13, 11), "--aggregate on --node-size 2"),
        slow(3, (9, 2, 31), "--direct on --node-size 2"),
        slow(6, (70, 13, 27), "--aggregate on --node-size 4 --procs 3x2 --pipeline on"),
    ],
)
def test_partitioned_on_mpich(build, ranks, grid, options, tmp_path):
    words = ("--algorithm", "partitioned", *options.split())
    record = assert_matches_numpy(build.program("ft-mpi", "mpich"), ranks, grid, tmp_path, *words)
    assert record["parts_leave_early"] is False


def test_each_side_may_use_them_but_the_papers_claims_may_not():
    sent = {"bytes_between_nodes": 1e9, "bytes": {"messages": 1e9, "direct": 1e9}}
    newer = launches("mpi", "partitioned", 3.5) + launches(
        "upc", "slabs", 3.1, aggregate=True, **sent
    )
    records = [one | ON_RDMA for one in comparison() + newer]
    found = pairs_of(records)
    assert found["one_sided"] == ("upc-smp slabs aggregated", "mpi partitioned")
    assert found["aggregation"] == ("upc-smp slabs aggregated", "upc-smp pencils")
    assert found["partitioned"] == ("mpi partitioned", "mpi slabs")
    assert "aggregated" not in json.dumps([found["overlap"], found["one_sided_paper"]])
    assert statuses(records) == statuses([one | ON_RDMA for one in comparison()])


@pytest.mark.parametrize("option", ["direct", "aggregate"])
def test_stores_within_one_node_are_not_two_sided(option):
    stores = {option: True, "bytes_between_nodes": 0, "bytes": {"messages": 0, "direct": 1e9}}
    found = pairs_of(comparison() + launches("mpi", "pencils", 3.01, **stores))
    assert found["one_sided"][1] == "mpi slabs"
    assert "direct" in found["direct"][0]


@pytest.mark.parametrize("flavour", [None, "mpich"])
def test_first_round_grows_no_longer(build, tool, flavour):
    def commands(*where):
        programs = ["--bin", build.program("ft-mpi", flavour).path.parent, "--transport", "mpi,rma"]
        result = tool("compare", "--class", "S", "--no-micro", "--dry-run", *programs, *where)
        assert result.returncode == 0, result.stderr
        return result.stdout

    one_node = commands("--ranks", 4)
    full = commands("--ranks", 4, "--nodes", 2, "--launcher", "srun")
    # Three algorithms and two controls each; then chunks for MPI, and three direct ones each.
    assert len(one_node.splitlines()) == len(full.splitlines()) == 5 + 1 + 5 + 2 * 3
    assert (one_node.count("--aggregate on"), full.count("--aggregate on")) == (0, 2)
    assert flavour is None or one_node.count("partitioned") == full.count("partitioned") == 1
