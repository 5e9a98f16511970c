"""The tables that the terminal and the page share."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from ftbench.problems import ALGORITHMS, mops
from ftbench.series.rankings import best_plain, hidden_shares, overlap_efficiency, papers_cells
from ftbench.series.scenarios import Scenario
from ftbench.series.series import COMMUNICATING, COMPUTING, Series
from ftbench.statistics.intervals import FASTER, SLOWER
from ftbench.statistics.medians import Estimate
from ftbench.units import decimals_for, figure_text, size_text, time_text, time_unit
from ftbench.verdict.answers import Answer
from ftbench.verdict.scaling import Study
from ftbench.verdict.sentences import ratio_text
from ftbench.verdict.verdict import Verdict
from ftbench.wording import counted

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


def _faster_side(answer: Answer | None) -> str:
    if not answer or answer.is_open:
        return answer.outcome if answer else ""
    side = {FASTER: "one-sided", SLOWER: "two-sided"}.get(answer.outcome)
    return f"{side}, by {max(answer.ratio, 1 / answer.ratio):,.2f}x" if side else "neither: a tie"


def papers_table(verdict: Verdict) -> Table | None:
    """The paper's algorithms against each transport."""
    if not (cells := papers_cells(verdict.members)):
        return None
    unit, length = time_unit(min(series.seconds for row in cells for series in row.values()))
    names = [name for name in ALGORITHMS if any(name in row for row in cells)]

    def text(series: Series | None) -> str:
        if not series or series.is_disturbed:
            return "disturbed" if series else ""
        time = series.time.scaled(1 / length)
        interval = _interval(time, decimals_for(time.median)) or counted(time.count, "launch")
        return f"{figure_text(time.median)} ({interval})"

    rows = []
    for row in cells:
        variant = next(iter(row.values())).variant
        name = ": ".join(filter(None, [variant.configuration, variant.program]))
        rows.append([name, *(text(row.get(name)) for name in names)])
    sides = [_faster_side(verdict.answers.get(f"one_sided_{name}")) for name in names]
    rows += [["Faster side", *sides]] * any(sides)
    return Table([f"Time ({unit})", *map(str.capitalize, names)], rows)


def messages_table(members: list[Series]) -> Table | None:
    """The quantities of the paper's table 1, beside what overlap has really hidden."""
    hidden = hidden_shares(members)
    cells = (row[name] for row in papers_cells(members) for name in ALGORITHMS if name in row)
    rows = [
        [
            series.label,
            f"{series.run.messages:,}",
            size_text(series.run.message_bytes),
            f"{overlap_efficiency(series):.3%}",
            f"{hidden[series]:.0%}" if series in hidden else "",
        ]
        for series in cells
        if series.run.messages
    ]
    headings = ["Variant", "Messages of a rank", "Largest", "Overlap efficiency"]
    return Table([*headings, "Less exposed than exchange"], rows) if rows else None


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
