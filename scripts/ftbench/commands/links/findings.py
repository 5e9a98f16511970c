"""Finds the nodes, links and groups of nodes that stand out in a survey of an allocation."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ftbench.commands.links.figures import Array, Flags, Survey
from ftbench.commands.links.limits import limit_of, usual_of
from ftbench.commands.links.switches import Groups, groups_in
from ftbench.units import figure_text, time_text
from ftbench.wording import listed

# How many times worse than the usual these must be, whatever the margin is. Cores differ more than
# cables do, and latencies differ by the hops between nodes.
NODE_RATE, NODE_LATENCY, LINK_LATENCY = 1.4, 2.0, 4.0
CPU, BANDWIDTH, LATENCY, GROUPS = "cpu", "bandwidth", "latency", "groups"
# Where nodes share CPUs, a batch of 8 messages may wait for so many seconds: a time slice while two
# nodes send, and several while all do.
BATCH, WAIT_OF_A_PAIR, WAIT_UNDER_LOAD = 8, 4e-3, 16e-3
MOST_NAMED = 6  # groups, and nodes of each


class Finding(NamedTuple):
    kind: str
    hosts: tuple[str, ...]  # a node, or a link's two ends
    text: str
    badness: float  # times worse than the usual
    rate: float = 0  # MB/s, of a bandwidth
    groups: tuple[tuple[str, ...], ...] = ()


class _Test(NamedTuple):
    kind: str
    verb: str
    costs: Array  # by node, or by link
    factor: float
    unit: str = ""  # of a rate; a latency has none
    levels: Array | None = None  # by which the costs of links were divided

    def text_of(self, cost: float) -> str:
        return f"{figure_text(1 / cost)} {self.unit}" if self.unit else time_text(1e-6 * cost)

    def findings(self, hosts: list[str], judged: Flags) -> Iterator[Finding]:
        if not judged.any():
            return
        usual, most = limit_of(np.where(judged, self.costs, np.nan), self.factor)
        for place in np.argwhere(judged & (self.costs > most)):
            ends, cost = tuple(hosts[node] for node in place), float(self.costs[tuple(place)])
            level = 1 if self.levels is None else float(self.levels[tuple(place)])
            now, before = self.text_of(cost * level), self.text_of(usual * level)
            what = "The link from {} to {}".format(*ends) if ends[1:] else ends[0]
            text = f"{what} {self.verb} {now}, where {before} is usual."
            yield Finding(
                self.kind, ends, text, cost / usual, (self.kind == BANDWIDTH) / cost / level
            )


def _of_most_links(costs: Array, axis: int) -> Array:
    """A node is slow if most of its links are, and not for having a slow partner."""
    return np.asarray(np.nanquantile(costs, 0.25, axis=axis, method="lower"))


def _slow_cpus(survey: Survey, factor: float) -> Iterator[Finding]:
    for node in np.flatnonzero(survey.robbed):
        host, lost = survey.hosts[node], float(survey.lost[node])
        text = f"{host} loses {lost:.0%} of its CPU time to other programs or virtual machines."
        yield Finding(CPU, (host,), text, 1 / max(1 - lost, 1e-3))
    for test in (
        _Test(CPU, "copies memory at", 1 / survey.memory, max(factor, NODE_RATE), "MB/s"),
        _Test(CPU, "computes FFTs at", 1 / survey.fft, max(factor, NODE_RATE), "Mflop/s"),
    ):
        yield from test.findings(survey.hosts, ~survey.robbed)


def _slow_nodes(survey: Survey, sending: Array, trips: Array, factor: float) -> list[Finding]:
    found = [] if survey.shares_cpus else list(_slow_cpus(survey, factor))
    tests = [_Test(BANDWIDTH, "sends at", _of_most_links(sending, 1), factor, "MB/s")]
    if len(survey.hosts) == 2:
        # What one receives is what the other sends. A slow CPU may slow either by its own factor,
        # and one that is taken away by any.
        explained = factor * max((one.badness for one in found), default=1)
        tests = [] if found and survey.robbed.any() else [tests[0]._replace(factor=explained)]
    else:
        tests.append(_Test(BANDWIDTH, "receives at", _of_most_links(sending, 0), factor, "MB/s"))
        latency = _Test(LATENCY, "has round trips of", _of_most_links(trips, 1), NODE_LATENCY)
        tests += [latency] * (not survey.shares_cpus)
    everyone = np.ones(len(survey.hosts), dtype=bool)
    return found + [one for test in tests for one in test.findings(survey.hosts, everyone)]


def _of_groups(survey: Survey, groups: Groups) -> Finding:
    hosts = tuple(tuple(survey.hosts[node] for node in one) for one in groups.members)
    names = [f"({listed(one, MOST_NAMED)})" for one in sorted(hosts, key=len)]
    within, between = (1 / usual_of(1 / survey.loaded[links]) for links in groups[1:])
    text = (
        f"While all nodes send, they fall into {len(hosts):,} groups: {listed(names, MOST_NAMED)}. "
        f"A node keeps {figure_text(within)} MB/s within its group, and {figure_text(between)} "
        "MB/s to another."
    )
    return Finding(GROUPS, (), text, within / between, groups=hosts)


def _levels(costs: Array, groups: Groups | None) -> Array:
    """What all links between the groups have in common is no fault of one of them."""
    if not groups:
        return np.ones_like(costs)
    ratio = usual_of(costs[groups.between]) / usual_of(costs[groups.within])
    return np.where(groups.between, ratio, 1)


def _factor(survey: Survey, rates: Array, margin: float, wait: float) -> float:
    batch_seconds = 1e-6 * BATCH * survey.message_bytes * usual_of(1 / rates)
    return 1 + max(margin, survey.shares_cpus * wait / batch_seconds)


def findings_in(survey: Survey, margin: float) -> list[Finding]:
    """Groups, nodes, and then the links that no slow node explains, each worst first."""
    factor = _factor(survey, survey.bandwidth, margin, WAIT_OF_A_PAIR)
    groups = groups_in(survey.loaded, _factor(survey, survey.loaded, margin, WAIT_UNDER_LOAD))
    of_sending, of_trips = _levels(1 / survey.bandwidth, groups), _levels(survey.latency, groups)
    sending, trips = 1 / survey.bandwidth / of_sending, survey.latency / of_trips
    found = _slow_nodes(survey, sending, trips, factor)
    slow = {finding.hosts[0] for finding in found}
    healthy = np.array([host not in slow for host in survey.hosts])
    judged = np.outer(healthy, healthy) & ~np.isnan(sending)
    tests = [_Test(BANDWIDTH, "carries", sending, factor, "MB/s", of_sending)]
    if not survey.shares_cpus:
        tests.append(_Test(LATENCY, "has round trips of", trips, LINK_LATENCY, levels=of_trips))
    found += [one for test in tests for one in test.findings(survey.hosts, judged)]
    found += [_of_groups(survey, groups)] if groups else []
    return sorted(found, key=lambda finding: (len(finding.hosts), -finding.badness))
