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
    """`costs` is `reference`, calibrated with a one-sided transport. Both sides have the link of
    `machine`. With no `costs`, a put is a message that needs no rendezvous."""
    if not costs:
        return Sides(machine, replace(machine, eager_limit=math.inf))
    is_comparable = reference.latency and costs.network == reference.network
    one_sided = replace(
        machine,
        transport=costs.transport,
        latency=machine.latency * (costs.latency / reference.latency if is_comparable else 1),
        message_cost=costs.message_cost,
        cpu_bandwidth=costs.cpu_bandwidth,
        slab_share=costs.slab_share,
        small_messages=costs.small_messages,
        eager_limit=costs.eager_limit,
        progress=costs.progress,
    )
    return Sides(machine, one_sided)


def side_rows(
    machines: list[Sides], grid: Grid, iterations: int, ranks: int, method: Method
) -> list[list[str]]:
    """For each algorithm and for the best: each machine's two times, and the gain."""
    columns: list[list[float]] = []
    bottlenecks: list[str] = []
    for side in (side for sides in machines for side in sides):
        own = [best_grid(side, grid, iterations, ranks, name, method) for name in ALGORITHMS]
        own.append(min(own, key=lambda prediction: prediction.seconds))
        columns.append([prediction.seconds for prediction in own])
        bottlenecks += [own[-1].bottleneck] + [""] * (len(columns) % 2 == 0)
    return [
        [str(ranks), name]
        + [
            cell
            for two, one in zip(times[::2], times[1::2], strict=True)
            for cell in (time_text(two), time_text(one), f"{two / one:.2f}x")
        ]
        for name, *times in zip([*ALGORITHMS, "best"], *columns, strict=True)
    ] + [[str(ranks), "its limit", *bottlenecks]]
