"""What one scenario's runs show, in plain words. Lists of series come fastest first."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ftbench.analysis.groups import Scenario, Series, Variant, clean
from ftbench.analysis.statistics import Estimate, noise_text, ratio
from ftbench.records import Record

OVERLAPPED = ("slabs", "pencils")


def best(members: list[Series], wanted: Callable[[Variant], bool]) -> Series | None:
    return next((series for series in members if wanted(series.variant)), None)


def best_plain(
    members: list[Series], side: str = "", algorithms: tuple[str, ...] = ()
) -> Series | None:
    """`side` is one-sided, a transport, or a program such as upc-smp."""
    return best(
        members,
        lambda v: (
            v.is_plain
            and (not algorithms or v.algorithm in algorithms)
            and (side in ("", v.transport, v.program) or (side == "one-sided" and v.one_sided))
        ),
    )


def timed(series: Series) -> str:
    return f"{series.label} ({series.time.median:.3g} s)"


def contrast(a: Series, b: Series) -> str:
    faster, slower = sorted((a, b), key=lambda series: series.time.median)
    factor = ratio(slower.time, faster.time)
    return (
        f"{timed(faster)} is {factor.median:.2f}x as fast as {timed(slower)}; {noise_text(factor)}."
    )


def _caveats(scenario: Scenario, members: list[Series], one_sided: Series | None) -> list[str]:
    notes = []
    if scenario.source == "simulated":
        notes.append("These times are simulated, not measured, and nothing was verified.")
    if scenario.oversubscribed:
        notes.append("Ranks outnumber cores, so these times mostly show the scheduler.")
    if one_sided and one_sided.variant.emulated and (scenario.link or scenario.nodes > 1):
        notes.append(
            f"{one_sided.variant.program} sends its puts as messages, so it shows no gain "
            "from RDMA."
        )
    if one_sided and one_sided.variant.network == "udp" and (scenario.link or scenario.nodes > 1):
        notes.append("The two sides used different fabrics: UDP against MPI's own.")
    if any(series.variant.network == "ucx" for series in members):
        notes.append("GASNet's makers warn against measuring with its ucx conduit.")
    if scenario.private:
        notes.append("These nodes are one machine's, joined by sockets: a rehearsal, without RDMA.")
    return notes


def _left_out(scenario: Scenario, members: list[Series], failures: Sequence[Record]) -> list[str]:
    """The transports whose trial failed here, and that have not run since."""
    ran = {series.variant.program for series in members}
    here = (scenario.ranks, scenario.nodes, scenario.link, scenario.private)
    latest = {
        clean(f["left_out"]): f
        for f in failures
        if "left_out" in f
        and (f.get("ranks"), f.get("nodes") or scenario.nodes, f.get("link"), f.get("private"))
        == here
    }
    return [
        f"Left out: {name}, as {clean(f.get('problem')).rstrip('.')}. "
        f"Remedy: {clean(f.get('remedy'))}."
        for name, f in sorted(latest.items())
        if name.removesuffix("-default") not in ran
    ]


def verdict(
    scenario: Scenario, members: list[Series], failures: Sequence[Record] = ()
) -> list[str]:
    plain = [series for series in members if series.variant.is_plain]
    lines = [f"Fastest: {timed(plain[0])}."] if len(plain) == 1 else []
    one_sided, overlapped = best_plain(members, "one-sided"), best_plain(members, "", OVERLAPPED)
    pairs = {
        "Fastest": (plain[0], plain[1]) if len(plain) > 1 else (None, None),
        "One-sided against two-sided": (one_sided, best_plain(members, "mpi")),
    }
    if overlapped:
        own = overlapped.variant
        pairs["Overlapped against exchange"] = (
            overlapped,
            best_plain(members, own.program, ("exchange",)),
        )
        controls = [
            series
            for series in members
            if not series.variant.overlap
            and not series.variant.direct
            and not series.variant.is_peer
        ]
        twins = [
            (best_plain(members, c.variant.program, (c.variant.algorithm,)), c) for c in controls
        ]
        pairs["Overlap alone"] = min(
            ((a, b) for a, b in twins if a),
            key=lambda pair: pair[0].time.median,
            default=(None, None),
        )
    first = plain[0] if plain else None
    pairs["Second result, with direct stores that bypass the library"] = (
        best(members, lambda v: v.direct),
        first,
    )
    ours = best(members, lambda v: not v.is_peer)
    pairs["Against the NAS code, which is mostly local work"] = (
        ours,
        best(members, lambda v: v.transport == "nas"),
    )
    pairs["Against FFTW's own MPI transform"] = (
        ours,
        best(members, lambda v: v.transport == "fftw-mpi"),
    )
    lines += [f"{topic}: {contrast(a, b)}" for topic, (a, b) in pairs.items() if a and b]
    if not plain:
        lines.append("No verdict: it rests on verified runs with --direct off and --overlap on.")
    return lines + _left_out(scenario, members, failures) + _caveats(scenario, members, one_sided)


@dataclass
class Overlap:
    series: Series
    exchange: Series
    saved: Estimate  # as a share of the computing that messages could hide behind
    ideal: float  # the paper's table 1


def overlap_efficiencies(scenario: Scenario, members: list[Series]) -> list[Overlap]:
    _, ny, nz = scenario.grid
    ideal = {"slabs": 1 - 2 / nz, "pencils": 1 - 2 * scenario.ranks / (ny * nz)}
    exchanges = {
        s.variant.program: s
        for s in reversed(members)
        if s.variant.is_plain and s.variant.algorithm == "exchange"
    }
    found = []
    for series in (s for s in members if s.variant.is_plain and s.variant.algorithm in OVERLAPPED):
        exchange = exchanges.get(series.variant.program)
        computing = series.spent("first_pass", "middle_pass").median
        if exchange and computing > 0 and not math.isnan(computing):
            a, b = exchange.time, series.time
            saved = Estimate(
                (a.median - b.median) / computing,
                (a.low - b.high) / computing,
                (a.high - b.low) / computing,
                b.count,
            )
            found.append(Overlap(series, exchange, saved, max(0, ideal[series.variant.algorithm])))
    return found
