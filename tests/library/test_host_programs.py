"""The library as a guest of programs that fail, hold memory, or use FFTW themselves."""

import re
import sys

import pytest
from support.library_cases import checker
from support.machine import in_namespace
from support.programs import ROOT, run, slow
from support.wisdom import plans_in

HOSTS = ROOT / "tests/hosts"


@pytest.fixture
def python(build):
    paths = {"PYTHONPATH": str(ROOT / "scripts"), "LD_LIBRARY_PATH": str(build.folder / "lib")}
    launcher = build.program("ft-mpi").launcher
    return lambda ranks, *words, **options: run(
        [*launcher(ranks), sys.executable, *words], paths, **options
    )


def test_plan_is_a_python_resource(python):
    result = python(3, HOSTS / "resources.py")
    assert (result.returncode, result.stdout) == (0, "done\n"), result.stderr


@pytest.mark.parametrize(
    ("flags", "way", "message"),
    [
        ([], "raises before a barrier", "FileNotFoundError: input.npy"),
        ([], "raises between plans", "FileNotFoundError: input.npy"),
        ([], "exits", "rank 1 has left the plan"),
        slow(["-m", "mpi4py"], "raises", "FileNotFoundError: input.npy"),
    ],
)
def test_job_ends_when_one_rank_leaves_a_plan(python, flags, way, message):
    result = python(2, *flags, HOSTS / "one_rank_leaves.py", way)
    assert result.returncode != 0
    assert "Traceback" in result.stderr
    assert message in result.stderr


@pytest.mark.slow
def test_plan_that_is_open_at_exit(python):
    result = python(2, "-Wd", HOSTS / "one_rank_leaves.py", "never closes")
    assert (result.returncode, result.stderr.count("Warning: unclosed")) == (0, 2), result.stderr


@pytest.mark.parametrize("loading", ["RTLD_LOCAL", slow("RTLD_GLOBAL")])
def test_host_and_library_keep_their_fftw_settings_and_wisdom(build, python, loading, tmp_path):
    if run([sys.executable, "-c", "import ctypes; ctypes.CDLL('libfftw3_threads.so.3')"]).stderr:
        build.missing("fftw-threads", "FFTW's threads are not installed")
    wisdom = tmp_path / "wisdom"
    words = ["--grid", "5x5x5", "--engine", "fftw", "--wisdom", wisdom]
    assert build.program("ft-mpi").launch(1, *words).returncode == 0
    before = plans_in(wisdom)
    result = python(1, HOSTS / "fftw_user.py", loading, wisdom)
    assert (result.returncode, result.stdout) == (0, "done\n"), result.stderr
    assert set() < before < plans_in(wisdom)


def test_threads_plan_at_once(python):
    result = python(1, HOSTS / "planning_threads.py")
    assert result.returncode == 0, result.stderr
    assert result.stdout == "done\n"


@pytest.mark.parametrize("length", [34, slow(17)])
def test_device_ignores_the_imaginary_parts_of_end_modes(device, python, length):
    result = python(1, HOSTS / "end_modes.py", device, length, timeout=600)
    assert (result.returncode, result.stdout) == (0, "done\n"), result.stderr


def test_real_rows_that_no_axis_mixes_stay_apart(python):
    result = python(1, HOSTS / "separate_rows.py")
    assert (result.returncode, result.stdout) == (0, "done\n"), result.stderr


def test_batch_takes_linear_time(python):
    result = python(1, HOSTS / "large_batch.py")
    assert result.returncode == 0, result.stderr
    in_small, in_large = map(float, result.stdout.split())
    assert in_large < 10 * in_small


@pytest.mark.parametrize("name", ["mpi", "shmem"])
def test_callers_array_is_not_free_memory(build, name, tmp_path):
    (tmp_path / "meminfo").write_text("MemAvailable: 51200 kB\n")
    mount = f"mount --bind {tmp_path}/meminfo /proc/meminfo"
    program = checker(build, name)
    result = in_namespace(build, mount, *program.launcher(1), program.path, "crowded")
    assert re.search(r"needs [\d.]+ MiB .* but the node has 5[\d.]+ MiB", result.stdout), (
        result.stderr
    )
