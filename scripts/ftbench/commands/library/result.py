"""The table, the figure and the JSON of `ftbench library`."""

import json
from pathlib import Path
from statistics import median

from matplotlib.figure import Figure

from ftbench import outputs
from ftbench.commands.library.cases import (
    DROP_IN,
    FASTEST,
    OURS,
    Case,
    by_family,
    leads_over,
    mean_lead,
    peers_in,
)
from ftbench.commands.library.shapes import CUBES
from ftbench.report import style
from ftbench.report.terminal import print_lines, print_table
from ftbench.units import figure_text, time_text

FILES = {"library.json": "comparison of libraries", "library.png": "png"}
_LOOKS = {
    "fftw-mpi": (style.COLOURS["fftw-mpi"], "o"),
    "heffte": ("#009E73", "s"),
    "mkl": ("#0072B2", "^"),
    "ducc": ("#E69F00", "D"),
}


def _figure_of_cubes(cases: list[Case], title: str) -> Figure:
    kinds = list(dict.fromkeys(case.shape.type for case in cases))
    figure, panels = style.new_figure(title, 4, len(kinds), share_y=True)
    for axes, kind in zip(panels, kinds, strict=True):
        for peer in peers_in(cases):
            leads = leads_over([case for case in cases if case.shape.type == kind], peer)
            colour, marker = _LOOKS[peer]
            axes.errorbar(
                [case.shape.grid[0] for case, _ in leads],
                [lead.median for _, lead in leads],
                style.error_bars([lead for _, lead in leads]),
                color=colour,
                marker=marker,
                markersize=4,
                linewidth=1,
                label=peer,
            )
        axes.axhline(1, color="black", linewidth=0.8)
        axes.set(title=kind, xlabel="Points along each axis")
        style.log_axis(axes, "x", 2)
    style.log_times(panels[0])
    panels[0].set_ylabel("libftbench is so many times as fast")
    style.add_legend(figure)
    return figure


def _figure_of_families(cases: list[Case], title: str) -> Figure:
    bars = []
    for family, own in by_family(cases).items():
        if leads := leads_over(own, FASTEST):
            bars += [style.Bar.heading(f"{family}: {figure_text(mean_lead(own, FASTEST))}x")]
            bars += [
                style.Bar(str(case.shape), "mpi", lead, f"{figure_text(lead.median)}x")
                for case, lead in leads
            ]
    figure, (axes,) = style.bar_figure(title, len(bars))
    style.draw_bars(axes, bars, "libftbench is so many times as fast as the fastest peer")
    axes.axvline(1, color="black", linewidth=0.8)
    return figure


def save_cases(cases: list[Case], title: str, folder: Path) -> None:
    data = {
        "comparison": title,
        "cases": [
            case.shape.fields | {"timings": [t._asdict() for t in case.timings]} for case in cases
        ],
    }
    outputs.write(folder / "library.json", FILES["library.json"], json.dumps(data) + "\n")


def _summary(cases: list[Case], peer: str, leader: str = OURS) -> str:
    leads = sorted(leads_over(cases, peer, leader), key=lambda pair: pair[1].median)
    least, most = (
        f"{figure_text(lead.median)}x at {case.shape}" for case, lead in (leads[0], leads[-1])
    )
    mean = figure_text(mean_lead(cases, peer, leader))
    start = "Against" if leader == OURS else "The drop-in against"
    return f"{start} {peer}: {mean}x in the geometric mean, from {least} to {most}."


def report_cases(cases: list[Case], title: str, folder: Path) -> None:
    peers = peers_in(cases)
    names = [OURS, *[DROP_IN] * any(case.best(DROP_IN) for case in cases), *peers]
    rows = [
        [
            str(case.shape),
            *(time_text(median(t.seconds)) if (t := case.best(name)) else "" for name in names),
            lead.text("x") if (lead := case.lead_over(FASTEST)) else "",
        ]
        for case in cases
    ]
    print_table(title, ["Grid", *names, "Lead over the fastest"], rows)
    used = {(t.library, t.vectors): None for case in cases for t in case.timings if t.vectors}
    lines = [f"Vectors of {library}: {vectors}." for library, vectors in sorted(used)]
    rivals = (name for name in (OURS, "fftw-mpi") if leads_over(cases, name, DROP_IN))
    lines += [_summary(cases, name, DROP_IN) for name in rivals]
    if not peers:
        print_lines([*lines, "No peer was found for these shapes in this layout."])
        return
    lines += [_summary(cases, peer) for peer in [*peers, FASTEST][: len(peers) + (len(peers) > 1)]]
    families = by_family(cases)
    lines += [
        f"{name}: {_summary(own, FASTEST)}"
        for name, own in families.items()
        if len(families) > 1 and leads_over(own, FASTEST)
    ]
    draw = _figure_of_cubes if list(families) == [CUBES] else _figure_of_families
    style.save(draw(cases, title), folder / "library.png")
    print_lines([*lines, f"Figure: {folder / 'library.png'}"])
