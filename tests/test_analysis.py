"""Statistics, grouping, verdicts and claims, on records whose answers are known."""

import math

import pytest
from ftbench.analysis.claims import claims
from ftbench.analysis.groups import group
from ftbench.analysis.statistics import estimate
from ftbench.analysis.verdict import overlap_efficiencies, verdict
from samples import comparison, ft_record, launches
from scipy.stats import quantile_test


def only_scenario(records):
    groups, _ = group(records)
    ((scenario, members),) = groups.items()
    return scenario, members


@pytest.mark.parametrize("count", [6, 7, 8, 9, 12, 20, 101, 5000])
def test_interval_is_scipys(count):
    samples = [float(i * 7919 % 10007) for i in range(count)]
    value = estimate(samples)
    assert (value.low, value.high) == tuple(quantile_test(samples).confidence_interval(0.95))


def test_five_launches_decide_nothing():
    assert math.isnan(estimate([1, 2, 3, 4, 5]).low)
    scenario, members = only_scenario(
        launches("mpi", "exchange", 9, 5) + launches("mpi", "slabs", 4)
    )
    assert all("undecided: fewer than 6" in line for line in verdict(scenario, members))
    assert {claim.status for claim in claims(scenario, members)} == {"undecided"}


def test_repeats_inside_a_launch_are_one_sample():
    _, (series,) = only_scenario(
        [ft_record("mpi", "slabs", 4) | {"seconds": [4, 5, 6, 7, 8, 9, 90]}]
    )
    assert (series.time.count, series.time.median) == (1, 7)


def test_verdict_rests_on_verified_runs_without_direct_stores():
    extras = launches("upc", "slabs", 3.2, direct=True) + launches(
        "upc", "pencils", 6, overlap=False
    )
    extras += launches("rma", "slabs", 3.1, verification="failed")
    text = "\n".join(verdict(*only_scenario(comparison() + extras)))
    assert (
        "Fastest: upc-smp pencils (4 s) is 1.00x as fast as upc-smp slabs (4.01 s); "
        "undecided: within" in text
    )
    assert (
        "two-sided: upc-smp pencils (4 s) is 1.25x as fast as mpi slabs (5 s); beyond the noise"
        in text
    )
    assert "exchange: upc-smp pencils (4 s) is 2.00x" in text
    assert "Overlap alone: upc-smp pencils (4 s) is 1.50x" in text
    assert "bypass the library: upc-smp slabs direct (3.2 s) is 1.25x" in text
    assert "rma" not in text


def test_claims_can_hold_fail_or_stay_open():
    statuses = [claim.status for claim in claims(*only_scenario(comparison()))]
    assert statuses == ["held", "not held", "held", "held", "held", "held", "undecided", "held"]


@pytest.mark.parametrize(
    ("leads", "status"),
    [((1.1, 2, 1), "held"), ((3, 2, 1), "not held"), ((0.5, 0.9, 0.5), "not held")],
)
def test_flood_claim(leads, status):
    records = [
        ft_record(transport, "", 4)
        | {
            "benchmark": "net",
            "test": "flood",
            "operation": operation,
            "bytes": size,
            "unit": "MB/s",
            "median": rate + launch,
        }
        for size, lead in zip((8, 4096, 2**19), leads, strict=True)
        for transport, operation, rate in (("mpi", "send", 1000), ("upc", "put", 1000 * lead))
        for launch in range(6)
    ]
    assert claims(*only_scenario(records))[1].status == status


def test_overlap_efficiency():
    found = {o.series.label: o for o in overlap_efficiencies(*only_scenario(comparison()))}
    assert found["mpi slabs"].saved.median == pytest.approx((8 - 5) / 2)
    assert found["mpi slabs"].ideal == 1 - 2 / 256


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
        *(
            {"environment": ft_record("", "", 4)["environment"] | e}
            for e in [
                {"cpu": "Other"},
                {"nodes": 2},
                {"flags": "-O0"},
                {"tuning": {"UCX_TLS": "tcp"}},
            ]
        ),
    ],
    ids=str,
)
def test_unlike_runs_are_never_pooled(change):
    groups, _ = group(launches("upc", "slabs", 4) + launches("upc", "slabs", 5, **change))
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
    medians = {s.fabric: members[0].time.median for s, members in group(real + private)[0].items()}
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
    (members,) = group(records)[0].values()
    assert [s.label for s in members] == ["mpi slabs (provider=verbs)", "mpi slabs (provider=tcp)"]
