"""Statistics, grouping, verdicts and claims, on records whose answers are known."""

import math
import re

import pytest
from ftbench.report.tables import messages_table, papers_table
from ftbench.series.rankings import hidden_shares
from ftbench.statistics.medians import estimate
from scipy.stats import quantile_test
from support.samples import (
    ON_RDMA,
    comparison,
    flood_record,
    ft_record,
    groups_of,
    launches,
    verdict_of,
)
from support.verdicts import only_scenario, pairs_of, statuses


@pytest.mark.parametrize("count", [6, 7, 8, 9, 12, 20, 101, 5000])
def test_interval_is_scipys(count):
    samples = [float(i * 7919 % 10007) for i in range(count)]
    value = estimate(samples)
    assert (value.low, value.high) == tuple(quantile_test(samples).confidence_interval(0.95))


def test_five_launches_decide_nothing():
    assert math.isnan(estimate([1, 2, 3, 4, 5]).low)
    records = launches("mpi", "exchange", 9, 5) + launches("mpi", "slabs", 4)
    assert {answer.outcome for answer in verdict_of(records).answers.values()} == {"undecided"}
    assert set(statuses(records)) == {"undecided"}


def test_repeats_inside_a_launch_are_one_sample():
    _, (series,) = only_scenario(
        [ft_record("mpi", "slabs", 4) | {"seconds": [4, 5, 6, 7, 8, 9, 90]}]
    )
    assert (series.time.count, series.time.median) == (1, 7)


@pytest.mark.parametrize(
    ("seconds", "time"),
    [([5], 5), ([4, 9, 5], 6), ([4, 4, 8, 4], 5), ([90, 4, 9, 5, 1], 6), ([4] * 9 + [70] * 3, 4)],
)
def test_launch_in_turns_counts_the_middle_half_of_its_repetitions(seconds, time):
    record = ft_record("mpi", "slabs", 4, turns={"group": "one"}) | {"seconds": seconds}
    _, (series,) = only_scenario([record])
    assert series.time.median == pytest.approx(time)


@pytest.mark.parametrize("by_the_tool", [False, True])
def test_joined_files_keep_every_launch_of_a_round(by_the_tool):
    """A run that the tool has made again starts a new campaign."""
    records = [
        ft_record("mpi", "slabs", 4 + i, round=number)
        | ({"run": f"r{number}"} if by_the_tool else {})
        for i, number in enumerate([1, 2, 1, 2, 1])
    ]
    kept = [[sample.seconds for sample in one.samples] for (one,) in groups_of(records).values()]
    assert sorted(kept) == ([[4, 5], [6, 7], [8]] if by_the_tool else [[4, 5, 6, 7, 8]])


def test_verdict_rests_on_verified_runs_without_direct_stores():
    extras = launches("upc", "slabs", 3.2, direct=True) + launches(
        "upc", "pencils", 6, overlap=False
    )
    extras += launches("rma", "slabs", 3.1, verification="failed")
    extras += launches("upc", "slabs", 3.05, traced=True)
    found = {
        one["question"]: (one["a"], one["b"], round(one["ratio"], 2), one["outcome"])
        for one in verdict_of(comparison() + extras).as_data()
    }
    assert found["one_sided"] == ("upc-smp pencils", "mpi slabs", 1.25, "faster")
    assert found["one_sided_exposed"][2] == pytest.approx(2, rel=0.02)
    assert found["overlap"] == ("upc-smp pencils", "upc-smp exchange", 2, "faster")
    assert found["overlap_alone"][1:] == ("upc-smp pencils overlap off", 1.5, "faster")
    assert found["direct"] == ("upc-smp slabs direct", "upc-smp pencils", 1.25, "faster")
    assert found["upc_pencils"][3] == "tie"


def test_rounds_cancel_a_drift_that_hides_the_gain_from_unpaired_launches():
    def answer(is_paired):
        records = [
            ft_record(transport, "slabs", (4 + n) * factor + n % 3 * 0.01 * (transport == "mpi"))
            | ({"round": n} if is_paired else {})
            for n in range(10)
            for transport, factor in (("mpi", 1), ("upc", 1.1))
        ]
        return verdict_of(records).answers["one_sided"]

    paired, unpaired = answer(is_paired=True), answer(is_paired=False)
    assert paired.outcome == "slower"
    assert paired.launches_to_settle is None
    assert unpaired.outcome == "undecided"
    assert unpaired.launches_to_settle is not None


