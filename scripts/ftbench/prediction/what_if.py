"""What overlap and one-sided messages would gain on other hardware, by the model.

A card that takes over a share of the work relieves both sides of that share of the bytes' cost. A
put's target then has nothing to do, while a message must still be matched: so one-sided alone also
sheds that share of the receiving half of each message's cost. For the same reason, the card keeps
puts and eager messages moving between polls, but not those that need a rendezvous.
"""

import math
from dataclasses import dataclass, replace

from ftbench.prediction.machine import Machine
from ftbench.prediction.model import best_grid
from ftbench.problems import Grid

WORTH_HAVING = 1.10
STEPS = 8  # between two rows of a table


@dataclass(frozen=True)
class Study:
    two_sided: Machine
    one_sided: Machine
    grid: Grid
    ranks: int

    def _times(self, machine: Machine) -> tuple[float, float]:
        """Of exchange, and of the better overlapped algorithm."""
        exchange, *overlapped = (
            best_grid(machine, self.grid, 0, self.ranks, name).seconds
            for name in ("exchange", "slabs", "pencils")
        )
        return exchange, min(overlapped)

    def gains(self, link: float, offload: float) -> tuple[float, float]:
        """From overlap, and from one-sided messages. `link` is a rank's, in bytes a second."""
        two, one = self.two_sided, self.one_sided

        def changed(costs: Machine, shed: float) -> Machine:
            return replace(
                costs,
                link_bandwidth=link,
                progress=costs.progress + offload * (1 - costs.progress),
                message_cost=costs.message_cost * (1 - shed),
                small_messages=tuple(
                    (
                        size,
                        max(
                            0,
                            cost - shed * costs.message_cost - offload * size / costs.cpu_bandwidth,
                        ),
                    )
                    for size, cost in costs.small_messages
                ),
                cpu_bandwidth=costs.cpu_bandwidth / (1 - offload) if offload < 1 else math.inf,
            )

        exchange, overlapped = self._times(changed(two, 0))
        by_puts = min(self._times(changed(one, offload / 2)))
        return exchange / overlapped, min(exchange, overlapped) / by_puts


def _text(value: float) -> str:
    return f"{value:.3g}" if value < 999 else f"{value:,.0f}"


@dataclass(frozen=True)
class Curve:
    axis: str
    values: list[float]
    gains: dict[str, list[float]]
    calibrated: float
    unit: str
    logarithmic: bool = True
    step: int = STEPS

    def rows(self) -> list[list[str]]:
        return [
            [
                _text(value) + " (as it is)" * math.isclose(value, self.calibrated),
                *(f"{gains[index]:.2f}x" for gains in self.gains.values()),
            ]
            for index, value in enumerate(self.values)
            if index % self.step == 0
        ]

    def worthwhile(self, name: str) -> str:
        points = list(zip(self.gains[name], self.values, strict=True))
        inside = [value for gain, value in points if round(gain, 2) >= WORTH_HAVING]
        most, place = max(points, key=lambda point: round(point[0], 6))
        peak = f"It is largest at {_text(place)}{self.unit}, with {most:.2f}x."
        if not inside:
            return f"{name} gains less than {WORTH_HAVING:.2f}x in all of this range. {peak}"
        low, high = (_text(end) + self.unit for end in (inside[0], inside[-1]))
        low += " or less" * (inside[0] == self.values[0] and self.step == STEPS)
        high += " or more" * (inside[-1] == self.values[-1] and self.logarithmic)
        where = f"only at {low}" if low == high else f"from {low} to {high}"
        return f"{name} gains {WORTH_HAVING:.2f}x or more {where}. {peak}"


def _by_link(study: Study, links: list[float]) -> dict[str, list[float]]:
    gains: dict[str, list[float]] = {}
    for offload, suffix in ((0, ""), (1, ", full offload")):
        overlap, one_sided = zip(*(study.gains(link, offload) for link in links), strict=True)
        gains |= {f"Overlap{suffix}": list(overlap), f"One-sided{suffix}": list(one_sided)}
    return gains


def _balanced_link(study: Study) -> float:
    """The rate at which the wire takes as long as the rest of an exchange."""

    def seconds(link: float) -> float:
        machine = replace(study.two_sided, link_bandwidth=link)
        return best_grid(machine, study.grid, 0, study.ranks, "exchange").seconds

    return 1e3 * (seconds(1e3) / seconds(math.inf))


def curves(study: Study) -> list[Curve]:
    link = study.two_sided.link_bandwidth
    # Whole doublings from the calibrated rate, around the place where overlap matters.
    middle = round(math.log2(_balanced_link(study) / link))
    first, last = min(middle - 4, 0), max(middle + 5, 0)
    rates = [link * 2 ** (step / STEPS) for step in range(first * STEPS, last * STEPS + 1)]
    shares = [step / 20 for step in range(21)]
    overlap, one_sided = zip(*(study.gains(link, share) for share in shares), strict=True)
    sharers = [2 ** (step / 2) for step in range(13)]
    return [
        Curve(
            "link rate (Gbit/s)",
            [8e-9 * rate for rate in rates],
            _by_link(study, rates),
            8e-9 * link,
            " Gbit/s",
        ),
        Curve(
            "CPU work that the card takes over (%)",
            [100 * share for share in shares],
            {"Overlap": list(overlap), "One-sided": list(one_sided)},
            calibrated=0,
            unit="%",
            logarithmic=False,
            step=5,
        ),
        Curve(
            "ranks on a card, times as many",
            sharers,
            _by_link(study, [link / count for count in sharers]),
            calibrated=1,
            unit="x as many",
            step=2,
        ),
    ]
