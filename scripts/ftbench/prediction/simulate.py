"""Runs the real schedules and two-sided transport under SimGrid's SMPI."""

import json
import math
import tempfile
from pathlib import Path

import numpy as np
import numpy.typing as npt

from ftbench.errors import RUNTIME, UserError
from ftbench.prediction.machine import Machine
from ftbench.prediction.model import Method, computing_limits, messaging_seconds
from ftbench.prediction.plans import Question, inverse_steps
from ftbench.problems import grown
from ftbench.processes.process import Command, execute
from ftbench.records.reading import read_record
from ftbench.records.types import FtPlan, FtRecord

MOST_RANKS = 16_384
MANY_IN_FLIGHT, STEPS_IN_A_WINDOW, FINEST = 10_000, 15, 1e-9
PHASES = ("first_pass", "middle_pass", "last_pass", "start", "poll", "wait", "checksum")
# SMPI's defaults describe one old cluster's TCP; these leave only the platform's own figures.
CONFIGURATION = [
    "network/model:CM02",
    "network/crosstraffic:0",
    "network/TCP-gamma:0",
    "smpi/simulate-computation:no",
    # A small send must hold its place in the window, or thousands of flows slow the solver.
    "smpi/send-is-detached-thresh:0",
    "smpi/host-speed:1Gf",
    "smpi/test:0",
    "smpi/wtime:0",
    "smpi/privatization:no",
    "smpi/shared-malloc-blocksize:33554432",  # it aborts on class D with the default
    "smpi/alltoall:pair",
    "smpi/alltoallv:ring",
]


def platform_xml(machine: Machine, platform: str, ranks: int) -> str:
    """One rank a host. The machine's latency is that of a whole path."""
    hosts, bandwidth, hops = ranks, machine.link_bandwidth, 3.0
    if platform == "fat-tree":  # two levels, with full bisection
        width = math.ceil(math.sqrt(ranks))
        leaves = math.ceil(ranks / width)
        hosts, hops, shape = (
            width * leaves,
            4,
            f'topology="FAT_TREE" topo_parameters="2;{width},{leaves};1,{width};1,1"',
        )
    elif platform == "torus":
        sides = [side for side in grown((1, 1, 1), ranks) if side > 1] or [1]
        hops, shape = (
            max(1, sum(sides) / 4),
            f'topology="TORUS" topo_parameters="{",".join(map(str, sides))}"',
        )
    else:  # all traffic crosses one link, and a host's own is as fast as its CPU
        shape = (
            f'bb_bw="{bandwidth}Bps" bb_lat="{machine.latency / hops}s" bb_sharing_policy="SHARED"'
        )
        bandwidth = min(machine.cpu_bandwidth, 1e15)
    return (
        '<?xml version="1.0"?>\n<!DOCTYPE platform SYSTEM '
        '"https://simgrid.org/simgrid.dtd">\n<platform version="4.1">\n'
        f'<cluster id="machine" prefix="n" suffix="" radical="0-{hosts - 1}" speed="1Gf" '
        f'bw="{bandwidth}Bps" lat="{machine.latency / hops}s" '
        f'sharing_policy="SPLITDUPLEX" loopback_bw="{machine.memory_bandwidth / 2}Bps" '
        f'loopback_lat="0s" {shape}/>\n</platform>\n'
    )


def method_of_plan(plan: FtPlan) -> Method:
    options = dict(plan.options)
    return Method(
        plan.planes or None,
        plan.pipeline,
        imbalance=plan.imbalance,
        node_size=int(options.get("node_size", 1)),
        aggregate="aggregate" in options,
    )


def _question(plan: FtPlan) -> Question:
    rows, columns = plan.procs
    return method_of_plan(plan).question(plan.grid, rows, columns, plan.algorithm)


def _settings(machine: Machine, plan: FtPlan, inverses: int) -> str:
    """The delays are the model's: each pass's computing, and the CPU cost of what it sends
    meanwhile."""
    question = _question(plan)
    delays = [
        (
            max(computing_limits(machine, work).values())
            + (plan.algorithm != "exchange")
            * messaging_seconds(machine, work.traffic, plan.algorithm)
        )
        / work.elements
        for work in inverse_steps(question)
    ]
    return (
        f"{question.words} batch={plan.batch} window={plan.window} poll={plan.poll} "
        f"pipeline={'on' if plan.pipeline else 'off'} inverses={inverses} "
        f"imbalance={round(plan.imbalance)} seconds={','.join(map(str, delays))}"
    )


