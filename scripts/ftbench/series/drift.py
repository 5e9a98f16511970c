"""Puts variants that ran in different rounds on one scale, since a machine's speed drifts.

The variant with the most launches keeps its median. Each other one is set beside those that are
placed already, in the rounds that it shares with them. Variants that took turns are then fitted to
all their partners, since those met the very same speed.
"""

import math
from collections import defaultdict
from statistics import median

from ftbench.series.series import Sample, Series
from ftbench.statistics.intervals import centre
from ftbench.statistics.medians import FEWEST_LAUNCHES

MOST_WITNESSES = 9  # of a round's speed
FITS = 3

Slowness = dict[object, list[float]]  # by company: how much slower than usual each variant was


def _logs_without_drift(series: Series, slowness: Slowness, needed: int) -> list[float]:
    shared = [sample for sample in series.counted if sample.company in slowness]
    if len(shared) < min(needed, len(series.counted)):
        return []
    return [math.log(sample.seconds) - median(slowness[sample.company]) for sample in shared]


def _place(series: Series, logs: list[float], slowness: Slowness) -> None:
    series.level = math.exp(centre(logs)) if logs else 0
    for sample in series.rounds.values():
        if len(slowness[sample.company]) < MOST_WITNESSES:
            slowness[sample.company].append(math.log(sample.seconds / series.seconds))


def _fit_to_partners(members: list[Series]) -> None:
    """The first keeps its time."""
    groups: dict[object, list[tuple[Series, Sample]]] = defaultdict(list)
    for series in members:
        for sample in (sample for sample in series.rounds.values() if sample.group):
            groups[sample.company].append((series, sample))
    for series in members * FITS * bool(groups):
        series.drift_in_turns = {
            key: sum(others) / len(others)
            for key, own in series.rounds.items()
            if (
                others := [
                    math.log(sample.seconds / partner.seconds)
                    for partner, sample in groups.get(own.company, [])
                    if partner is not series
                ]
            )
        }
        if series.drift_in_turns and series is not members[0]:
            in_turns = map(series.rounds.__getitem__, series.drift_in_turns)
            series.level = math.exp(centre([series.steady_log(s, s.seconds) for s in in_turns]))


def _phase_alone(series: Series, name: str) -> Series:
    samples = [s._replace(seconds=max(s.spent(name), 1e-9)) for s in series.samples]
    rounds = {sample.round: sample for sample in samples if sample.round}
    return Series(series.variant, series.example, samples=samples, rounds=rounds)


def take_drift_out_of_phases(members: list[Series], names: tuple[str, ...]) -> None:
    """For a user's program, whose transforms need not drift as the rest of it does."""
    for name in names:
        parts = [_phase_alone(series, name) for series in members]
        take_out_drift(parts)
        for series, part in zip(members, parts, strict=True):
            series.phase_levels[name] = part.seconds


def take_out_drift(members: list[Series]) -> None:
    slowness: Slowness = defaultdict(list)
    waiting = by_launches = sorted(members, key=lambda series: -len(series.counted))
    # Those with few shared rounds wait, as others may yet join them to the rest.
    for needed in (FEWEST_LAUNCHES, FEWEST_LAUNCHES, 1):
        turn, waiting = waiting, []
        for series in turn:
            logs = _logs_without_drift(series, slowness, needed)
            if logs or not slowness or needed == 1:
                _place(series, logs, slowness)
            else:
                waiting.append(series)
    _fit_to_partners(by_launches)
