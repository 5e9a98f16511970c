"""Why an answer came out as it did, and what to try next, computed from its records."""

import math
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from ftbench.analysis.answers import CONFIRMED, Answer
from ftbench.analysis.fields import clean, number, table
from ftbench.analysis.intervals import TIE
from ftbench.analysis.questions import MAIN, may_have_rdma
from ftbench.analysis.scenarios import Scenario
from ftbench.analysis.series import COMMUNICATING, COMPUTING, Sample, Series
from ftbench.analysis.statistics import FEWEST_LAUNCHES
from ftbench.units import duration_text, size_text

# The checksum's time is nearly all spent waiting for the slowest rank.
ACTIVITIES = {
    "starting messages": ("start",),
    "polling": ("poll",),
    "waiting": ("wait", "checksum"),
    "computing": COMPUTING,
    "copies over the bus": ("bus",),
}
SENDING_PASSES = ("first_pass", "middle_pass")
LINK_IS_FULL = 0.85
LEAVE_THE_NODE = (
    "run across nodes, or with --cluster 2 --link 2gbit: "
    "here the ranks' own CPUs copy every message"
)


class Bandwidth(NamedTuple):
    """A rank's, in bytes a second."""

    reached: float
    flood: float  # 0 if it was not measured
    flood_size: int = 0
    both_ways: bool = False


def _spent(samples: list[Sample], *phases: str) -> float:
    return median([sample.spent(*phases) for sample in samples if sample.phases] or [0])


def _gaps(answer: Answer) -> dict[str, tuple[float, float]]:
    """Each activity's seconds in a and in b. The one in which the slower loses most is first."""
    if not (answer.a.has_phases and answer.b.has_phases) or answer.b.variant.is_peer:
        return {}
    a, b = answer.samples
    spent = {name: (_spent(a, *phases), _spent(b, *phases)) for name, phases in ACTIVITIES.items()}
    if answer.question.name == "one_sided_exposed" or not any(spent["copies over the bus"]):
        del spent["copies over the bus"]
    if answer.question.name == "one_sided_exposed":
        del spent["computing"]
        spent["waiting"] = _spent(a, "wait"), _spent(b, "wait")
    sign = 1 if answer.ratio >= 1 else -1
    return dict(sorted(spent.items(), key=lambda item: sign * (item[1][0] - item[1][1])))


def _where(answer: Answer) -> Iterator[str]:
    gaps = [(name, a, b) for name, (a, b) in _gaps(answer).items()]
    if not gaps:
        return
    (name, a, b), (other, c, d) = gaps[0], gaps[-1]
    is_level = answer.is_open or answer.outcome == TIE
    text = f"{'They differ most' if is_level else 'The difference sits'} in {name}: "
    text += f"{a:.3g} s for {answer.a.label}, {b:.3g} s for {answer.b.label}."
    if (a - b) * (c - d) < 0 and abs(c - d) > 0.25 * abs(a - b):
        text += f" In {other} it is the other way round: {c:.3g} s and {d:.3g} s."
    yield text


def _streams(flood: Series) -> float:
    return number(flood.example.get("pairs"), 1) * (2 if flood.example.get("both_ways") else 1)


def _bandwidth(
    scenario: Scenario, series: Series, samples: list[Sample], micro: list[Series]
) -> Bandwidth | None:
    variant, record = series.variant, series.example
    sent = number(table(record.get("bytes")).get("messages"), 0)
    sent = number(record.get("bytes_between_nodes"), sent) if scenario.nodes > 1 else sent
    meanwhile = variant.overlap and record["algorithm"] != "exchange"
    # Within a node a message is a copy by the rank itself, and nothing moves while it computes.
    meanwhile &= scenario.fabric != "shared memory"
    seconds = _spent(samples, *COMMUNICATING, *(SENDING_PASSES * meanwhile))
    seconds += _spent(samples, "bus") / 2 * meanwhile  # the last pass has the other half
    seconds += _spent(samples, "last_pass") * (meanwhile and variant.pipeline)
    size = number(table(record.get("messages")).get("max_bytes"), 0)
    if variant.is_peer or variant.direct or not (sent and seconds and size):
        return None
    reached = sent / scenario.ranks / seconds
    floods = [
        (not flood.example.get("both_ways"), abs(math.log2(at / size)), index, at)
        for index, flood in enumerate(micro)
        if flood.variant.algorithm in ("flood put", "flood send")
        and flood.variant.program == variant.program
        and flood.variant.configuration == variant.configuration
        for at in flood.points
        if 1 / 2 <= at / size <= 2 or size > at >= 2**22
    ]
    if not floods:
        return Bandwidth(reached, 0)
    one_way, _, index, at = min(floods)
    rate = 1e6 * micro[index].at(at).median / _streams(micro[index])
    return Bandwidth(reached, max(0, rate), at, not one_way)


def _bandwidth_text(series: Series, found: Bandwidth) -> str:
    size = size_text(series.example["messages"]["max_bytes"])
    text = f"{series.label} sends {found.reached / 1e6:,.0f} MB/s a rank in messages of {size}"
    if not found.flood:
        return text
    other = f" of {size_text(found.flood_size)}" * (size_text(found.flood_size) != size)
    return (
        f"{text}, {found.reached / found.flood:.0%} of the {found.flood / 1e6:,.0f} MB/s that a "
        f"{'two' if found.both_ways else 'one'}-way flood{other} reaches"
    )


