"""Which of a comparison's runs matter most, when its budget has no room for all."""

from collections import defaultdict
from dataclasses import replace

from ftbench import declared
from ftbench.launching.runs import Run
from ftbench.problems import PEERS

PAPERS_ORDER = ("slabs", "exchange", "pencils")  # so that a small budget still asks about overlap
PROBLEM_OPTIONS = declared.named(declared.FT, "PROBLEM")


def is_ft_flood(run: Run) -> bool:
    return run.benchmark == "net" and "--both-ways" in run.arguments


def is_curve(run: Run) -> bool:
    """One of the usual microbenchmarks."""
    return run.benchmark == "net" and not is_ft_flood(run)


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


def is_contender(run: Run) -> bool:
    """Whether a main question may need it."""
    is_aside = _is_control(run) or run.option("pipeline") or "--trace" in run.arguments
    return not (is_aside or run.benchmark in ("net", "nas") or run.program.transport in PEERS)


def by_need(runs: list[Run]) -> list[tuple[Run, bool]]:
    """The most needed first, and for each whether there would be no verdict without it. Those are
    the contenders of MPI and of one other program, which is UPC's if that is built."""

    def preference(run: Run) -> tuple[bool, ...]:
        program, is_local = run.program, run.placement.is_local and not run.link
        # Within a node, the other conduits use the same shared memory. Across nodes, these two only
        # send messages.
        is_second = program.network != "smp" if is_local else program.network in ("udp", "mpi")
        is_peer = program.transport in PEERS
        return program.transport != "mpi", is_peer, program.transport != "upc", is_second

    names = list(dict.fromkeys(run.program.name for run in sorted(runs, key=preference)))

    def need(run: Run) -> tuple[bool, int, int]:
        algorithm = run.option("algorithm")
        order = PAPERS_ORDER.index(algorithm) if algorithm in PAPERS_ORDER else len(PAPERS_ORDER)
        place = 1 if run.benchmark == "application" else names.index(run.program.name)
        return not is_contender(run), max(1, place), order

    return [(run, need(run)[:2] == (False, 1)) for run in sorted(runs, key=need)]


def names_of(skipped: list[Run], launched: list[Run]) -> list[str]:
    """For the verdict: what has had no launch, in as few words as say it all."""

    def kind_of(run: Run) -> str:
        if run.benchmark == "net":
            return "the bandwidth tests" if is_ft_flood(run) else "the microbenchmarks"
        controls = [
            f"--{name} {run.option(name)}" for name in ("overlap", "direct") if run.option(name)
        ]
        return f"the controls with {controls[0]}" if controls else ""

    programs, kinds = {run.program.ft for run in launched}, set(map(kind_of, launched))

    def name_of(run: Run) -> str:
        if run.benchmark == "application":
            return str(run)
        if run.program.ft not in programs:
            return run.program.title
        if kind := kind_of(run):
            return f"some of {kind}" if kind in kinds else kind
        own = (f"--{name} {value}" for name, value in run.options if name not in PROBLEM_OPTIONS)
        return " ".join([run.program.title, *own]).strip()

    return list(dict.fromkeys(map(name_of, skipped)))