def test_only_the_last_comparison_judges():
    def rounds(seconds, day, first, count):
        return [
            record
            | {"round": n, "run": f"{transport}{n}", "build": day}
            | {"environment": record["environment"] | {"date": f"2026-{day}T10:00:00Z"}}
            for transport, time in (("upc", seconds), ("mpi", 5))
            for n, record in enumerate(launches(transport, "slabs", time, count), first)
        ]

    earlier = rounds(4, "05-01", 0, 50)
    answer = verdict_of(earlier + rounds(10, "06-01", 50, 7)).answers["one_sided"]
    assert answer.pair.difference.launches == 7
    assert answer.outcome == "slower"
    assert answer.ratio == pytest.approx(0.5, rel=1e-3)


def in_turns(times, drift=(1, 1.3, 0.8, 1.1)):
    """Each group has all variants, and its own speed. A job strays by 0.1% at most."""
    return [
        ft_record(*name.split(), seconds * factor * (1 + (n * place % 3) / 2000), round=n)
        | {"turns": {"group": f"g{n}"}, "messages": {"count": 256, "max_bytes": 2**20}}
        for n, factor in enumerate(drift)
        for place, (name, seconds) in enumerate(times.items())
    ]


PAPERS = {"mpi exchange": 8, "mpi slabs": 5, "mpi pencils": 6}
PAPERS |= {"upc exchange": 8, "upc slabs": 5.5, "upc pencils": 4.5}


def test_four_groups_settle_the_papers_questions_through_the_drift():
    verdict = verdict_of(in_turns(PAPERS | {"rma slabs": 4}))
    found = {one["question"]: one for one in verdict.as_data()}
    assert (found["one_sided"]["a"], found["upc_against_mpi"]["a"]) == (
        "rma slabs",
        "upc-smp pencils",
    )
    assert found["upc_against_mpi"]["ci95"] == pytest.approx([5 / 4.5] * 2, rel=0.01)
    assert (found["upc_against_mpi"]["method"], found["upc_against_mpi"]["launches"]) == (
        "turns",
        4,
    )
    assert "no standard NAS times" in " ".join(verdict.caveats)


def test_papers_table_has_an_interval_in_every_cell_and_each_algorithms_faster_side():
    headings, (mpi, upc, sides) = papers_table(verdict_of(in_turns(PAPERS)))
    assert headings == ["Time (s)", "Exchange", "Slabs", "Pencils"]
    assert (mpi[0], upc[0]) == ("mpi", "upc-smp")
    for cell, seconds in zip(mpi[1:] + upc[1:], PAPERS.values(), strict=True):
        time, low, high = map(float, re.fullmatch(r"(\S+) \((\S+) to (\S+)\)", cell).groups())
        assert time * 0.995 < low <= time <= high < time * 1.005
        assert time == pytest.approx(1.05 * seconds, rel=0.003)  # at the machine's median speed
    assert sides == ["Faster side", "neither: a tie", "two-sided, by 1.10x", "one-sided, by 1.33x"]


def test_table_1_has_the_papers_efficiency():
    """For slabs on a cube of n = 256, the paper has n messages, and 1 - 2/n."""
    rows = {row[0]: row[1:4] for row in messages_table(verdict_of(in_turns(PAPERS)).members).rows}
    assert rows["mpi slabs"] == ["256", "1 MiB", f"{1 - 2 / 256:.3%}"]
    assert rows["mpi exchange"][2] == "0.000%"


def test_launches_of_one_round_in_different_groups_are_not_taken_for_turns():
    records = in_turns({"mpi slabs": 5, "upc slabs": 4})
    apart = [one | {"turns": {"group": f"{one['transport']}{one['round']}"}} for one in records]
    answer = verdict_of(apart).answers["one_sided"]
    assert (answer.pair.method, answer.outcome) == ("paired", "undecided")


def test_claim_that_the_printed_interval_rules_out_has_not_held():
    """Another overlapped variant has had a single launch."""
    records = launches("mpi", "exchange", 4.4) + launches("mpi", "slabs", 4)
    assert statuses(records + launches("mpi", "pencils", 4.2, 1))[:2] == ["held", "not held"]


