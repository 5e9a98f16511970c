"""Why an answer came out as it did, and what to try next, computed from its records."""

import math
from collections.abc import Iterator

from ftbench.series.bandwidth import Bandwidth, bandwidth_of, bandwidth_text
from ftbench.series.phases import Gap, gaps_between, main_gap
from ftbench.series.rankings import hidden_share
from ftbench.series.scenarios import SHARED_MEMORY, Scenario
from ftbench.series.series import COMMUNICATING, COMPUTING, Series, shared_by
from ftbench.statistics.intervals import FASTER, SLOWER, TIE
from ftbench.units import duration_text, time_text
from ftbench.verdict.answers import Answer
from ftbench.verdict.questions import MAIN, may_have_rdma
from ftbench.verdict.sentences import luck_text, reach_text, winner_and_loser
from ftbench.wording import counted, listed

LINK_IS_FULL = 0.85
MOST_ROUNDS_TO_ASK_FOR = 200
LEAVE_THE_NODE = (
    "run across nodes, or with --cluster 2 --link 2gbit: "
    "here the ranks' own CPUs copy every message"
)


def _gaps(answer: Answer) -> list[Gap]:
    """None unless there is a difference to explain."""
    if answer.outcome not in (FASTER, SLOWER):
        return []
    return gaps_between(*winner_and_loser(answer), answer.question.phases)


def _where(answer: Answer) -> Iterator[str]:
    if not (gaps := _gaps(answer)):
        return
    faster, slower = winner_and_loser(answer)
    if not (main := main_gap(gaps)):
        names = [gap.activity for gap in gaps if gap.loss > 0.2 * gaps[0].loss]
        yield f"No one phase has most of the difference: it is spread over {listed(names)}."
        return
    text = (
        f"The difference sits in {main.activity}: {time_text(main.faster)} for {faster.label}, "
        f"{time_text(main.slower)} for {slower.label}."
    )
    if (other := gaps[-1]).loss < -0.25 * main.loss:
        text += (
            f" In {other.activity} it is the other way round: {time_text(other.faster)} and "
            f"{time_text(other.slower)}."
        )
    yield text


def _hidden(answer: Answer) -> Iterator[str]:
    before, after = answer.b.spent(*COMMUNICATING), answer.a.spent(*COMMUNICATING)
    if before and answer.a.has_phases:
        share = hidden_share(answer.a, answer.b)
        yield (
            f"{answer.b.label} stops to communicate for {time_text(before)}, and {answer.a.label} "
            f"for {time_text(after)}, which is {abs(share):.0%} {'less' if share >= 0 else 'more'}."
        )


def _bus_limit(answer: Answer, micro: list[Series]) -> Iterator[str]:
    """If the faster side waits longer for the bus than for anything else."""
    series = winner_and_loser(answer)[0]
    waited, seconds = series.spent("bus"), series.time.median
    if waited <= max(series.spent(*COMPUTING), series.spent(*COMMUNICATING, "checksum")):
        return
    text = (
        f"The bus is the limit: {series.label} waits for it for {time_text(waited)} of "
        f"{time_text(seconds)}, and moves {series.run.bus_bytes / seconds / 1e6:,.0f} MB/s over it"
    )
    for bus in micro:
        if bus.variant.algorithm == "bus both_ways":
            text += f", where the bus test reaches {bus.at(max(bus.points)).median:,.0f} MB/s"
            break
    staged = not series.run.device_resident
    yield text + "." + " More ranks or --device-memory would let the arrays stay there." * staged


def _more_launches(answer: Answer) -> str:
    if answer.a.is_disturbed or answer.b.is_disturbed:
        return "run it again when nothing else uses these CPUs"
    pairs = answer.obstacles or [answer.pair]
    needed, done = answer.launches_to_settle, min(pair.difference.launches for pair in pairs)
    if not needed:
        fewest = shared_by(answer.a, answer.b).fewest
        return f"raise --budget, or give each variant at least {fewest} launches"
    if needed - done > MOST_ROUNDS_TO_ASK_FOR:
        return (
            "use a larger class or a quieter machine: launches differ too much to settle this one"
        )
    rounds = needed - done
    rounds = math.ceil(rounds / 10) * 10 if rounds > 10 else rounds
    contenders = {series for pair in pairs for series in (pair.a, pair.b)}
    each = sum(series.seconds * len(series.run.seconds) for series in contenders)
    return (
        f"raise --budget or --launches: about {counted(rounds, 'more round')} may settle it, "
        f"which is {duration_text(max(1, each * rounds))} of timed work"
    )


def _remedy(answer: Answer, rates: dict[Series, Bandwidth]) -> str | None:
    faster, slower = winner_and_loser(answer)
    if answer.question.across_configurations:
        return f"use the configuration '{faster.variant.configuration}'"
    if slower.variant.algorithm == "exchange":
        return f"use {faster.label}, and see whether --tune finds better settings for it"
    rate = rates.get(slower)
    if rate and rate.flood and rate.reached > LINK_IS_FULL * rate.flood:
        return f"{slower.label} already fills the link, so only a faster one would help it"
    window = slower.run.window or "its default"
    advice = {
        "starting messages": "fewer and larger messages, by slabs or --batch",
        "polling": "a larger --poll, which polls less often",
        "waiting": f"a --window above {window}, or a higher eager limit as a --configuration",
        "computing": "huge pages for its segment (see huge_page_bytes), or another --stream",
        "copies over the bus": "larger messages or a larger --window, for fewer and longer copies",
    }
    main = main_gap(_gaps(answer))
    return f"give {slower.label} {advice[main.activity]}" if main else None


def _next_step(scenario: Scenario, answer: Answer, rates: dict[Series, Bandwidth]) -> str:
    if answer.is_open:
        return _more_launches(answer)
    name = answer.question.name
    steps = [None if answer.outcome == TIE else _remedy(answer, rates)]
    if name != "configuration" and scenario.fabric == SHARED_MEMORY:
        steps = [LEAVE_THE_NODE]
    elif name in ("one_sided", "upc_against_mpi") and not may_have_rdma(scenario, answer.a):
        steps.append("run on a fabric with RDMA, which 'ftbench doctor' recognises")
    fallback = "add --tune, or a larger class" if answer.outcome == TIE else "add --tune"
    return "; ".join(filter(None, steps)) or fallback


def _fabrics(answer: Answer) -> Iterator[str]:
    a, b = (series.example.fabric.provider for series in (answer.a, answer.b))
    if a != b and not {a, b} & {"", "unknown"}:
        yield f"The data of {answer.a.label} went by {a}, and that of {answer.b.label} by {b}."


def why(scenario: Scenario, answer: Answer, micro: list[Series]) -> list[str]:
    """`micro` has the microbenchmarks of the same machine and placement."""
    question = answer.question
    lines = [reach_text(answer), luck_text(answer), *_where(answer)]
    measured = ((s, bandwidth_of(scenario, s, micro)) for s in (answer.a, answer.b))
    rates = {series: rate for series, rate in measured if rate}
    if question.across_configurations:
        lines += _fabrics(answer)
    if question.priority == MAIN or question.name == "pipeline":
        lines += [bandwidth_text(series, rate) for series, rate in rates.items()]
    if question.priority == MAIN:
        lines += _bus_limit(answer, micro)
    if question.name in ("overlap", "overlap_alone", "two_sided_overlap"):
        lines += _hidden(answer)
    if scenario.source != "simulated" and (question.priority == MAIN or answer.is_open):
        lines.append(f"Next: {_next_step(scenario, answer, rates)}.")
    return list(filter(None, lines))
