"""The figures of one FT scenario: the counterparts of the paper's figures 7 to 10 and table 1."""

from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ftbench.analysis.rankings import Overlap, best, best_plain, overlap_efficiencies
from ftbench.analysis.scenarios import Scenario
from ftbench.analysis.series import COMMUNICATING, COMPUTING, Series
from ftbench.analysis.statistics import ratio
from ftbench.report.style import BUS_COLOUR, MOST_BARS, Chart, bar_figure, colour, draw_bars


def _speedup(title: str, members: list[Series], baseline: Series) -> Figure:
    figure, (axes,) = bar_figure(title, len(members))
    factors = [ratio(baseline.time, series.time) for series in members]
    rows = [
        (s.label, s.variant.transport, f, f"{f.median:.2f}x, {s.time.median:.3g} s")
        for s, f in zip(members, factors, strict=True)
    ]
    draw_bars(axes, rows, f"speed-up over {baseline.label} ({baseline.time.median:.3g} s)")
    axes.axvline(1, color="black", linewidth=0.8)
    return figure


def _breakdown(title: str, members: list[Series]) -> Figure:
    figure, (axes,) = bar_figure(title, len(members) + 1)
    draw_bars(
        axes,
        [(s.label, s.variant.transport, s.time, f"{s.time.median:.3g} s") for s in members],
        "seconds",
    )
    for row, series in enumerate(members):
        computing = min(series.spent(*COMPUTING).median, series.time.median)
        axes.barh(
            row,
            series.time.median - computing,
            left=computing,
            facecolor="white",
            hatch="////",
            edgecolor=colour(series.variant.transport),
        )
        if bus := min(series.spent("bus").median, series.time.median - computing):
            axes.barh(row, bus, left=computing, color=BUS_COLOUR)
    key = [
        Patch(color="grey", label="computing"),
        Patch(
            facecolor="white",
            edgecolor="grey",
            hatch="////",
            label="communicating and synchronising",
        ),
    ]
    if any(series.spent("bus").median for series in members):
        key.insert(1, Patch(color=BUS_COLOUR, label="waiting for the bus"))
    figure.legend(handles=key, loc="outside lower center", ncols=len(key))
    return figure


def _exposed(title: str, members: list[Series]) -> Figure:
    figure, (axes,) = bar_figure(title, len(members))
    ordered = sorted(members, key=lambda series: series.spent(*COMMUNICATING).median)
    rows = [
        (
            s.label,
            s.variant.transport,
            s.spent(*COMMUNICATING),
            f"{s.spent(*COMMUNICATING).median:.3g} s",
        )
        for s in ordered
    ]
    draw_bars(axes, rows, "seconds starting, polling and waiting (mean over ranks)")
    return figure


def _champions(title: str, members: list[Series]) -> Figure:
    figure, (axes,) = bar_figure(title, len(members))
    draw_bars(
        axes,
        [(s.label, s.variant.transport, s.time, f"{s.time.median:.3g} s") for s in members],
        "seconds (less is better)",
    )
    return figure


def _efficiency(title: str, overlaps: list[Overlap]) -> Figure:
    figure, (axes,) = bar_figure(title, len(overlaps) + 1)
    rows = [
        (o.series.label, o.series.variant.transport, o.saved, f"{o.saved.median:.2f}")
        for o in overlaps
    ]
    draw_bars(
        axes, rows, "time saved against the same transport's exchange / first pass's computing time"
    )
    axes.plot(
        [o.ideal for o in overlaps],
        range(len(overlaps)),
        "kd",
        markerfacecolor="none",
        markersize=4,
        label="ideal: the paper's table 1",
    )
    figure.legend(loc="outside lower center")
    return figure


def ft_charts(scenario: Scenario, members: list[Series]) -> Iterator[Chart]:
    title, members = scenario.title, [s for s in members if not s.variant.traced]
    ours = [series for series in members if not series.variant.is_peer][:MOST_BARS]
    plain = [series for series in members if series.variant.is_plain][:MOST_BARS]
    leaders = {
        (s.variant.transport, s.variant.configuration): s
        for s in reversed(members)
        if s.variant.is_plain or s.variant.is_peer
    }
    champions = sorted(leaders.values(), key=lambda series: series.time.median)[:MOST_BARS]
    if len(champions) > 1:
        yield Chart(
            "best",
            "The best variant of each transport, no direct stores (as in Bell et al., figure 10)",
            partial(_champions, title, champions),
        )
    if exchange := best_plain(members, "mpi", ("exchange",)):
        yield Chart(
            "speedup",
            "Speed-up over two-sided exchange (as in Bell et al., figure 7)",
            partial(_speedup, title, ours, exchange),
        )
    if (nas := best(members, lambda variant: variant.transport == "nas")) and ours:
        shown = [series for series in members if series in champions or series is ours[0]]
        yield Chart(
            "speedup-nas",
            "Speed-up over the NAS code, which comes mostly from local work",
            partial(_speedup, title, shown, nas),
        )
    if profiled := [series for series in plain if series.has_phases]:
        yield Chart(
            "breakdown",
            "Computing against communicating (as in Bell et al., figure 8)",
            partial(_breakdown, title, profiled),
        )
        yield Chart(
            "exposed",
            "Exposed communication (as in Bell et al., figure 9)",
            partial(_exposed, title, profiled),
        )
    if overlaps := overlap_efficiencies(scenario, members)[:MOST_BARS]:
        caption = (
            "Overlap efficiency (as in Bell et al., table 1). "
            "It can pass 1, as exchange also writes a third array"
        )
        yield Chart("overlap", caption, partial(_efficiency, title, overlaps))
