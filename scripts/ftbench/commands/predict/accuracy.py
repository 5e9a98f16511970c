"""The model's errors against measured records."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

from ftbench.errors import UserError
from ftbench.prediction import gains
from ftbench.prediction.machine import Machine
from ftbench.prediction.model import predict
from ftbench.problems import ALGORITHMS
from ftbench.records import files
from ftbench.report.terminal import print_table
from ftbench.series.groups import Groups, group
from ftbench.series.labels import plain_label
from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series
from ftbench.units import time_text
from ftbench.wording import clean

KINDS = [*ALGORITHMS, "chunks", "partitioned"]


def _measured(machine: Machine, groups: Groups) -> Iterator[tuple[Scenario, str, Series]]:
    """The best run of each kind by the machine's transport, on its kind of network."""
    for s, members in groups.items():
        usual = (
            s.source == "measured"
            and s.precision == "double"
            and bool(s.device) == math.isfinite(machine.io_bandwidth)
            and s.threads == 1
            and not (s.oversubscribed or s.loopback)
        )
        rate = machine.private_link if s.private else machine.shaped_link
        alike = s.private == machine.private and math.isclose(s.link, rate, rel_tol=1e-3)
        alike &= not machine.nodes or (s.nodes > 1) == (machine.nodes > 1)
        if usual and s.grid and alike:
            kinds: dict[str, Series] = {}
            for series in members:
                v = series.variant
                if (
                    v._replace(pipeline=False).is_plain
                    and v.algorithm in KINDS
                    and machine.transport in (v.transport, v.program)
                ):
                    name = plain_label(v._replace(configuration="")).partition(" ")[2]
                    kinds.setdefault(name + " by signals" * (v.option("sync") == "signal"), series)
            for name in sorted(kinds, key=lambda name: (KINDS.index(name.split()[0]), name)):
                yield s, name, kinds[name]


def _times(machine: Machine, groups: Groups) -> dict[tuple[Scenario, str], tuple[float, float]]:
    """Measured, and modelled."""
    found = {}
    for scenario, algorithm, series in _measured(machine, groups):
        rows, columns = series.run.procs or (1, scenario.ranks)
        problem = scenario.grid, scenario.iterations, rows, columns
        sent_as = "exchange" if series.run.parts_held_back else series.variant.algorithm
        modelled = predict(machine, *problem, sent_as, gains.method_of(scenario, series))
        found[scenario, algorithm] = series.time.median, modelled.seconds
    if not found:
        raise UserError(
            f"the records have no plain runs of {clean(machine.transport)} on this machine's "
            "kind of network, with one thread and a core for each rank"
        )
    return found


def _print(
    title: str, found: dict[tuple[Scenario, str], tuple[float, float]], text: Callable[[float], str]
) -> None:
    print_table(
        title,
        ["Scenario", "Algorithm", "Measured", "Modelled", "Error"],
        [
            [
                scenario.title,
                name,
                text(measured),
                text(modelled),
                f"{modelled / measured - 1:+.0%}",
            ]
            for (scenario, name), (measured, modelled) in found.items()
        ],
    )


def print_errors(machines: list[Machine], paths: list[Path]) -> None:
    """Of one machine; or of its two sides, and then of their ratio too."""
    groups, _ = group(files.load(paths))
    found = [_times(machine, groups) for machine in machines]
    names = [clean(machine.transport) for machine in machines]
    for name, times in zip(names, found, strict=True):
        _print(f"Modelled against measured, for {name}", times, time_text)
    for one_sided in found[1:]:
        ratios = {
            key: (measured / one_sided[key][0], modelled / one_sided[key][1])
            for key, (measured, modelled) in found[0].items()
            if key in one_sided
        }
        _print(f"The speed of {names[1]} over that of {names[0]}", ratios, "{:.2f}x".format)
