"""Which of a comparison's runs matter most, when its budget has no room for all."""

from dataclasses import replace

from ftbench.problems import PEERS
from ftbench.running.runs import Run


def is_ft_flood(run: Run) -> bool:
    return run.benchmark == "net" and "--both-ways" in run.arguments


def _is_control(run: Run) -> bool:
    return run.option("overlap") == "off" or run.option("direct") == "on"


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
