"""The library's time beside its peers', each at its best."""

from dataclasses import dataclass
from statistics import geometric_mean, median

from ftbench.commands.library.shapes import Shape
from ftbench.records.types import Timing
from ftbench.statistics.medians import Estimate, estimate

OURS, DROP_IN, FASTEST = "ftbench", "drop-in", "the fastest peer"


def is_peer(timing: Timing) -> bool:
    return timing.library not in (OURS, DROP_IN)


@dataclass(frozen=True)
class Case:
    shape: Shape
    timings: list[Timing]

    def best(self, library: str) -> Timing | None:
        own = (
            timing
            for timing in self.timings
            if timing.library == library or (library == FASTEST and is_peer(timing))
        )
        return min(own, key=lambda timing: median(timing.seconds), default=None)

    def lead_over(self, library: str, leader: str = OURS) -> Estimate | None:
        """How many times as fast the leader is, round by round."""
        ours, peer = self.best(leader), self.best(library)
        if not (ours and peer):
            return None
        return estimate(a / b for a, b in zip(peer.seconds, ours.seconds, strict=True))


def peers_in(cases: list[Case]) -> list[str]:
    names = (timing.library for case in cases for timing in case.timings if is_peer(timing))
    return list(dict.fromkeys(names))


def by_family(cases: list[Case]) -> dict[str, list[Case]]:
    families = dict.fromkeys(case.shape.family for case in cases)
    return {name: [case for case in cases if case.shape.family == name] for name in families}


def leads_over(cases: list[Case], library: str, leader: str = OURS) -> list[tuple[Case, Estimate]]:
    return [(case, lead) for case in cases if (lead := case.lead_over(library, leader))]


def mean_lead(cases: list[Case], library: str, leader: str = OURS) -> float:
    return geometric_mean(lead.median for _, lead in leads_over(cases, library, leader))
