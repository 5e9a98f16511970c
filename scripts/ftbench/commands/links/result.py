"""The result of a survey: a few lines, links.json and the matrix."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ftbench import outputs
from ftbench.commands.links.figures import Array, Survey
from ftbench.commands.links.findings import Finding
from ftbench.commands.links.limits import usual_of
from ftbench.launching.launch import counts_disturbed
from ftbench.report import style
from ftbench.report.terminal import print_lines
from ftbench.units import figure_text, size_text, time_text
from ftbench.wording import clean, counted, listed

FILES = {"links.json": "survey of links", "links.png": "png"}
MOST_SHOWN, MOST_TICKS, MOST_PIXELS = 10, 16, 250
WORST_SHOWN, WORST_KEPT = 3, 20  # links


def _slow_nodes(findings: list[Finding]) -> list[str]:
    return list(dict.fromkeys(one.hosts[0] for one in findings if len(one.hosts) == 1))


def _worst_links(survey: Survey, count: int) -> list[tuple[str, str, float]]:
    hosts, rates = survey.hosts, survey.bandwidth
    order = np.argsort(rates, axis=None)[: min(count, rates.size - len(hosts))]
    places = (divmod(int(place), len(hosts)) for place in order)
    return [(hosts[a], hosts[b], float(rates[a, b])) for a, b in places]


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
    figure = Figure(figsize=(1.4 * style.WIDTH, 6.5), layout="constrained")
    figure.suptitle(f"Links and nodes, of {count:,} hosts. Dark is slow")
    top, bottom = figure.subplots(2, 3, height_ratios=(2, 1))
    matrices = (
        (
            f"MB/s one way, by {size_text(survey.message_bytes)}",
            survey.bandwidth,
            np.fmin,
            "viridis",
        ),
        ("MB/s while all nodes send", survey.loaded, np.fmin, "viridis"),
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
    rates = {
        "a rank's copying (MB/s)": survey.memory,
        "what a node keeps under load (MB/s)": survey.kept,
        "a rank's FFTs (Mflop/s)": survey.fft,
    }
    for axes, (title, values) in zip(bottom, rates.items(), strict=True):
        axes.scatter(range(count), values, c=colours_by_node, s=30 if count <= 100 else 6)
        axes.set(
            title=title,
            ylim=(0, 1.15 * values.max()),
            xlim=(-0.5, count - 0.5),
        )
        _name_hosts(axes, "x", survey.hosts, slow)
    return figure


def _data(survey: Survey, findings: list[Finding], margin: float) -> str:
    """A pair a line, as there may be a million."""
    hosts, latency, bandwidth = survey.hosts, survey.latency.tolist(), survey.bandwidth.tolist()
    loaded = survey.loaded.tolist()
    figures = {
        "host": hosts,
        "memory_mb_s": survey.memory.tolist(),
        "fft_mflop_s": survey.fft.tolist(),
    }
    figures |= {"loaded_mb_s": survey.kept.tolist(), "lost_share": survey.lost.tolist()}
    head = {
        "slow_nodes": _slow_nodes(findings),
        "slow_links": list(dict.fromkeys(one.hosts for one in findings if len(one.hosts) == 2)),
        "groups": [hosts for one in findings for hosts in one.groups],
        "findings": [one.text for one in findings],
        "message_bytes": survey.message_bytes,
        "oversubscribed": survey.oversubscribed,
        "disturbed": survey.is_disturbed,
        "margin": margin,
        "lone_pair_mb_s": survey.lone_pair,
        "loaded_mb_s": float(np.median(survey.kept)),
        "worst_links": [
            {"from": a, "to": b, "bandwidth_mb_s": rate}
            for a, b, rate in _worst_links(survey, WORST_KEPT)
        ],
        "nodes": [
            dict(zip(figures, row, strict=True)) for row in zip(*figures.values(), strict=True)
        ],
    }
    names = list(map(json.dumps, hosts))
    pairs = ",\n".join(
        f'  {{"from": {a}, "to": {b}, "latency_us": {latency[i][j]:.4g}, '
        f'"bandwidth_mb_s": {bandwidth[i][j]:.5g}, "loaded_mb_s": {loaded[i][j]:.5g}}}'
        for i, a in enumerate(names)
        for j, b in enumerate(names)
        if i != j
    )
    return json.dumps(head, indent=1).removesuffix("\n}") + f',\n "pairs": [\n{pairs}\n ]\n}}\n'


def _headline(survey: Survey, findings: list[Finding]) -> str:
    slow, count = _slow_nodes(findings), f"{len(survey.hosts):,} nodes"
    links = {one.hosts for one in findings if len(one.hosts) == 2}
    parts = [counted(len(one.groups), "group") for one in findings if one.groups]
    parts += [listed(slow, MOST_SHOWN)] * bool(slow) + [counted(len(links), "link")] * bool(links)
    if parts:
        return f"Standing out among {count}: {'; and '.join(parts)}."
    if survey.is_disturbed and not counts_disturbed():
        return f"Cannot tell whether anything stands out among {count}."
    return f"Nothing stands out among {count}."


def load_text(survey: Survey) -> str:
    kept = float(np.median(survey.kept))
    return (
        f"While all {len(survey.hosts):,} nodes send both ways, each keeps {figure_text(kept)} "
        f"MB/s, which is {kept / survey.lone_pair:.0%} of the {figure_text(survey.lone_pair)} MB/s "
        "that it sends when only one pair does so."
    )


def _lines(survey: Survey, findings: list[Finding]) -> Iterator[str]:
    yield _headline(survey, findings)
    yield from (f"  {one.text}" for one in findings[:MOST_SHOWN])
    yield from [f"  {len(findings) - MOST_SHOWN:,} more are in links.json."] * (
        len(findings) > MOST_SHOWN
    )
    yield "The slowest links, with their share of the usual rate:"
    usual = 1 / usual_of(1 / survey.bandwidth)
    for sender, receiver, rate in _worst_links(survey, WORST_SHOWN):
        yield f"  {sender} to {receiver}: {figure_text(rate)} MB/s, or {rate / usual:.0%}"
    yield load_text(survey)
    yield (
        f"Medians: {figure_text(np.nanmedian(survey.bandwidth))} MB/s one way and "
        f"{time_text(1e-6 * np.nanmedian(survey.latency))} for a round trip between nodes; "
        f"{figure_text(float(np.median(survey.memory)))} MB/s of copying and "
        f"{figure_text(float(np.median(survey.fft)))} Mflop/s of FFTs in a rank."
    )
    if len(survey.hosts) == 2:
        yield (
            "With two nodes, a slow direction is blamed on its sender, and a link that is slow "
            "both ways does not stand out."
        )
    if survey.oversubscribed:
        yield "Ranks outnumber CPUs, so only large losses of bandwidth were looked for."
    if survey.is_disturbed:
        yield (
            f"The survey was disturbed: {counted(int(survey.robbed.sum()), 'node')} lost up to "
            f"{survey.lost.max():.0%} of their CPU time to other programs or virtual machines. So "
            "only large losses of bandwidth were looked for."
        )


def write_survey(survey: Survey, findings: list[Finding], margin: float, folder: Path) -> None:
    outputs.write(folder / "links.json", FILES["links.json"], _data(survey, findings, margin))
    style.save(_draw(survey, _slow_nodes(findings)), folder / "links.png")


def print_survey(survey: Survey, findings: list[Finding], folder: Path) -> None:
    print_lines(_lines(survey, findings))
    print(f"Matrix: {clean(folder / 'links.png')}", flush=True)
