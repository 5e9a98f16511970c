"""The device engine on the real OpenCL, which is PoCL where there is no GPU; and the CUDA build."""

import json
import re
import shutil
import sys

import numpy as np
import pytest
from programs import ROOT, TRANSPORTS, preloading, records_of, run, slow
from reference import assert_matches_numpy, checksums_of, nas_checksums
from samples import ft_record
from test_library import assert_cases_match_numpy, checker, random_cases

OPENCL = ("--device", "opencl")
STAGED = (*OPENCL, "--device-memory", "1MiB")
# Each new size has its kernels compiled.
PATIENCE = {"timeout": 600}


@pytest.fixture
def ft(build):
    build.needs_opencl()
    return build.program("ft-mpi")


@pytest.fixture(scope="module")
def spied(build, tmp_path_factory):
    build.needs_opencl()
    return preloading("opencl_spy", tmp_path_factory.mktemp("spy"))


def assert_bus_is_as_planned(record):
    assert record["bus_bytes"] == record["device_plan"]["bus_bytes"]


@pytest.mark.parametrize(
    ("name", "ranks", "options"),
    [
        ("S", 1, OPENCL),
        ("S", 2, (*STAGED, "--algorithm", "pencils")),
        ("S", 2, (*OPENCL, "--algorithm", "exchange")),
        ("S", 3, (*STAGED, "--algorithm", "chunks")),
        slow("W", 2, (*OPENCL, "--algorithm", "exchange")),
        slow("W", 3, (*OPENCL, "--device-memory", "2MiB", "--algorithm", "chunks")),
    ],
)
def test_nas_classes(ft, name, ranks, options):
    record = ft.record(ranks, "--class", name, *options, **PATIENCE)
    np.testing.assert_allclose(checksums_of(record), nas_checksums(name), rtol=1e-12)
    assert record["device_plan"]["resident"] == ("--device-memory" not in options)
    assert (record["engine"], bool(record["device_name"])) == ("vkfft", True)
    assert record["device_is_cpu"] or "pthread" not in record["device_name"]
    assert_bus_is_as_planned(record)


@pytest.mark.parametrize(
    ("ranks", "grid", "options"),
    [
        (3, (17, 10, 2), "--algorithm slabs"),
        (3, (17, 10, 2), "--procs 3x1 --pipeline on --algorithm pencils"),
        (1, (70, 19, 45), "--device-memory 400K --algorithm chunks --planes 2"),
        slow(2, (70, 19, 45), "--device-memory 400K --procs 2x1 --precision single --batch 3"),
    ],
)
def test_awkward_grids(ft, ranks, grid, options, tmp_path):
    tolerance = 2e-6 if "single" in options else 1e-13
    record = assert_matches_numpy(
        ft, ranks, grid, tmp_path, *OPENCL, *options.split(), tolerance=tolerance, **PATIENCE
    )
    assert record["device_plan"]["resident"] == ("memory" not in options)
    assert_bus_is_as_planned(record)


@pytest.mark.parametrize("name", TRANSPORTS)
def test_every_transport_and_algorithm(build, ft, name, request):
    methods = ["slabs --pipeline on", "pencils --direct on", "exchange", "chunks --sync signal"]
    turn = TRANSPORTS.index(name)
    for index in [turn % 8, (turn + 5) % 8][: 1 + request.config.option.full]:
        options = (OPENCL, STAGED)[index // 4]
        options += ("--algorithm", *methods[index % 4].split())
        record = build.program(f"ft-{name}").record(2, "--class", "S", *options, **PATIENCE)
        np.testing.assert_allclose(checksums_of(record), nas_checksums("S"), rtol=1e-12)
        assert_bus_is_as_planned(record)


@pytest.mark.slow
def test_library_on_the_device(build, ft, tmp_path):
    kinds = ["", "+in_place,+scaled", "+source", "layout=own", "+batch,pipeline=on"]
    cases = [
        ((12, 8, 6), f"device=opencl,type={kind},{words}".rstrip(","))
        for kind in ("real", "complex")
        for words in kinds
    ]
    assert_cases_match_numpy(
        checker(build, "rma"), 2, cases, tmp_path, env={"FAULT": "delay"}, **PATIENCE
    )


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [1, 4])
def test_random_library_cases(build, ft, ranks, tmp_path):
    cases = [
        (grid, re.sub(",(threads=2|engine=fftw)", "", words) + ",device=opencl")
        for grid, words in random_cases("device", ranks, 6)
    ]
    assert_cases_match_numpy(checker(build, "mpi"), ranks, cases, tmp_path, **PATIENCE)