def test_claims_can_hold_fail_or_stay_open():
    on_rdma = [record | ON_RDMA for record in comparison()]
    expected = ["held", "not held", "held", "held", "held", "held", "undecided", "held"]
    assert statuses(on_rdma) == expected
    for change in ({"emulated": True}, {"fabric": {"rdma": False}}):
        found = statuses([record | change for record in on_rdma])
        assert found == expected[:2] + ["not testable here"] * 5 + expected[7:]


@pytest.mark.parametrize(
    ("records", "said", "unasked"),
    [
        ([r | {"ranks": 1} for r in comparison()], "One rank sends no messages", "overlap"),
        (
            launches("upc", "slabs", 4, network="udp", **ON_RDMA),
            "no plain run of two-sided",
            "one_sided",
        ),
        (launches("mpi", "slabs", 4, pipeline=True), "all of these have --pipeline on.", "overlap"),
        (
            [r | ON_RDMA for r in comparison() + launches("upc", "slabs", 3.5, direct=True)],
            "not a second result",
            "direct",
        ),
    ],
)
def test_what_cannot_be_asked_is_said(records, said, unasked):
    verdict = verdict_of(records)
    text = "\n".join(verdict.lines())
    assert said in text
    assert unasked not in verdict.answers
    assert "UDP" not in text


def test_why_is_computed_from_the_records():
    sent = {"bytes": {"messages": 6e9}, "messages": {"max_bytes": 2**20}}
    records = [record | ON_RDMA | sent for record in comparison()]
    records += [flood_record("upc", 2**20, 2500, both_ways=True, pairs=1)]
    one_sided, overlap = (
        " ".join(verdict_of(records).reasons[q]) for q in ("one_sided", "overlap")
    )
    assert "sits in waiting: 1.000 s for upc-smp pencils, 2.000 s for mpi slabs" in one_sided
    # 3 GB a rank, in 2 s of computing and 1 s of waiting.
    assert "1,000 MB/s a rank in messages of 1 MiB, 80% of the 1,250 MB/s" in one_sided
    assert "Next: give mpi slabs a --window" in one_sided
    assert "for 5.00 s, and upc-smp pencils for 1.000 s, which is 80% less" in overlap


@pytest.mark.parametrize(
    ("ranks", "flood", "said"),
    [
        (2, {"both_ways": False}, "of 1 MiB."),
        (4, {"both_ways": True}, "of 1 MiB."),
        (2, {"both_ways": True, "same_node": True}, "of 1 MiB."),
        (2, {"both_ways": True, "median": 1000}, "of 1 MiB, no less than the 500 MB/s"),
    ],
)
def test_only_a_flood_of_the_same_kind_is_a_yardstick(ranks, flood, said):
    sent = {"bytes": {"messages": 6e9}, "messages": {"max_bytes": 2**20}}
    records = [record | ON_RDMA | sent for record in comparison()]
    records += [flood_record("upc", 2**20, 2500, pairs=1, **flood)]
    reasons = verdict_of([record | {"ranks": ranks} for record in records]).reasons["one_sided"]
    assert said in next(line for line in reasons if line.startswith("upc-smp pencils sends"))


@pytest.mark.parametrize(
    ("leads", "status"),
    [((1.1, 2, 1), "held"), ((3, 2, 1), "not held"), ((0.5, 0.9, 0.5), "not held")],
)
def test_flood_claim(leads, status):
    records = [
        flood_record(transport, size, rate + launch)
        for size, lead in zip((8, 4096, 2**19), leads, strict=True)
        for transport, rate in (("mpi", 1000), ("upc", 1000 * lead))
        for launch in range(6)
    ]
    assert statuses(records)[1] == status


def test_figure_of_overlap_has_the_verdicts_share():
    found = {s.label: share for s, share in hidden_shares(only_scenario(comparison())[1]).items()}
    assert (found["mpi slabs"], found["upc-smp pencils"]) == pytest.approx((0.6, 0.8))


