"""No side waits for more than it must."""

import json
import re

import pytest
from support.reference import assert_matches_numpy

ONE_SIDED = ["rma", "shmem", "gasnet-smp", "gasnet-udp", "upc-smp", "upc-udp"]
FIRST_TRADE = 7  # after the four rounds of the warm-up and the two of the forward transform


def faulty(build, name):
    return build.program(f"ft-{name}", folder="test")


def longest(trace, rank, phase):
    events = json.loads(trace.read_text())["traceEvents"]
    return max(e["dur"] for e in events if (e["pid"], e["name"]) == (rank, phase)) / 1e6


@pytest.mark.parametrize("name", ONE_SIDED)
def test_round_waits_only_for_its_own_group(build, name, tmp_path):
    """Rank 3 is late in the run's last round, among ranks 1 and 3. Rank 0 meets it only later."""
    env = {"FAULT": "late", "FAULT_ROUND": str(FIRST_TRADE + 1)}
    options = ("--grid", "8x8x8", "--iterations", 1, "--procs", "2x2", "--trace", tmp_path / "t")
    options += ("--sync", "barrier")
    assert faulty(build, name).record(4, *options, env=env)["verification"] == "passed"
    assert longest(tmp_path / "t", 0, "checksum") > longest(tmp_path / "t", 0, "wait")


@pytest.mark.parametrize("name", ONE_SIDED)
def test_groups_stay_right_with_one_rank_far_behind(build, name, tmp_path):
    options = ("--procs", "3x2", "--algorithm", "pencils")
    assert_matches_numpy(
        faulty(build, name), 6, (9, 7, 5), tmp_path, *options, env={"FAULT": "slow"}
    )


@pytest.mark.parametrize(
    ("overlap", "expected"),
    [
        ("on", r"16 writes, 0 deliveries, [1-9]\d* polls"),
        ("off", "0 writes, 16 deliveries, 0 polls"),
    ],
)
def test_overlap_off_moves_nothing_while_computing(build, overlap, expected):
    options = ("--grid", "64x32x32", "--iterations", 1, "--overlap", overlap)
    errors = faulty(build, "rma").launch(2, *options, env={"FAULT": "tell"}).stderr
    assert len(re.findall(f"^{expected}", errors, re.M)) == 4


def test_overlap_off_holds_back_a_rank_whose_rows_a_leader_sends(build, tmp_path):
    """Rank 0 leads for rank 1, which sends nothing itself, and takes 0.2 s for each of 2 chunks."""
    options = ("--grid", "8x12x12", "--iterations", 1, "--aggregate", "on", "--node-size", 2)
    options += ("--overlap", "off", "--trace", tmp_path / "t")
    faulty(build, "mpi").record(3, *options, env={"FAULT": "crawl"})
    events = json.loads((tmp_path / "t").read_text())["traceEvents"]
    spans = [one for one in events if one["pid"] == 1]
    first_pass = [one["ts"] for one in spans if one["name"] == "first_pass"]
    last_pass = next(one["ts"] for one in spans if one["name"] == "last_pass")
    assert max(start for start in first_pass if start < last_pass) - first_pass[0] > 190_000


def test_round_with_more_receives_than_are_posted_at_once(build, tmp_path):
    options = ("--algorithm", "pencils", "--window", 1, "--poll", 0)
    assert_matches_numpy(build.program("ft-mpi"), 3, (2, 150, 150), tmp_path, *options)


def test_round_starts_with_all_its_receives_posted(build):
    options = ("--grid", "4x20x20", "--algorithm", "pencils", "--window", 2)
    errors = faulty(build, "mpi").launch(2, *options, env={"FAULT": "tell"}).stderr
    assert {line for line in errors.splitlines() if "posted" in line} == {"100 receives posted"}