@pytest.mark.parametrize(("kind", "nx"), [("real", 1), slow("real", 2), slow("complex", 2)])
def test_ranks_with_one_column_or_none(build, ft, kind, nx, tmp_path):
    cases = [((nx, 4, 4), f"device=opencl,procs=2x1,type={kind},+scaled")]
    assert_cases_match_numpy(checker(build, "mpi"), 2, cases, tmp_path, **PATIENCE)


def test_no_copy_spans_pinned_and_other_memory(build, spied):
    program = build.program("ft-rma")
    options = ("--grid", "16x4x4", "--direct", "on", "--device-memory", "80KiB", "--json", "-")
    result = run([*program.launcher(4), *spied, program.path, *OPENCL, *options], **PATIENCE)
    (record,) = records_of(result)
    assert (record["verification"], record["bytes"]["direct"] > 0) == ("passed", True)


@pytest.mark.parametrize(("uuids", "share"), [("aa", "45 KiB"), ("ab", "90 KiB")])
def test_ranks_share_a_device_only_if_it_has_the_same_uuid(ft, spied, uuids, share):
    first, second = ([*spied, f"UUID={uuid}", ft.path, "--class", "S", *OPENCL] for uuid in uuids)
    result = run([*ft.launcher(1), *first, ":", "-np", 1, *second])
    assert f"a rank's share of what is free is {share}" in result.stderr


def test_staged_run_keeps_its_limit_and_crosses_the_bus_once(ft, spied):
    command = [*ft.launcher(2), *spied, ft.path, "--class", "S", *STAGED, "--json", "-"]
    result = run(command, **PATIENCE)
    (record,) = records_of(result)
    seen = np.array(re.findall(r"spied (\d+) (\d+) (\d+)", result.stderr), int)
    array = 64**3 * 16
    assert (len(seen), seen[:, 0].max() <= 2**20) == (2, True)
    # 7 transforms and 2 to warm up, of two passes each. The input is made on the device.
    assert seen[:, 2].sum() == 18 * array
    assert 0 <= seen[:, 1].sum() - 16 * array < array / 100
    assert record["bus_bytes"] == {"to_device": 13 * array, "from_device": 14 * array}
    (plan,) = records_of(ft.alone("--plan", "--ranks", 2, "--class", "S", *STAGED, "--json", "-"))
    assert plan["device_plan"] == record["device_plan"]


def test_plan_needs_no_device(build):
    options = ("--class", "D", "--device", "cuda", "--device-memory", "8GiB", "--json", "-")
    for ranks, resident in ((4, False), (16, True)):
        (plan,) = records_of(build.program("ft-mpi").alone("--plan", "--ranks", ranks, *options))
        there = plan["device_plan"]
        assert (there["resident"], there["memory_bytes"] <= 2**33) == (resident, True)
        assert there["bus_bytes"]["from_device"] == 26 * 2**35 * (15 / 16 if resident else 2)


def test_messages_leave_while_the_device_works(ft, tmp_path):
    trace = tmp_path / "trace.json"
    ft.record(2, "--class", "S", *STAGED, "--iterations", 1, "--trace", trace, **PATIENCE)
    names = [e["name"] for e in json.loads(trace.read_text())["traceEvents"] if e["pid"] == 0]
    first = " ".join(names[: names.index("last_pass")])
    assert re.search("start .* start .* (first_pass|bus) .* start", first)
    assert "bus" in names


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("OCL_ICD_VENDORS=/nonexistent", "on rank 1, there is no OpenCL device"),
        ("FAULT=single", "no double precision; use --precision single"),
        ("FAULT=copy", "on rank 1, OpenCL error -5 while copying"),
    ],
)
def test_failure_on_one_rank(ft, spied, fault, cause):
    words = [ft.path, "--class", "S", *STAGED]
    result = run([*ft.launcher(1), *words, ":", "-np", 1, *spied, fault, *words], **PATIENCE)
    assert (result.returncode, cause in result.stderr) == (3, True), result.stderr


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("--device opencl --device-memory 200K", 3, "chunks of one plane need"),
        ("--device opencl --device-index 0,99", 3, "on rank 1, there is no device 99"),
        ("--device opencl --device-index 0;1", 2, "--device-index takes"),
        ("--device opencl --device-memory 1.5G", 2, "--device-memory takes a whole size"),
        ("--device-memory 1G", 2, "goes with --device"),
        ("--device opencl --threads 2", 2, "--threads is for the CPU"),
        ("--device opencl --scratch .", 2, "--scratch does not go"),
    ],
)
def test_refusals(ft, options, status, cause):
    result = ft.launch(2, "--class", "S", *options.split())
    assert (result.returncode, result.stderr.count(cause)) == (status, 1), result.stderr


def test_build_without_devices_says_so(build):
    result = build.program("ft-mpi", "portable").launch(1, "--class", "S", *OPENCL)
    assert (result.returncode, "see make info" in result.stderr) == (3, True)


