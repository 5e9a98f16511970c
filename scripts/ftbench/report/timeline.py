"""A program's variants on one time axis, from the files that --trace writes."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import numpy.typing as npt
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ftbench.errors import UserError, warn
from ftbench.problems import ALGORITHMS
from ftbench.report import style
from ftbench.report.style import Chart
from ftbench.series.labels import plain_label
from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series
from ftbench.textfiles import read_text

Spans = dict[int, list[tuple[float, float, str]]]  # by rank: start and end in ms, and category

MOST_RANKS, COLUMNS = 8, 400
SHADES = {"send": "#000000", "poll": "#888888", "wait": "#e4e4e4"}


def _read(path: Path, inverses: int) -> Spans:
    """The forward transform, and up to the checksum of so many inverses."""
    spans: Spans = defaultdict(list)
    checksums: Counter[int] = Counter()
    try:
        for event in json.loads(read_text(path))["traceEvents"]:
            checksums[event["pid"]] += event.get("name") == "checksum"
            is_shown = event["pid"] < MOST_RANKS and checksums[event["pid"]] < inverses
            if event["ph"] == "X" and is_shown:
                spans[event["pid"]].append(
                    (event["ts"] / 1e3, (event["ts"] + event["dur"]) / 1e3, event["cat"])
                )
    except (
        UserError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
    ) as error:
        warn(f"skipped the damaged trace {path}: {error}")
        return {}
    return spans


def _shares(
    spans: list[tuple[float, float, str]], category: str, edges: npt.NDArray[np.float64]
) -> npt.NDArray[np.float64]:
    """Spans are far finer than pixels, so each column shows how its time was divided."""
    times = [0, *(end for _, end, _ in spans)]
    spent = np.cumsum([0, *((end - start) * (kind == category) for start, end, kind in spans)])
    return np.asarray(np.diff(np.interp(edges, times, spent)) / np.diff(edges))


def _name(series: Series) -> str:
    name = plain_label(series.variant._replace(traced=False, configuration=""))
    return name + " by signals" * (
        series.variant.one_sided and series.variant.option("sync") == "signal"
    )


def _draw(title: str, inverses: int, traces: list[tuple[Series, Spans]]) -> Figure:
    rows = [
        (series, rank, spans) for series, ranks in traces for rank, spans in sorted(ranks.items())
    ]
    figure, (axes,) = style.new_figure(title, 1.6 + 0.45 * len(rows))
    edges = np.linspace(0, max(spans[-1][1] for _, _, spans in rows), COLUMNS + 1)
    colours = {"compute": style.colour(rows[0][0].variant.transport)} | SHADES
    if any(kind == "bus" for _, _, spans in rows for _, _, kind in spans):
        colours = {"compute": colours["compute"], "bus": style.BUS_COLOUR} | SHADES
    for row, (_, _, spans) in enumerate(rows):
        base = np.full(COLUMNS, row + 0.4)
        for category, colour in colours.items():
            top = base - 0.8 * _shares(spans, category, edges)
            axes.stairs(top, edges, baseline=base, fill=True, color=to_rgb(colour), linewidth=0)
            base = top
    axes.set_yticks(
        range(len(rows)),
        [f"{_name(series)}, rank {rank}" for series, rank, _ in rows],
    )
    axes.set(
        ylim=(len(rows) - 0.4, -0.6),
        xlim=(0, edges[-1]),
        xlabel="milliseconds: the forward transform, then "
        + ("one inverse" if inverses == 1 else f"{inverses} inverses"),
    )
    axes.grid(visible=False)
    figure.legend(
        handles=[Patch(color=colour, label=name) for name, colour in colours.items()],
        loc="outside lower center",
        ncols=len(colours),
    )
    return figure


def timeline_charts(scenario: Scenario, members: list[Series]) -> Iterator[Chart]:
    by_program: dict[str, list[tuple[Series, Spans]]] = defaultdict(list)
    # A pipeline shows only over several.
    inverses = (
        min(scenario.iterations, 3) if any(s.trace and s.variant.pipeline for s in members) else 1
    )
    for algorithm in (*ALGORITHMS, "chunks", "partitioned"):
        for series in (s for s in members if s.variant.algorithm == algorithm):
            if series.trace and series.trace.is_file() and (spans := _read(series.trace, inverses)):
                by_program[f"{series.variant.configuration} {series.variant.program}"].append(
                    (series, spans)
                )
    for program, traces in by_program.items():
        yield Chart(
            f"timeline-{program}",
            "Timeline: how each moment divides between phases",
            partial(_draw, scenario.title, inverses, traces),
        )
