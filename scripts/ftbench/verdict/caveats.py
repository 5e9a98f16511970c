"""What a reader must know beside the answers: what is missing, and what they cannot show."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ftbench.records.types import Failure
from ftbench.series.scenarios import SHARED_MEMORY, Scenario
from ftbench.series.series import Series
from ftbench.units import time_text
from ftbench.verdict.answers import Answer
from ftbench.verdict.questions import Side, stored_nothing
from ftbench.wording import counted, listed

WIDE_RANGE = 3  # of one variant's launches, which noise hardly explains


def fabric_caveat(scenario: Scenario, members: list[Series]) -> str:
    """What these runs can say about a network."""
    if scenario.source == "simulated":
        return "These times are simulated, not measured, and nothing was verified."
    if not scenario.cpu:
        return "The records do not say which machine or network these runs had."
    if any(series.example.fabric.software for series in members):
        return "The RDMA card is only software, so these times say nothing about a real one."
    if scenario.private:
        return "These nodes are one machine's, joined by sockets: a rehearsal, without RDMA."
    if scenario.link:
        return "The link is one machine's own sockets with a rate limit, and has no RDMA."
    if scenario.nodes == 1:
        fabric = scenario.loopback or SHARED_MEMORY
        return f"All ranks were on one node, over {fabric}, so this says nothing about a network."
    known = [s for s in members if s.example.fabric.provider and not s.variant.is_peer]
    names = {
        rdma: listed(sorted({s.variant.program for s in known if s.rdma is rdma}))
        for rdma in (True, False, None)
    }
    if not (names[True] or names[False]):
        return "It is not known whether this network moved the data by RDMA."
    if not (names[True] or names[None]):
        return "No run used RDMA, so this cannot show what one-sided communication gains from it."
    parts = {"RDMA was used by": True, "It was not used by": False, "It is unknown for": None}
    return " ".join(f"{start} {names[rdma]}." for start, rdma in parts.items() if names[rdma])


def _why_no_verdict(members: list[Series]) -> str:
    kinds: dict[str, Side] = {
        "have --direct on": lambda v: v.direct,
        "have --pipeline on": lambda v: v.pipeline,
        "have --overlap off": lambda v: not (v.overlap or v.is_peer),
        "are traced": lambda v: v.traced,
        "are of other codes": lambda v: v.is_peer,
    }
    found = [text for text, holds in kinds.items() if any(holds(s.variant) for s in members)]
    return f"No verdict: it rests on plain runs, and all of these {' or '.join(found)}."


def _unasked(scenario: Scenario, members: list[Series]) -> Iterator[str]:
    plain = [series.variant for series in members if series.variant.is_plain]
    if not plain:
        yield _why_no_verdict(members)
    elif scenario.ranks == 1:
        yield "One rank sends no messages, so nothing here is about communication."
    elif all(variant.transport != "mpi" for variant in plain):
        yield "There is no plain run of two-sided MPI, so one-sided cannot be judged against it."
    elif not any(variant.one_sided for variant in plain) and scenario.source != "simulated":
        yield "There is no plain one-sided run, so one-sided cannot be judged against two-sided."
    if any(series.run.parts_held_back for series in members):
        yield "This MPI holds partitions back until all are ready, so they overlap with nothing."
    if any(stored_nothing(scenario, series) for series in members):
        yield "Runs with --direct on that had no peer on their node are not a second result."


def disturbance_lines(members: list[Series]) -> Iterator[str]:
    causes = sum((series.disturbers for series in members), Counter[str]())
    if not causes:
        return
    noun = "launch" if any(s.samples or s.set_aside for s in members) else "result"
    total = counted(sum(len(series.conditions) for series in members), noun)
    text = f"Disturbed by {listed(list(causes))}: {causes.total():,} of {total}."
    aside = sum(len(s.set_aside) + sum(map(len, s.disturbed_points.values())) for s in members)
    if 0 < aside < causes.total():
        yield f"{text} Of those, {causes.total() - aside:,} count, as was asked when they ran."
    elif aside:
        yield f"{text} Those settle nothing."
    else:
        yield f"{text} Those count like the others, as was asked for."


def _unsteadiness(members: list[Series]) -> Iterator[str]:
    campaigns = {s.example.campaign for s in members if not s.variant.is_peer}
    if len(campaigns) > 1:
        yield "These variants are from different campaigns, so the machine may have changed."
    times = {s: [sample.seconds for sample in s.samples] for s in members if s.samples}
    widest = max(times, key=lambda series: max(times[series]) / min(times[series]), default=None)
    if widest and max(own := times[widest]) > WIDE_RANGE * min(own):
        yield (
            f"The launches of {widest.label} range from {time_text(min(own))} to "
            f"{time_text(max(own))}, so something may have changed between them."
        )


def _turns(members: list[Series]) -> Iterator[str]:
    if is_in_turns := any(sample.group for series in members for sample in series.counted):
        yield (
            "Times are summed over turns, so they are no standard NAS times; --turns off with "
            "another --out gives those. Their intervals leave out the drift that all shared."
        )
    for reason in dict.fromkeys(one for series in members for one in series.reasons_alone):
        names = [series.label for series in members if reason in series.reasons_alone]
        which = "all variants" if len(names) == len(members) > 1 else listed(names)
        start = "Some" if is_in_turns else "The"
        yield f"{start} launches of {which} took no turns, since {reason}."


def caveats(scenario: Scenario, members: list[Series], one_sided: Answer | None) -> Iterator[str]:
    yield from _unasked(scenario, members)
    yield from _turns(members)
    yield from _unsteadiness(members)
    if any(series.example.device_is_cpu for series in members):
        yield "The device is really a CPU, so these times say nothing about a GPU or its bus."
    if any(series.example.fabric.mixed for series in members):
        yield "Some nodes had a slower fabric than others; 'ftbench doctor' names a rank of theirs."
    if scenario.oversubscribed:
        yield "Ranks outnumber cores, so these times mostly show the scheduler."
    if one_sided and (scenario.link or scenario.nodes > 1):
        variant = one_sided.a.variant
        if variant.emulated:
            yield f"{variant.program} sends its puts as messages, so it shows no gain from RDMA."
        if variant.network == "udp":
            yield "The two sides used different fabrics: UDP against MPI's own."
    if one_sided and one_sided.a.variant.network == "ucx":
        yield "GASNet's makers warn against measuring with its ucx conduit."


def happened_in(scenario: Scenario, members: list[Series], failure: Failure) -> bool:
    here = (scenario.ranks, scenario.nodes, scenario.link, scenario.private)
    there = (failure.ranks, failure.nodes or scenario.nodes, failure.link, failure.private)
    is_near = not scenario.campaign or any(failure.folder in s.folders for s in members)
    campaigns = filter(None, (series.example.campaign for series in members))
    is_now = failure.campaign is None or any(one.number == failure.campaign for one in campaigns)
    return there == here and failure.grid in ((), scenario.grid) and is_near and is_now


def failure_lines(failures: Sequence[Failure], members: list[Series]) -> list[str]:
    """A transport that was left out is forgotten once it has run, and what a budget left out with
    the next comparison. A failed launch stays."""
    ran = {(series.variant.program, series.variant.configuration) for series in members}
    left_out: dict[str, str] = {}
    failed: Counter[tuple[str, str]] = Counter()
    skipped: dict[str, tuple[str, ...]] = {}
    standing_out: list[str] = []
    for failure in failures:
        if failure.standing_out is not None:
            standing_out += failure.standing_out
        elif failure.skipped is not None:
            skipped[failure.folder] = failure.skipped
        elif not failure.left_out:
            failed[failure.what, failure.problem] += 1
        elif (failure.left_out, failure.configuration) not in ran:
            name = " of ".join(filter(None, [failure.left_out, failure.configuration]))
            left_out[name] = f"{failure.problem}. Remedy: {failure.remedy}"
    return [
        *standing_out,
        *(f"Left out: {name}, as {text}." for name, text in sorted(left_out.items())),
        *(
            f"Left out: {listed(names, 20)}, as the budget had no room. A larger one goes on."
            for names in skipped.values()
            if names
        ),
        *(
            f"Failed{f' {count} times' * (count > 1)}: {what}, as {problem}."
            for (what, problem), count in failed.items()
        ),
    ]
