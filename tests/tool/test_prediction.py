"""The model, calibration and the simulator."""

import math
import re
from dataclasses import replace

import pytest
from ftbench.errors import UserError
from ftbench.prediction.calibrate import LARGE, PROTOCOL_SIZES, SMALL, machine_from
from ftbench.prediction.machine import load_machine
from ftbench.prediction.model import Method, best_grid, predict
from ftbench.prediction.paper import equations
from ftbench.prediction.plans import Question, inverse_steps
from ftbench.prediction.what_if import Curve, Study
from support.programs import records_of
from support.samples import comparison, flood_record, ft_record, loaded, read, read_csv, write

MACHINE = """
peak = "10 Gflop/s"
memory_bandwidth = "1000 GB/s"
cache = "1 MiB"
link_bandwidth = "4 Gbit/s"
latency = "0 us"
topology = "shared"
year = 2020
"""
ONE = {"depth": 1}
GRID = (512, 256, 256)
# Class B on 2 ranks, per transform: 17 and 8 levels of 5 flops, and half the array on the link.
FIRST, LAST, WIRE = 5 * 17 * 2**24 / 1e10, 5 * 8 * 2**24 / 1e10, 2**28 / 5e8


def machine_file(tmp_path, text=MACHINE):
    (tmp_path / "machine.toml").write_text(text)
    return str(tmp_path / "machine.toml")


def test_the_papers_exascale_example():
    terms = equations(load_machine("gpu-2020"), 21000**3, 135000)
    assert terms["(5) bisection-bound torus"] == pytest.approx(0.52, abs=0.005)
    assert terms["(2) memory"] == pytest.approx(0.015, abs=0.0005)


def test_each_equation_by_hand(tmp_path):
    text = (
        MACHINE.replace("4 Gbit/s", "16 B/s").replace("1000 GB/s", "32 B/s").replace("0 us", "2 s")
        + 'io_bandwidth = "8 B/s"'
    )
    terms = equations(load_machine(machine_file(tmp_path, text)), 16**3, 64)
    expected = [
        3 * 4 * 5 * 16 * 4 / 1e10,
        3 * 4 * 6.3 * 16 / 2,
        128,
        128,
        512,
        128,
        256,
        3 * 6 * (2 + 64),
    ]
    assert list(terms.values()) == pytest.approx(expected)


def test_overlap_hides_the_first_pass(tmp_path):
    machine = load_machine(machine_file(tmp_path))
    exchange, slabs = (predict(machine, GRID, 20, 1, 2, name) for name in ("exchange", "slabs"))
    assert exchange.seconds == pytest.approx(21 * (FIRST + WIRE + LAST))
    assert slabs.seconds == pytest.approx(21 * (FIRST / 256 + WIRE + LAST))
    assert exchange.bottleneck == "network"
    costly = replace(machine, message_cost=1e-4)
    assert predict(costly, GRID, 20, 1, 2, "pencils").seconds == pytest.approx(
        21 * (FIRST + 128 * 128e-4 + LAST)
    )


def test_variants_beyond_the_paper_by_hand(tmp_path):
    machine = load_machine(machine_file(tmp_path))

    def seconds(algorithm, **method):
        return predict(machine, GRID, 20, 1, 2, algorithm, Method(**method)).seconds

    slabs = 21 * (WIRE + FIRST / 256 + LAST)
    assert seconds("slabs", pipeline=True) == pytest.approx(slabs - 19 * LAST)
    assert seconds("chunks", planes=32) == pytest.approx(21 * (WIRE + FIRST / 4 + LAST))
    assert seconds("chunks", planes=128) == pytest.approx(seconds("exchange"))
    assert seconds("exchange", imbalance=10) == pytest.approx(21 * (WIRE + 1.1 * (FIRST + LAST)))
    machine = replace(machine, link_bandwidth=1e12, cpu_bandwidth=2**27 / 0.1)
    assert seconds("slabs") - seconds("slabs", thread=True) == pytest.approx(21 * 0.1)
    machine = replace(machine, latency=1e-3, cpu_bandwidth=math.inf)
    barrier, signals = (
        predict(machine, GRID, 20, 1, 64, "slabs", Method(signals=on)).seconds
        for on in (False, True)
    )
    assert barrier - signals == pytest.approx(21 * 5e-3)


def test_stalled_progress_and_rendezvous_by_hand(tmp_path):
    """On 2 ranks, slabs are 1 MiB, and a poll comes once for each window of 4."""

    def seconds(lines, algorithm="slabs"):
        machine = load_machine(machine_file(tmp_path, MACHINE + lines))
        return predict(machine, GRID, 0, 1, 2, algorithm).seconds

    cover = FIRST * 255 / 256
    assert seconds('eager_limit = "2 MiB"') == pytest.approx(FIRST + WIRE + LAST - cover)
    assert seconds('progress = "60%"') == pytest.approx(FIRST + WIRE + LAST - 0.8 * cover)
    assert seconds('eager_limit = "1 MiB"') == pytest.approx(seconds("", "exchange"))
    assert seconds('eager_limit = "4 KiB"\nrendezvous_progress = "100 %"') == seconds("")


