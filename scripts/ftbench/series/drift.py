"""Puts variants that ran in different rounds on one scale, since a machine's speed drifts.

The variant with the most launches keeps its median. Each other one is set beside those that are
placed already, in the rounds that it shares with them.
"""

import math
from collections import defaultdict
from statistics import median

from ftbench.series.series import Round, Series
from ftbench.statistics.intervals import centre
from ftbench.statistics.medians import FEWEST_LAUNCHES

MOST_WITNESSES = 9  # of a round's speed

Slowness = dict[Round, list[float]]  # by how much each placed variant was slower than usual


def _logs_without_drift(series: Series, slowness: Slowness, needed: int) -> list[float]:
    for samples in (series.counted, series.samples):
        shared = [
            (s.seconds, slowness[s.round]) for s in samples if s.round in slowness and s.round
        ]
        if len(shared) >= min(needed, len(samples)):
            return [math.log(seconds) - median(others) for seconds, others in shared]
    return []


def _place(series: Series, logs: list[float], slowness: Slowness) -> None:
    series.level = math.exp(centre(logs)) if logs else 0
    usual = series.time.median
    for key, sample in series.rounds.items():
        if len(slowness[key]) < MOST_WITNESSES:
            slowness[key].append(math.log(sample.seconds / usual))


def take_out_drift(members: list[Series]) -> None:
    slowness: Slowness = defaultdict(list)
    waiting = sorted(members, key=lambda series: -len(series.counted))
    # Those with few shared rounds wait, as others may yet join them to the rest.
    for needed in (FEWEST_LAUNCHES, FEWEST_LAUNCHES, 1):
        turn, waiting = waiting, []
        for series in turn:
            logs = _logs_without_drift(series, slowness, needed)
            if logs or not slowness or needed == 1:
                _place(series, logs, slowness)
            else:
                waiting.append(series)
