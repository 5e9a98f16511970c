"""What has changed since a baseline, and which of those changes fits a slower figure."""

import math
from collections import Counter
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from ftbench.commands.check.subjects import Figure, Subject
from ftbench.records.types import Record
from ftbench.series.phases import Gap, gaps_between, main_gap
from ftbench.series.series import Series
from ftbench.statistics.regression import change_between
from ftbench.units import figure_text, rate_text
from ftbench.variables import concerns
from ftbench.wording import listed

SLOW_RANK = 1.25  # times as far behind the other ranks as the baseline's slowest
# The kinds of change that can explain a loss in computing, and one in communicating, by preference.
FOR_COMPUTING = (
    *("slow rank", "slow node", "cpu", "placement", "rates"),
    *("software", "settings", "build"),
)
FOR_MESSAGES = (
    *("slow rank", "slow link", "fabric", "link", "settings", "software"),
    *("placement", "slow node", "cpu", "rates"),
)


class Difference(NamedTuple):
    kind: str
    text: str


def _slow_rank(subject: Subject, now: Series) -> Iterator[str]:
    if (rank := subject.robbed_rank) is not None:
        share = median(one.share for one in now.conditions)
        yield f"other programs take {share:.0%} of the CPU time of rank {rank} alone"
        return
    slowest, usual = (
        [s.slowest for s in one.counted if s.slowest] for one in (now, subject.before)
    )
    if not slowest:
        return
    (rank, node), count = Counter(one[:2] for one in slowest).most_common(1)[0]
    ratio = median(one.ratio for one in slowest)
    if count >= 0.75 * len(slowest) and ratio > SLOW_RANK * median(
        [one.ratio for one in usual] or [1]
    ):
        yield f"rank {rank}, on node {node}, computes {ratio:.2f} times as long as the others"


def _fabric(before: Record, now: Record) -> Iterator[str]:
    old, new = before.fabric, now.fabric
    if {old.provider, new.provider} & {"", "unknown"}:
        return
    if old.provider != new.provider:
        yield f"the data of {now.program} now goes by {new.provider}, and went by {old.provider}"
    elif old.rdma and new.rdma is False:
        yield f"{now.program} no longer uses RDMA"
    elif new.mixed and not old.mixed:
        yield f"some nodes now have a slower fabric than others under {now.program}"
    elif old.layer and new.layer and old.layer != new.layer:
        yield f"{now.program} now uses the layer {new.layer}, and used {old.layer}"


def _changed_names(old: dict[str, str], new: dict[str, str]) -> list[str]:
    return sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))


def _settings(before: Record, now: Record) -> Iterator[str]:
    old, new = (
        {k: v for k, v in one.environment.tuning if concerns(k, one.transport, one.network)}
        for one in (before, now)
    )
    shown = _changed_names(old, new)
    for name in shown:
        yield f"{name} is {new.get(name, 'not set')}, and was {old.get(name, 'not set')}"
    if before.settings is not None:
        by_place: dict[str, list[str]] = {}
        for setting in _changed_names(dict(before.settings), dict(now.settings or ())):
            name, _, place = setting.partition(" in ")
            by_place.setdefault(place or "the environment", []).extend(
                [name] * (setting not in shown)
            )
        yield from (
            f"{place} has changed in {listed(own)}" for place, own in by_place.items() if own
        )
        shown += by_place
    elif before.setup.files not in ("", now.setup.files):
        yield "the libraries' parameter files have changed"
    elif not before.setup.files:
        places = {name.partition(" in ")[2] for name, _ in now.settings or ()}
        if users := sorted(place for place in places if place.startswith("~")):
            yield f"{listed(users)} sets parameters, of which the baseline says nothing"
    if not shown and before.setup.variables not in ("", now.setup.variables):
        yield "the launcher or the libraries' variables have changed"


