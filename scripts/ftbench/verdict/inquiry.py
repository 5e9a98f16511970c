"""Which variants need more launches, side by side, before a question is answered."""

from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series, shared_by
from ftbench.verdict.answers import PRECISION, TURNS, Answer
from ftbench.verdict.questions import CLAIM, MAIN, may_have_rdma


def is_worth_asking(scenario: Scenario, answer: Answer) -> bool:
    """What the paper claims of one-sided communication, it claims of RDMA."""
    is_about_rdma = answer.question.priority == CLAIM and answer.a.variant.one_sided
    return not is_about_rdma or may_have_rdma(scenario, answer.a)


def wanted_pairs(answer: Answer) -> list[tuple[Series, Series]]:
    """The most needed first. None, once it is settled, and precise if it is a main one."""
    pairs, named = answer.obstacles, answer.pair
    is_main = answer.question.priority == MAIN
    if not answer.is_open:
        pairs = answer.imprecise_pairs * is_main
    elif not pairs:
        # A group needs the witness only once, so its other rivals had best join now.
        pairs = [named, *answer.leading_case.short_of(0) * (named.method == TURNS)]
    elif is_main and named.method == TURNS and named.difference.radius > PRECISION:
        pairs = [named, *pairs]
    # Of the rivals, one that has had few launches may change the answer.
    pairs = sorted(
        pairs, key=lambda p: (p != named, p.difference.launches, p.a.seconds + p.b.seconds)
    )
    wanted = [(pair.a, pair.b) for pair in pairs]
    champions = answer.sides[0].champion, answer.sides[1].champion
    if not shared_by(*champions).suffices:  # or the fastest of a side might never be judged
        wanted.insert(0, champions)
    return wanted
