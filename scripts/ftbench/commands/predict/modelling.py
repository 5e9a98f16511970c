"""The command model."""

import math
from argparse import Namespace
from pathlib import Path

from ftbench.commands.predict.accuracy import print_errors
from ftbench.commands.predict.problem import problem_of
from ftbench.errors import UserError, warn
from ftbench.prediction import gains, paper, what_if
from ftbench.prediction.machine import Machine, load_machine
from ftbench.prediction.model import Method, Prediction, best_grid
from ftbench.prediction.sides import Sides, side_rows, sides_of
from ftbench.problems import ALGORITHMS, Grid, grid_text
from ftbench.report.terminal import print_lines, print_table
from ftbench.units import time_text
from ftbench.wording import capitalised, clean, counted

MOST_MACHINES = 2


def _machines(arguments: Namespace) -> list[Sides]:
    def load(name: str) -> Machine:
        machine = load_machine(name)
        return machine.projected(arguments.year) if arguments.year else machine

    names, others = arguments.machine, arguments.one_sided or []
    if len(names) > MOST_MACHINES or len(others) > len(names):
        raise UserError("model takes one machine or two, and at most one --one-sided for each")
    if names[1:] and (arguments.check or arguments.plot or arguments.plot_what_if):
        raise UserError("--check, --plot and --plot-what-if take one machine")
    machines, costs = list(map(load, names)), list(map(load, others))
    for name, machine in zip(others, costs, strict=True):
        if not machine.is_one_sided:
            raise UserError(
                f"{name} was calibrated with {clean(machine.transport)}; --one-sided takes a file "
                "from 'calibrate --transport' with a one-sided transport"
            )
    for name, machine in zip(names, machines, strict=True):
        if machine.is_one_sided and (names[1:] or others):
            raise UserError(
                f"{name} was calibrated with {clean(machine.transport)}; give it as --one-sided, "
                "beside a file that was calibrated with mpi"
            )
    for name, puts, machine in zip(others, costs, machines, strict=False):
        if puts.network != machine.network:
            warn(
                f"{clean(name)} was calibrated on another kind of network than its machine, so a "
                "difference in the costs of messages may be the networks', and not that of puts"
            )
    if not costs:
        return [sides_of(machine, None, machine) for machine in machines]
    own = [min(number, len(costs) - 1) for number in range(len(machines))]
    return [sides_of(one, costs[n], machines[n]) for one, n in zip(machines, own, strict=True)]


def _warn_of_stand_ins(name: str, machine: Machine, ranks: int) -> None:
    """Files from before 0.5 do not say on how many nodes they were calibrated."""
    if ranks <= machine.ranks:
        return
    if machine.private or machine.shaped_link:
        what = "was calibrated over one machine's own sockets"
    elif machine.nodes == 1:
        what = "was calibrated on one node, so its link is only shared memory"
    elif machine.small_messages and not machine.nodes:
        what = "has no 'nodes', so its link may be only shared memory"
    else:
        return
    warn(
        f"{clean(name)} {what}, which stands for the network of {ranks:,} ranks here. Calibrate "
        "across real nodes; or write your network's figures, topology and 'nodes' into the file"
        + ", and take out 'private'"
        * machine.private
    )


def _print_algorithms(title: str, grid: Grid, predictions: dict[int, list[Prediction]]) -> None:
    rows = [
        [
            str(ranks),
            one.algorithm + " (best)" * (one is found[0]),
            f"{one.rows}x{one.columns}"
            + ", some idle" * (one.rows > min(grid[:2]) or one.columns > min(grid[1:])),
            time_text(one.seconds),
            one.bottleneck,
        ]
        for ranks, found in predictions.items()
        for one in found
    ]
    print_table(title, ["Ranks", "Algorithm", "Process grid", "Time", "Bottleneck"], rows)


