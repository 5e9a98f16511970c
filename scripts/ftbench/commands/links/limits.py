"""How much worse than the usual a figure must be, to stand out."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ftbench.commands.links.figures import Array

ALARMS = 0.005  # the chance that noise alone raises one, among figures of a kind
# A median deviation would overlook a third of the figures that differ for a harmless reason.
SPREAD = 0.75


class Limit(NamedTuple):
    """Costs, so that more is worse."""

    usual: float
    most: float


def usual_of(costs: Array) -> float:
    """A lower median lets the better of two be the usual one."""
    return float(np.nanquantile(costs, 0.5, method="lower"))


def limit_of(costs: Array, factor: float) -> Limit:
    """At least `factor` times the usual, and more than their spread lets any of them be."""
    usual, normal = usual_of(costs), NormalDist()
    deviations = abs(np.log(costs[~np.isnan(costs)] / usual))
    sigma = np.quantile(deviations, SPREAD, method="lower") / normal.inv_cdf((1 + SPREAD) / 2)
    by_chance = math.exp(sigma * normal.inv_cdf(1 - ALARMS / deviations.size))
    return Limit(usual, usual * max(factor, by_chance))
