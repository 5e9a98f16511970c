"""How often the verdict is right, by seeded simulation: of the judge alone, which is cheap, and of
the real loop. With -rP, these print the figures of docs/reference/method.md."""

import functools
import math
import random
from statistics import fmean, median

import numpy as np
import pytest
from ftbench.series.groups import group
from ftbench.statistics import intervals
from ftbench.verdict.answers import answer
from ftbench.verdict.questions import NAMED
from scipy import integrate, stats
from support.programs import slow
from support.simulation import LAUNCH_SECONDS, Machine, Rounds, compare, judge, sweep

rough = pytest.mark.parametrize("is_rough", [slow(False), True], ids=["skewed", "rough"])
EVEN = [1] * 3
LOOP_TRIALS = 100


@pytest.fixture
def machines(request):
    def make(*settings, count=1000 if request.config.option.full else 100, **more):
        seeds = range(request.config.option.trials or count)
        return (Machine(random.Random(seed), *settings, **more) for seed in seeds)

    return make


@pytest.fixture
def by_judge(machines):
    return lambda *settings, most_rounds=100, **more: [
        judge(machine, most_rounds) for machine in machines(*settings, **more)
    ]


@pytest.fixture
def by_loop(machines):
    """With class A's default budget."""
    return lambda *settings, **more: [*map(compare, machines(*settings, count=LOOP_TRIALS, **more))]


def median_rounds(answers):
    return median(answer.pair.difference.launches for answer in answers)


def share(answers, *outcomes):
    found, rounds = fmean(answer.outcome in outcomes for answer in answers), median_rounds(answers)
    print(f"{' or '.join(outcomes)}: {found:.1%} of {len(answers)}, in a median of {rounds} rounds")
    return found


def coverage(answers, ratio):
    """An answer with no interval is a miss."""
    ends = [answer.interval for answer in answers if answer.interval]
    return sum(low <= ratio <= high for low, high in ends) / len(answers)


def assert_few_false_claims(answers):
    """Of sides that are equal."""
    assert share(answers, "faster", "slower") <= 0.05


@rough
@pytest.mark.parametrize("sides", [(1, 1), slow((24, 3))], ids=str)
def test_equal_sides_are_seldom_called_different(by_judge, is_rough, sides):
    assert_few_false_claims(by_judge([1] * sides[0], [1] * sides[1], 0.1, is_rough))


def test_rule_with_a_fifth_of_false_claims_would_fail(by_judge, monkeypatch):
    """A quantile of Student's holds for one look, and the judge takes many."""
    student = functools.cache(lambda _, freedom, alpha, __: float(stats.t.isf(alpha / 3, freedom)))
    monkeypatch.setattr(intervals, "critical_t", student)
    answers = by_judge([1], [1], 0.1, True)
    assert share(answers, "faster", "slower") == pytest.approx(0.2, abs=0.05)
    with pytest.raises(AssertionError):
        assert_few_false_claims(answers)
    assert stats.binom.cdf(0.05 * len(answers), len(answers), 0.2) < 1e-4  # with any seeds


def second_best(place):
    """The two sides' best are equal, and the other two-sided variants are 8% and 12% slower."""
    handicap = {2: 1.1, 3: 1.16}[place]
    return {"one_sided": [1, 1.05, 1.1], "two_sided": [1, 1.08, 1.12, 1.3], "handicap": handicap}


STRAY = {"one_sided": [1, 1.05], "two_sided": [1, 1.1, 1.1]}
STRAY |= {"handicap": 2.5}


@rough
@pytest.mark.parametrize("place", [2, slow(3)])
@pytest.mark.parametrize("noise", [0.03, slow(0.1)])
def test_best_rival_that_looked_worse_at_first_still_counts(by_judge, is_rough, place, noise):
    assert_few_false_claims(by_judge(noise=noise, is_rough=is_rough, **second_best(place)))


@rough
def test_best_rival_with_a_stray_first_launch_still_counts(by_judge, is_rough):
    assert_few_false_claims(by_judge(noise=0.03, is_rough=is_rough, **STRAY))


