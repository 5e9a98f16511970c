"""Figures across scenarios that differ in one thing: ranks, link rate, or imbalance."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ftbench.analysis.groups import Groups, Scenario, Series
from ftbench.analysis.statistics import Estimate, ratio
from ftbench.analysis.verdict import best_plain
from ftbench.report import style
from ftbench.report.style import Chart

Line = dict[Scenario, Series]


@dataclass
class Trend:
    name: str
    caption: str
    family: Callable[[Scenario], object]  # equal for the scenarios of one figure
    x: Callable[[Scenario], float]
    x_label: str
    measure: Callable[[Groups, Line, Scenario], Estimate | None]
    measure_label: str


def _times(value: Estimate, factor: float) -> Estimate:
    return Estimate(value.median * factor, value.low * factor, value.high * factor, value.count)


def _efficiency(_: Groups, line: Line, at: Scenario) -> Estimate:
    """Work per rank and second, against the smallest run's. Work grows as N log N."""
    first = next(iter(line))
    work = [math.prod(s.grid) * math.log(math.prod(s.grid) + 1) / s.ranks for s in (first, at)]
    return _times(ratio(line[first].time, line[at].time), work[1] / work[0])


def _gain(groups: Groups, line: Line, at: Scenario) -> Estimate | None:
    exchange = best_plain(groups[at], line[at].variant.program, ("exchange",))
    return ratio(exchange.time, line[at].time) if exchange and exchange is not line[at] else None


def _slowdown(_: Groups, line: Line, at: Scenario) -> Estimate:
    return ratio(line[at].time, next(iter(line.values())).time)


def _any_size(scenario: Scenario) -> Scenario:
    return scenario._replace(
        ranks=0, nodes=0, bound=False, oversubscribed=False, shared_cores=False
    )


TRENDS = [
    Trend(
        "strong-scaling",
        "Strong scaling. A * marks more ranks than cores",
        _any_size,
        lambda s: s.ranks,
        "ranks",
        _efficiency,
        "parallel efficiency",
    ),
    Trend(
        "weak-scaling",
        "Weak scaling. A * marks more ranks than cores",
        lambda s: (_any_size(s)._replace(grid=()), math.prod(s.grid) / s.ranks),
        lambda s: s.ranks,
        "ranks",
        _efficiency,
        "parallel efficiency",
    ),
    Trend(
        "link-rates",
        "The gain from overlap, by link rate",
        lambda s: s._replace(link=bool(s.link)),
        lambda s: s.link / 1e9,
        "link rate (Gbit/s)",
        _gain,
        "speed-up over the same transport's exchange",
    ),
    Trend(
        "imbalance",
        "How each algorithm absorbs a slow rank",
        lambda s: s._replace(imbalance=0),
        lambda s: s.imbalance,
        "one rank's extra computing (%)",
        _slowdown,
        "time against the most balanced run",
    ),
]


def _plot(axes: Axes, label: str, series: Series, points: dict[float, Estimate]) -> None:
    values, variant = list(points.values()), series.variant
    axes.errorbar(
        list(points),
        [value.median for value in values],
        style.error_bars(values),
        label=label,
        color=style.colour(variant.transport),
        linestyle=style.DASHES.get(variant.network, "-"),
        marker=style.MARKERS.get(variant.algorithm, "x"),
        linewidth=1.2,
        elinewidth=0.7,
    )


def _draw(trend: Trend, groups: Groups, scenarios: list[Scenario]) -> Figure:
    lines: dict[str, Line] = defaultdict(dict)
    for scenario in scenarios:
        for series in (s for s in groups[scenario] if s.variant.is_plain or s.variant.is_peer):
            lines[f"{series.variant.program} {series.variant.algorithm}"].setdefault(
                scenario, series
            )
    # A lone point has no trend, and would show an efficiency of 1.
    lines = {label: line for label, line in lines.items() if len(line) > 1} or lines
    common = [
        part
        for part in scenarios[0].title.split(", ")
        if all(part in s.title.split(", ") for s in scenarios)
    ]
    figure, (left, right) = style.new_figure(", ".join(common), 4.4, 2)
    for label, line in sorted(lines.items())[: style.MOST_LINES]:
        series = next(iter(line.values()))
        _plot(
            left,
            label,
            series,
            {trend.x(scenario): member.time for scenario, member in line.items()},
        )
        measures = {trend.x(scenario): trend.measure(groups, line, scenario) for scenario in line}
        if known := {x: value for x, value in measures.items() if value}:
            _plot(right, label, series, known)
    for axes, unit in ((left, "seconds"), (right, trend.measure_label)):
        if trend.x(scenarios[0]) > 0:
            style.log_axis(axes, "x", 2)
        axes.set_xticks(
            [trend.x(s) for s in scenarios],
            [f"{trend.x(s):g}{'*' * s.oversubscribed}" for s in scenarios],
        )
        axes.set(xlabel=trend.x_label, ylabel=unit)
    left.set_ylim(bottom=0)
    right.axhline(1, color="black", linewidth=0.8)
    style.add_legend(figure)
    return figure


def trend_charts(groups: Groups) -> Iterator[Chart]:
    for trend in TRENDS:
        families: dict[object, dict[float, Scenario]] = defaultdict(dict)
        for scenario in (scenario for scenario in groups if scenario.grid):
            families[trend.family(scenario)].setdefault(trend.x(scenario), scenario)
        for family in (family for family in families.values() if len(family) > 1):
            yield Chart(
                trend.name,
                trend.caption,
                partial(_draw, trend, groups, [family[x] for x in sorted(family)]),
            )
