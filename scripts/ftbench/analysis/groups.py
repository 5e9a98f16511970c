"""Sorts records into scenarios and series."""

import math
from collections import defaultdict
from collections.abc import Iterable

from ftbench.analysis.scenarios import Scenario, scenario_of
from ftbench.analysis.series import Series
from ftbench.analysis.variants import Variant, variant_of
from ftbench.records import Record, is_verified

Groups = dict[Scenario, list[Series]]

# These say only that something differs, so a label has them only if nothing else tells twins apart.
DIGESTS = ("build", "variables")


def plain_label(variant: Variant) -> str:
    words = [f"{variant.configuration}:"] * bool(variant.configuration) + [variant.program]
    if not variant.is_peer:
        words += [variant.algorithm.split(" ")[-1]] + ["direct"] * variant.direct
        words += ["pipelined"] * variant.pipeline + ["with a thread"] * variant.has_thread
        words += ["overlap off"] * (not variant.overlap)
    words += ["both ways"] * (("both_ways", "True") in variant.options)
    words += ["(imported)"] * (("source", "imported") in variant.setup)
    return " ".join(words + ["(traced, not ranked)"] * variant.traced)


def _label(members: list[Series]) -> None:
    """Names each series, adding whatever settings tell it from its twins."""
    twins: dict[str, list[Series]] = defaultdict(list)
    for series in members:
        series.label = plain_label(series.variant)
        twins[series.label + series.variant.algorithm].append(series)
    for alike in twins.values():
        shared = set.intersection(*(set(series.variant.settings) for series in alike))
        owns = [[pair for pair in s.variant.settings if pair not in shared] for s in alike]
        telling = [[pair for pair in own if pair[0] not in DIGESTS] for own in owns]
        suffices = len(set(map(tuple, telling))) == len(alike)
        for series, own in zip(alike, telling if suffices else owns, strict=True):
            series.label += f" ({', '.join(map('='.join, own))})" if own else ""


def _adopt_baselines(groups: Groups) -> None:
    """NAS output names no machine. It joins the one scenario that it can belong to, if there is
    one. Some versions print "Threads" for processes too, so only the product must agree."""

    def kind(s: Scenario) -> tuple[object, ...]:
        return s.private, s.link, s.grid, s.iterations, s.ranks * s.threads

    candidates: dict[tuple[object, ...], list[Scenario]] = defaultdict(list)
    for s in groups:
        if (
            s.cpu
            and s.source == "measured"
            and s.precision == "double"
            and not (s.imbalance or s.device)
        ):
            candidates[kind(s)].append(s)
    for orphan in [
        s for s in groups if not s.cpu and all(x.variant.transport == "nas" for x in groups[s])
    ]:
        homes = candidates[kind(orphan)]
        homes = [home for home in homes if home.ranks == orphan.ranks] or homes
        for series in groups.pop(orphan):
            near = [
                home
                for home in homes
                if any(series.folders & other.folders for other in groups[home])
            ] or homes
            groups.setdefault(near[0] if len(near) == 1 else orphan, []).append(series)


def _largest_first(s: Scenario) -> tuple[object, ...]:
    size = (-math.prod(s.grid), -s.ranks * s.threads, -s.nodes, -s.iterations)
    return not s.grid, s.source == "simulated", s.oversubscribed, size, s.imbalance, s


class Pool:
    """Takes records one by one, so that a comparison can look as it goes."""

    def __init__(self) -> None:
        self._series: dict[Scenario, dict[Variant, Series]] = defaultdict(dict)
        self._count = 0
        self.unverified = 0

    def add(self, record: Record) -> Series | None:
        if record["benchmark"] == "plan":
            return None
        if not is_verified(record) and record.get("source") != "simulated":
            self.unverified += 1
            return None
        known, variant = self._series[scenario_of(record)], variant_of(record)
        series = known.get(variant) or known.setdefault(variant, Series(variant))
        self._count += 1
        series.add(record, self._count)
        return series

    def groups(self) -> Groups:
        """Each list has its fastest series first, and the traced ones last."""
        groups = {scenario: list(known.values()) for scenario, known in self._series.items()}
        _adopt_baselines(groups)
        for scenario, members in groups.items():
            _label(members)
            members.sort(
                key=lambda s: (s.variant.traced, s.time.median if scenario.grid else 0, s.label)
            )
        return {scenario: groups[scenario] for scenario in sorted(groups, key=_largest_first)}


def group(records: Iterable[Record]) -> tuple[Groups, int]:
    """Also counts the runs left out as unverified."""
    pool = Pool()
    for record in records:
        pool.add(record)
    return pool.groups(), pool.unverified
