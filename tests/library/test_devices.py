"""The device engine on the real OpenCL, which is PoCL where there is no GPU, and on CUDA."""

import json
import re

import numpy as np
import pytest
from support.library_cases import assert_cases_match_numpy, checker, random_cases
from support.programs import PATIENCE, TRANSPORTS, records_of, slow
from support.reference import assert_matches_numpy, checksums_of, nas_checksums
from support.samples import ft_record

STAGED = ("--device-memory", "1MiB")


@pytest.fixture
def ft(build):
    return build.program("ft-mpi")


def assert_bus_is_as_planned(record):
    assert record["bus_bytes"] == record["device_plan"]["bus_bytes"]


@pytest.mark.parametrize(
    ("name", "ranks", "options"),
    [
        ("S", 1, ()),
        ("S", 2, (*STAGED, "--algorithm", "pencils")),
        ("S", 2, ("--algorithm", "exchange")),
        ("S", 3, (*STAGED, "--algorithm", "chunks")),
        slow("W", 2, ("--algorithm", "exchange")),
        slow("W", 3, ("--device-memory", "2MiB", "--algorithm", "chunks")),
    ],
)
def test_nas_classes(ft, device, name, ranks, options):
    record = ft.record(ranks, "--class", name, "--device", device, *options, **PATIENCE)
    np.testing.assert_allclose(checksums_of(record), nas_checksums(name), rtol=1e-12)
    assert record["device_plan"]["resident"] == ("--device-memory" not in options)
    assert record["engine"] == {"opencl": "vkfft", "cuda": "cufft"}[device]
    assert record["device_name"]
    assert record["device_is_cpu"] or "pthread" not in record["device_name"]
    assert_bus_is_as_planned(record)


@pytest.mark.parametrize(
    ("ranks", "grid", "options"),
    [
        (3, (17, 10, 2), "--algorithm slabs"),
        (3, (17, 10, 2), "--procs 3x1 --pipeline on --algorithm pencils"),
        (1, (17, 10, 6), "--pipeline on"),
        (1, (70, 19, 45), "--device-memory 400K --algorithm chunks --planes 2"),
        slow(2, (70, 19, 45), "--device-memory 400K --procs 2x1 --precision single --batch 3"),
    ],
)
def test_awkward_grids(ft, device, ranks, grid, options, tmp_path):
    tolerance = 2e-6 if "single" in options else 1e-13
    record = assert_matches_numpy(
        ft,
        ranks,
        grid,
        tmp_path,
        "--device",
        device,
        *options.split(),
        tolerance=tolerance,
        **PATIENCE,
    )
    assert record["device_plan"]["resident"] == ("memory" not in options)
    assert_bus_is_as_planned(record)


@pytest.mark.parametrize("name", TRANSPORTS)
def test_every_transport_and_algorithm(build, device, name, request):
    methods = ["slabs --pipeline on", "pencils --direct on", "exchange", "chunks --sync signal"]
    turn = TRANSPORTS.index(name)
    for index in [turn % 8, (turn + 5) % 8][: 1 + request.config.option.full]:
        options = ("--device", device, *((), STAGED)[index // 4])
        options += ("--algorithm", *methods[index % 4].split())
        record = build.program(f"ft-{name}").record(2, "--class", "S", *options, **PATIENCE)
        np.testing.assert_allclose(checksums_of(record), nas_checksums("S"), rtol=1e-12)
        assert_bus_is_as_planned(record)


@pytest.mark.parametrize(
    ("ranks", "options"), [(3, ()), slow(4, ("--procs", "2x2", "--algorithm", "exchange", *STAGED))]
)
def test_aggregation_with_a_device(ft, device, ranks, options):
    words = ("--class", "S", "--device", device, "--aggregate", "on", "--node-size", 2, *options)
    record = ft.record(ranks, *words, **PATIENCE)
    np.testing.assert_allclose(checksums_of(record), nas_checksums("S"), rtol=1e-12)
    assert record["aggregate"] is True
    assert_bus_is_as_planned(record)


@pytest.mark.slow
@pytest.mark.parametrize(("ranks", "memory"), [(1, "1G"), (1, "130K"), (1, "100K"), (2, "1G")])
def test_library_on_the_device(build, device, ranks, memory, tmp_path):
    kinds = [
        "",
        "+in_place,+scaled",
        "+source",
        "layout=own",
        "layout=own,+source",
        "+batch,pipeline=on",
    ]
    cases = [
        ((12, 8, 6), f"device={device},device_memory={memory},type={kind},{words}".rstrip(","))
        for kind in ("real", "complex")
        for words in kinds
    ]
    assert_cases_match_numpy(
        checker(build, "rma"), ranks, cases, tmp_path, env={"FAULT": "delay"}, **PATIENCE
    )


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [1, 4])
def test_random_library_cases(build, device, ranks, tmp_path):
    cases = [
        (grid, re.sub(",(threads=2|engine=fftw)", "", words) + f",device={device}")
        for grid, words in random_cases("device", ranks, 6)
    ]
    assert_cases_match_numpy(checker(build, "mpi"), ranks, cases, tmp_path, **PATIENCE)


@pytest.mark.parametrize(("kind", "nx"), [("real", 1), slow("real", 2), slow("complex", 2)])
def test_ranks_with_one_column_or_none(build, device, kind, nx, tmp_path):
    cases = [((nx, 4, 4), f"device={device},procs=2x1,type={kind},+scaled")]
    assert_cases_match_numpy(checker(build, "mpi"), 2, cases, tmp_path, **PATIENCE)


def test_plan_needs_no_device(build):
    options = ("--class", "D", "--device", "cuda", "--device-memory", "8GiB", "--json", "-")
    for ranks, resident in ((4, False), (16, True)):
        (plan,) = records_of(build.program("ft-mpi").alone("--plan", "--ranks", ranks, *options))
        there = plan["device_plan"]
        assert there["resident"] == resident
        assert there["memory_bytes"] <= 2**33
        assert there["bus_bytes"]["from_device"] == 26 * 2**35 * (15 / 16 if resident else 2)


@pytest.mark.parametrize(
    ("ranks", "memory", "resident", "chunks"),
    [
        (1, "21GiB", True, 1),
        (1, "19GiB", True, 8),
        (2, "21GiB", True, 8),
        (1, "512MiB", False, 256),
    ],
)
def test_lone_rank_with_room_takes_one_chunk(ft, ranks, memory, resident, chunks):
    options = ("--class", "C", "--device", "cuda", "--device-memory", memory, "--json", "-")
    (plan,) = records_of(ft.alone("--plan", "--ranks", ranks, *options))
    assert (plan["device_plan"]["resident"], plan["device_plan"]["chunks"]) == (resident, chunks)


def test_messages_leave_while_the_device_works(ft, device, tmp_path):
    trace = tmp_path / "trace.json"
    ft.record(
        2,
        "--class",
        "S",
        "--device",
        device,
        *STAGED,
        "--iterations",
        1,
        "--trace",
        trace,
        **PATIENCE,
    )
    names = [e["name"] for e in json.loads(trace.read_text())["traceEvents"] if e["pid"] == 0]
    first = " ".join(names[: names.index("last_pass")])
    assert re.search("start .* start .* (first_pass|bus) .* start", first)
    assert "bus" in names


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("--device KIND --device-memory 200K", 3, "chunks of one plane need"),
        ("--device KIND --device-index 0,99", 3, "on rank 1, there is no device 99"),
        ("--device KIND --device-index 0;1", 2, "--device-index takes"),
        ("--device KIND --device-memory 1.5G", 2, "--device-memory takes a whole size"),
        ("--device-memory 1G", 2, "goes with --device"),
        ("--device KIND --threads 2", 2, "--threads is for the CPU"),
        ("--device KIND --scratch .", 2, "--scratch does not go"),
    ],
)
def test_refusals(ft, device, options, status, cause):
    result = ft.launch(2, "--class", "S", *options.replace("KIND", device).split())
    assert (result.returncode, result.stderr.count(cause)) == (status, 1), result.stderr