@pytest.mark.parametrize(
    "change",
    [
        {"ranks": 4},
        {"iterations": 3},
        {"link": {"rate": 4e9}},
        {"source": "simulated"},
        {"window": 1},
        {"direct": True},
        {"precision": "single"},
        {"threads": 2},
        {"engine": "fftw"},
        {"network": "udp"},
        {"imbalance": 10},
        {"build": "rebuilt"},
        {"configuration": "other"},
        {"traced": True},
        {"files": "edited"},
        *(
            {"environment": ft_record("", "", 4)["environment"] | e}
            for e in [
                {"cpu": "Other"},
                {"nodes": 2},
                {"flags": "-O0"},
                {"tuning": {"GASNET_BARRIER": "DISSEM"}},
            ]
        ),
    ],
    ids=str,
)
def test_unlike_runs_are_never_pooled(change):
    groups = groups_of(launches("upc", "slabs", 4) + launches("upc", "slabs", 5, **change))
    found = [
        (scenario, series.label, series.time.count)
        for scenario, members in groups.items()
        for series in members
    ]
    assert [count for _, _, count in found] == [7, 7]
    assert found[0] != found[1]


def test_private_clusters_and_real_networks_are_never_pooled():
    two_nodes = {"cpu": "Test CPU", "nodes": 2, "binding": "own CPUs"}
    real = launches("mpi", "slabs", 4, environment=two_nodes)
    private = launches("mpi", "slabs", 9, environment=two_nodes, cluster={"nodes": 2})
    medians = {s.fabric: members[0].time.median for s, members in groups_of(real + private).items()}
    assert medians == {"network of 2 nodes": 4, "private cluster of 2 nodes": 9}


def test_runs_on_other_fabrics_are_not_pooled():
    two_nodes = {"cpu": "Test CPU", "nodes": 2}
    records = [
        record
        for provider, seconds in (("verbs", 4), ("tcp", 9))
        for record in launches(
            "mpi", "slabs", seconds, environment=two_nodes, fabric={"provider": provider}
        )
    ]
    (members,) = groups_of(records).values()
    assert [s.label for s in members] == ["mpi slabs (provider=verbs)", "mpi slabs (provider=tcp)"]


@pytest.mark.parametrize(
    ("transport", "name", "count"),
    [
        ("mpi", "OMPI_MCA_btl_tcp_sndbuf", 2),
        ("rma", "OMPI_MCA_osc", 2),
        ("mpi", "OMPI_MCA_osc", 1),
        ("upc", "OMPI_MCA_osc", 1),
        ("mpi", "GASNET_BARRIER", 1),
    ],
)
def test_only_variables_of_its_own_libraries_split_a_series(transport, name, count):
    records = launches(transport, "slabs", 4)
    records[0]["environment"]["tuning"] = {name: "1"}
    assert len(only_scenario(records)[1]) == count


def test_two_sided_may_choose_chunks_but_the_papers_claims_may_not():
    records = [one | ON_RDMA for one in comparison() + launches("mpi", "chunks", 3.5)]
    found = pairs_of(records)
    assert (found["one_sided"][1], found["one_sided_paper"][1]) == ("mpi chunks", "mpi slabs")
    assert found["chunks"] == ("mpi chunks", "mpi slabs")
    assert statuses(records) == statuses([one | ON_RDMA for one in comparison()])


def test_pipeline_is_set_only_against_its_own_program():
    extras = launches("upc", "slabs", 3.2, pipeline=True) + launches("nas", "exchange", 16)
    found = pairs_of(comparison() + extras)
    assert found.pop("pipeline") == ("upc-smp slabs pipelined", "upc-smp pencils")
    assert "nas" in found
    assert "pipelined" not in str(found)


def test_old_records_read_as_barrier():
    old, new = launches("upc", "slabs", 5), launches("upc", "slabs", 5.001, sync="barrier")
    assert len(only_scenario(old + new)[1]) == 1
    found = pairs_of(old + launches("upc", "slabs", 4, sync="signal"))
    assert found["signal"] == ("upc-smp slabs (sync=signal)", "upc-smp slabs (sync=barrier)")


@pytest.mark.parametrize("cpus", [1, 2])
def test_progress_thread_meets_only_runs_with_its_cpus(cpus):
    def given(count):
        return {"environment": {"cpu": "Test CPU", "nodes": 1, "cpus_per_rank": count}}

    polled = launches("mpi", "slabs", 5, **given(1)) + launches("upc", "slabs", 4.5, **given(1))
    found = pairs_of(polled + launches("mpi", "slabs", 4, progress="thread", **given(cpus)))
    assert ("progress_thread" in found) == (cpus == 1)
    assert ("thread" in found["one_sided"][1]) == (cpus == 1)