def test_handshakes_bound_a_window_of_small_messages(tmp_path):
    machine = replace(load_machine(machine_file(tmp_path)), latency=0.1, rendezvous_progress=1)
    waiting = predict(replace(machine, eager_limit=4096), GRID, 0, 1, 2, "pencils").seconds
    assert waiting == pytest.approx(64 * 3 * 0.1 + 0.1 + FIRST / 256 + LAST)


def test_protocol_is_calibrated_from_the_overlap_test():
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
    records += [overlap("eager", size, 100 * (size < 2**21)) for size in PROTOCOL_SIZES]
    records += [overlap("hidden_busy_target", 2**n, share) for n, share in ((20, 60), (22, 15))]
    machine = machine_from(loaded([run, *records]), "mpi", 8 * 10**9)  # the CPU needs a quarter
    assert (machine.eager_limit, machine.progress, machine.rendezvous_progress) == (2**21, 0.8, 0.2)


def test_two_machines_side_by_side(tool, tmp_path):
    """Both have one file of one-sided costs, and the second has twice the link."""
    text = MACHINE + 'eager_limit = "64 KiB"\n'
    (tmp_path / "a.toml").write_text(text)
    (tmp_path / "b.toml").write_text(text.replace("4 Gbit", "8 Gbit"))
    (tmp_path / "upc.toml").write_text(MACHINE + 'transport = "upc-ibv"')
    result = tool("model", "a.toml", "b.toml", "--one-sided", "upc.toml", "--iterations", 9)
    row = re.search(r"slabs(.*)", result.stdout)[1]
    expected = [10 * (first + WIRE / link + LAST) for link in (1, 2) for first in (FIRST, 0)]
    assert list(map(float, re.findall(r"([\d.]+) s", row))) == pytest.approx(expected, rel=0.005)
    (tmp_path / "upc.toml").write_text(
        MACHINE.replace("4 Gbit", "90 Gbit") + 'transport = "rma"\nnodes = 1'
    )
    other = tool("model", "a.toml", "b.toml", "--one-sided", "upc.toml", "--iterations", 9)
    assert other.stdout == result.stdout  # the wire is the machine's
    assert "another kind of network" in other.stderr
    assert "give it as --one-sided" in tool("model", "a.toml", "upc.toml").stderr


@pytest.mark.parametrize(
    ("lines", "warning"),
    [
        ("nodes = 1", "is only shared memory"),
        ('small_messages = { 512 = "1 us" }', "may be only shared memory"),
        ("nodes = 2\nprivate = true", "own sockets"),
        ("nodes = 2", ""),
    ],
)
def test_stand_in_for_a_network_is_named(tool, tmp_path, lines, warning):
    file = machine_file(tmp_path, MACHINE.replace('"shared"', '"full"') + lines)
    said = tool("model", file, "--ranks", 16).stderr
    assert warning in said
    assert bool(said) == bool(warning)
    assert not tool("model", file, "--ranks", 2).stderr


@pytest.mark.parametrize(
    ("gains", "said"),
    [
        ([1, 1.097, 1], "gains 1.10x or more only at 4. It is largest at 4, with 1.10x."),
        (
            [1, 1.094, 1],
            "gains less than 1.10x in all of this range. It is largest at 4",
        ),
    ],
)
def test_range_of_a_gain_is_true_as_read(gains, said):
    assert said in Curve("rate", [2, 4, 8], {"Overlap": gains}, 2, "").worthwhile("Overlap")


def test_more_ranks_than_planes_need_a_process_grid(tmp_path):
    machine = replace(load_machine(machine_file(tmp_path)), topology="full")
    assert best_grid(machine, GRID, 20, 256, "slabs").rows == 1
    assert best_grid(machine, GRID, 20, 4096, "slabs").rows > 1


def test_projection_follows_the_papers_table():
    then, later = load_machine("gpu-2020"), load_machine("gpu-2020").projected(2030)
    assert (later.peak / then.peak, later.link_bandwidth / then.link_bandwidth) == pytest.approx(
        (59.0, 21.8), rel=0.005
    )