def test_build_without_devices_says_so(build):
    result = build.program("ft-mpi", "portable").launch(1, "--class", "S", "--device", "opencl")
    assert result.returncode == 3
    assert "see make info" in result.stderr


def test_bus_microbenchmark(build, device):
    options = (
        "--test",
        "bus",
        "--device",
        device,
        "--sizes",
        "1001,1M",
        "--milliseconds",
        2,
        "--json",
        "-",
    )
    records = records_of(build.program("net-mpi").launch(2, *options))
    assert [(r["operation"], r["verification"]) for r in records] == 2 * [
        (name, "passed") for name in ("to_device", "from_device", "both_ways")
    ]
    assert all(1 < record["median"] < 1e7 for record in records)
    assert build.program("net-mpi").launch(1, "--test", "bus").returncode == 2


@pytest.mark.slow
def test_comparison_across_private_nodes(device, on_cluster, tmp_path):
    options = ("--class", "S", "--cluster", 2, "--transport", "mpi,rma", "--algorithm", "slabs")
    result = on_cluster(
        "compare",
        *options,
        "--device",
        device,
        *STAGED,
        "--launches",
        1,
        "--no-micro",
        "--out",
        "o",
    )
    assert result.returncode == 0, result.stderr
    assert "1 MiB of device memory" in result.stdout, result.stderr
    records = list(map(json.loads, (tmp_path / "o/records.jsonl").read_text().splitlines()))
    assert {(r["device"], r["environment"]["nodes"], r["verification"]) for r in records} == {
        (device, 2, "passed")
    }


@pytest.mark.slow
def test_calibration_gives_the_bus(device, ftbench):
    result = ftbench("calibrate", "--device", device, **PATIENCE)
    assert re.search(r'^io_bandwidth = "[\d.]+ GB/s"', result.stdout, re.M), result.stderr
    assert ftbench("model", "machine.toml").returncode == 0


@pytest.mark.parametrize(("bus", "is_named"), [(5.0, True), (0.5, False)])
def test_verdict_names_the_bus_when_it_is_the_limit(tool, tmp_path, bus, is_named):
    def record(transport, seconds):
        made = ft_record(transport, "slabs", seconds, device="cuda", device_name="Test GPU")
        made["phases"]["bus"] = dict.fromkeys(("min", "mean", "max"), bus)
        return made | {"seconds": [seconds + bus], "bus_bytes": {"to_device": 9e9}}

    records = [
        record(name, time + i / 1e3) for name, time in (("mpi", 5), ("rma", 4)) for i in range(8)
    ]
    (tmp_path / "records.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records))
    text = " ".join(tool("report", ".", "--figures", 0).stdout.split())
    assert "on cuda Test GPU" in text
    assert ("The bus is the limit: rma slabs waits for it for 5.00 s" in text) == is_named
    assert ("moves 1,000 MB/s" in text) == is_named
