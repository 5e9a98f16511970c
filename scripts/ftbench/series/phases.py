"""In which activity one series loses time against another."""

from typing import NamedTuple

from ftbench.series.series import COMPUTING, PHASES, Series

ACTIVITIES = {
    "starting messages": ("start",),
    "polling": ("poll",),
    "waiting": ("wait", "checksum"),
    "computing": COMPUTING,
    "copies over the bus": ("bus",),
}


class Gap(NamedTuple):
    activity: str
    faster: float  # the seconds of the series that is faster in all
    slower: float

    @property
    def loss(self) -> float:
        return self.slower - self.faster


def gaps_between(faster: Series, slower: Series, among: tuple[str, ...] = ()) -> list[Gap]:
    """The largest loss first. They add up to the whole difference, in the phases `among` if given.
    Peers have none, as they cannot tell computing from communicating."""
    if not all(series.has_phases and not series.variant.is_peer for series in (faster, slower)):
        return []
    kept = {name: set(own) & set(among or PHASES) for name, own in ACTIVITIES.items()}
    gaps = [Gap(name, faster.spent(*own), slower.spent(*own)) for name, own in kept.items() if own]
    return sorted(gaps, key=lambda gap: -gap.loss)


def main_gap(gaps: list[Gap]) -> Gap | None:
    """The one that has most of all losses, if there is one."""
    losses = sum(gap.loss for gap in gaps if gap.loss > 0)
    return gaps[0] if gaps and gaps[0].loss > losses / 2 else None
