"""What can be asked of a scenario. A question sets the best of one side against its best rival."""

import functools
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from ftbench.analysis.fields import table
from ftbench.analysis.scenarios import Scenario
from ftbench.analysis.series import COMMUNICATING, Sample, Series
from ftbench.analysis.variants import OVERLAPPED, Variant

Side = Callable[[Variant], bool]

# A comparison spends its launches in this order.
MAIN, CONTROL, CLAIM = 0, 1, 2


def total(sample: Sample) -> float:
    return sample.seconds


def exposed(sample: Sample) -> float:
    return sample.spent(*COMMUNICATING)


@dataclass(frozen=True)
class Question:
    name: str
    title: str
    priority: int
    a: Side
    b: Side
    # A rival must agree with its opponent in one of these, the first that leaves any.
    alike: tuple[Callable[[Variant], Hashable], ...] = (lambda _: None,)
    measure: Callable[[Sample], float] = total
    across_configurations: bool = False
    about_messages: bool = True


def _plain(side: str = "", *algorithms: str) -> Side:
    return lambda v: (
        v.is_plain
        and (not algorithms or v.algorithm in algorithms)
        and (side in ("", v.transport) or (side == "one-sided" and v.one_sided))
    )


def _ours(variant: Variant) -> bool:
    return not variant.is_peer


def _same_program(*more: str) -> tuple[Callable[[Variant], Hashable], ...]:
    def loosely(v: Variant) -> tuple[object, ...]:
        return v.program, v.configuration, *(getattr(v, name) for name in more)

    return (lambda v: (loosely(v), v.setup), loosely)


QUESTIONS = [
    Question(
        "configuration",
        "Configurations",
        MAIN,
        _plain(),
        _plain(),
        alike=(lambda v: v.program, lambda _: None),
        across_configurations=True,
        about_messages=False,
    ),
    Question("one_sided", "One-sided against two-sided", MAIN, _plain("one-sided"), _plain("mpi")),
    Question(
        "overlap",
        "Overlapped against exchange",
        MAIN,
        _plain("", *OVERLAPPED),
        _plain("", "exchange"),
        _same_program(),
    ),
    Question(
        "one_sided_exposed",
        "One-sided against two-sided, in exposed communication",
        CONTROL,
        _plain("one-sided"),
        _plain("mpi"),
        measure=exposed,
    ),
    Question(
        "overlap_alone",
        "Overlap alone",
        CONTROL,
        _plain("", *OVERLAPPED),
        lambda v: _ours(v) and not (v.overlap or v.direct),
        _same_program("algorithm"),
    ),
    Question(
        "direct",
        "Second result, with direct stores that bypass the library",
        CONTROL,
        lambda v: v.direct,
        _plain(),
    ),
    Question(
        "nas",
        "Against the NAS code, which is mostly local work",
        CONTROL,
        _ours,
        lambda v: v.transport == "nas",
        about_messages=False,
    ),
    Question(
        "fftw_mpi",
        "Against FFTW's own MPI transform",
        CONTROL,
        _ours,
        lambda v: v.transport == "fftw-mpi",
        about_messages=False,
    ),
    Question(
        "two_sided_overlap",
        "Two-sided overlap against two-sided exchange",
        CLAIM,
        _plain("mpi", *OVERLAPPED),
        _plain("mpi", "exchange"),
        _same_program(),
    ),
    Question(
        "one_sided_overlap",
        "One-sided overlap against two-sided exchange",
        CLAIM,
        _plain("one-sided", *OVERLAPPED),
        _plain("mpi", "exchange"),
    ),
    Question(
        "upc_pencils",
        "Pencils against slabs under UPC",
        CLAIM,
        _plain("upc", "pencils"),
        _plain("upc", "slabs"),
        _same_program(),
    ),
    Question(
        "mpi_slabs",
        "Slabs against pencils under MPI",
        CLAIM,
        _plain("mpi", "slabs"),
        _plain("mpi", "pencils"),
        _same_program(),
    ),
]


def may_have_rdma(scenario: Scenario, series: Series) -> bool:
    return series.rdma is not False and scenario.nodes > 1 and not scenario.private


def stored_nothing(scenario: Scenario, series: Series) -> bool:
    """Whether it asked for direct stores, and had no peer's memory in reach."""
    none_counted = table(series.example.get("bytes")).get("direct") == 0
    return series.variant.direct and (none_counted or scenario.ranks <= scenario.nodes)


def _rivals(question: Question, side: list[Series]) -> Callable[[Variant], list[Series]]:
    indexes: list[dict[Hashable, list[Series]]] = [defaultdict(list) for _ in question.alike]
    for index, key in zip(indexes, question.alike, strict=True):
        for series in side:
            index[key(series.variant)].append(series)

    @functools.cache
    def matching(level: int, key: Hashable, shunned: str | None) -> list[Series]:
        return [s for s in indexes[level].get(key, []) if s.variant.configuration != shunned]

    def of(variant: Variant, level: int) -> list[Series]:
        shunned = variant.configuration if question.across_configurations else None
        return matching(level, question.alike[level](variant), shunned)

    levels = range(len(question.alike))
    if question.across_configurations:  # like for like, unless the configurations share no program
        level = next((n for n in levels if any(of(s.variant, n) for s in side)), 0)
        return lambda variant: of(variant, level)
    return lambda variant: next(filter(None, (of(variant, n) for n in levels)), [])


Candidates = dict[Series, list[Series]]


def candidates(question: Question, scenario: Scenario, members: list[Series]) -> Candidates:
    """Those of side a, each with its rivals. Empty if the question cannot be asked."""
    if question.about_messages and scenario.ranks == 1:
        return {}
    ranked = [
        series
        for series in members
        if not (series.variant.traced or stored_nothing(scenario, series))
        and any(question.measure(sample) > 0 for sample in series.samples)
    ]
    rivals = _rivals(question, [series for series in ranked if question.b(series.variant)])
    pairs = ((series, rivals(series.variant)) for series in ranked if question.a(series.variant))
    return {series: found for series, found in pairs if found}
