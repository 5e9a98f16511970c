"""The figures of one FT scenario: the counterparts of the paper's figures 7 to 10 and table 1."""

import math
from collections.abc import Iterator
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ftbench.report.style import BUS_COLOUR, MOST_BARS, Bar, Chart, bar_figure, colour, draw_bars
from ftbench.series.rankings import best, best_plain, hidden_shares
from ftbench.series.scenarios import Scenario
from ftbench.series.series import COMMUNICATING, COMPUTING, Series
from ftbench.statistics.medians import Estimate, estimate, ratio
from ftbench.units import time_text

SECONDS = "seconds (less is better)"
EXPOSED = "seconds starting, polling and waiting (mean over ranks)"
CAPTIONS = {
    "best": "The best variant of each transport, no direct stores (as in Bell et al., figure 10)",
    "speedup": "Speed-up over MPI's exchange, with no NAS run (as in Bell et al., figure 7)",
    "speedup-nas": "Speed-up over the NAS code, mostly local work (as in Bell et al., figure 7)",
    "speedup-exchange": "Speed-up over two-sided exchange",
    "breakdown": "Computing against communicating (as in Bell et al., figure 8)",
    "exposed": "Exposed communication (as in Bell et al., figure 9)",
    "overlap": "How much communication overlap hides (compare Bell et al., table 1)",
}


def _bar(series: Series, value: Estimate, note: str) -> Bar:
    return Bar(series.label, series.variant.transport, value, note)


def time_bars(members: list[Series]) -> list[Bar]:
    return [_bar(series, series.time, time_text(series.time.median)) for series in members]


def speedup_bars(members: list[Series], baseline: Series) -> list[Bar]:
    same = Estimate(1, math.nan, math.nan, baseline.time.count)
    factors = {s: same if s is baseline else ratio(baseline.time, s.time) for s in members}
    return [_bar(s, f, f"{f.median:.2f}x, {time_text(s.time.median)}") for s, f in factors.items()]


def breakdown_bars(members: list[Series]) -> list[Bar]:
    pairs = zip(members, time_bars(members), strict=True)
    return [bar._replace(parts=(s.spent(*COMPUTING), s.spent("bus"))) for s, bar in pairs]


def exposed_bars(members: list[Series]) -> list[Bar]:
    bars = []
    for series in members:
        seconds = series.spent(*COMMUNICATING)
        plain = estimate(sample.spent(*COMMUNICATING) for sample in series.counted)
        value = plain.scaled(seconds / plain.median) if plain.median else estimate([seconds])
        bars.append(_bar(series, value, time_text(seconds)))
    return sorted(bars, key=lambda bar: bar.value.median)


def _draw_parts(figure: Figure, axes: Axes, bars: list[Bar]) -> None:
    for row, bar in enumerate(bars):
        if bar.parts:
            computing, bus = bar.parts
            rest, edge = bar.value.median - computing, colour(bar.transport)
            axes.barh(row, rest, left=computing, facecolor="white", hatch="////", edgecolor=edge)
            axes.barh(row, bus, left=computing, color=BUS_COLOUR)
    key = [Patch(color="grey", label="computing")]
    if any(bar.parts and bar.parts[1] for bar in bars):
        key.append(Patch(color=BUS_COLOUR, label="waiting for the bus"))
    rest_label = "communicating and synchronising"
    key.append(Patch(facecolor="white", edgecolor="grey", hatch="////", label=rest_label))
    figure.legend(handles=key, loc="outside lower center", ncols=len(key))


def bar_chart(title: str, bars: list[Bar], unit: str) -> Figure:
    has_parts = any(bar.parts for bar in bars)
    figure, (axes,) = bar_figure(title, len(bars) + has_parts)
    draw_bars(axes, bars, unit)
    if has_parts:
        _draw_parts(figure, axes, bars)
    if unit.startswith("speed-up"):
        axes.axvline(1, color="black", linewidth=0.8)
    return figure


def champions(members: list[Series]) -> list[Series]:
    """Each transport's fastest."""
    leaders = {
        (s.variant.transport, s.variant.configuration): s
        for s in reversed(members)
        if s.variant.is_plain or (s.variant.is_peer and not s.variant.traced)
    }
    return sorted(leaders.values(), key=lambda series: series.time.median)[:MOST_BARS]


def nas_code(members: list[Series]) -> Series | None:
    return best(members, lambda variant: variant.transport == "nas")


def _over(baseline: Series) -> str:
    return f"speed-up over {baseline.label} ({time_text(baseline.time.median)})"


def _kinds(members: list[Series]) -> Iterator[tuple[str, list[Bar], str]]:
    ours = [series for series in members if not series.variant.is_peer][:MOST_BARS]
    profiled = [s for s in members if s.variant.is_plain and s.has_phases][:MOST_BARS]
    leaders = champions(members)
    yield "best", time_bars(leaders) if leaders[1:] else [], SECONDS
    if nas := nas_code(members):
        yield "speedup-nas", speedup_bars(ours, nas), _over(nas)
    if exchange := best_plain(members, "mpi", ("exchange",)):
        yield (
            "speedup-exchange" if nas else "speedup",
            speedup_bars(ours, exchange),
            _over(exchange),
        )
    yield "breakdown", breakdown_bars(profiled), SECONDS
    yield "exposed", exposed_bars(profiled), EXPOSED
    shares = list(hidden_shares(members).items())[:MOST_BARS]
    bars = [_bar(series, estimate([100 * share]), f"{share:.0%}") for series, share in shares]
    yield "overlap", bars, "less exposed communication than the same program's exchange (%)"


def ft_charts(scenario: Scenario, members: list[Series]) -> Iterator[Chart]:
    for name, bars, unit in _kinds([series for series in members if not series.variant.traced]):
        if bars and (name != "overlap" or scenario.ranks > 1):
            draw = partial(bar_chart, scenario.title, bars, unit)
            yield Chart(name.removesuffix("-nas"), CAPTIONS[name], draw)
