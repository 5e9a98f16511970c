"""The generator, references and schedules, with no launcher."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.programs import plan, run
from support.reference import NAS_CHECKSUMS, random_number


def test_schedules_send_every_element_once_without_hot_spots(build):
    result = run([build.folder / "test" / "schedule_test"])
    assert result.returncode == 0, result.stderr


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    first=st.integers(0, 2**44) | st.sampled_from([0, 2**31 - 1, 2**37 - 4]),
    count=st.integers(1, 20),
)
def test_generator_jumps_to_any_element(build, first, count):
    printed = run([build.folder / "test" / "generator_test", first, count]).stdout.split()
    expected = [random_number(2 * first + 1 + i) for i in range(2 * count)]
    assert [float.fromhex(number) for number in printed] == expected


def test_built_in_references_are_those_of_nas(build):
    printed = run([build.folder / "test" / "generator_test"]).stdout.split()
    assert printed == NAS_CHECKSUMS.read_text().split()[1:]


@pytest.mark.parametrize(
    ("problem", "algorithm", "count", "kib"),
    [
        ("--grid=1024x2048x1024", "slabs", 1024, 128),
        ("--grid=1024x2048x1024", "pencils", 8192, 16),
        ("--grid=1024x2048x1024", "exchange", 256, 512),
        ("--class=d", "pencils", 4096, 32),
    ],
)
def test_plan_gives_the_papers_messages(build, problem, algorithm, count, kib):
    record = plan(build, problem, "--ranks", 256, "--algorithm", algorithm)
    assert (record["messages"]["count"], record["messages"]["max_bytes"]) == (count, kib * 1024)
    assert (record["benchmark"], record["ranks"]) == ("plan", 256)


def test_plan_prints_its_steps(build):
    """A plane's 64 rows go 16 to each rank, and two ranks are on another node."""
    words = ("--plan", "--grid", "128x64x32", "--ranks", 4, "--node-size", 2, "--pad", 0)
    printed = build.program("ft-mpi").alone(*words).stdout
    lines = [line.strip() for line in printed.split("rank 0 of 4\n")[1].splitlines()]
    assert lines[:7] == [
        "forward",
        "step 1: dft along x and dft along y, from a box of 128x64x8 in 8 planes",
        "reshape among 4 ranks, as slabs, into landing array 1",
        "24 messages of up to 32 KiB, 16 to other nodes, from 6 send buffers of 32 KiB",
        "256 KiB with no message",
        "step 2: dft along z, from a box of 128x16x32 in 16 planes",
        "backward",
    ]
    assert lines[-3:-1] == ["2 landing arrays of 1 MiB", "192 KiB of send buffers and signals"]


@pytest.mark.parametrize("option", ["--direct", "--aggregate"])
def test_plan_on_one_node_prints_no_messages_for_stores(build, option):
    printed = build.program("ft-mpi").alone("--plan", "--class", "S", "--ranks", 4, option, "on")
    steps = printed.stdout.split("rank 0 of 4")[1]
    assert steps.count("1 MiB with no message") == steps.count("message") == 2


@pytest.mark.parametrize("words", [("--planes", 2), ("--aggregate", "on")])
def test_scratch_sets_no_batch_where_messages_are_blocks(build, words, tmp_path):
    assert plan(build, "--class", "S", "--ranks", 4, "--scratch", tmp_path, *words)["batch"] is None


@pytest.mark.parametrize(("algorithm", "gib"), [("slabs", 4), ("pencils", 4), ("exchange", 5)])
def test_class_c_memory(build, algorithm, gib):
    total = 2 * plan(build, "--class", "C", "--ranks", 2, "--algorithm", algorithm)["memory_bytes"]
    assert gib <= total / 2**30 <= gib + 0.2


def test_class_f_sizes_do_not_overflow(build):
    record = plan(build, "--class", "F", "--ranks", 2, "--algorithm", "exchange")
    assert record["messages"]["max_bytes"] == 2**39
    assert record["memory_bytes"] > 2.5 * 2**40


def test_tuner_finds_what_a_made_up_machine_likes(build):
    result = run([build.folder / "test" / "tuner_test"])
    assert result.returncode == 0, result.stderr
