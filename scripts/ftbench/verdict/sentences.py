"""An answer in words. The figures of one sentence agree with each other as they are printed."""

import math

from ftbench.series.series import COMMUNICATING, Series
from ftbench.statistics.intervals import FASTER, SLOWER, TIE
from ftbench.units import time_text
from ftbench.verdict.answers import PAIRED, SIMULATED, TURNS, UNPAIRED, Answer
from ftbench.wording import counted

BASES = {TURNS: "round", PAIRED: "paired round", UNPAIRED: "unpaired launch"}


def winner_and_loser(answer: Answer) -> tuple[Series, Series]:
    """By their times, which need not be a settled matter."""
    return (answer.a, answer.b) if answer.ratio >= 1 else (answer.b, answer.a)


def _rounded(answer: Answer) -> tuple[int, float, float]:
    """The fewest decimals with which its interval, rounded outwards, stays on its side of 1."""
    low, high = answer.interval or (answer.ratio, answer.ratio)
    for decimals in range(2 + max(0, -math.floor(math.log10(answer.ratio * 10))), 40):
        scale = 10**decimals
        ends = math.floor(low * scale) / scale, math.ceil(high * scale) / scale
        if not answer.interval or (ends[0] > 1, ends[1] < 1) == (low > 1, high < 1):
            return decimals, *ends
    return 2, low, high


def ratio_text(answer: Answer) -> str:
    return f"{answer.ratio:,.{_rounded(answer)[0]}f}"


def interval_text(answer: Answer) -> str:
    decimals, low, high = _rounded(answer)
    return f"{low:,.{decimals}f} to {high:,.{decimals}f}" if answer.interval else "no interval"


def outcome_text(answer: Answer) -> str:
    """Configurations have no first side that a reader could know."""
    if not answer.question.across_configurations:
        return answer.outcome
    first, second = (series.variant.configuration for series in winner_and_loser(answer))
    if answer.outcome in (FASTER, SLOWER):
        return f"'{first}' is faster than '{second}'"
    return f"{answer.outcome} between '{first}' and '{second}'"


def basis_text(answer: Answer) -> str:
    pair = answer.pair
    if pair.method == SIMULATED:
        return "a simulation"
    if not pair.difference.launches:
        return "no undisturbed round that had both"
    choice = f", allowing for a choice among {pair.choices} variants" * (pair.choices > 1)
    return (
        counted(pair.difference.launches, BASES[pair.method])
        + " in turns" * (pair.method == TURNS)
        + choice
    )


def contrast_text(answer: Answer) -> str:
    a, b = map(time_text, answer.seconds)
    if answer.question.phases == COMMUNICATING:
        return (
            f"{answer.b.label} communicates for {b}, which is {ratio_text(answer)}x as long as "
            f"{answer.a.label} ({a})"
        )
    return f"{answer.a.label} ({a}) is {ratio_text(answer)}x as fast as {answer.b.label} ({b})"


def evidence_text(answer: Answer) -> str:
    if not answer.interval:
        return f"{contrast_text(answer)}, from {basis_text(answer)}; that gives no interval"
    return f"{contrast_text(answer)}; {interval_text(answer)}, from {basis_text(answer)}"


def answer_text(answer: Answer) -> str:
    return f"{answer.question.title}: {outcome_text(answer)}. {evidence_text(answer)}."


def reach_text(answer: Answer) -> str:
    """How far the answer holds beyond the two that it names. It may be empty."""
    a, b = answer.rivals
    if answer.outcome in (FASTER, SLOWER):
        count = b if answer.outcome == FASTER else a
        is_whole_side = answer.outcome == FASTER or len(answer.question.alike) == 1
        which = "both" if count == 2 else f"all {count}"
        return f"That holds against {which} variants of the slower side." * (
            count > 1 and is_whole_side
        )
    if answer.outcome == TIE:
        return "No other variant would break the tie." * (a * b > 1)
    others = {s for pair in answer.obstacles for s in (pair.a, pair.b)} - {answer.a, answer.b}
    if others:
        return (
            f"Those two are settled, but {counted(len(others), 'other variant')} might be better."
        )
    return ""


def luck_text(answer: Answer) -> str:
    if abs((fair := answer.fair_ratio) / answer.ratio - 1) < 0.01:
        return ""
    return (
        "The best of many looks better than it is. Launches that had no part in the choice give "
        f"a ratio of {fair:,.2f}."
    )
