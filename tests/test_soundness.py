"""How often the verdict is right, by seeded simulation. With --full and -rP, these print the
figures of docs/method.md."""

import math
import random
from statistics import fmean, median

import numpy as np
import pytest
from ftbench.analysis import intervals
from scipy import integrate, stats
from simulation import Machine, compare, sweep

rough = pytest.mark.parametrize("is_rough", [False, True], ids=["skewed", "rough"])


@pytest.fixture
def machines(request):
    count = 1000 if request.config.option.full else 100
    return lambda *settings: [Machine(random.Random(seed), *settings) for seed in range(count)]


def share(answers, *outcomes):
    found = fmean(answer.outcome in outcomes for answer in answers)
    rounds = median(answer.difference.launches for answer in answers)
    print(f"{' or '.join(outcomes)}: {found:.1%}, in a median of {rounds} rounds")
    return found, rounds


@rough
@pytest.mark.parametrize("sides", [(1, 1), (24, 3)], ids=str)
def test_equal_sides_are_seldom_called_different(machines, request, is_rough, sides):
    answers = [compare(machine, 100) for machine in machines(1, 0.1, is_rough, sides)]
    # A hundred trials can only show that a rate of 5% is not clearly passed.
    assert share(answers, "faster", "slower")[0] <= (0.05 if request.config.option.full else 0.08)


@rough
@pytest.mark.parametrize(("gain", "noise"), [(1.05, 0.03), (1.15, 0.1)])
def test_gains_are_found_soon(machines, is_rough, gain, noise):
    answers = [compare(machine, 60) for machine in machines(gain, noise, is_rough, (3, 3))]
    found, rounds = share(answers, "faster")
    assert (found >= 0.95, rounds <= 20) == (True, True)
    assert fmean(low <= gain <= high for low, high in (a.interval for a in answers)) >= 0.9


@rough
def test_equal_sides_tie(machines, is_rough):
    answers = [compare(machine, 100) for machine in machines(1, 0.03, is_rough, (3, 3))]
    assert share(answers, "tie")[0] >= 0.9


@pytest.mark.parametrize("is_paired", [False, True], ids=["unpaired", "paired"])
def test_stored_records_give_more_variants_no_edge(machines, is_paired):
    answers = [sweep(machine, 6, is_paired) for machine in machines(1, 0.1, False, (24, 3))]
    ahead, mean = fmean(a.ratio > 1 for a in answers), fmean(math.log(a.ratio) for a in answers)
    print(f"ahead: {ahead:.1%}, by {math.exp(mean):.3f}x")
    assert share(answers, "faster", "slower")[0] <= 0.05
    assert (0.38 < ahead < 0.62, abs(mean) < 0.015) == (True, True)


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
