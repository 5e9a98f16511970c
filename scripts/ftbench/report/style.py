"""One look for all figures. Colour is the transport, from Okabe and Ito's colour-blind-safe set."""

import io
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from ftbench import outputs
from ftbench.errors import UserError
from ftbench.statistics.medians import Estimate

COLOURS = {
    "mpi": "#0072B2",
    "rma": "#56B4E9",
    "upc": "#D55E00",
    "gasnet": "#E69F00",
    "shmem": "#009E73",
    "fftw-mpi": "#CC79A7",
    "nas": "#666666",
}
MARKERS = {
    "exchange": "s",
    "slabs": "o",
    "pencils": "^",
    "chunks": "D",
    "partitioned": "P",
    "auto": "*",
}
DASHES = {"udp": "--", "mpi": ":"}
WIDTH, MOST_BARS, MOST_LINES = 9.0, 48, 30
BUS_COLOUR = "#f0e442"

mpl.rcdefaults()  # the user's own may ask for LaTeX, or for fonts that are not here
mpl.rcParams.update(
    {
        "pdf.fonttype": 42,  # publishers refuse Type 3
        "text.parse_math": False,  # labels come from records
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.grid": True,
        "grid.color": "#e6e6e6",
        "font.size": 9,
        "axes.titlesize": 10,
        "legend.frameon": False,
        "legend.fontsize": 8,
    }
)


@dataclass
class Chart:
    """A figure that is drawn only if it is wanted."""

    name: str
    caption: str
    draw: Callable[[], Figure]

    @property
    def is_the_papers(self) -> bool:
        return "Bell et al." in self.caption


class Bar(NamedTuple):
    label: str
    transport: str
    value: Estimate
    note: str  # beside it
    parts: tuple[float, float] | None = None  # of a time: computing, and waiting for the bus

    @staticmethod
    def heading(text: str) -> "Bar":
        """Of the bars below it."""
        return Bar("", "", Estimate(0, math.nan, math.nan, 0), text)


def colour(transport: str) -> str:
    return COLOURS.get(transport, "#000000")


def new_figure(
    title: str, height: float, panels: int = 1, share_y: bool = False
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    figure.suptitle(title, fontsize=11, wrap=True)
    return figure, list(figure.subplots(1, panels, squeeze=False, sharey=share_y)[0])


def bar_figure(title: str, bars: int, panels: int = 1) -> tuple[Figure, list[Axes]]:
    return new_figure(title, 1.4 + 0.24 * bars, panels, share_y=True)


def error_bars(values: Sequence[Estimate]) -> list[list[float]]:
    return [
        [max(0, v.median - v.low) if v.has_interval else math.nan for v in values],
        [max(0, v.high - v.median) if v.has_interval else math.nan for v in values],
    ]


def draw_bars(axes: Axes, rows: Sequence[Bar], unit: str) -> None:
    values = [row.value for row in rows]
    axes.barh(
        range(len(rows)),
        [value.median for value in values],
        xerr=error_bars(values),
        color=[colour(row.transport) for row in rows],
        error_kw={"linewidth": 1, "capsize": 2},
    )
    for row, (label, _, value, note, _) in enumerate(rows):
        end = max(0, value.high if value.has_interval else value.median)
        axes.annotate(
            note,
            (end, row),
            (4, 0),
            textcoords="offset points",
            va="center",
            fontsize=8,
            fontweight="normal" if label else "bold",
            bbox={"facecolor": "white", "linewidth": 0, "pad": 0.5},
        )
    axes.set_yticks(range(len(rows)), [shortened(row.label) for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_xlabel(unit)
    axes.margins(x=0.2)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)


def shortened(label: str) -> str:
    return label if len(label) <= 48 else label[:47] + "…"


def log_axis(
    axes: Axes, which: str, base: int = 10, text: Callable[[float], str] = "{:g}".format
) -> None:
    axis = axes.xaxis if which == "x" else axes.yaxis
    (axes.set_xscale if which == "x" else axes.set_yscale)("log", base=base)
    axis.set_major_formatter(lambda value, _: text(value))
    axis.set_minor_formatter(lambda *_: "")


def log_times(axes: Axes) -> None:
    """On y, with enough labels however short the range."""
    log_axis(axes, "y")
    low, high = axes.get_ylim()
    steps = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8) if high < 6 * low else (1, 2, 5)
    axes.yaxis.set_major_locator(LogLocator(subs=steps if high < 1000 * low else (1,)))


def add_legend(figure: Figure) -> None:
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend(
        handles=list(entries.values()),
        labels=[shortened(label) for label in entries],
        loc="outside lower center",
        ncols=min(5, max(1, len(entries))),
        handlelength=3,
    )


def rendered(figure: Figure, kind: str) -> bytes:
    image = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # such as of glyphs that the font lacks
        figure.savefig(image, format=kind, dpi=110)
    return image.getvalue()


def save(figure: Figure, path: Path) -> None:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("png", "svg", "pdf"):
        raise UserError(f"a plot takes a .png, .svg or .pdf file, not {path}")
    outputs.write(path, kind, rendered(figure, kind))
