"""The microbenchmarks' figures: the counterparts of the paper's figures 2 to 4, and others."""

from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure

from ftbench.report import style
from ftbench.report.style import Bar, Chart
from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series
from ftbench.statistics.medians import Estimate
from ftbench.units import size_text

# Name, caption, the y axis, and for each panel its title and operations.
CURVES: list[tuple[str, str, str, dict[str, tuple[str, ...]]]] = [
    (
        "latency",
        "Latency (as in Bell et al., figure 2). In shared memory a put or a get is only a copy",
        "time for one (µs)",
        {
            "put, until it is complete": ("put",),
            "get": ("get",),
            "round trip: notified puts, or messages": ("put_notify", "send"),
        },
    ),
    (
        "flood",
        "Flood bandwidth (as in Bell et al., figure 3)",
        "MB/s (10⁶ bytes a second)",
        {"put or send": ("put", "send"), "get": ("get",)},
    ),
    (
        "overlap",
        "The share of a transfer that hides behind work",
        "hidden (%)",
        {
            "no polling": ("hidden",),
            "polled": ("hidden_polled",),
            "busy target": ("hidden_busy_target",),
        },
    ),
    (
        "alltoall",
        "All-to-all",
        "time (µs)",
        {name: (name,) for name in ("collective", "pairwise", "binary")},
    ),
    (
        "load",
        "The bandwidth that a node keeps, while it sends and receives at once",
        "MB/s that a node sends",
        {
            "a lone pair of nodes": ("lone_pair",),
            "all nodes at once": ("all_nodes",),
            "the worst pattern": ("worst_pattern",),
        },
    ),
    (
        "bus",
        "Copies between the host and the device",
        "MB/s over all ranks",
        {name.replace("_", " "): (name,) for name in ("to_device", "from_device", "both_ways")},
    ),
]
FLOOD_SIZES = (4096, 524288)
OF_PEAK = "% of the peak: the best flood there, at any size"


def value_at(series: Series, size: int) -> Estimate:
    """Over launches; or, for a lone launch, with the interval of its own samples."""
    value, interval = series.at(size), series.points[size][0].interval
    return Estimate(value.median, *interval, 1) if value.count == 1 and interval else value


def _named(series: Series) -> str:
    return series.label.replace(" " + series.variant.algorithm.split(" ")[-1], "", 1)


def _curves(title: str, unit: str, panels: dict[str, list[Series]]) -> Figure:
    figure, all_axes = style.new_figure(title, 4.2, len(panels), share_y=True)
    for axes, (name, curves) in zip(all_axes, panels.items(), strict=True):
        for series in curves[: style.MOST_LINES]:
            sizes = sorted(series.points)
            values = [value_at(series, size) for size in sizes]
            axes.errorbar(
                sizes,
                [value.median for value in values],
                style.error_bars(values),
                label=_named(series),
                color=style.colour(series.variant.transport),
                linestyle=style.DASHES.get(series.variant.network, "-"),
                marker=".",
                linewidth=1.2,
                elinewidth=0.7,
            )
        style.log_axis(axes, "x", 2, size_text)
        axes.locator_params(axis="x", numticks=5)
        if "%" not in unit:
            style.log_axis(axes, "y")
        axes.set(title=name, xlabel="message size")
    all_axes[0].set_ylabel(unit)
    style.add_legend(figure)
    return figure


def flood_bars(members: list[Series], size: int) -> list[Bar]:
    """Of one-way floods. Nothing tells the hardware's peak, so the best of them stands for it."""
    floods = [
        series
        for series in members
        if series.variant.algorithm in ("flood put", "flood send") and not series.curve.both_ways
    ]
    peak = max((series.at(each).median for series in floods for each in series.points), default=0)
    values = {s: value_at(s, size) for s in floods if size in s.points and peak > 0}
    return [
        Bar(s.label, s.variant.transport, value.scaled(100 / peak), f"{value.median:,.0f} MB/s")
        for s, value in values.items()
    ]


def _flood_figure(title: str, curves: list[Series], sizes: list[int]) -> Figure:
    figure, all_axes = style.bar_figure(title, len(curves) + 1, len(sizes))
    for axes, size in zip(all_axes, sizes, strict=True):
        style.draw_bars(axes, flood_bars(curves, size), OF_PEAK)
        axes.set(title=size_text(size), xlim=(0, 135), xticks=range(0, 101, 25))
    return figure


def _two_way_chart(scenario: Scenario, floods: list[Series]) -> Iterator[Chart]:
    if sending := [series for series in floods if series.variant.algorithm != "flood get"]:
        unit, panels = "MB/s, of all streams together", {"put or send, both ways at once": sending}
        draw = partial(_curves, scenario.title, unit, panels)
        yield Chart("net-flood-both-ways", "Flood bandwidth in both directions at once", draw)


def _one_way_charts(scenario: Scenario, members: list[Series]) -> Iterator[Chart]:
    for test, caption, unit, layout in CURVES:
        panels = {
            name: [
                s for s in members if s.variant.algorithm in (f"{test} {op}" for op in operations)
            ]
            for name, operations in layout.items()
        }
        if panels := {name: curves for name, curves in panels.items() if curves}:
            yield Chart(f"net-{test}", caption, partial(_curves, scenario.title, unit, panels))
    floods = [
        series for series in members if series.variant.algorithm in ("flood put", "flood send")
    ]
    if sizes := [size for size in FLOOD_SIZES if any(size in series.points for series in floods)]:
        curves = [series for series in floods if all(size in series.points for size in sizes)][
            : style.MOST_BARS
        ]
        if curves:
            yield Chart(
                "net-flood-sizes",
                "Flood bandwidth at 4 KiB and 512 KiB (as in Bell et al., figure 4)",
                partial(_flood_figure, scenario.title, curves, sizes),
            )


def net_charts(scenario: Scenario, members: list[Series]) -> Iterator[Chart]:
    two_way = [series for series in members if series.curve.both_ways]
    yield from _one_way_charts(scenario, [series for series in members if series not in two_way])
    yield from _two_way_chart(scenario, two_way)
