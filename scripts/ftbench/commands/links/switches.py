"""Finds groups of nodes that reach each other faster than the rest, while all nodes send. That is
how a weak switch or an oversubscribed uplink shows."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from ftbench.commands.links.figures import Array, Flags
from ftbench.commands.links.limits import usual_of

REFINEMENTS, MOST_CUTS = 3, 8
APART = 2  # times the deviation within groups, by which the links between them must be slower


class Groups(NamedTuple):
    members: list[list[int]]
    within: Flags  # by link
    between: Flags


def _groups_from(logs: Array, labels: npt.NDArray[np.int32]) -> Groups:
    """Each node then goes to the group that it reaches fastest, since the first to be joined were
    chosen by single links."""
    known = 1 - np.eye(len(labels))
    for _ in range(REFINEMENTS):
        members = labels[:, None] == np.flatnonzero(np.bincount(labels) > 1)
        labels = np.argmin((np.nan_to_num(logs) @ members) / (known @ members), axis=1)
    groups = sorted(np.flatnonzero(labels == label).tolist() for label in np.unique(labels))
    is_same = labels[:, None] == labels
    return Groups(groups, is_same & (known > 0), ~is_same)


def groups_in(loaded: Array, factor: float) -> Groups | None:
    """An uplink is full only in the rounds in which many pairs cross it, so a single link tells
    little. Nodes are joined by the mean of all links between them."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to load

    logs = np.log(np.nanmax(loaded) / np.sqrt(loaded * loaded.T))
    tree = linkage(logs[np.triu_indices(len(logs), 1)], "average")
    heights = tree[:, 2]
    usual = usual_of(heights)
    # The widest gap above the usual height parts the switches; failing that, any lesser one.
    gaps = np.diff(heights) * (heights[:-1] >= usual)
    for index in np.argsort(-gaps)[: min(MOST_CUTS, np.count_nonzero(gaps))]:
        groups = _groups_from(logs, fcluster(tree, heights[index], "distance"))
        if len(groups.members) < 2 or min(map(len, groups.members)) < 2:
            continue
        within, between = logs[groups.within], logs[groups.between]
        deviation = usual_of(abs(within - usual_of(within)))
        if usual_of(between) - usual_of(within) > max(np.log(factor), APART * deviation):
            return groups
    return None
