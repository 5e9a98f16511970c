"""The tables that the terminal and the page share."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from ftbench.problems import mops
from ftbench.series.rankings import best_plain
from ftbench.series.scenarios import Scenario
from ftbench.series.series import COMMUNICATING, COMPUTING, Series
from ftbench.statistics.medians import Estimate
from ftbench.units import decimals_for, figure_text, size_text, time_text, time_unit
from ftbench.verdict.scaling import Study
from ftbench.verdict.sentences import ratio_text
from ftbench.verdict.verdict import Verdict

# All phases, so that the columns add up to the time.
PARTS = {
    "Computing": COMPUTING,
    "Exposed": COMMUNICATING,
    "Bus": ("bus",),
    "Checksum": ("checksum",),
}


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]


def rate_of(scenario: Scenario, series: Series) -> float:
    if scenario.source == "simulated":
        return math.nan
    return mops(math.prod(scenario.grid), scenario.iterations, series.time.median)


def _interval(value: Estimate, decimals: int) -> str:
    return f"{value.low:,.{decimals}f} to {value.high:,.{decimals}f}" if value.has_interval else ""


def _parts(series: Series, names: list[str], length: float, decimals: int) -> list[str]:
    """Their running sums are rounded, so that they still add up."""
    if not series.has_phases or series.variant.is_peer:
        return [""] * len(names)
    sums = itertools.accumulate(
        (series.spent(*PARTS[name]) / length for name in names), initial=0.0
    )
    ends = [round(end, decimals) for end in sums]
    return [f"{abs(end - start):,.{decimals}f}" for start, end in itertools.pairwise(ends)]


def ft_table(scenario: Scenario, members: list[Series]) -> Table:
    unit, length = time_unit(min(series.time.median for series in members))
    names = [name for name in PARTS if name != "Bus" or any(s.spent("bus") for s in members)]
    rows = []
    for series in members:
        time, rate = series.time.scaled(1 / length), rate_of(scenario, series)
        decimals = decimals_for(time.median)
        rows.append(
            [
                series.label,
                str(time.count),
                figure_text(time.median),
                _interval(time, decimals),
                *_parts(series, names, length, decimals),
                "" if math.isnan(rate) else f"{rate:,.0f}",
            ]
        )
    return Table(["Variant", "Launches", f"Time ({unit})", "95% interval", *names, "Mop/s"], rows)


def net_table(members: list[Series]) -> Table:
    rows = []
    for series in sorted(members, key=lambda series: series.variant.algorithm):
        for size in sorted(series.points):
            value, curve = series.at(size), series.curve
            figures = [figure_text(value.median), _interval(value, decimals_for(value.median))]
            unit = curve.unit.replace("us", "µs")
            rows.append(
                [curve.test, series.label, size_text(size), str(value.count), *figures, unit]
            )
    return Table(["Test", "Variant", "Size", "Launches", "Median", "95% interval", "Unit"], rows)


def _outcomes(verdict: Verdict) -> Iterator[str]:
    for answer in map(verdict.answers.get, ("one_sided", "overlap")):
        yield f"{answer.outcome}, {ratio_text(answer)}x" if answer else ""


def scaling_table(study: Study) -> Table:
    rows = [
        [
            f"{step.verdict.scenario.ranks:,}"
            + " (crowded)" * step.verdict.scenario.oversubscribed,
            step.fastest.label,
            time_text(step.fastest.time.median),
            f"{step.speed_up:,.2f}x",
            f"{step.efficiency:.0%}",
            *_outcomes(step.verdict),
        ]
        for step in study.steps
    ]
    headings = ["Ranks", "Variant", "Time", "Speed-up", "Efficiency"]
    return Table([*headings, "One-sided", "Overlap"], rows)


def sites_table(verdicts: dict[str, Verdict]) -> Table:
    rows = []
    for name, verdict in verdicts.items():
        best = (best_plain(verdict.members, side) for side in ("one-sided", "mpi"))
        times = (f"{time_text(s.time.median)} ({s.label})" if s else "" for s in best)
        rows.append([name, verdict.period, *times, *_outcomes(verdict)])
    return Table(
        ["Where", "When", "Best one-sided", "Best two-sided", "One-sided", "Overlap"], rows
    )
