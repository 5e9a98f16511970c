"""Which of a comparison's runs matter most, when its budget has no room for all."""

from collections import defaultdict
from dataclasses import replace

from ftbench.launching.runs import Run
from ftbench.problems import PEERS


def is_ft_flood(run: Run) -> bool:
    return run.benchmark == "net" and "--both-ways" in run.arguments


def _is_control(run: Run) -> bool:
    return run.option("overlap") == "off" or run.option("direct") == "on"


def _is_recent(run: Run) -> bool:
    return run.option("aggregate") == "on" or run.option("algorithm") == "partitioned"


def _expendability(run: Run) -> int:
    """0 for what always stays. A control for one algorithm is enough."""
    algorithm = run.option("algorithm")
    if "--trace" in run.arguments or run.benchmark != "ft":
        return 0
    if _is_control(run):
        return 1 if algorithm == "slabs" else 3
    return 2 if algorithm == "chunks" else 0


def make_room_for_recent(runs: list[Run]) -> list[Run]:
    """Each aggregated or partitioned run takes the place of one that matters less."""
    alike: dict[object, list[Run]] = defaultdict(list)
    for run in runs:
        alike[run.program, run.placement, run.link, run.launch].append(run)
    dropped: set[Run] = set()
    for own in alike.values():
        spare = sorted(
            filter(_expendability, own), key=lambda run: (-_expendability(run), run.options)
        )
        dropped |= set(spare[: sum(map(_is_recent, own))])
    return [run for run in runs if run not in dropped]


def with_overlap(run: Run) -> Run:
    return replace(run, options=tuple(pair for pair in run.options if pair[0] != "overlap"))


def by_need(runs: list[Run]) -> list[tuple[Run, bool]]:
    """The most needed first, and for each whether there would be no verdict without it."""

    def preference(run: Run) -> tuple[bool, ...]:
        program = run.program
        # Within a node, the other conduits use the same shared memory.
        repeats_smp = run.placement.is_local and not run.link
        repeats_smp &= program.network not in ("smp", "default")
        is_peer = program.transport in PEERS
        return program.transport != "mpi", repeats_smp, is_peer, program.transport != "upc"

    names = list(dict.fromkeys(run.program.name for run in sorted(runs, key=preference)))

    def need(run: Run) -> tuple[bool, bool, int]:
        place = 2 if run.benchmark == "nas" else names.index(run.program.name)
        return run.benchmark == "net", _is_control(run), max(1, place)

    return [(run, need(run) == (False, False, 1)) for run in sorted(runs, key=need)]
