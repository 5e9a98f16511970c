"""What a campaign is expected to cost: the model's times, corrected by any earlier records."""

import functools
import math
import statistics
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ftbench.campaigns.campaign import Campaign, trials_for
from ftbench.launching.lengths import LINK_BANDWIDTH, START_SECONDS, ft_seconds, micro_seconds
from ftbench.launching.planning import plan_of
from ftbench.launching.runs import Run
from ftbench.prediction.machine import Machine
from ftbench.prediction.model import predict
from ftbench.problems import MOST_RANKS
from ftbench.records.types import Record
from ftbench.series.groups import group
from ftbench.units import duration_text
from ftbench.wording import counted

# One core of a busy node, on the slow side. Its link is the node's, which the ranks share.
ORDINARY = Machine(
    peak=6e9,
    memory_bandwidth=5e9,
    cache=1e6,
    link_bandwidth=LINK_BANDWIDTH,
    latency=5e-6,
    message_cost=2e-6,
    cpu_bandwidth=2e9,
)
PEER_SLOWDOWN = {"fftw-mpi": 3, "nas": 5}


class Case(NamedTuple):
    """From the most general to the most particular, so that near cases share a prefix."""

    network: tuple[bool, bool, float]  # across nodes, private, and the link's rate
    program: str
    size: tuple[tuple[int, ...], int, int, int]  # grid, ranks, nodes, threads
    algorithm: str


@functools.cache
def _modelled_transform(case: Case) -> float:
    (_, private, rate), (grid, ranks, nodes, threads) = case.network, case.size
    link = rate / 8 if rate else ORDINARY.link_bandwidth if nodes > 1 else math.inf
    sharers = ranks / nodes if private or nodes > 1 else ranks
    machine = replace(ORDINARY, link_bandwidth=link / sharers, peak=ORDINARY.peak * threads)
    rows = math.ceil(ranks / min(grid[1:]))
    algorithm = "exchange" if case.algorithm in ("auto", "") else case.algorithm
    parts = predict(machine, grid, 0, rows, ranks // rows, algorithm).parts
    network = parts.pop("network")
    return network + PEER_SLOWDOWN.get(case.program, 1) * sum(parts.values())


class Estimates:
    def __init__(self, campaign: Campaign, earlier: Iterable[Record]) -> None:
        self.campaign = campaign
        self.used_records = False
        self._factors: dict[tuple[object, ...], list[float]] = defaultdict(list)
        for s, members in group(earlier)[0].items():
            for series in (
                members if s.grid and s.source == "measured" and s.ranks <= MOST_RANKS else []
            ):
                network = (s.nodes > 1, s.private, s.link)
                size = (s.grid, s.ranks, s.nodes, s.threads)
                case = Case(network, series.variant.program, size, series.variant.algorithm)
                factor = series.time.median / (s.iterations + 1) / _modelled_transform(case)
                for length in range(1, len(case) + 1):
                    self._factors[case[:length]].append(factor)

    def _transform_seconds(self, case: Case) -> float:
        nearest = (self._factors.get(case[:length]) for length in range(len(case), 0, -1))
        factors = next(filter(None, nearest), None)
        self.used_records |= bool(factors)
        return _modelled_transform(case) * (statistics.median(factors) if factors else 1)

    def seconds(self, run: Run) -> float:
        if run.benchmark == "net":
            return START_SECONDS + micro_seconds(run)
        where, plan = run.placement, plan_of(run, self.campaign.planner)
        nodes = where.likely_nodes
        case = Case(
            (nodes > 1, bool(where.cluster), run.link or 0),
            run.program.name,
            (plan.grid, where.ranks, nodes, run.threads),
            run.option("algorithm", "exchange"),
        )
        return ft_seconds(run, plan, self._transform_seconds(case))

    def summary(self, runs: list[Run]) -> str:
        trials = trials_for(runs)
        costs = [(self.seconds(run), run.placement.likely_nodes) for run in runs]
        costs += [(START_SECONDS, run.placement.likely_nodes) for run in trials]
        node_hours = sum(seconds * nodes for seconds, nodes in costs) / 3600
        source = "earlier records" if self.used_records else "the model of an ordinary machine"
        return (
            f"{counted(len(runs), 'launch')} and {counted(len(trials), 'trial')}: about "
            f"{duration_text(sum(seconds for seconds, _ in costs))} and "
            f"{node_hours:,.2f} node-hours, "
            f"going by {source}."
        )
