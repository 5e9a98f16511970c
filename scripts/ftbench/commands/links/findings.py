"""Finds the nodes and links that stand out in a survey of an allocation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from ftbench.units import figure_text, time_text

Array = npt.NDArray[np.float64]

# How many times worse than the usual a figure must be. Latencies differ by the hops between nodes,
# and a single link's figures are noisier than a node's.
NODE_RATE, NODE_LATENCY, LINK_RATE, LINK_LATENCY = 1.4, 2.0, 2.0, 4.0
DEVIATIONS = 6  # times the median one, that it must be away too


@dataclass(frozen=True)
class Survey:
    hosts: list[str]
    memory: Array  # MB/s, of each node's slowest rank
    fft: Array  # Mflop/s, likewise
    latency: Array  # µs for a round trip, by the node that starts it and then the other
    bandwidth: Array  # MB/s, by sender and then receiver
    message_bytes: int
    oversubscribed: bool  # then only the bandwidths are judged

    def best_with(self, other: "Survey") -> "Survey":
        """Of the same hosts. What is really slow is slow both times."""
        return replace(
            self,
            memory=np.maximum(self.memory, other.memory),
            fft=np.maximum(self.fft, other.fft),
            latency=np.minimum(self.latency, other.latency),
            bandwidth=np.maximum(self.bandwidth, other.bandwidth),
        )


class Finding(NamedTuple):
    hosts: tuple[str, ...]  # a node, or a link's two ends
    text: str
    badness: float  # times worse than the usual


def _standing_out(costs: Array, factor: float) -> tuple[npt.NDArray[np.bool_], float]:
    """Also the usual cost. Lower medians let the better of two nodes be the usual one."""
    logs = np.log(costs)
    usual = np.nanquantile(logs, 0.5, method="lower")
    spread = np.nanquantile(abs(logs - usual), 0.5, method="lower")
    return logs - usual > max(np.log(factor), DEVIATIONS * spread), float(np.exp(usual))


def _of_most_links(costs: Array, axis: int) -> Array:
    """A node is slow if most of its links are, and not for having a slow partner."""
    return np.asarray(np.nanquantile(costs, 0.25, axis=axis, method="lower"))


def _rate_text(cost: float, unit: str) -> str:
    return f"{figure_text(1 / cost)} {unit}" if unit else time_text(1e-6 * cost)


def _nodes(survey: Survey, verb: str, costs: Array, factor: float, unit: str) -> Iterator[Finding]:
    slow, usual = _standing_out(costs, factor)
    for node in np.flatnonzero(slow):
        host, cost = survey.hosts[node], float(costs[node])
        text = f"{host} {verb} {_rate_text(cost, unit)}, where {_rate_text(usual, unit)} is usual."
        yield Finding((host,), text, cost / usual)


def _slow_nodes(survey: Survey) -> list[Finding]:
    found: list[Finding] = []
    is_calm, has_third = not survey.oversubscribed, len(survey.hosts) > 2
    if is_calm:
        found += _nodes(survey, "copies memory at", 1 / survey.memory, NODE_RATE, "MB/s")
        found += _nodes(survey, "computes FFTs at", 1 / survey.fft, NODE_RATE, "Mflop/s")
    # With two nodes, what one receives is what the other sends, and a slow CPU may slow either.
    if has_third or not found:
        found += _nodes(
            survey, "sends at", _of_most_links(1 / survey.bandwidth, 1), NODE_RATE, "MB/s"
        )
    if has_third:
        found += _nodes(
            survey, "receives at", _of_most_links(1 / survey.bandwidth, 0), NODE_RATE, "MB/s"
        )
    if has_third and is_calm:
        found += _nodes(
            survey, "has round trips of", _of_most_links(survey.latency, 1), NODE_LATENCY, ""
        )
    return found


def _slow_links(survey: Survey, slow_hosts: set[str]) -> Iterator[Finding]:
    healthy = np.array([host not in slow_hosts for host in survey.hosts])
    tests = [("carries", 1 / survey.bandwidth, LINK_RATE, "MB/s")]
    tests += [("has round trips of", survey.latency, LINK_LATENCY, "")] * (
        not survey.oversubscribed
    )
    for verb, costs, factor, unit in tests:
        slow, usual = _standing_out(costs, factor)
        for sender, receiver in np.argwhere(slow & np.outer(healthy, healthy)):
            ends, cost = (
                (survey.hosts[sender], survey.hosts[receiver]),
                float(costs[sender, receiver]),
            )
            text = (
                f"The link from {ends[0]} to {ends[1]} {verb} {_rate_text(cost, unit)}, where "
                f"{_rate_text(usual, unit)} is usual."
            )
            yield Finding(ends, text, cost / usual)


def findings_in(survey: Survey) -> list[Finding]:
    """Nodes, and then the links that no slow node explains. The worst of each come first."""
    nodes = _slow_nodes(survey)
    links = _slow_links(survey, {finding.hosts[0] for finding in nodes})
    return sorted([*nodes, *links], key=lambda finding: (len(finding.hosts), -finding.badness))
