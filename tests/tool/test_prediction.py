"""The model, and its machine files."""

import math
import re
from dataclasses import replace

import pytest
from ftbench.errors import UserError
from ftbench.prediction.machine import load_machine
from ftbench.prediction.model import Method, best_grid, predict
from ftbench.prediction.paper import equations
from ftbench.prediction.plans import Question, inverse_steps
from ftbench.prediction.what_if import Curve, Study
from support.machine_files import FIRST, GRID, LAST, MACHINE, WIRE, machine_file
from support.programs import records_of
from support.samples import comparison, read, write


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
    for head, hidden in (("0 B", 0), ("16 KiB", WIRE / 64), ("2 MiB", cover)):
        waiting = f'eager_limit = "1 MiB"\nrendezvous_head = "{head}"'
        assert seconds(waiting) == pytest.approx(FIRST + WIRE + LAST - hidden)
        assert seconds(waiting, "exchange") == seconds("", "exchange")


def test_only_slabs_are_sent_from_the_cache(tmp_path):
    """A rank sends half of what the link carries."""

    def cpu(share, algorithm):
        lines = f'cpu_bandwidth = "2 Gbit/s"\nslab_share = "{share}%"'
        machine = load_machine(machine_file(tmp_path, MACHINE + lines))
        return predict(machine, GRID, 0, 1, 2, algorithm).parts["messaging CPU"]

    assert cpu(100, "slabs") == pytest.approx(WIRE)
    assert cpu(25, "slabs") == pytest.approx(WIRE / 4)
    assert cpu(25, "exchange") == pytest.approx(WIRE)


def test_ranks_without_a_share_are_named(tool):
    def said(ranks):
        return tool("model", "cpu-2020", "--grid", "8x8x8", "--ranks", ranks).stdout

    assert ("some idle" in said(8), "some idle" in said(128)) == (False, True)
    assert "the tool has cpu-2020 and gpu-2020" in tool("model", "cpu2020").stderr


def test_handshakes_bound_a_window_of_small_messages(tmp_path):
    machine = replace(load_machine(machine_file(tmp_path)), latency=0.1, rendezvous_progress=1)
    waiting = predict(replace(machine, eager_limit=4096), GRID, 0, 1, 2, "pencils").seconds
    assert waiting == pytest.approx(64 * 3 * 0.1 + 0.1 + FIRST / 256 + LAST)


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


def test_model_reports_its_errors(tool, tmp_path):
    records = [record | {"link": {"rate": 4e9}} for record in comparison()]
    output = tool(
        "model", machine_file(tmp_path), "--check", write(tmp_path / "runs", records)
    ).stdout
    assert f"{21 * (FIRST + WIRE + LAST) / 8 - 1:+.0%}" in output
    across = machine_file(tmp_path, MACHINE + "nodes = 2")
    assert "kind of network" in tool("model", across, "--check", "runs").stderr


def test_small_messages_follow_the_measured_curve(tmp_path):
    curve = 'small_messages = { 4096 = "5 us", 512 = "1 us" }\n'
    machine = load_machine(machine_file(tmp_path, MACHINE + curve))
    costs = [machine.cost_of_message(size, "pencils") for size in (16, 2304, 4096)]
    assert costs == pytest.approx([1e-6, 1e-6 + 1792 / machine.cpu_bandwidth, 5e-6])
    again = load_machine(machine_file(tmp_path, machine.as_toml()))
    assert again.small_messages == machine.small_messages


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
