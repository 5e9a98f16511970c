"""How often the verdict is right, by seeded simulation through the real loop. With --trials and
-rP, these print the figures of docs/reference/method.md."""

import math
import random
from statistics import fmean, median

import numpy as np
import pytest
from ftbench.analysis import intervals
from programs import slow
from scipy import integrate, stats
from simulation import Machine, compare, sweep

rough = pytest.mark.parametrize("is_rough", [slow(False), True], ids=["skewed", "rough"])
EVEN = [1] * 3


@pytest.fixture
def machines(request):
    count = request.config.option.trials or (15 if request.config.option.full else 6)
    return lambda *settings, **more: [
        Machine(random.Random(seed), *settings, **more) for seed in range(count)
    ]


def share(answers, *outcomes):
    found = fmean(answer.outcome in outcomes for answer in answers)
    rounds = median(answer.pair.difference.launches for answer in answers)
    print(f"{' or '.join(outcomes)}: {found:.1%} of {len(answers)}, in a median of {rounds} rounds")
    return found


def assert_at_most_5_percent(found, answers):
    """A few trials can only show that this rate is not clearly passed."""
    assert found * len(answers) <= max(0.05 * len(answers), 1)


@rough
@pytest.mark.parametrize("one_sided", [[1], slow([1] * 24)], ids=len)
def test_equal_sides_are_seldom_called_different(machines, is_rough, one_sided):
    answers = [compare(machine) for machine in machines(one_sided, EVEN, 0.1, is_rough)]
    assert_at_most_5_percent(share(answers, "faster", "slower"), answers)


@rough
@pytest.mark.parametrize("place", [2, slow(3)])
@pytest.mark.parametrize("noise", [0.03, slow(0.1)])
def test_best_rival_that_looked_worse_in_screening_still_counts(machines, is_rough, place, noise):
    """The two sides' best are equal, and the other two-sided variants are 8% and 12% slower."""
    times, handicap = [1, 1.08, 1.12, 1.3], {2: 1.1, 3: 1.16}[place]
    made = machines([1, 1.05, 1.1], times, noise, is_rough, handicap=handicap)
    answers = [compare(machine) for machine in made]
    assert_at_most_5_percent(share(answers, "faster", "slower"), answers)


@rough
def test_best_rival_with_a_stray_first_launch_still_counts(machines, is_rough):
    made = machines([1, 1.05], [1, 1.1, 1.1], 0.03, is_rough, handicap=2.5, handicapped_rounds=1)
    answers = [compare(machine) for machine in made]
    assert_at_most_5_percent(share(answers, "faster", "slower"), answers)


@rough
@pytest.mark.parametrize(
    ("one_sided", "gain", "noise"),
    [(EVEN, 1.05, 0.03), slow([1, 1.05, 1.1], 1.05, 0.03), slow(EVEN, 1.15, 0.1)],
    ids=["5%", "5% in one of 3", "15%"],
)
def test_gains_are_found_within_the_default_budget(machines, is_rough, one_sided, gain, noise):
    answers = [compare(machine) for machine in machines(one_sided, [gain] * 4, noise, is_rough)]
    assert_at_most_5_percent(1 - share(answers, "faster") - 1e-9, answers)
    ends = [answer.interval for answer in answers if answer.interval]
    assert fmean(low <= gain <= high for low, high in ends) >= 0.8


@pytest.mark.slow
@rough
def test_one_better_variant_among_many_is_found_or_left_open(machines, is_rough):
    made = machines([1] + [1.05] * 23, [1.05] * 4, 0.03, is_rough)
    answers = [compare(machine) for machine in made]
    assert share(answers, "faster") >= 0.25
    assert_at_most_5_percent(share(answers, "slower", "tie"), answers)


@rough
def test_equal_sides_tie(machines, is_rough):
    answers = [compare(machine) for machine in machines(EVEN, EVEN, 0.03, is_rough)]
    assert share(answers, "tie") >= (0.3 if is_rough else 0.8)


@pytest.mark.parametrize("is_paired", [False, True], ids=["unpaired", "paired"])
def test_stored_records_give_more_variants_no_edge(is_paired):
    made = [Machine(random.Random(seed), [1] * 24, EVEN, 0.1, False) for seed in range(60)]
    answers = [sweep(machine, 6, is_paired) for machine in made]
    assert share(answers, "faster", "slower") <= 0.05
    assert abs(fmean(math.log(answer.fair_ratio) for answer in answers)) < 0.015


def test_standard_error_is_yuens():
    a, b = np.random.default_rng(1).gamma(2, size=(2, 40)).tolist()
    ours = intervals.unpaired(a, b)
    theirs = stats.ttest_ind(b, a, equal_var=False, trim=(intervals.trimmed_count(40) + 0.5) / 40)
    assert ours.centre / ours.error == pytest.approx(theirs.statistic)


@pytest.mark.parametrize("count", [6, 30])
def test_critical_t_is_where_the_bayes_factor_reaches_20(count):
    t, freedom = intervals.critical_t(count, count - 1, 0.05), count - 1

    def density(variance):
        def at(effect):
            prior = stats.norm.pdf(effect, scale=math.sqrt(variance))
            return prior * np.nan_to_num(stats.nct.pdf(t, freedom, effect * math.sqrt(count)))

        return integrate.quad(at, -1, 9, limit=200)[0]

    mixed = sum(weight * density(variance) for variance, weight in intervals.PRIORS.items())
    assert mixed / stats.t.pdf(t, freedom) == pytest.approx(20, rel=1e-2)
