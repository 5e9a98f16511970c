"""Sorts records into scenarios and series."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from ftbench.records.types import ApplicationRecord, Record, StoredCampaign
from ftbench.series.drift import take_drift_out_of_phases, take_out_drift
from ftbench.series.labels import label
from ftbench.series.scenarios import SHARED_MEMORY, Scenario, scenario_of
from ftbench.series.series import PLANNING, TRANSFORMS, Series
from ftbench.series.variants import Variant, variant_of
from ftbench.wording import clean, listed, period_text

Groups = dict[Scenario, list[Series]]
Campaigns = dict[StoredCampaign | None, list[Series]]


def period_of(members: Iterable[Series]) -> str:
    ends = (end(series.dates) for series in members if series.dates for end in (min, max))
    return period_text(ends)


def _join_configurations(found: dict[Scenario, Campaigns]) -> dict[Scenario, Campaigns]:
    """Configurations are there to be compared, also if one of them changes fabric or binding."""
    families: dict[object, list[Scenario]] = defaultdict(list)
    for s, campaigns in found.items():
        names = {one.variant.configuration for part in campaigns.values() for one in part}
        blurred = s._replace(loopback="", bound=False, oversubscribed=False, shared_cores=False)
        families[s if "" in names else (blurred,)].append(s)
    joined: dict[Scenario, Campaigns] = {}
    for family in families.values():
        fabrics = sorted({s.loopback for s in family})
        scenario = family[0]._replace(
            loopback=listed([f or SHARED_MEMORY for f in fabrics]) if fabrics[1:] else fabrics[0],
            bound=all(s.bound for s in family),
            oversubscribed=any(s.oversubscribed for s in family),
            shared_cores=any(s.shared_cores for s in family),
        )
        parts = joined.setdefault(scenario, {})
        for campaign, members in (part for s in family for part in found[s].items()):
            parts[campaign] = parts.get(campaign, []) + members
    return joined


def _names_of(campaigns: Campaigns) -> list[str]:
    """By their dates, and by their folders or numbers where the dates do not suffice."""
    dates = [period_of(members) for members in campaigns.values()]
    folders = [clean(Path(campaign.folder).name) if campaign else "" for campaign in campaigns]
    if len(set(folders)) > 1:
        dates = [" in ".join(filter(None, pair)) for pair in zip(dates, folders, strict=True)]
    if len(set(dates)) == len(dates) and all(dates):
        return dates
    return [f"{text} campaign {number}".strip() for number, text in enumerate(dates, 1)]


def _apart_or_together(scenario: Scenario, campaigns: Campaigns) -> Groups:
    """Campaigns that measured the same variant are kept apart. Others complete each other."""
    kinds = Counter(
        kind
        for members in campaigns.values()
        for kind in {series.variant._replace(setup=(), emulated=False) for series in members}
    )
    if max(kinds.values()) == 1:
        return {scenario: [series for members in campaigns.values() for series in members]}
    named = zip(_names_of(campaigns), campaigns.values(), strict=True)
    return {scenario._replace(campaign=name): members for name, members in named}


def _adopt_baselines(groups: Groups) -> None:
    """NAS output names no machine. It joins the one scenario that it can belong to, if there is
    one. Some versions print "Threads" for processes too, so only the product must agree."""

    def kind(s: Scenario) -> tuple[object, ...]:
        return s.private, s.link, s.grid, s.iterations, s.ranks * s.threads

    candidates: dict[tuple[object, ...], list[Scenario]] = defaultdict(list)
    for s in (s for s in groups if s.cpu and s.source == "measured"):
        if s.precision == "double" and not (s.imbalance or s.device):
            candidates[kind(s)].append(s)
    for orphan in [
        s for s in groups if not s.cpu and all(x.variant.transport == "nas" for x in groups[s])
    ]:
        homes = candidates[kind(orphan)]
        homes = [home for home in homes if home.ranks == orphan.ranks] or homes
        for series in groups.pop(orphan):
            own = series.example.campaign
            near = [h for h in homes if any(series.folders & s.folders for s in groups[h])] or homes
            near = [h for h in near if any(s.example.campaign is own for s in groups[h])] or near
            groups.setdefault(near[0] if len(near) == 1 else orphan, []).append(series)


def rank(members: list[Series]) -> None:
    """The fastest first, and those that take no part last."""
    take_out_drift(members)
    if isinstance(members[0].example, ApplicationRecord):
        take_drift_out_of_phases(members, (TRANSFORMS, PLANNING))
    members.sort(key=lambda s: (s.variant.traced, s.is_disturbed, s.seconds, s.label))


def _largest_first(s: Scenario, members: list[Series]) -> tuple[object, ...]:
    """And of equal ones, the newest."""
    size = (-math.prod(s.grid), -s.ranks * s.threads, -s.nodes, -s.iterations)
    age = -max((max(one.dates).timestamp() for one in members if one.dates), default=0)
    alike = s._replace(campaign="")
    return not s.grid, s.source == "simulated", s.oversubscribed, size, s.imbalance, alike, age, s


class Pool:
    """Takes records one by one, so that a comparison can look as it goes."""

    def __init__(self, is_one_campaign: bool = False) -> None:
        self._series: dict[tuple[Scenario, StoredCampaign | None, Variant], Series] = {}
        self._is_one_campaign = is_one_campaign
        self.unverified = 0

    def add(self, record: Record) -> Series | None:
        if not record.is_usable:
            self.unverified += 1
            return None
        campaign = None if self._is_one_campaign else record.campaign
        key = scenario_of(record), campaign, variant_of(record)
        series = self._series.get(key) or self._series.setdefault(key, Series(key[2], record))
        series.add(record, campaign)
        return series

    def groups(self) -> Groups:
        found: dict[Scenario, Campaigns] = defaultdict(lambda: defaultdict(list))
        for (scenario, campaign, _), series in self._series.items():
            found[scenario][campaign].append(series)
        groups: Groups = {}
        for scenario, campaigns in _join_configurations(found).items():
            groups |= _apart_or_together(scenario, campaigns)
        _adopt_baselines(groups)
        for members in groups.values():
            label(members)
            if members[0].counted:
                rank(members)
            else:
                members.sort(key=lambda series: series.label)
        return dict(sorted(groups.items(), key=lambda item: _largest_first(*item)))


def group(records: Iterable[Record]) -> tuple[Groups, int]:
    """Of FT and the microbenchmarks. Also counts the runs left out as unverified."""
    pool = Pool()
    for record in (one for one in records if one.benchmark in ("ft", "net")):
        pool.add(record)
    return pool.groups(), pool.unverified