@pytest.mark.parametrize("algorithm", ["slabs", "pencils", "chunks"])
@pytest.mark.parametrize(("rows", "columns"), [(2, 3), (3, 1)])
def test_model_has_the_programs_process_grid(build, algorithm, rows, columns):
    """The last rank tells what it sends. With even shares, that is what every rank does."""
    options = ("--grid", "12x18x24", "--procs", f"{rows}x{columns}", "--algorithm", algorithm)
    result = build.program("ft-rma", folder="test").launch(
        rows * columns, *options, "--iterations", 1, "--json", "-", env={"FAULT": "tell"}
    )
    (record,) = records_of(result)
    sent = [
        work.traffic for work in inverse_steps(Question((12, 18, 24), rows, columns, algorithm))[:2]
    ]
    writes = [int(count) for count in re.findall(r"(\d+) writes", result.stderr)]
    assert writes[-2:] == [traffic.messages for traffic in sent]
    assert record["bytes"]["messages"] == 2 * rows * columns * sum(t.bytes for t in sent)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('cache = "1 MiB"', "", "'cache' is missing"),
        ('"0 us"', '"-1 us"', "'latency' must be positive"),
        ('"1 MiB"', "1048576", "'cache' has no unit"),
        ('"1 MiB"', '"1,5 MiB"', "'cache' takes a number"),
        ("Gbit/s", "gb/s", "'link_bandwidth' has the unknown or ambiguous"),
        ("10 Gflop/s", "10 GB/s", "'peak' has the unknown"),
        ("10 Gflop/s", "0 Gflop/s", "'peak' must be"),
        ("year = 2020", 'progress = "120%"', "from 0% to 100%"),
        ("latency", "latancy", "did you mean 'latency'"),
    ],
)
def test_bad_machine_file(tmp_path, old, new, cause):
    with pytest.raises(UserError, match=cause):
        load_machine(machine_file(tmp_path, MACHINE.replace(old, new)))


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


def test_what_if_names_the_range_in_which_overlap_pays(tool, tmp_path):
    """At 1.1x: (wire + first + last) / (wire + last), and then / (first + last)."""
    result = tool("model", machine_file(tmp_path), "--plot-what-if", "what-if.pdf")
    low, high = map(
        float, re.search(r"gains 1.10x or more from (\S+) Gbit/s to (\S+) ", result.stdout).groups()
    )
    assert low == pytest.approx(4 * WIRE / (10 * FIRST - LAST), rel=0.1)
    assert high == pytest.approx(4 * WIRE / (0.1 * (FIRST + LAST)), rel=0.1)
    assert result.stdout.count("Modelled, not measured") == 3
    assert (tmp_path / "what-if.pdf").read_bytes().startswith(b"%PDF")


def test_one_sided_gains_only_as_the_card_takes_over(tmp_path):
    machine = load_machine(machine_file(tmp_path, MACHINE + 'message_cost = "100 ms"'))
    study = Study(machine, machine, GRID, 2)
    assert study.gains(1e15, 0)[1] == 1
    assert study.gains(1e15, 1)[1] == pytest.approx((FIRST + LAST + 0.1) / (FIRST + LAST + 0.05))


def test_simulator_refuses_a_million_ranks(ftbench):
    result = ftbench("simulate", "cpu-2020", "--class", "S")
    assert result.returncode == 2
    assert "give --ranks" in result.stderr


def test_model_reports_its_errors(tool, tmp_path):
    records = [record | {"link": {"rate": 4e9}} for record in comparison()]
    output = tool(
        "model", machine_file(tmp_path), "--check", write(tmp_path / "runs", records)
    ).stdout
    assert f"{21 * (FIRST + WIRE + LAST) / 8 - 1:+.0%}" in output
    across = machine_file(tmp_path, MACHINE + "nodes = 2")
    assert "kind of network" in tool("model", across, "--check", "runs").stderr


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


def test_small_messages_follow_the_measured_curve(tmp_path):
    curve = 'small_messages = { 4096 = "5 us", 512 = "1 us" }\n'
    machine = load_machine(machine_file(tmp_path, MACHINE + curve))
    costs = [machine.cost_of_message(size) for size in (16, 2304, 4096)]
    assert costs == pytest.approx([1e-6, 1e-6 + 1792 / machine.cpu_bandwidth, 5e-6])
    again = load_machine(machine_file(tmp_path, machine.as_toml()))
    assert again.small_messages == machine.small_messages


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


@pytest.mark.slow
def test_report_draws_the_timeline(ftbench, tmp_path):
    options = (
        "--class",
        "S",
        "--transport",
        "mpi",
        "--launches",
        1,
        "--no-micro",
        "--trace",
        "--tune",
        1,
    )
    assert ftbench("compare", *options, "--out", "runs", timeout=120).returncode == 0
    assert len(list(tmp_path.glob("runs/figures/*timeline-mpi.png"))) == 1
    assert sum(record["tuned"] for record in read(tmp_path / "runs" / "records.jsonl")) == 1


def test_an_ascii_locale_escapes_what_it_cannot_print(ftbench, tmp_path):
    file = machine_file(tmp_path, MACHINE + 'name = "Caf\\u00e9"')
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = ftbench("model", file, "--class", "B", "--ranks", 2, env=ascii_only)
    assert result.returncode == 0, result.stderr
    assert "on Caf\\xe9." in result.stdout
