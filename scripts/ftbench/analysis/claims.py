"""The claims of Bell et al. (2006), judged on one scenario's data."""

from typing import NamedTuple

from ftbench.analysis.groups import Scenario, Series
from ftbench.analysis.statistics import HELD, NOT_HELD, UNDECIDED, Estimate, judge, ratio
from ftbench.analysis.verdict import OVERLAPPED, best_plain, timed

MID_SIZES = range(1000, 102_401)
NO_DATA = "not measured"


class Claim(NamedTuple):
    text: str
    status: str
    evidence: str


def _faster(text: str, winner: Series | None, loser: Series | None, by: float = 1) -> Claim:
    if not winner or not loser:
        return Claim(text, UNDECIDED, NO_DATA)
    factor = ratio(loser.time, winner.time)
    return Claim(
        text, judge(factor, by), f"{factor.text('x')}: {timed(winner)} against {timed(loser)}"
    )


def _ft_claims(members: list[Series]) -> list[Claim]:
    """The paper's baseline used FFTW too, so its speed-ups are judged against our own exchange."""
    exchange = best_plain(members, "mpi", ("exchange",))
    two, one = (best_plain(members, side, OVERLAPPED) for side in ("mpi", "one-sided"))
    sides = (best_plain(members, "one-sided"), best_plain(members, "mpi"))
    upc = best_plain(members, "upc", OVERLAPPED)
    network = upc.variant.program if upc else "upc"
    return [
        _faster("Two-sided overlap beats two-sided exchange", two, exchange),
        _faster("… by 1.75x", two, exchange, 1.75),
        _faster("One-sided overlap beats two-sided exchange", one, exchange),
        _faster("… by 1.9x", one, exchange, 1.9),
        _faster("The best one-sided code beats the best two-sided", *sides),
        _faster("… by 15%", *sides, 1.15),
        _faster(
            "Pencils beat slabs under UPC",
            best_plain(members, network, ("pencils",)),
            best_plain(members, network, ("slabs",)),
        ),
        _faster(
            "Slabs beat pencils under MPI",
            best_plain(members, "mpi", ("slabs",)),
            best_plain(members, "mpi", ("pencils",)),
        ),
    ]


def _curve(members: list[Series], name: str) -> Series | None:
    """The paper compares GASNet with MPI; another one-sided library stands in if that is
    missing."""
    curves = [series for series in members if series.variant.algorithm == name]
    return min(
        curves,
        key=lambda s: (s.variant.transport not in ("gasnet", "upc"), s.variant.emulated),
        default=None,
    )


def _ratios(a: Series | None, b: Series | None) -> dict[int, Estimate]:
    if not a or not b:
        return {}
    sizes = [
        size
        for size in sorted(a.points.keys() & b.points.keys())
        if min(record["median"] for record in b.points[size]) > 0
    ]
    return {size: ratio(a.at(size), b.at(size)) for size in sizes}


def _latency_claim(scenario: Scenario, members: list[Series]) -> Claim:
    text = "One-sided round trips are shorter for small messages"
    shared_memory = scenario.nodes == 1 and not scenario.link  # where a bare put is only a store
    put = _curve(members, "latency put_notify" if shared_memory else "latency put")
    send = _curve(members, "latency send")
    factors = _ratios(send, put)
    if not (put and send and factors):
        return Claim(text, UNDECIDED, NO_DATA)
    size = min(factors)
    evidence = (
        f"{factors[size].text('x')} at {size} B: {put.label} {put.at(size).median:.3g} µs, "
        f"{send.label} {send.at(size).median:.3g} µs"
    )
    return Claim(text, judge(factors[size], 1), evidence)


def _flood_claim(members: list[Series]) -> Claim:
    text = "One-sided flood bandwidth leads most between 1 KB and 100 KB"
    put, send = _curve(members, "flood put"), _curve(members, "flood send")
    leads = _ratios(put, send)
    inside = [lead for size, lead in leads.items() if size in MID_SIZES]
    outside = [lead for size, lead in leads.items() if size not in MID_SIZES]
    if not (put and send and inside and outside):
        return Claim(text, UNDECIDED, NO_DATA)
    status = UNDECIDED
    if all(lead.has_interval for lead in leads.values()):
        if max(lead.low for lead in inside) > max(1, *(lead.high for lead in outside)):
            status = HELD
        elif max(lead.high for lead in inside) < max(1, *(lead.low for lead in outside)):
            status = NOT_HELD
    size = max(leads, key=lambda size: leads[size].median)
    evidence = (
        f"at best {leads[size].text('x')}, at {size} B: {put.label} {put.at(size).median:.4g} "
        f"MB/s, {send.label} {send.at(size).median:.4g} MB/s"
    )
    return Claim(text, status, evidence)


def claims(scenario: Scenario, members: list[Series]) -> list[Claim]:
    if scenario.grid:
        return _ft_claims(members)
    return [_latency_claim(scenario, members), _flood_claim(members)]
