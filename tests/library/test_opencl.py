"""What only OpenCL can show: the calls that a run makes, and its kernels under Oclgrind."""

import re
import shutil

import numpy as np
import pytest
from support.programs import PATIENCE, preloading, records_of, run

OPENCL = ("--device", "opencl")
STAGED = (*OPENCL, "--device-memory", "1MiB")


@pytest.fixture
def ft(build):
    build.needs_device("opencl")
    return build.program("ft-mpi")


@pytest.fixture(scope="module")
def spied(build, tmp_path_factory):
    build.needs_device("opencl")
    return preloading("opencl_spy", tmp_path_factory.mktemp("spy"))


def test_no_copy_spans_pinned_and_other_memory(build, spied):
    program = build.program("ft-rma")
    options = ("--grid", "16x4x4", "--direct", "on", "--device-memory", "80KiB", "--json", "-")
    result = run([*program.launcher(4), *spied, program.path, *OPENCL, *options], **PATIENCE)
    (record,) = records_of(result)
    assert record["verification"] == "passed"
    assert record["bytes"]["direct"] > 0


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
    assert len(seen) == 2
    assert seen[:, 0].max() <= 2**20
    # 7 transforms and 2 to warm up, of two passes each. The input is made on the device.
    assert seen[:, 2].sum() == 18 * array
    assert 0 <= seen[:, 1].sum() - 16 * array < array / 100
    assert record["bus_bytes"] == {"to_device": 13 * array, "from_device": 14 * array}
    (plan,) = records_of(ft.alone("--plan", "--ranks", 2, "--class", "S", *STAGED, "--json", "-"))
    assert plan["device_plan"] == record["device_plan"]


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
    assert result.returncode == 3, result.stderr
    assert cause in result.stderr, result.stderr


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
    assert record["verification"] == "passed"
    assert "Oclgrind" in record["device_name"]
    assert record["device_plan"]["resident"] == (not options)
    assert log.read_text() == ""