@rough
@pytest.mark.parametrize(("gain", "noise"), [(1.05, 0.03), (1.15, 0.1)])
def test_gains_are_found_soon(by_judge, is_rough, gain, noise):
    answers = by_judge(EVEN, [gain] * 3, noise, is_rough, most_rounds=60)
    assert share(answers, "faster") >= 0.95
    assert median_rounds(answers) <= 20
    assert coverage(answers, gain) >= 0.9


@rough
def test_equal_sides_tie(by_judge, is_rough):
    assert share(by_judge(EVEN, EVEN, 0.03, is_rough), "tie") >= 0.9


@pytest.mark.parametrize("is_paired", [False, True], ids=["unpaired", "paired"])
def test_stored_records_give_more_variants_no_edge(machines, is_paired):
    answers = [sweep(machine, 6, is_paired) for machine in machines([1] * 24, EVEN, 0.1, False)]
    assert_few_false_claims(answers)
    assert 0.38 < fmean(answer.fair_ratio > 1 for answer in answers) < 0.62
    assert abs(fmean(math.log(answer.fair_ratio) for answer in answers)) < 0.015


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sides", "noise"),
    [
        ({"one_sided": [1], "two_sided": EVEN}, 0.1),
        ({"one_sided": [1] * 24, "two_sided": EVEN}, 0.1),
        (second_best(2), 0.03),
        (second_best(2), 0.1),
        (second_best(3), 0.03),
        (STRAY, 0.03),
    ],
    ids=["1", "24", "second", "second in noise", "third", "stray"],
)
def test_loop_seldom_calls_equal_sides_different(by_loop, sides, noise):
    assert_few_false_claims(by_loop(noise=noise, is_rough=True, **sides))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("one_sided", "gain", "noise"),
    [(EVEN, 1.05, 0.03), ([1, 1.05, 1.1], 1.05, 0.03), (EVEN, 1.15, 0.1)],
    ids=["5%", "5% in one of 3", "15%"],
)
def test_loop_finds_gains_within_the_default_budget(by_loop, one_sided, gain, noise):
    answers = by_loop(one_sided, [gain] * 4, noise, True)
    assert share(answers, "faster") >= 0.95
    assert coverage(answers, gain) >= 0.9


@pytest.mark.slow
def test_loop_finds_one_better_variant_among_many_or_leaves_it_open(by_loop):
    answers = by_loop([1] + [1.05] * 23, [1.05] * 4, 0.03, True)
    assert share(answers, "faster") >= 0.25
    assert share(answers, "slower", "tie") <= 0.05


@pytest.mark.slow
@rough
def test_loop_finds_ties_within_the_default_budget(by_loop, is_rough):
    """That budget has room for only 75 rounds of these six variants."""
    assert share(by_loop(EVEN, EVEN, 0.03, is_rough), "tie") >= (0.8 if is_rough else 0.9)


IN_TURNS = {"noise": 0.1, "is_rough": True, "noise_in_turns": 0.012}


@pytest.mark.parametrize("sides", [(1, 1), slow((3, 3))], ids=str)
def test_equal_sides_in_turns_are_seldom_called_different(by_judge, sides):
    answers = by_judge([1] * sides[0], [1] * sides[1], **IN_TURNS)
    assert_few_false_claims(answers)
    assert share(answers, "tie") >= 0.9


def test_turns_find_a_small_gain_through_the_drift(by_judge):
    answers = by_judge([1], [1.03], **IN_TURNS)
    assert share(answers, "faster") >= 0.95
    assert median_rounds(answers) <= 8
    assert coverage(answers, 1.03) >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("gain", [1, 1.05])
def test_loop_in_turns_reaches_2_percent_with_room_for_only_four_jobs(by_loop, gain):
    answers = by_loop([1, 1.02, 1.1], [gain, 1.07, 1.3], most_jobs=4, **IN_TURNS)
    assert share(answers, "faster" if gain > 1 else "tie") >= 0.95
    assert coverage(answers, gain) >= 0.9
    assert all(
        a.ratio / 1.0201 < a.interval[0] and a.interval[1] < a.ratio * 1.0201 for a in answers
    )