def _software(before: Record, now: Record) -> Iterator[str]:
    old, new = (
        {f"the {name} library": text for name, text in one.libraries}
        | {"the compiler": one.compiler, "CFLAGS": one.flags, "ftbench": one.version}
        for one in (before.environment, now.environment)
    )
    for name in _changed_names(old, new):
        if old.get(name) and new.get(name):
            yield f"{name} is {new[name]}, and was {old[name]}"


def _machine(before: Record, now: Record) -> Iterator[Difference]:
    old, new = before.environment, now.environment
    models = old.processor.model, new.processor.model
    if str(old.processor) != str(new.processor):
        yield Difference("cpu", f"the CPU is {new.processor}, and was {old.processor}")
    elif all(models) and models[0] != models[1]:
        yield Difference("cpu", f"the CPU is {models[1]}, and was {models[0]}")
    losses = {
        "ranks now outnumber their CPUs": new.oversubscribed and not old.oversubscribed,
        "ranks no longer have CPUs of their own": old.bound and not new.bound,
        "ranks now share cores": new.shared_cores and not old.shared_cores,
    }
    yield from (Difference("placement", text) for text, holds in losses.items() if holds)
    if before.link != now.link:
        rates = [rate_text(one.link) if one.link else "unlimited" for one in (now, before)]
        yield Difference("link", "the link's rate is {}, and was {}".format(*rates))


def rates_of(series: Series) -> dict[str, list[float]]:
    """A rank's, in each launch."""
    return {
        "copy": [one.copy_rate for one in series.conditions if one.copy_rate],
        "arithmetic": [one.arithmetic_rate for one in series.conditions if one.arithmetic_rate],
    }


def _rates(subject: Subject, now: Series, margin: float) -> Iterator[str]:
    """Only FT measures them at length."""
    for name, unit in (("copy", "GB/s"), ("arithmetic", "Gflop/s")) * bool(subject.scenario.grid):
        *days, today = (
            [-math.log(r) for r in rates_of(s)[name]] for s in (*subject.baselines, now)
        )
        days = list(filter(None, days))
        if days and today and (change := change_between(days, today, margin)).is_suspicious:
            new, old = (figure_text(math.exp(-one) / 1e9) for one in (change.now, change.before))
            yield f"the machine's own {name} rate is {new} {unit} a rank, and was {old} {unit}"


def differences_of(subject: Subject, margin: float) -> list[Difference]:
    if not (series := subject.now):
        return []
    before, now = subject.before.example, series.example
    texts = {
        "slow rank": list(_slow_rank(subject, series)),
        "fabric": list(_fabric(before, now)),
        "settings": list(_settings(before, now)),
        "software": list(_software(before, now)),
        "rates": list(_rates(subject, series, margin)),
    }
    if not texts["software"] and before.setup.build not in ("", now.setup.build):
        texts["build"] = ["the programs were built again, or find other libraries"]
    found = [Difference(kind, text) for kind, own in texts.items() for text in own]
    return [*found, *_machine(before, now)]


def gap_of(figure: Figure) -> Gap | None:
    """The activity that has most of an FT run's loss."""
    subject = figure.subject
    return (
        main_gap(gaps_between(subject.before, subject.now))
        if subject.now and not figure.size
        else None
    )


def causes_of(figure: Figure, differences: list[Difference]) -> list[Difference]:
    """The changes of the first kind that can explain where the time went."""
    gap, series = gap_of(figure), figure.subject.before
    kinds: tuple[str, ...]
    if figure.size:
        is_local = series.curve.test in ("memory", "bus")
        kinds = FOR_COMPUTING if is_local else FOR_MESSAGES
    else:
        is_local = gap is not None and gap.activity in ("computing", "copies over the bus")
        kinds = FOR_COMPUTING if is_local else FOR_MESSAGES if gap else FOR_MESSAGES + FOR_COMPUTING
    for kind in kinds:
        if found := [one for one in differences if one.kind == kind]:
            return found
    if is_local or not (gap or figure.size):
        return [Difference("unknown", "nothing that the records hold has changed")]
    return [
        Difference(
            "network", "messages travel more slowly, with the same libraries, settings and fabric"
        )
    ]
