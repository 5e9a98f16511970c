"""What can be asked of a scenario. A question sets the best of one side against its best rival."""

import functools
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from ftbench.problems import ALGORITHMS
from ftbench.series.scenarios import Scenario
from ftbench.series.series import COMMUNICATING, Sample, Series
from ftbench.series.variants import OVERLAPPED, Variant

Side = Callable[[Variant], bool]

# A comparison spends its launches in this order.
MAIN, CONTROL, CLAIM = 0, 1, 2


@dataclass(frozen=True)
class Question:
    name: str
    title: str
    priority: int
    a: Side
    b: Side
    # A rival must agree with its opponent in one of these, the first that leaves any.
    alike: tuple[Callable[[Variant], Hashable], ...] = (lambda _: None,)
    phases: tuple[str, ...] = ()  # that it is about, if not the whole time
    across_configurations: bool = False
    about_messages: bool = True

    def measure(self, sample: Sample) -> float:
        return sample.spent(*self.phases) if self.phases else sample.seconds

    def seconds(self, series: Series) -> float:
        return series.spent(*self.phases) if self.phases else series.seconds


def _plain(side: str = "", *algorithms: str) -> Side:
    return lambda v: (
        v.is_plain
        and (not algorithms or v.algorithm in algorithms)
        and (side in ("", v.transport) or (side == "one-sided" and v.one_sided))
    )


def _papers(side: str = "", *algorithms: str) -> Side:
    plain = _plain(side, *algorithms)
    return lambda v: v.is_the_papers and plain(v)


def _ours(variant: Variant) -> bool:
    """Two fields in flight are not the benchmark that the peers run."""
    return not (variant.is_peer or variant.pipeline)


def _same_program(*more: str) -> tuple[Callable[[Variant], Hashable], ...]:
    def loosely(v: Variant) -> tuple[object, ...]:
        return v.program, v.configuration, *(getattr(v, name) for name in more)

    return (lambda v: (loosely(v), v.setup), loosely)


FASTER_SIDES = [
    Question(
        f"one_sided_{name}",
        f"One-sided against two-sided, for {name}",
        CONTROL,
        _papers("one-sided", name),
        _papers("mpi", name),
    )
    for name in ALGORITHMS
]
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
        _same_program("is_aggregated"),
    ),
    Question(
        "upc_against_mpi", "UPC against MPI, as in the paper", MAIN, _papers("upc"), _papers("mpi")
    ),
    *FASTER_SIDES,
    Question(
        "one_sided_exposed",
        "One-sided against two-sided, in exposed communication",
        CONTROL,
        _plain("one-sided"),
        _plain("mpi"),
        phases=COMMUNICATING,
    ),
    Question(
        "overlap_alone",
        "Overlap alone",
        CONTROL,
        _plain("", *OVERLAPPED),
        lambda v: _ours(v) and not (v.overlap or v.direct),
        _same_program("algorithm", "is_aggregated"),
    ),
    Question(
        "direct",
        "Second result, with direct stores that bypass the library",
        CONTROL,
        lambda v: v.direct and not v.pipeline,
        _plain(),
    ),
    Question(
        "pipeline",
        "Two fields in flight against one",
        CONTROL,
        lambda v: v.pipeline and not v.direct,
        _plain(),
        _same_program(),
    ),
    Question(
        "chunks",
        "Chunks against the paper's algorithms",
        CONTROL,
        _plain("", "chunks"),
        _papers(),
        _same_program(),
    ),
    Question(
        "aggregation",
        "Aggregated against separate messages",
        CONTROL,
        lambda v: v.is_plain and v.is_aggregated,
        lambda v: v.is_plain and not v.is_aggregated,
        _same_program(),
    ),
    Question(
        "partitioned",
        "Partitioned against other two-sided messages",
        CONTROL,
        _plain("mpi", "partitioned"),
        lambda v: v.is_plain and v.algorithm != "partitioned",
        _same_program(),
    ),
    Question(
        "signal",
        "Signals against barriers",
        CONTROL,
        lambda v: v.is_plain and v.option("sync") == "signal",
        lambda v: v.is_plain and v.option("sync") == "barrier",
        _same_program("algorithm", "has_thread", "is_aggregated"),
    ),
    Question(
        "progress_thread",
        "A progress thread against polling",
        CONTROL,
        lambda v: v.is_plain and v.has_thread,
        lambda v: v.is_plain and not v.has_thread,
        _same_program("algorithm", "is_aggregated"),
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
        _papers("mpi", *OVERLAPPED),
        _papers("mpi", "exchange"),
        _same_program(),
    ),
    Question(
        "one_sided_overlap",
        "One-sided overlap against two-sided exchange",
        CLAIM,
        _papers("one-sided", *OVERLAPPED),
        _papers("mpi", "exchange"),
    ),
    Question(
        "one_sided_paper",
        "One-sided against two-sided, on the paper's algorithms",
        CLAIM,
        _papers("one-sided"),
        _papers("mpi"),
    ),
    Question(
        "upc_pencils",
        "Pencils against slabs under UPC",
        CLAIM,
        _papers("upc", "pencils"),
        _papers("upc", "slabs"),
        _same_program(),
    ),
    Question(
        "mpi_slabs",
        "Slabs against pencils under MPI",
        CLAIM,
        _papers("mpi", "slabs"),
        _papers("mpi", "pencils"),
        _same_program(),
    ),
]
NAMED = {question.name: question for question in QUESTIONS}


def may_have_rdma(scenario: Scenario, series: Series) -> bool:
    return series.rdma is not False and scenario.nodes > 1 and not scenario.private


def stored_nothing(scenario: Scenario, series: Series) -> bool:
    """Whether it asked for direct stores, and had no peer's memory in reach."""
    is_alone = scenario.ranks <= scenario.nodes
    return series.variant.direct and (is_alone or series.run.stored_bytes == 0)


def _had_the_same_cpus(a: Series, b: Series) -> bool:
    """Without a progress thread, a CPU more or less is not used."""
    cpus = [series.example.environment.cpus_per_rank for series in (a, b)]
    return cpus[0] == cpus[1] or not (a.variant.has_thread or b.variant.has_thread)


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


def _goes_beyond_the_paper(members: list[Series]) -> bool:
    return any(s.variant.is_plain and not s.variant.is_the_papers for s in members)


Candidates = dict[Series, list[Series]]


def candidates(question: Question, scenario: Scenario, members: list[Series]) -> Candidates:
    """Those of side a, each with its rivals. Empty if the question cannot be asked."""
    if question.about_messages and scenario.ranks == 1:
        return {}
    if question.name == "one_sided_paper" and not _goes_beyond_the_paper(members):
        return {}  # one_sided is the same question
    ranked = [
        series
        for series in members
        if not (series.variant.traced or stored_nothing(scenario, series))
        and question.seconds(series) > 0
    ]
    rivals = _rivals(question, [series for series in ranked if question.b(series.variant)])
    pairs = ((series, rivals(series.variant)) for series in ranked if question.a(series.variant))
    if any(series.variant.has_thread for series in ranked):
        pairs = ((a, [b for b in found if _had_the_same_cpus(a, b)]) for a, found in pairs)
    return {series: found for series, found in pairs if found}