def test_clear_column_gets_its_faster_side_while_the_main_ratio_takes_the_budget():
    for seed in range(10):
        machine = Machine(random.Random(seed), [1, 1.8], [1, 3], 0.1, False, noise_in_turns=0.06)
        machine.changes = lambda run: (
            {"algorithm": "pencils"} if run.option("window") == "2" else {}
        )
        compare(machine, 40 * LAUNCH_SECONDS)
        scenario, members = group(machine.records)[0].popitem()
        assert answer(NAMED["one_sided_pencils"], scenario, members).outcome == "faster"


@pytest.mark.parametrize("sign", [1, -1])
def test_side_that_wins_every_round_is_faster_though_its_lead_jumps(sign):
    """As measured in a virtual machine, which was in another state for seven rounds."""
    leads = [0.36 + 0.001 * n for n in range(7)] + [0.06 + 0.001 * n for n in range(17)]
    found = intervals.paired([sign * lead for lead in leads], 7, in_turns=True)
    assert found.radius > abs(found.centre)
    assert min(sign * end for end in found.ends) == pytest.approx(0.062)
    assert found.outcome == ("faster" if sign > 0 else "slower")


@pytest.mark.parametrize("count", [3, 13, 14, 24, 200])
def test_sign_test_allows_the_exceptions_that_its_bayes_factor_does(count):
    factors = stats.betabinom.pmf(range(count // 2), count, 0.5, 0.5)
    factors /= stats.binom.pmf(range(count // 2), count, 0.5)
    assert intervals._exceptions_allowed(count, 0.001) == sum(factors >= 1000) - 1


def test_variant_with_few_turns_does_not_replace_a_champion_that_is_level():
    rounds = Rounds(Machine(random.Random(1), [1, 0.995], [1.2], 0.1, False, noise_in_turns=1e-3))
    for number in range(20):
        rounds.add(number)
    rounds.samples["upc", 2] = dict(list(rounds.samples["upc", 2].items())[:3])
    assert rounds.answer().sides[0].champion.variant.option("window") == "1"


def test_standard_error_is_yuens():
    a, b = np.random.default_rng(1).gamma(2, size=(2, 40)).tolist()
    ours = intervals.unpaired(a, b)
    theirs = stats.ttest_ind(b, a, equal_var=False, trim=(intervals.trimmed_count(40) + 0.5) / 40)
    assert ours.centre / ours.error == pytest.approx(theirs.statistic)


@pytest.mark.parametrize(("count", "in_turns"), [(6, False), (30, False), (6, True)])
def test_critical_t_is_where_the_bayes_factor_reaches_20(count, in_turns):
    t, freedom = intervals.critical_t(count, count - 1, 0.05, in_turns), count - 1
    priors = intervals.PRIORS_IN_TURNS if in_turns else intervals.PRIORS

    def density(variance):
        def at(effect):
            prior = stats.norm.pdf(effect, scale=math.sqrt(variance))
            return prior * np.nan_to_num(stats.nct.pdf(t, freedom, effect * math.sqrt(count)))

        return integrate.quad(at, -1, 9, limit=200)[0]

    mixed = sum(weight * density(variance) for variance, weight in priors.items())
    assert mixed / stats.t.pdf(t, freedom) == pytest.approx(20, rel=1e-2)


@pytest.mark.parametrize(
    ("ratio", "spread", "outcome"),
    [
        (1.01, 1.015, "tie"),
        (1.01, 1.025, "undecided"),
        (1.025, 1.01, "faster"),
        (1, 2, "undecided"),
    ],
)
def test_pair_ties_only_if_its_whole_interval_is_within_3_percent(ratio, spread, outcome):
    assert intervals.Difference(math.log(ratio), 10, radius=math.log(spread)).outcome == outcome


@pytest.mark.parametrize("is_paired", [False, True], ids=["unpaired", "paired"])
def test_interval_allows_for_the_choice_among_variants(is_paired):
    """The one-sided side's 24 variants are all 30% faster, and any could be its witness."""
    machine = Machine(random.Random(1), [1] * 24, [1.3], 0.03, False)
    found = sweep(machine, 8, is_paired).pair.difference
    assert found.radius / found.error >= intervals.critical_t(8, 14, 0.05 / 24)
