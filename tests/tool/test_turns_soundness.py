"""Whether comparing in turns gives right answers, on real launches. These measure times, so only
`make test-turns` runs them, and it needs an idle machine. They print their figures."""

import contextlib
import itertools
import json
import math
import subprocess
import sys
import time
from collections import Counter
from statistics import fmean, median, stdev

import pytest
from ftbench.campaigns.adaptive import inquire
from ftbench.campaigns.conductor import conducting
from ftbench.campaigns.sweep import build_campaign
from ftbench.records import files
from ftbench.series.groups import group
from ftbench.site import programs
from ftbench.verdict.answers import answer
from ftbench.verdict.questions import NAMED
from scipy import stats
from support.programs import preloading

BUDGET = 90
PLAIN = {"repeat": 3}
# Busy for a third of the time, in bursts of a tenth to half a second, on any CPU.
BURSTS = """
import os, random, time
cpus = list(os.sched_getaffinity(0))
while True:
    os.sched_setaffinity(0, [random.choice(cpus)])
    end = time.monotonic() + random.uniform(0.1, 0.5)
    while time.monotonic() < end:
        pass
    time.sleep(random.uniform(0.2, 1))
"""


def campaign_of(build, folder, sweep, takes_turns=True):
    sweep = {"class": "A", "launches": 1} | sweep
    campaign = build_campaign(sweep, programs.require(build.folder / "bin"), folder, folder)
    campaign.takes_turns = takes_turns
    return campaign


def compared(build, folder, configurations, seed):
    """As by compare, without its controls and its page."""
    sweep = {"transport": "mpi", "algorithm": "slabs", "configuration": configurations}
    campaign = campaign_of(build, folder / str(seed), sweep | {"seed": seed})
    with conducting(campaign) as conductor:
        inquire(campaign.runs, conductor, time.monotonic, BUDGET, False, seed)
    return answer(NAMED["configuration"], *group(files.load([campaign.folder]))[0].popitem())


def winner_of(found):
    is_settled = found.outcome in ("faster", "slower")
    return (
        (found.a if found.ratio > 1 else found.b).variant.configuration
        if is_settled
        else found.outcome
    )


def outcomes_of(found):
    outcomes = Counter(map(winner_of, found))
    rounds = median(one.pair.difference.launches for one in found)
    print(f"{dict(outcomes)}, in a median of {rounds} rounds")
    return outcomes


@pytest.fixture(autouse=True)
def strict(monkeypatch):
    monkeypatch.delenv("FTBENCH_ALLOW_DISTURBED", raising=False)


def test_equal_contenders_are_seldom_called_different(build, tmp_path):
    twins = [{"name": "one"}, {"name": "two"}]
    found = [compared(build, tmp_path, twins[:: (-1) ** seed], seed) for seed in range(40)]
    outcomes = outcomes_of(found)
    assert outcomes["one"] + outcomes["two"] <= 2
    records = [
        json.loads(line) for path in tmp_path.glob("*/records.jsonl") for line in path.open()
    ]
    logs = {
        (r["turns"]["group"], r["turns"]["place"]): math.log(median(r["seconds"])) for r in records
    }
    leads = [logs[name, 2] - logs[name, 1] for name, place in logs if place == 1]
    print(f"The job that starts first is {fmean(leads):+.2%} faster, in {len(leads)} groups")
    assert abs(fmean(leads)) < 0.005


@contextlib.contextmanager
def bursts(is_wanted):
    with subprocess.Popen([sys.executable, "-c", BURSTS * is_wanted]) as load:
        try:
            yield
        finally:
            load.kill()


@pytest.mark.parametrize("has_bursts", [False, True], ids=["idle", "bursts"])
def test_slowdown_of_3_percent_is_found(build, tmp_path, has_bursts):
    start = "mpirun --allow-run-as-root -np {ranks} --bind-to none"
    slowed = " ".join([start, *preloading("slower", tmp_path)])
    pair = [{"name": "usual", "launcher": start}, {"name": "slowed", "launcher": slowed}]
    with bursts(has_bursts):
        found = [compared(build, tmp_path, pair, seed) for seed in range(20)]
    ratio = median(max(one.ratio, 1 / one.ratio) for one in found)
    print(f"The median ratio is {ratio:.3f}")
    assert ratio < 1.035, "the injected slowdown is larger than it is meant to be"
    assert outcomes_of(found)["usual"] >= 18
    records = list(files.load([tmp_path / str(seed) for seed in range(20)]))
    spells = sum(record.disturbed_by.startswith("a spell") for record in records)
    print(f"{spells} of {len(records)} launches were put down to a slow spell")
    assert spells < 0.02 * len(records), "bursts pass for slow memory or arithmetic"


@pytest.mark.parametrize(
    ("where", "one_sided", "rounds"),
    [({}, "upc-smp", 30), ({"cluster": 2, "link": "2gbit"}, "upc-udp", 12)],
    ids=["shared memory", "private cluster"],
)
def test_ratio_in_turns_agrees_with_plain_launches(build, tmp_path, where, one_sided, rounds):
    """The two kinds of round alternate, since the ratios themselves move with the machine. Both
    have several repetitions: a lone one would keep each stall, which only ever adds time."""
    tables = [{"transport": "mpi", "algorithm": ["exchange", "slabs"]}]
    tables += [{"transport": one_sided, "algorithm": "slabs"}]
    ratios = {key: [] for key in itertools.product(["overlap", "one-sided"], [True, False])}
    with contextlib.ExitStack() as stack:
        conductors = {
            in_turns: stack.enter_context(
                conducting(
                    campaign_of(
                        build,
                        tmp_path / str(in_turns),
                        where | {"ft": tables, "launches": rounds} | ({} if in_turns else PLAIN),
                        in_turns,
                    )
                )
            )
            for in_turns in (True, False)
        }
        for number, (in_turns, conductor) in itertools.product(range(rounds), conductors.items()):
            runs = [
                r for r in conductor.campaign.runs if r.launch == number and conductor.can_run(r)
            ]
            logs = {
                (run.program.name, run.option("algorithm")): math.log(own[-1].time)
                for run, own in conductor.carry_out(runs).items()
            }
            ratios["overlap", in_turns].append(logs["mpi", "exchange"] - logs["mpi", "slabs"])
            ratios["one-sided", in_turns].append(logs["mpi", "slabs"] - logs[one_sided, "slabs"])
    radii = {
        key: stats.t.isf(0.025, rounds - 1) * stdev(own) / rounds**0.5
        for key, own in ratios.items()
    }
    for (name, in_turns), own in ratios.items():
        kind = "in turns" if in_turns else "plain"
        print(f"{name}, {kind}: {math.exp(fmean(own)):.3f} ± {radii[name, in_turns]:.3f}")
    for name in ("overlap", "one-sided"):
        assert abs(fmean(ratios[name, True]) - fmean(ratios[name, False])) <= radii[name, False]
