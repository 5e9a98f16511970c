"""Whatever the records, every sentence and number is true as read."""

import random
import re

import pytest
from ftbench.report.tables import ft_table
from ftbench.series.series import PHASES
from ftbench.units import time_text
from hypothesis import given, settings
from hypothesis import strategies as st
from support.samples import ON_RDMA, flood_record, ft_record, verdict_of

TIME = r"([\d,.]+) (s|ms|µs|ns)"
UNITS = {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}
ACTIVITIES = {
    "starting messages": ["start"],
    "polling": ["poll"],
    "waiting": ["wait", "checksum"],
    "computing": ["first_pass", "last_pass"],
}
seeded = settings(max_examples=40, deadline=None, derandomize=True, database=None)


def seconds_in(text):
    return [float(number.replace(",", "")) * UNITS[unit] for number, unit in re.findall(TIME, text)]


def number(text):
    return float(text.replace(",", ""))


def variant_records(draw, scale, spread, noise, drift, in_turns, **names):
    usual = {name: scale * draw.uniform(1, spread) for own in ACTIVITIES.values() for name in own}
    rounds = draw.choice([range(1), range(3), range(8), range(14), range(7, 20), range(20)])
    for index in rounds:
        factor = drift**index * draw.uniform(1, 1 + noise)
        phases = {name: {"mean": factor * value} for name, value in usual.items()}
        seconds = factor * sum(usual.values()) * draw.uniform(1, 1 + noise)
        yield ft_record(seconds=seconds, phases=phases, round=index, **names) | {
            "turns": {"group": f"g{index}"} if in_turns else {},
            "bytes": {"messages": 1e10 * scale},
            "messages": {"max_bytes": 2**20},
            "profile": {"ceiling_seconds": scale * draw.uniform(1, 3)},
        }


@st.composite
def verdicts(draw):
    source = random.Random(draw(st.integers(0, 10**6)))
    kinds = [(1e-5, 0.03, 20), (1.02, 1.5, 30), (0.001, 0.05, 0.5), (1, 1.04), (False, True)]
    machine = [draw(st.sampled_from(values)) for values in kinds]
    variants = [
        {"transport": transport, "algorithm": algorithm, "direct": direct}
        for transport, direct in (("mpi", False), ("upc", False), ("rma", False), ("upc", True))
        for algorithm in ("exchange", "slabs", "pencils")
        if source.random() < 0.7 or (algorithm, direct) == ("slabs", False)
    ]
    records = [r | ON_RDMA for v in variants for r in variant_records(source, *machine, **v)]
    rate = source.uniform(100, 5000)
    floods = [flood_record(name, 2**20, rate, both_ways=True) for name in ("mpi", "upc")]
    return verdict_of(records + floods)


def all_lines(verdict):
    return [*verdict.lines(), *(line for own in verdict.reasons.values() for line in own)]


@seeded
@given(verdicts())
def test_figures_that_are_printed_together_agree(verdict):
    for line in verdict.lines():
        if found := re.search(r"([\d,.]+)x as (fast|long) as", line):
            first, second = seconds_in(line)
            ratio, half = number(found[1]), 0.5 * 10 ** -len(found[1].partition(".")[2])
            quotient = second / first if found[2] == "fast" else first / second
            assert quotient == pytest.approx(ratio, abs=half + 0.0035 * ratio), line
            if ends := re.search(r"; ([\d,.]+) to ([\d,.]+),", line):
                low, high = number(ends[1]), number(ends[2])
                assert low <= ratio <= high, line
                outcome = re.search(r": (\w+)\. ", line)[1]
                if outcome != "tie":
                    assert (low > 1) == (outcome == "faster"), line
                    assert (high < 1) == (outcome == "slower"), line
    for one in verdict.as_data():
        assert one["ratio"] == pytest.approx(one["b_seconds"] / one["a_seconds"])


@seeded
@given(verdicts())
def test_a_variant_has_one_time_and_the_fastest_is_the_first_row(verdict):
    times = {series.label: time_text(series.time.median) for series in verdict.members}
    text = "\n".join(line for line in all_lines(verdict) if "communicates for" not in line)
    for label, time in times.items():
        assert set(re.findall(rf"{label} \(([\d,.]+ \S*s)\b", text)) <= {time}
    table = ft_table(verdict.scenario, verdict.members)
    assert [number(row[2]) for row in table.rows] == sorted(number(row[2]) for row in table.rows)
    assert text.startswith(f"Fastest: {table.rows[0][0]} (")


@seeded
@given(verdicts())
def test_columns_and_shares_add_up(verdict):
    for row in ft_table(verdict.scenario, verdict.members).rows:
        assert sum(map(number, row[4:-1])) == pytest.approx(number(row[2])), row
    for series in verdict.members:
        assert series.spent(*PHASES) == pytest.approx(series.time.median)
    for line in all_lines(verdict):
        for share in re.findall(r"([\d,]+)% (?:of|less)", line):
            assert number(share) <= 100, line
        if found := re.search(r"stops to communicate.* is (\d+)% (less|more)", line):
            before, after = seconds_in(line)
            share = int(found[1]) / 100 * (1 if found[2] == "less" else -1)
            assert after / before == pytest.approx(1 - share, abs=0.005 + 0.004 * after / before)
        assert not re.search(r"\de[-+]\d|nan|inf\b|\d{4} more rounds", line)


@seeded
@given(verdicts())
def test_a_named_cause_is_one_that_the_phases_show(verdict):
    for name, answer in verdict.answers.items():
        found = re.search(r"sits in ([\w ]+):", " ".join(verdict.reasons[name]))
        if found and name != "one_sided_exposed":
            assert answer.outcome in ("faster", "slower")
            faster, slower = sorted((answer.a, answer.b), key=lambda series: series.time.median)
            phases = ACTIVITIES[found[1]]
            loss = slower.spent(*phases) - faster.spent(*phases)
            assert loss > (slower.time.median - faster.time.median) / 2


@seeded
@given(verdicts())
def test_a_winner_is_set_against_the_other_sides_best_row(verdict):
    answer = verdict.answers["one_sided"]
    if answer.outcome in ("faster", "slower"):
        named = answer.b if answer.outcome == "faster" else answer.a
        side = [
            s
            for s in verdict.members
            if s.variant.is_plain and s.variant.one_sided == named.variant.one_sided
        ]
        assert named.time.median <= 1.001 * side[0].time.median
    assert ("Use one-sided" in verdict.advice.text) == (answer.outcome == "faster")


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(5.07e-5, "50.7 µs"), (0.1332, "133.2 ms"), (6.714, "6.71 s"), (2e-9, "2.000 ns"), (0, "0 s")],
)
def test_times_in_a_persons_units(seconds, text):
    assert time_text(seconds) == text
