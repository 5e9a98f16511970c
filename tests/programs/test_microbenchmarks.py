import pytest
from support.programs import TRANSPORTS, records_of, run

QUICK = ("--milliseconds", 1, "--json", "-")
OVERLAP = {"start", "finish", "hidden", "hidden_polled", "hidden_busy_target"}
BUILDS = [(name, None) for name in TRANSPORTS] + [
    ("mpi", "mpich"),
    ("rma", "mpich"),
    ("mpi", "sanitized"),
]


def operations(name):
    two_sided = name == "mpi"
    return {
        "latency": {"send", "isend", "pingpong"} if two_sided else {"put", "get", "put_notify"},
        "flood": {"send"} if two_sided else {"put", "get"},
        "overlap": OVERLAP | ({"eager"} if two_sided else set()),
        "alltoall": {"collective", "pairwise", "binary"},
        "memory": {"copy", "stream_copy"},
    }


def fabric_for(name):
    return "sockets" if name.endswith(("-udp", "-mpi")) else "memory"


def test_statistics_pairing_and_landmarks(build):
    result = run([build.folder / "test" / "microbench_test"])
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(("name", "flavour"), BUILDS)
def test_every_test_on_every_transport(build, name, flavour):
    result = build.program(f"net-{name}", flavour).launch(
        2, "--sizes", "12,70KB", "--depth", 3, *QUICK, fabric=fabric_for(name)
    )
    records = records_of(result)
    expected = [
        (test, op, size)
        for test, ops in operations(name).items()
        for op in ops
        for size in (12, 70000)
    ]
    assert sorted((r["test"], r["operation"], r["bytes"]) for r in records) == sorted(expected)
    for record in records:
        assert (record["benchmark"], record["verification"]) == ("net", "passed")
        assert 0 <= record["ci95"][0] <= record["median"] <= record["ci95"][1]
        assert record["samples"] >= 11
        if record["test"] == "latency":
            assert record["same_node"] is True
            assert record["timer_seconds"] <= 0.05001 * record["repeats"] * record["median"] * 1e-6


@pytest.mark.parametrize("name", TRANSPORTS)
def test_odd_rank_count(build, name):
    options = ("--test", "flood,ALLTOALL", "--sizes", "1K", "--all-pairs", "--both-ways")
    result = build.program(f"net-{name}").launch(5, *options, *QUICK, fabric=fabric_for(name))
    records = records_of(result)
    assert {r["verification"] for r in records} == {"passed"}
    assert records[0]["pairs"] == 2
    assert records[0]["both_ways"] is True
    assert records[-1]["operation"] == "binary"
    assert result.stderr.count("1 rank(s) left over") == 1


@pytest.mark.parametrize(
    ("name", "test"),
    [(name, "flood") for name in TRANSPORTS]
    + [("mpi", test) for test in ["latency", "overlap", "alltoall", "memory"]],
)
def test_corrupted_payload_fails(build, name, test):
    result = build.program(f"net-{name}", folder="test").launch(
        2, "--test", test, "--sizes", "20", *QUICK
    )
    assert {(r["verification"], r["median"]) for r in records_of(result, 1)} == {("failed", None)}
    assert result.stderr.count("wrong payload at 20 bytes") == 1


@pytest.mark.parametrize(("limit", "eager"), [(8192, [100, 0, 0]), (2**17, [100, 100, 0])])
def test_eager_limit_shows(build, limit, eager):
    program = build.program("net-mpi")
    words = ("--test", "overlap", "--sizes", "4K,64K,256K", "--depth", 1, *QUICK)
    names = ("eager_limit", "max_send_size")
    env = {f"OMPI_MCA_btl_tcp_{name}": str(limit) for name in names}
    records = records_of(program.launch(2, *words, fabric="sockets", env=env))
    if "Open MPI" not in records[0]["environment"]["libraries"]["communication"]:
        pytest.skip("these variables are Open MPI's")
    assert [one["median"] for one in records if one["operation"] == "eager"] == eager


def test_sizes_take_ranges_lists_and_units(build):
    result = build.program("net-mpi").alone(
        "--test", "memory", "--sizes", "4k, 8:20b,1kb,1 MiB,8", *QUICK
    )
    sizes = [r["bytes"] for r in records_of(result) if r["operation"] == "copy"]
    assert sizes == [8, 16, 20, 1000, 4096, 2**20]


@pytest.mark.parametrize(
    ("ranks", "arguments", "status", "cause"),
    [
        *(
            (0, f"--sizes {sizes}", 2, f"'{sizes}'")
            for sizes in ["0", "-8", "8:", "4K:8", "1.5K", "8,,9", "4X", "9" * 20]
        ),
        (0, "--test latency,flod", 2, "'flod'"),
        (0, "--test latency --both-ways", 2, "--test flood"),
        (0, "--depth 0", 2, "--depth"),
        (1, "--test latency", 2, "at least 2 ranks"),
        (2, "--test load", 2, "two nodes or more"),
        (2, "--pair inter", 2, "two nodes"),
        (2, "--test flood --sizes 1G --depth 60000", 3, "of memory"),
    ],
)
def test_bad_request(build, ranks, arguments, status, cause):
    program = build.program("net-mpi")
    result = (
        program.launch(ranks, *arguments.split()) if ranks else program.alone(*arguments.split())
    )
    assert (result.returncode, result.stderr.count(cause)) == (status, 1)
