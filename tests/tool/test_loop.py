"""The real loop of compare, on a made-up machine."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from ftbench.campaigns.adaptive import MOST_DISTURBED, MOST_FAILURES
from ftbench.series.groups import group
from ftbench.verdict.verdict import verdicts
from support.simulation import Machine, compare

DISTURBED = {"disturbance": {"cause": "other programs"}}


def machine(one_sided, two_sided, noise=0.01, **more):
    return Machine(random.Random(1), one_sided, two_sided, noise, False, **more)


def launches_of(made):
    return Counter((run.program.transport, int(run.option("window"))) for run in made.launched)


def test_it_stops_once_every_rival_is_beaten():
    made = machine([1, 1.2], [1.2, 1.25, 1.3, 9])
    answer, counts = compare(made), launches_of(made)
    assert (answer.outcome, answer.b.label) == ("faster", "mpi slabs (window=1)")
    assert min(counts["mpi", window] for window in (1, 2, 3)) >= 6
    assert counts["mpi", 4] == 1
    assert len(made.launched) < 60


def test_opponent_is_the_tables_best_though_it_lost_the_first_round():
    answer = compare(machine([1], [1.03, 1.15], handicap=1.25))
    assert answer.b.label == "mpi slabs (window=1)"
    assert answer.ratio == pytest.approx(1.03, abs=0.015)


def test_rounds_are_numbered_without_gaps():
    made = machine([1, 1.05], [1.1, 1.3])
    compare(made)
    assert [{run.launch for run in runs} for runs in made.rounds] == [
        {n} for n in range(len(made.rounds))
    ]


def test_turns_go_on_until_the_ratio_is_known_to_2_percent():
    made = machine([1], [1.5], noise=0.1, noise_in_turns=0.02)
    answer = compare(made)
    assert (answer.outcome, answer.pair.method) == ("faster", "turns")
    assert (
        answer.ratio / 1.02 <= answer.interval[0] < 1.5 < answer.interval[1] <= answer.ratio * 1.02
    )
    assert len(made.rounds) < 25


def test_groups_overlap_where_memory_holds_only_some():
    made = machine([1, 1.2, 1.3], [1.1, 1.2, 1.3], noise=0.1, noise_in_turns=0.01, most_jobs=3)
    answer = compare(made)
    assert max(map(len, made.rounds)) == 3
    assert (answer.a.label, answer.b.label) == ("upc-smp slabs (window=1)", "mpi slabs (window=1)")
    assert answer.ratio == pytest.approx(1.1, abs=0.015)


def test_gain_on_a_network_gets_its_control_before_its_ratio_is_refined():
    class WithControl(Machine):
        @property
        def variants(self):
            slabs, exchange = super().variants
            return [slabs, exchange, replace(slabs, options=(*slabs.options, ("overlap", "off")))]

    def changes(run):
        own = {
            "link": {"rate": 1e9},
            "algorithm": ["slabs", "exchange"][run.option("window") > "1"],
        }
        return own | ({"overlap": False, "seconds": [3]} if run.option("overlap") else {})

    made = WithControl(
        random.Random(1), [], [1, 2], 0.1, False, noise_in_turns=0.05, changes=changes
    )
    compare(made, budget=40)
    (verdict,) = verdicts(group(made.records)[0]).values()
    assert verdict.answers["overlap"].imprecise_pairs
    assert verdict.answers["overlap_alone"].outcome == "faster"


def test_budget_ends_an_open_question_and_the_next_call_goes_on():
    made = machine([1], [1.01], noise=0.2)
    assert compare(made, budget=30).outcome == "undecided"
    assert 20 < made.clock() <= 30
    compare(made, budget=30)
    assert 50 < made.clock() <= 60
    assert len({run.id for run in made.launched}) == len(made.launched)


def test_transport_that_the_budget_has_no_room_for_is_named():
    made = machine([1], [1, 1, 1])
    compare(made, budget=2)
    assert made.left_out == ["mpi"]


def test_contender_that_keeps_failing_is_given_up():
    made = machine([1], [2], changes=lambda run: None if run.launch and "upc" in str(run) else {})
    assert compare(made).outcome == "undecided"
    assert launches_of(made)["upc", 1] == 1 + MOST_FAILURES


def test_disturbed_launches_settle_nothing_and_end_the_comparison(monkeypatch):
    monkeypatch.delenv("FTBENCH_ALLOW_DISTURBED", raising=False)
    made = machine([1], [2], changes=lambda run: DISTURBED)
    assert compare(made).outcome == "undecided"
    assert len(made.launched) <= MOST_DISTURBED + 2
    (verdict,) = verdicts(group(made.records)[0]).values()
    count = len(made.launched)
    assert f"Disturbed by other programs: {count} of {count} launches" in verdict.troubles[0]
    assert verdict.landmarks == []