def _overlap_bound(answer: Answer) -> Iterator[str]:
    samples = answer.samples[1]
    exposed, cover = _spent(samples, *COMMUNICATING), _spent(samples, *SENDING_PASSES)
    most, (_, seconds) = min(exposed, cover), answer.seconds
    if not 0 < most < seconds:
        return
    share = seconds * (1 - 1 / answer.ratio) / most
    text = (
        f"Overlap could gain at most {seconds / (seconds - most):.2f}x, by hiding {most:.3g} s: "
        f"{answer.b.label} communicates for {exposed:.3g} s, and has {cover:.3g} s of computing "
        f"to hide that behind. It got {f'{share:.0%}' if share > 0 else 'none'} of that"
    )
    spared = "an exchange's third array" if answer.question.name == "overlap" else "round trips"
    yield text + (f", as it is also spared {spared}." if share > 1 else ".")


def _bus_limit(answer: Answer, micro: list[Series]) -> Iterator[str]:
    """If the faster side waits longer for the bus than for anything else."""
    side = int(answer.ratio < 1)
    series, samples = (answer.a, answer.b)[side], answer.samples[side]
    waited, seconds = _spent(samples, "bus"), answer.seconds[side]
    if waited <= max(_spent(samples, *COMPUTING), _spent(samples, *COMMUNICATING)):
        return
    moved = sum(number(part, 0) for part in table(series.example.get("bus_bytes")).values())
    text = (
        f"The bus is the limit: {series.label} waits for it for {waited:.3g} s of {seconds:.3g} s, "
        f"and moves {moved / seconds / 1e6:,.0f} MB/s over it"
    )
    for bus in micro:
        if bus.variant.algorithm == "bus both_ways":
            text += f", where the bus test reaches {bus.at(max(bus.points)).median:,.0f} MB/s"
            break
    staged = not table(series.example.get("device_plan")).get("resident")
    yield text + "." + " More ranks or --device-memory would let the arrays stay there." * staged


def _more_launches(answer: Answer) -> str:
    needed, done = answer.launches_to_settle, answer.difference.launches
    if not needed:
        return f"give each side at least {FEWEST_LAUNCHES} launches; it has had {done}"
    each = sum(median(sample.seconds for sample in side) for side in answer.samples)
    how = "the same command again" if answer.method == CONFIRMED else "'ftbench compare'"
    return (
        f"run {how}: about {needed - done} more rounds would settle it, which is "
        f"{duration_text(each * (needed - done))} of timed work"
    )


def _remedy(answer: Answer, rates: list[Bandwidth | None]) -> str | None:
    faster, slower = (answer.a, answer.b) if answer.ratio >= 1 else (answer.b, answer.a)
    rate = rates[answer.ratio >= 1]
    if slower.variant.algorithm == "exchange":
        return f"use {faster.label}, and see whether --tune finds better settings for it"
    if rate and rate.flood and rate.reached > LINK_IS_FULL * rate.flood:
        return f"{slower.label} already fills the link, so only a faster one would help it"
    window = clean(slower.example.get("window", "its default"))
    advice = {
        "starting messages": "fewer and larger messages, by slabs or --batch",
        "polling": "a larger --poll, which polls less often",
        "waiting": f"a --window above {window}, or a higher eager limit as a --configuration",
        "computing": "huge pages for its segment (see huge_page_bytes), or another --stream",
        "copies over the bus": "larger messages or a larger --window, for fewer and longer copies",
    }
    activity = next(iter(_gaps(answer)), None)
    return f"give {slower.label} {advice[activity]}" if activity else None


def _next_step(scenario: Scenario, answer: Answer, rates: list[Bandwidth | None]) -> str:
    if answer.is_open:
        return _more_launches(answer)
    name = answer.question.name
    steps = [None if answer.outcome == TIE else _remedy(answer, rates)]
    if name != "configuration" and scenario.fabric == "shared memory":
        steps = [LEAVE_THE_NODE]
    elif name == "one_sided" and not may_have_rdma(scenario, answer.a):
        steps.append("run on a fabric with RDMA, which 'ftbench doctor' recognises")
    fallback = "add --tune, or a larger class" if answer.outcome == TIE else "add --tune"
    return "; ".join(filter(None, steps)) or fallback


def why(scenario: Scenario, answer: Answer, micro: list[Series]) -> list[str]:
    """`micro` has the microbenchmarks of the same machine and placement."""
    lines, question = list(_where(answer)), answer.question
    sides = (answer.a, answer.b)
    rates = [_bandwidth(scenario, *side, micro) for side in zip(sides, answer.samples, strict=True)]
    if (question.priority == MAIN or question.name == "pipeline") and any(rates):
        texts = [_bandwidth_text(s, rate) for s, rate in zip(sides, rates, strict=True) if rate]
        unmeasured = not any(rate and rate.flood for rate in rates)
        lines.append("; ".join(texts + ["no flood was measured there"] * unmeasured) + ".")
    if question.priority == MAIN:
        lines += _bus_limit(answer, micro)
    if question.name in ("overlap", "overlap_alone", "two_sided_overlap"):
        lines += _overlap_bound(answer)
    if scenario.source != "simulated" and (question.priority == MAIN or answer.is_open):
        lines.append(f"Next: {_next_step(scenario, answer, rates)}.")
    return lines