def _resolution(machine: Machine, plan: FtPlan) -> float:
    """Events that are closer than this count as one. SimGrid shares out all links anew after each,
    which takes a second with a million messages in flight."""
    sent = [work.traffic for work in inverse_steps(_question(plan)) if work.traffic]
    in_flight = min([plan.window, *(traffic.messages for traffic in sent)]) if sent else 0
    if (
        plan.algorithm == "exchange"
        or "aggregate" in dict(plan.options)
        or plan.ranks * in_flight < MANY_IN_FLIGHT
    ):
        return FINEST
    # A message may end that much too soon, and the next ones in its buffer add to that.
    one_window = min(traffic.bytes * in_flight / traffic.messages for traffic in sent)
    return max(FINEST, one_window / machine.link_bandwidth / STEPS_IN_A_WINDOW)


def _simulate_inverses(
    program: Path, machine: Machine, platform: str, plan: FtPlan, timeout: float, inverses: int
) -> npt.NDArray[np.float64]:
    """The slowest rank's seconds, then min, mean and max of each phase."""
    ranks = plan.ranks
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "platform.xml").write_text(platform_xml(machine, platform, ranks))
        Path(folder, "hosts").write_text("".join(f"n{rank}\n" for rank in range(ranks)))
        Path(folder, "program").symlink_to(program)  # smpirun splits paths at spaces
        words = [
            "smpirun",
            "-np",
            str(ranks),
            "-platform",
            f"{folder}/platform.xml",
            "-hostfile",
            f"{folder}/hosts",
            "--log=root.thres:error",
        ]
        words += [f"--cfg={setting}" for setting in CONFIGURATION]
        words += [f"--cfg=surf/precision:{_resolution(machine, plan)}"]
        outcome = execute(
            Command(
                [*words, f"{folder}/program", *_settings(machine, plan, inverses).split()],
                {"TMPDIR": folder},
            ),
            timeout,
        )
    lines = [
        line for line in outcome.output.splitlines() if line.startswith("[") and line[1].isdigit()
    ]
    if outcome.status != 0 or not lines:
        cause = (
            "timed out" if outcome.status is None else f"failed: {outcome.errors.strip()[:2000]}"
        )
        raise UserError(f"the simulation of {plan.algorithm} {cause}", RUNTIME)
    seconds, *phases = json.loads(lines[-1])
    return np.concatenate([[seconds], *phases])


def simulate(
    program: Path, machine: Machine, platform: str, plan: FtPlan, timeout: float
) -> FtRecord:
    """`plan` is an FT program's --plan record. One transform is simulated, and stands for them all.
    In a pipeline, all inverses but the first cost what a second one adds."""
    ranks, iterations = plan.ranks, plan.iterations
    first = _simulate_inverses(program, machine, platform, plan, timeout, 1)
    added = first
    if plan.pipeline and iterations > 1:
        added = _simulate_inverses(program, machine, platform, plan, timeout, 2) - first
    totals = np.maximum(0, 2 * first + (iterations - 1) * added)
    seconds, phases = float(totals[0]), np.sort(totals[1:].reshape(-1, 3)).tolist()
    kept = {
        key: value
        for key, value in plan.stored.items()
        if key not in ("launcher_setting", "has_partitioned", "engine", "vector_width", "stream")
    }
    results = {
        "benchmark": "ft",
        "transport": "mpi",
        "network": "default",
        "emulated": False,
        "source": "simulated",
        "verification": "none",
        "platform": platform,
        "machine": machine.as_toml(),
        "checksums": [],
        "mops": None,
        "plan_seconds": None,
        "peak_rss_bytes": None,
        "seconds": [seconds],
        "phases": {
            name: dict(zip(("min", "mean", "max"), spread, strict=True))
            for name, spread in zip(PHASES, phases, strict=True)
        },
        "environment": {"date": f"{plan.date:%FT%TZ}", "version": plan.environment.version}
        | {
            "cpu": f"{machine.name}, {platform} at {machine.link_bandwidth / 1e9:.4g} GB/s",
            "node_cpus": 1,
            "nodes": ranks,
        },
    }
    record = read_record(kept | results)
    assert isinstance(record, FtRecord)
    return record