def test_bus_microbenchmark(build, ft):
    options = ("--test", "bus", *OPENCL, "--sizes", "1001,1M", "--milliseconds", 2, "--json", "-")
    records = records_of(build.program("net-mpi").launch(2, *options))
    assert [(r["operation"], r["verification"]) for r in records] == 2 * [
        (name, "passed") for name in ("to_device", "from_device", "both_ways")
    ]
    assert all(1 < record["median"] < 1e7 for record in records)
    assert build.program("net-mpi").launch(1, "--test", "bus").returncode == 2


@pytest.mark.slow
def test_comparison_across_private_nodes(ft, on_cluster, tmp_path):
    options = ("--class", "S", "--cluster", 2, "--transport", "mpi,rma", "--algorithm", "slabs")
    result = on_cluster("compare", *options, *STAGED, "--launches", 1, "--no-micro", "--out", "o")
    assert (result.returncode, "1 MiB of device memory" in result.stdout) == (0, True), (
        result.stderr
    )
    records = list(map(json.loads, (tmp_path / "o/records.jsonl").read_text().splitlines()))
    assert {(r["device"], r["environment"]["nodes"], r["verification"]) for r in records} == {
        ("opencl", 2, "passed")
    }


@pytest.mark.slow
def test_calibration_gives_the_bus(ft, ftbench):
    result = ftbench("calibrate", *OPENCL, **PATIENCE)
    assert re.search(r'^io_bandwidth = "[\d.]+ GB/s"', result.stdout, re.M), result.stderr
    assert ftbench("model", "machine.toml").returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--device-memory", "90K"]], ids=["resident", "staged"])
def test_kernels_under_oclgrind(ft, options, tmp_path):
    if not shutil.which("oclgrind"):
        pytest.skip("no oclgrind")
    log = tmp_path / "log"
    words = [ft.path, "--grid", "16x8x8", "--iterations", 1, *OPENCL, *options, "--json", "-"]
    checks = ["--data-races", "--check-api", "--log", log]
    result = run(["oclgrind", *checks, *words], **PATIENCE)
    (record,) = records_of(result)
    # MPI's hwloc asks for other vendors' properties.
    assert set(re.findall(r"Function: (\w+)", result.stderr)) <= {"clGetDeviceInfo"}
    assert (record["verification"], "Oclgrind" in record["device_name"]) == ("passed", True)
    assert (record["device_plan"]["resident"], log.read_text()) == (not options, "")


def lay_out_as_the_hpc_sdk(toolkit, sdk):
    for source, name in (("include", "include"), ("lib", "lib64")):
        for part in ("cuda", "math_libs"):
            folder = sdk / part / "13.0" / name
            folder.mkdir(parents=True)
            (sdk / part / name).symlink_to(folder)
            for path in (toolkit / source).iterdir():
                if ("cufft" in path.name) == (part == "math_libs"):
                    (folder / path.name).symlink_to(path)


@pytest.mark.slow
def test_cuda_builds_against_nvidias_packages(build, tmp_path):
    packages = build.folder / "cuda-packages"
    if not packages.exists():
        names = [
            f"nvidia-{name}"
            for name in ("cufft==12.*", "cuda-runtime==13.*", "cuda-nvrtc==13.*", "cuda-crt==13.*")
        ]
        result = run(
            [sys.executable, "-m", "pip", "install", "--target", packages, *names], **PATIENCE
        )
        assert result.returncode == 0, result.stderr
    sdk = tmp_path / "hpc_sdk"
    lay_out_as_the_hpc_sdk(packages / "nvidia/cu13", sdk)
    for prefix in (packages / "nvidia/cu13", sdk, sdk / "cuda"):
        result = run(["make", "info", f"CUDA={prefix}", "NETWORKS=none"], cwd=ROOT)
        assert re.search(f"^cuda +{prefix}$", result.stdout, re.M), result.stderr
    targets = [tmp_path / "bin/ft-mpi", tmp_path / "test/cuda_check"]
    settings = [
        f"BUILD={tmp_path}",
        f"CUDA={sdk}/cuda/13.0",
        "OPENCL=no",
        "CFLAGS=-O0",
        "WERROR=yes",
    ]
    result = run(["make", "-j2", *settings, f"MPICC={build.mpicc}", *targets], cwd=ROOT, **PATIENCE)
    assert result.returncode == 0, result.stderr
    result = run([targets[1]])
    assert result.returncode == 0, result.stderr
    result = run([targets[0], "--class", "S", "--device", "cuda"], **PATIENCE)
    assert "= SUCCESSFUL" in result.stdout or (
        result.returncode,
        "no CUDA device" in result.stderr,
    ) == (3, True)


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
    assert ("The bus is the limit: rma slabs waits for it for 5 s" in text) == is_named
    assert ("moves 1,000 MB/s" in text) == is_named
