"""The result of a survey: a few lines, links.json and the matrix."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ftbench import outputs
from ftbench.commands.links.findings import Array, Finding, Survey
from ftbench.report import style
from ftbench.report.terminal import print_lines
from ftbench.units import figure_text, size_text, time_text
from ftbench.wording import clean, counted, listed

FILES = {"links.json": "survey of links", "links.png": "png"}
MOST_SHOWN, MOST_TICKS, MOST_PIXELS = 10, 16, 250


def _slow_nodes(findings: list[Finding]) -> list[str]:
    return list(dict.fromkeys(one.hosts[0] for one in findings if len(one.hosts) == 1))


def _shrunk(matrix: Array, worst: np.ufunc) -> Array:
    """Where a pixel stands for several links, it shows the worst."""
    starts = np.arange(0, len(matrix), -(-len(matrix) // MOST_PIXELS))
    return np.asarray(worst.reduceat(worst.reduceat(matrix, starts, axis=0), starts, axis=1))


def _name_hosts(axes: Axes, which: str, hosts: list[str], slow: list[str]) -> None:
    """Some at even steps; or, among many, those that stand out."""
    places = list(range(0, len(hosts), -(-len(hosts) // MOST_TICKS)))
    if slow and len(hosts) > MOST_TICKS:
        places = sorted(map(hosts.index, slow[:MOST_TICKS]))
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_ticks(places, [hosts[place][:24] for place in places], rotation=90 * (which == "x"))
    for label, place in zip(axis.get_ticklabels(), places, strict=True):
        label.set(
            **({"color": style.colour("upc"), "fontweight": "bold"} if hosts[place] in slow else {})
        )


def _draw(survey: Survey, slow: list[str]) -> Figure:
    count = len(survey.hosts)
    figure = Figure(figsize=(style.WIDTH, 7), layout="constrained")
    figure.suptitle(f"Links and nodes, of {count:,} hosts. Dark is slow")
    top, bottom = figure.subplots(2, 2, height_ratios=(2, 1))
    matrices = (
        (
            f"MB/s, in messages of {size_text(survey.message_bytes)}",
            survey.bandwidth,
            np.fmin,
            "viridis",
        ),
        ("round trip (µs)", survey.latency, np.fmax, "viridis_r"),
    )
    for axes, (title, matrix, worst, colours) in zip(top, matrices, strict=True):
        extent = (-0.5, count - 0.5, count - 0.5, -0.5)
        # From 0, so that small differences look small.
        most = max(np.nanmax(matrix), 2 * np.nanmedian(matrix) * (worst is np.fmax))
        image = axes.imshow(
            _shrunk(matrix, worst),
            cmap=colours,
            vmin=0,
            vmax=most,
            extent=extent,
            interpolation="nearest",
        )
        figure.colorbar(image, ax=axes, shrink=0.8)
        axes.set(title=title, xlabel="to", ylabel="from")
        axes.grid(visible=False)
        for which in "xy":
            _name_hosts(axes, which, survey.hosts, slow)
    colours_by_node = [style.colour("upc" if host in slow else "mpi") for host in survey.hosts]
    rates = {"copying (MB/s)": survey.memory, "FFTs (Mflop/s)": survey.fft}
    for axes, (title, values) in zip(bottom, rates.items(), strict=True):
        axes.scatter(range(count), values, c=colours_by_node, s=30 if count <= 100 else 6)
        axes.set(
            title=f"each node's slowest rank: {title}",
            ylim=(0, 1.15 * values.max()),
            xlim=(-0.5, count - 0.5),
        )
        _name_hosts(axes, "x", survey.hosts, slow)
    return figure


def _data(survey: Survey, findings: list[Finding]) -> str:
    """A pair a line, as there may be a million."""
    hosts, latency, bandwidth = survey.hosts, survey.latency.tolist(), survey.bandwidth.tolist()
    rates = zip(hosts, survey.memory.tolist(), survey.fft.tolist(), strict=True)
    head = {
        "slow_nodes": _slow_nodes(findings),
        "slow_links": list(dict.fromkeys(one.hosts for one in findings if len(one.hosts) == 2)),
        "findings": [one.text for one in findings],
        "message_bytes": survey.message_bytes,
        "oversubscribed": survey.oversubscribed,
        "nodes": [
            {"host": h, "memory_mb_s": memory, "fft_mflop_s": fft} for h, memory, fft in rates
        ],
    }
    names = list(map(json.dumps, hosts))
    pairs = ",\n".join(
        f'  {{"from": {a}, "to": {b}, "latency_us": {latency[i][j]:.4g}, '
        f'"bandwidth_mb_s": {bandwidth[i][j]:.5g}}}'
        for i, a in enumerate(names)
        for j, b in enumerate(names)
        if i != j
    )
    return json.dumps(head, indent=1).removesuffix("\n}") + f',\n "pairs": [\n{pairs}\n ]\n}}\n'


def _lines(survey: Survey, findings: list[Finding]) -> Iterator[str]:
    slow, count = _slow_nodes(findings), len(survey.hosts)
    links = {one.hosts for one in findings if len(one.hosts) == 2}
    if findings:
        parts = [listed(slow, MOST_SHOWN)] * bool(slow) + [counted(len(links), "link")] * bool(
            links
        )
        yield f"Standing out among {count:,} nodes: {'; and '.join(parts)}."
    else:
        yield f"Nothing stands out among {count:,} nodes."
    yield from (f"  {one.text}" for one in findings[:MOST_SHOWN])
    yield from [f"  {len(findings) - MOST_SHOWN:,} more are in links.json."] * (
        len(findings) > MOST_SHOWN
    )
    yield (
        f"Medians: {figure_text(np.nanmedian(survey.bandwidth))} MB/s and "
        f"{time_text(1e-6 * np.nanmedian(survey.latency))} for a round trip between nodes; "
        f"{figure_text(float(np.median(survey.memory)))} MB/s of copying and "
        f"{figure_text(float(np.median(survey.fft)))} Mflop/s of FFTs in a rank."
    )
    if count == 2:
        yield (
            "With two nodes, a slow direction is blamed on its sender, and a link that is slow "
            "both ways does not stand out."
        )
    if survey.oversubscribed:
        yield "Ranks outnumber CPUs, so only the bandwidths were judged."


def write_survey(survey: Survey, findings: list[Finding], folder: Path) -> None:
    outputs.write(folder / "links.json", FILES["links.json"], _data(survey, findings))
    style.save(_draw(survey, _slow_nodes(findings)), folder / "links.png")
    print_lines(_lines(survey, findings))
    print(f"Matrix: {clean(folder / 'links.png')}")
