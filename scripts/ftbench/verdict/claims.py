"""The claims of Bell et al. (2006), judged on one scenario's data."""

from typing import NamedTuple

from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series
from ftbench.statistics.medians import HELD, NOT_HELD, UNDECIDED, Estimate, judge, ratio
from ftbench.units import figure_text, size_text, time_text
from ftbench.verdict.answers import Answer
from ftbench.verdict.questions import may_have_rdma
from ftbench.verdict.sentences import evidence_text

MID_SIZES = range(1000, 102_401)
NO_DATA, NOT_TESTABLE = "not measured", "not testable here"
# The paper's baseline used FFTW too, so its speed-ups are judged against our own exchange.
FT_CLAIMS = [
    ("Two-sided overlap beats two-sided exchange", "two_sided_overlap", 1),
    ("… by 1.75x", "two_sided_overlap", 1.75),
    ("One-sided overlap beats two-sided exchange", "one_sided_overlap", 1),
    ("… by 1.9x", "one_sided_overlap", 1.9),
    ("The best one-sided code beats the best two-sided", "one_sided_paper", 1),
    ("… by 15%", "one_sided_paper", 1.15),
    ("Pencils beat slabs under UPC", "upc_pencils", 1),
    ("Slabs beat pencils under MPI", "mpi_slabs", 1),
]


class Claim(NamedTuple):
    text: str
    status: str
    evidence: str


def _unless_without_rdma(claim: Claim, scenario: Scenario, series: Series | None) -> Claim:
    """What the paper says of one-sided communication, it says of RDMA."""
    if not (series and series.variant.one_sided) or claim.evidence == NO_DATA:
        return claim
    if not may_have_rdma(scenario, series):
        return Claim(claim.text, NOT_TESTABLE, f"no RDMA; {claim.evidence}")
    return claim


def _ft_claim(scenario: Scenario, text: str, answer: Answer | None, by: float) -> Claim:
    if scenario.ranks == 1:
        return Claim(text, NOT_TESTABLE, "one rank sends no messages")
    if not answer:
        return Claim(text, UNDECIDED, NO_DATA)
    status = judge(*answer.interval, by) if answer.interval else UNDECIDED
    return _unless_without_rdma(Claim(text, status, evidence_text(answer)), scenario, answer.a)


def _curve(members: list[Series], name: str) -> Series | None:
    """The paper compares GASNet with MPI, one way; another one-sided library stands in if that is
    missing, or has too few launches."""
    return min(
        (series for series in members if series.variant.algorithm == name),
        key=lambda s: (
            s.curve.both_ways,
            not s.at(min(s.points)).has_interval,
            s.variant.transport not in ("gasnet", "upc"),
            s.variant.emulated,
        ),
        default=None,
    )


def _ratios(a: Series | None, b: Series | None) -> dict[int, Estimate]:
    if not a or not b:
        return {}
    sizes = [
        size
        for size in sorted(a.points.keys() & b.points.keys())
        if min(point.median for point in b.points[size]) > 0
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
        f"{factors[size].text('x')} at {size_text(size)}: {put.label} "
        f"{time_text(1e-6 * put.at(size).median)}, {send.label} "
        f"{time_text(1e-6 * send.at(size).median)}"
    )
    status = judge(factors[size].low, factors[size].high, 1)
    return _unless_without_rdma(Claim(text, status, evidence), scenario, put)


def _flood_claim(scenario: Scenario, members: list[Series]) -> Claim:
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
        f"at best {leads[size].text('x')}, at {size_text(size)}: {put.label} "
        f"{figure_text(put.at(size).median)} MB/s, {send.label} "
        f"{figure_text(send.at(size).median)} MB/s"
    )
    return _unless_without_rdma(Claim(text, status, evidence), scenario, put)


def claims(scenario: Scenario, members: list[Series], answers: dict[str, Answer]) -> list[Claim]:
    if scenario.grid:
        if "one_sided" in answers and all(
            series.variant.is_the_papers
            for series in (answers["one_sided"].a, answers["one_sided"].b)
        ):
            answers = answers | {"one_sided_paper": answers["one_sided"]}
        return [_ft_claim(scenario, text, answers.get(name), by) for text, name, by in FT_CLAIMS]
    return [_latency_claim(scenario, members), _flood_claim(scenario, members)]