def _print_sides(arguments: Namespace, title: str, rows: list[list[str]]) -> None:
    names = [clean(name) for name in arguments.machine]
    marks = ["A: ", "B: "] if names[1:] else [""]
    headings = [mark + side for mark in marks for side in ("two-sided", "one-sided", "gain")]
    legend = f"\nA is {names[0]}, and B is {names[-1]}" * bool(names[1:])
    print_table(title + legend, ["Ranks", "Algorithm", *map(capitalised, headings)], rows)
    if not arguments.one_sided:
        print_lines(
            [
                "With no --one-sided, a put costs the CPU what a message does, and only needs no "
                "rendezvous. A file from 'calibrate --transport' gives its measured costs."
            ]
        )


def _print_what_if(study: what_if.Study, plot: Path | None) -> None:
    curves = what_if.curves(study)
    title = f"Modelled, not measured: {grid_text(study.grid)} on {study.ranks} ranks"
    for curve in curves:
        print_table(f"What if. {title}", [capitalised(curve.axis), *curve.gains], curve.rows())
        print_lines(curve.worthwhile(name) for name in curve.gains if name.startswith("Overlap"))
    if plot:
        from ftbench.commands.predict.charts import save_what_if_chart

        save_what_if_chart(title, curves, plot)


def _print_equations(machine: Machine, grid: Grid, counts: list[int]) -> None:
    terms = [paper.equations(machine, math.prod(grid), ranks) for ranks in counts]
    print_table(
        "For comparison: one transform by the equations of Czechowski et al.",
        ["Term", *(f"{ranks} ranks" for ranks in counts)],
        [[name, *(time_text(term[name]) for term in terms)] for name in terms[0]],
    )
    print_lines(
        [
            "The times above are no sums of these terms. Those describe another program, with two "
            f"reshapes, and three passes that each move the array {paper.CACHE_CONSTANT} times or "
            "more. Each of our passes reads it once and writes it once."
        ]
    )


def model(arguments: Namespace) -> int:
    machines = _machines(arguments)
    machine = machines[0].two_sided
    if arguments.check:
        print_errors(list(machines[0]) if arguments.one_sided else [machine], arguments.check)
        return 0
    grid, iterations = problem_of(arguments)
    counts = sorted(set(arguments.ranks or [machine.ranks]))
    has_messages = counts[-1] > 1 and math.prod(grid[1:]) > 1
    if arguments.plot_what_if and not has_messages:
        raise UserError("--plot-what-if needs messages: give --ranks 2 or more, and a 3D grid")
    for name, sides in zip(arguments.machine, machines, strict=True):
        _warn_of_stand_ins(name, sides.two_sided, counts[-1])
    method = Method(
        planes=arguments.planes, imbalance=arguments.imbalance, node_size=arguments.node_size or 1
    )
    slow = f", one rank {method.imbalance}% slower" * bool(method.imbalance)
    whole = f"The whole benchmark, {counted(iterations, 'iteration')}{slow}"
    rows = [row for ranks in counts for row in side_rows(machines, grid, iterations, ranks, method)]
    if machines[1:]:
        _print_sides(arguments, f"Modelled: {grid_text(grid)}. {whole}", rows)
        return 0
    title = f"Modelled: {grid_text(grid)} on {clean(machine.name)}"
    predictions = {
        ranks: sorted(
            (best_grid(machine, grid, iterations, ranks, name, method) for name in ALGORITHMS),
            key=lambda one: one.seconds,
        )
        for ranks in counts
    }
    _print_algorithms(f"{title}. {whole}", grid, predictions)
    if arguments.plot:
        from ftbench.commands.predict.charts import save_model_chart

        save_model_chart(title, predictions, arguments.plot)
    if has_messages:
        if not machine.is_one_sided:
            _print_sides(arguments, "Two-sided against one-sided. Modelled", rows)
        print_table(
            f"Beyond the three algorithms of Bell et al. Modelled, on {counts[-1]} ranks{slow}",
            gains.HEADINGS,
            gains.gain_rows(machine, grid, iterations, counts[-1], method),
        )
        _print_what_if(what_if.Study(*machines[0], grid, counts[-1]), arguments.plot_what_if)
    _print_equations(machine, grid, counts)
    return 0
