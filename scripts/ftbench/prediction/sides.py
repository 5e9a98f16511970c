"""A machine with two-sided messages, and the same one with one-sided ones."""

import math
from dataclasses import replace
from typing import NamedTuple

from ftbench.prediction.machine import Machine
from ftbench.prediction.model import Method, best_grid
from ftbench.problems import ALGORITHMS, Grid
from ftbench.units import time_text


class Sides(NamedTuple):
    two_sided: Machine
    one_sided: Machine


def sides_of(machine: Machine, costs: Machine | None, reference: Machine) -> Sides:
    """`costs` is `reference`, calibrated with a one-sided transport. Where `machine` has another
    link or latency than that, the one-sided ones change by the same factor. With no `costs`, a put
    is a message that needs no rendezvous."""
    if not costs:
        return Sides(machine, replace(machine, eager_limit=math.inf))
    later = machine.latency / reference.latency if reference.latency else 1
    one_sided = replace(
        machine,
        transport=costs.transport,
        link_bandwidth=costs.link_bandwidth * machine.link_bandwidth / reference.link_bandwidth,
        latency=costs.latency * later,
        message_cost=costs.message_cost,
        cpu_bandwidth=costs.cpu_bandwidth,
        small_messages=costs.small_messages,
        eager_limit=costs.eager_limit,
        progress=costs.progress,
    )
    return Sides(machine, one_sided)


def side_rows(
    machines: list[Sides], grid: Grid, iterations: int, ranks: int, method: Method
) -> list[list[str]]:
    """For each algorithm and for the best: each machine's two times, and the gain."""
    columns = []
    for side in (side for sides in machines for side in sides):
        own = [best_grid(side, grid, iterations, ranks, one, method).seconds for one in ALGORITHMS]
        columns.append([*own, min(own)])
    return [
        [str(ranks), name]
        + [
            cell
            for two, one in zip(times[::2], times[1::2], strict=True)
            for cell in (time_text(two), time_text(one), f"{two / one:.2f}x")
        ]
        for name, *times in zip([*ALGORITHMS, "best"], *columns, strict=True)
    ]
