"""The real schedules under SimGrid."""

import pytest
from support.machine_files import FIRST, LAST, WIRE, machine_file
from support.samples import comparison, read, read_csv, write


def test_simulator_refuses_a_million_ranks(ftbench):
    result = ftbench("simulate", "cpu-2020", "--class", "S")
    assert result.returncode == 2
    assert "give --ranks" in result.stderr


@pytest.fixture
def simulate(build, ftbench, tmp_path):
    if not (build.folder / "bin" / "simulated-ft").exists():
        build.missing("simgrid", "simulated-ft was not built")

    def records(*arguments):
        result = ftbench("simulate", machine_file(tmp_path), "--out", "runs", *arguments)
        assert result.returncode == 0, result.stderr
        return read(tmp_path / "runs" / "records.jsonl")

    return records


def test_simulated_link_and_its_records(simulate, tool, tmp_path):
    exchange, slabs = simulate("--class", "B", "--algorithm", "exchange,slabs")
    assert exchange["seconds"][0] == pytest.approx(21 * (FIRST + WIRE + LAST), rel=0.03)
    assert slabs["seconds"][0] == pytest.approx(21 * (WIRE + LAST), rel=0.03)
    assert (slabs["source"], slabs["verification"], slabs["mops"]) == ("simulated", "none", None)
    write(tmp_path / "runs", comparison(), "measured.jsonl")
    assert tool("report", "runs", "--figures", 1).returncode == 0
    rows = [row for row in read_csv(tmp_path / "runs" / "ft.csv") if row["variant"] == "mpi slabs"]
    assert [(row["source"], row["launches"]) for row in rows] == [
        ("measured", "7"),
        ("simulated", "1"),
    ]


@pytest.mark.slow
def test_simulated_pencils_past_the_limit_of_posted_receives(simulate):
    (pencils,) = simulate("--class", "A", "--algorithm", "pencils")
    assert pencils["seconds"][0] == pytest.approx(7 * (WIRE + LAST) / 4, rel=0.03)


def test_simulated_parts_and_aggregation(simulate):
    """Rows for 3 peers cross the one link, or for 2 if a neighbour is stored into."""
    problem = ("--class", "B", "--ranks", 4)
    simulate(*problem, "--algorithm", "partitioned")
    parts, pooled = simulate(
        *problem, "--algorithm", "slabs", "--aggregate", "on", "--node-size", 2
    )
    assert parts["seconds"][0] == pytest.approx(21 * (1.5 * WIRE + LAST / 2), rel=0.03)
    assert pooled["seconds"][0] == pytest.approx(21 * (FIRST / 16 + WIRE + LAST / 2), rel=0.03)


def test_simulated_chunks_pipeline_and_imbalance(simulate):
    simulate("--class", "B", "--algorithm", "chunks", "--planes", 32)
    simulate("--class", "B", "--algorithm", "slabs", "--pipeline", "on")
    found = simulate("--class", "B", "--algorithm", "slabs", "--imbalance", 100)
    expected = [21 * (WIRE + FIRST / 4 + LAST), 21 * WIRE + 2 * LAST, 21 * (WIRE + 2 * LAST)]
    assert [record["seconds"][0] for record in found] == pytest.approx(expected, rel=0.03)


@pytest.mark.slow
def test_platforms_are_bound_by_their_links(simulate):
    options = ("--class", "W", "--ranks", 32, "--algorithm", "exchange", "--platform")
    simulate(*options, "fat-tree")
    simulate(
        "--class",
        "S",
        "--ranks",
        6,
        "--procs",
        "3x2",
        "--algorithm",
        "pencils",
        "--platform",
        "torus",
    )
    tree, grid, torus = simulate(*options, "torus")
    one_link = 7 * 2**23 / 32 * 31 / 32 / 5e8  # a host of the torus has six
    assert one_link < tree["seconds"][0] < 3 * one_link
    assert one_link / 6 < torus["seconds"][0] < tree["seconds"][0]
    assert grid["phases"]["middle_pass"]["mean"] > 0
