"""Picks series for figures. Lists of series come fastest first."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ftbench.analysis.scenarios import Scenario
from ftbench.analysis.series import Series
from ftbench.analysis.statistics import Estimate
from ftbench.analysis.variants import OVERLAPPED, Variant


def best(members: list[Series], wanted: Callable[[Variant], bool]) -> Series | None:
    return next((series for series in members if wanted(series.variant)), None)


def best_plain(
    members: list[Series], side: str = "", algorithms: tuple[str, ...] = ()
) -> Series | None:
    """`side` is one-sided, a transport, or a program such as upc-smp."""
    return best(
        members,
        lambda v: (
            v.is_plain
            and (not algorithms or v.algorithm in algorithms)
            and (side in ("", v.transport, v.program) or (side == "one-sided" and v.one_sided))
        ),
    )


@dataclass
class Overlap:
    series: Series
    exchange: Series
    saved: Estimate  # as a share of the computing that messages could hide behind
    ideal: float  # the paper's table 1


def overlap_efficiencies(scenario: Scenario, members: list[Series]) -> list[Overlap]:
    _, ny, nz = scenario.grid
    ideal = {"slabs": 1 - 2 / nz, "pencils": 1 - 2 * scenario.ranks / (ny * nz)}
    exchanges = {
        (s.variant.program, s.variant.configuration): s
        for s in reversed(members)
        if s.variant.is_plain and s.variant.algorithm == "exchange"
    }
    found = []
    for series in (
        s for s in members if s.variant.is_the_papers and s.variant.algorithm in OVERLAPPED
    ):
        exchange = exchanges.get((series.variant.program, series.variant.configuration))
        computing = series.spent("first_pass", "middle_pass").median
        if exchange and computing > 0 and not math.isnan(computing):
            a, b = exchange.time, series.time
            saved = Estimate(
                (a.median - b.median) / computing,
                (a.low - b.high) / computing,
                (a.high - b.low) / computing,
                b.count,
            )
            found.append(Overlap(series, exchange, saved, max(0, ideal[series.variant.algorithm])))
    return found
