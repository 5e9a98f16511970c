"""From measurements to a machine file."""

import pytest
from ftbench.prediction.calibrate import LARGE, PROTOCOL_SIZES, SMALL, machine_from
from ftbench.prediction.machine import load_machine
from support.samples import flood_record, ft_record, loaded

ONE = {"depth": 1}


@pytest.mark.parametrize(
    ("limit", "hidden", "expected"),
    [
        (2**21, {20: 60, 22: 15}, (0.8, 0.2, 0)),
        (2**16, {19: 55, 20: 42.5, 22: 33.125}, (1, 0.4, 2**17)),  # 30%, and 128 KiB of each
        (2**16, {19: 50, 20: 55, 22: 60}, (1, 0.8, 0)),
    ],
)
def test_protocol_is_calibrated_from_the_overlap_test(limit, hidden, expected):
    def overlap(operation, size, value):
        return flood_record("mpi", size, value, test="overlap", operation=operation, asked=ONE)

    run = ft_record("mpi", "slabs", 4, profile={"peak_flops": 1e11}, cluster={"nodes": 2})
    run["environment"] |= {"nodes": 2, "ranks_per_node": 1}
    tests = {"flood": ["send"], "latency": ["send"], "memory": ["copy", "stream_copy"]}
    records = [
        flood_record("mpi", size, 8000, test=test, operation=operation)
        for test, operations in tests.items()
        for operation in operations
        for size in (SMALL, LARGE)
    ]
    records += [overlap("eager", size, 100 * (size < limit)) for size in PROTOCOL_SIZES]
    records += [overlap("hidden_busy_target", 2**n, share) for n, share in hidden.items()]
    machine = machine_from(loaded([run, *records]), "mpi", 8 * 10**9)  # the CPU needs a quarter
    assert machine.eager_limit == limit
    assert (machine.progress, machine.rendezvous_progress, machine.rendezvous_head) == expected


def test_slabs_share_is_their_messages_time_over_a_floods():
    """A flood takes 1 s for 4 GB, and the slabs 0.5 s."""
    sent = {"messages": 8 * 10**9}
    run = ft_record("mpi", "slabs", 3.5, profile={"peak_flops": 1e11}, bytes=sent)
    run["environment"]["ranks_per_node"] = 2
    run["phases"] |= {name: {"mean": 0} for name in ("start", "poll")}
    tests = {"flood": ["send"], "latency": ["send"], "memory": ["copy", "stream_copy"]}
    records = [
        flood_record("mpi", size, 8000, test=test, operation=operation)
        for test, operations in tests.items()
        for operation in operations
        for size in (SMALL, LARGE)
    ]
    assert machine_from(loaded([run, *records]), "mpi", None).slab_share == 0.5


def test_failed_calibration_keeps_the_output_it_points_to(ftbench, tmp_path):
    result = ftbench("calibrate", "--out", "machine.toml", "--launcher", "false {ranks} {program}")
    [failures] = tmp_path.glob("calibration-*/failures.jsonl")
    assert result.returncode == 3
    assert not (tmp_path / "machine.toml").exists()
    assert failures.parent.name in result.stderr


@pytest.mark.slow
def test_calibrated_machine_feeds_the_model(ftbench, tmp_path):
    result = ftbench("calibrate", timeout=120)
    assert result.returncode == 0, result.stderr
    machine = load_machine(str(tmp_path / "machine.toml"))
    assert machine.topology == "full"
    assert machine.ranks == 2
    assert machine.first_pass < machine.peak
    assert ftbench("calibrate").returncode == 2
    result = ftbench(
        "model",
        "machine.toml",
        "--class",
        "d",
        "--ranks",
        "64,4096",
        "--year",
        2035,
        "--plot",
        "model.png",
    )
    assert (result.returncode, result.stdout.count("(best)")) == (0, 2)
    assert (tmp_path / "model.png").read_bytes().startswith(b"\x89PNG")


def test_figure_below_the_timers_reach_is_left_out(capsys):
    run = ft_record("mpi", "slabs", 4, profile={"peak_flops": 1e11})
    run["environment"] |= {"nodes": 2, "ranks_per_node": 1}
    tests = {"flood": ["send"], "latency": ["send"], "overlap": ["start", "finish"]}
    records = [
        flood_record("mpi", size, 1, test=test, operation=operation, timer_seconds=3e-8)
        for test, operations in (tests | {"memory": ["copy", "stream_copy"]}).items()
        for operation in operations
        for size in (SMALL, LARGE)
    ]
    text = machine_from(loaded([run, *records]), "mpi", None).as_toml()
    assert "cpu_bandwidth" not in text
    assert 'message_cost = "4 us"' in text
    assert "cpu_bandwidth is left out" in capsys.readouterr().err
