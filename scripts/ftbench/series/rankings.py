"""Picks series for figures. Lists of series come fastest first."""

from collections import defaultdict
from collections.abc import Callable

from ftbench.series.series import COMMUNICATING, Series
from ftbench.series.variants import OVERLAPPED, Variant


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


def papers_cells(members: list[Series]) -> list[dict[str, Series]]:
    """For each program, its best with each of the paper's algorithms. MPI and UPC come first."""
    rows: dict[tuple[object, ...], dict[str, Series]] = defaultdict(dict)
    for series in (series for series in members if series.variant.is_the_papers):
        v = series.variant
        order = v.transport != "mpi", v.transport != "upc", v.program, v.configuration
        rows[order].setdefault(v.algorithm, series)
    return [rows[order] for order in sorted(rows)]


def overlap_efficiency(series: Series) -> float:
    """The paper's measure: a rank's first and last message overlap with nothing."""
    is_overlapped = series.variant.algorithm in OVERLAPPED and series.run.messages > 2
    return 1 - 2 / series.run.messages if is_overlapped else 0


def hidden_share(series: Series, unhidden: Series) -> float:
    """Of the time that `unhidden` communicates, the part that `series` is spared. At most 1."""
    return 1 - series.spent(*COMMUNICATING) / unhidden.spent(*COMMUNICATING)


def hidden_shares(members: list[Series]) -> dict[Series, float]:
    """Of slabs and pencils, against the same program's exchange."""
    exchanges = {
        (s.variant.program, s.variant.configuration): s
        for s in reversed(members)
        if s.variant.is_plain and s.variant.algorithm == "exchange" and s.spent(*COMMUNICATING)
    }
    return {
        s: hidden_share(s, exchange)
        for s in members
        if s.variant.is_the_papers and s.variant.algorithm in OVERLAPPED and s.has_phases
        if (exchange := exchanges.get((s.variant.program, s.variant.configuration)))
    }
