"""What a reader must know beside the answers: what is missing, and what they cannot show."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ftbench.analysis.answers import Answer
from ftbench.analysis.fields import clean, table
from ftbench.analysis.questions import stored_nothing
from ftbench.analysis.scenarios import Scenario
from ftbench.analysis.series import Series
from ftbench.records import Record


def _unasked(scenario: Scenario, members: list[Series]) -> Iterator[str]:
    plain = [series.variant for series in members if series.variant.is_plain]
    if not plain:
        yield "No verdict: it rests on verified, untraced runs with --direct off and --overlap on."
    elif scenario.ranks == 1:
        yield "One rank sends no messages, so nothing here is about communication."
    elif all(variant.transport != "mpi" for variant in plain):
        yield "There is no run of two-sided MPI, so one-sided cannot be judged against it."
    elif not any(variant.one_sided for variant in plain) and scenario.source != "simulated":
        yield "There is no one-sided run, so one-sided cannot be judged against two-sided."
    if any(stored_nothing(scenario, series) for series in members):
        yield "Runs with --direct on that had no peer on their node are not a second result."


def caveats(scenario: Scenario, members: list[Series], one_sided: Answer | None) -> Iterator[str]:
    yield from _unasked(scenario, members)
    if scenario.source == "simulated":
        yield "These times are simulated, not measured, and nothing was verified."
    if any(series.example.get("device_is_cpu") for series in members):
        yield "The device is really a CPU, so these times say nothing about a GPU or its bus."
    fabrics = [table(series.example.get("fabric")) for series in members]
    if any(fabric.get("software") for fabric in fabrics):
        yield "The RDMA card is only software, so these times say nothing about a real one."
    if any(fabric.get("mixed") for fabric in fabrics):
        yield "Some nodes had a slower fabric than others; 'ftbench doctor' names a rank of theirs."
    if scenario.oversubscribed:
        yield "Ranks outnumber cores, so these times mostly show the scheduler."
    if one_sided and (scenario.link or scenario.nodes > 1):
        variant = one_sided.a.variant
        if variant.emulated:
            yield f"{variant.program} sends its puts as messages, so it shows no gain from RDMA."
        elif one_sided.a.rdma is None and not scenario.private and not scenario.link:
            yield f"It is not known whether the card moved the puts of {variant.program} by RDMA."
        if variant.network == "udp":
            yield "The two sides used different fabrics: UDP against MPI's own."
    if one_sided and one_sided.a.variant.network == "ucx":
        yield "GASNet's makers warn against measuring with its ucx conduit."
    if scenario.private:
        yield "These nodes are one machine's, joined by sockets: a rehearsal, without RDMA."


def happened_in(scenario: Scenario, failure: Record) -> bool:
    here = (scenario.ranks, scenario.nodes, scenario.link, scenario.private)
    there = [failure.get(key) for key in ("ranks", "nodes", "link", "private")]
    there[1] = there[1] or scenario.nodes
    return tuple(there) == here and failure.get("grid") in (None, list(scenario.grid))


def failure_lines(failures: Sequence[Record], members: list[Series]) -> list[str]:
    """A transport that was left out is forgotten once it has run. A failed launch stays."""
    ran = {(series.variant.program, series.variant.configuration) for series in members}
    left_out: dict[str, str] = {}
    failed: Counter[tuple[str, str]] = Counter()
    for failure in failures:
        problem = clean(failure.get("problem") or "no reason is recorded").rstrip(".")
        configuration = clean(failure.get("configuration") or "")
        if "left_out" not in failure:
            what = failure.get("what") or failure.get("command") or "a launch"
            failed[clean(str(what)[-120:]), problem] += 1
        elif ((name := clean(failure["left_out"])), configuration) not in ran:
            name += f" of {configuration}" if configuration else ""
            left_out[name] = f"{problem}. Remedy: {clean(failure.get('remedy'))}"
    return [f"Left out: {name}, as {text}." for name, text in sorted(left_out.items())] + [
        f"Failed{f' {count} times' * (count > 1)}: {what}, as {problem}."
        for (what, problem), count in failed.items()
    ]
