"""Figures across scenarios that differ in one thing: ranks, link rate, or imbalance."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ftbench.report import style
from ftbench.report.style import Chart
from ftbench.series.groups import Groups
from ftbench.series.rankings import best_plain
from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series
from ftbench.statistics.medians import Estimate, ratio
from ftbench.verdict.scaling import common_title, families, strong_family, weak_family, work_of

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
    is_scaling: bool = False


def _work(scenario: Scenario) -> float:
    """A rank's."""
    return work_of(scenario) / scenario.ranks


def _efficiency(_: Groups, line: Line, at: Scenario) -> Estimate:
    """Work per rank and second, against the smallest run's."""
    first = next(iter(line))
    return ratio(line[first].time, line[at].time).scaled(_work(at) / _work(first))


def _draw_ideal(axes: Axes, lines: list[Line], scenarios: list[Scenario]) -> None:
    """From the fastest of the smallest runs."""
    starts = [next(iter(line.items())) for line in lines]
    first, series = min(starts, key=lambda start: (start[0].ranks, start[1].time.median))
    times = [series.time.median * _work(scenario) / _work(first) for scenario in scenarios]
    ranks = [scenario.ranks for scenario in scenarios]
    axes.plot(ranks, times, color="black", linestyle="--", linewidth=0.9, label="ideal")


def _gain(groups: Groups, line: Line, at: Scenario) -> Estimate | None:
    own = line[at].variant
    alike = [series for series in groups[at] if series.variant.configuration == own.configuration]
    exchange = best_plain(alike, own.program, ("exchange",))
    return ratio(exchange.time, line[at].time) if exchange and exchange is not line[at] else None


def _slowdown(_: Groups, line: Line, at: Scenario) -> Estimate:
    return ratio(line[at].time, next(iter(line.values())).time)


TRENDS = [
    Trend(
        "strong-scaling",
        "Strong scaling. A * marks more ranks than cores",
        strong_family,
        lambda s: s.ranks,
        "ranks",
        _efficiency,
        "parallel efficiency",
        is_scaling=True,
    ),
    Trend(
        "weak-scaling",
        "Weak scaling. A * marks more ranks than cores",
        weak_family,
        lambda s: s.ranks,
        "ranks",
        _efficiency,
        "parallel efficiency",
        is_scaling=True,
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


def _is_drawn(series: Series) -> bool:
    return series.variant.is_plain or (series.variant.is_peer and not series.variant.traced)


def _draw(trend: Trend, groups: Groups, scenarios: list[Scenario]) -> Figure:
    lines: dict[str, Line] = defaultdict(dict)
    for scenario in scenarios:
        for series in filter(_is_drawn, groups[scenario]):
            v = series.variant
            label = f"{v.configuration}: " * bool(v.configuration) + f"{v.program} {v.algorithm}"
            lines[label].setdefault(scenario, series)
    # A lone point has no trend, and would show an efficiency of 1.
    lines = {label: line for label, line in lines.items() if len(line) > 1} or lines
    figure, (left, right) = style.new_figure(common_title(scenarios), 4.4, 2)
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
    if trend.is_scaling:
        _draw_ideal(left, list(lines.values()), scenarios)
        style.log_times(left)
    else:
        left.set_ylim(bottom=0)
    right.axhline(1, color="black", linewidth=0.8)
    style.add_legend(figure)
    return figure


def trend_charts(groups: Groups) -> Iterator[Chart]:
    drawn = {s: own for s, own in groups.items() if s.grid and any(map(_is_drawn, own))}
    for trend in TRENDS:
        for scenarios in families(drawn, trend.family, trend.x):
            yield Chart(trend.name, trend.caption, partial(_draw, trend, groups, scenarios))
