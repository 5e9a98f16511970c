"""pip install into a fresh virtual environment, with no variable set."""

import shutil
import sys
import zipfile

import pytest
from programs import ROOT, run
from samples import comparison, write

pytestmark = pytest.mark.slow
CLEAN = ["env", "-u", "PYTHONPATH", "-u", "FTBENCH_BIN", "-u", "LD_LIBRARY_PATH"]


def succeed(command, env=None, **options):
    result = run([*CLEAN, *command], env, 900, **options)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result


@pytest.fixture
def source(tmp_path):
    """A clone of the working tree, with what an earlier make has left in it."""
    ignored = shutil.ignore_patterns(".*", "build*", "results", "__pycache__", "*.egg-info")
    folder = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=ignored)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
        succeed([*git, *words])
    (folder / "build" / "lib").mkdir(parents=True)
    (folder / "build" / "lib" / "libstale.a").touch()
    return folder


def installed(tmp_path, what, env=None):
    succeed([sys.executable, "-m", "venv", tmp_path / "venv"])
    succeed([tmp_path / "venv/bin/pip", "install", "--no-compile", what], env)
    return tmp_path / "venv/bin"


def packed(kind, source, tmp_path):
    if kind == "git":
        return f"git+{source.as_uri()}"
    if kind == "sdist":
        code = f"from setuptools import build_meta; build_meta.build_sdist({str(tmp_path)!r})"
        succeed([sys.executable, "-c", code], cwd=source)
        return next(tmp_path.glob("*.tar.gz"))
    succeed([sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, source], ONLY_MPI)
    wheel = next(tmp_path.glob("*.whl"))
    assert "-py3-none-linux" in wheel.name
    assert [name for name in zipfile.ZipFile(wheel).namelist() if name.endswith(".a")] == []
    return wheel


# Only to save time.
ONLY_MPI = {"UPCC": "none", "GASNET": "none", "OSHCC": "false", "OPENCL": "no"}


@pytest.mark.parametrize("kind", ["git", "sdist", "wheel"])
def test_library_and_tool_work(build, source, tmp_path, kind):
    programs = installed(
        tmp_path, packed(kind, source, tmp_path), {} if kind == "sdist" else ONLY_MPI
    )
    shutil.rmtree(source)
    launcher = build.program("ft-mpi").launcher(2)
    result = succeed([*launcher, programs / "python", ROOT / "examples/poisson.py"])
    assert float(result.stdout.split()[-1]) < 1e-13
    words = ["compare", "--class", "S", "--budget", "10s", "--transport", "mpi,rma"]
    result = succeed([programs / "ftbench", *words, "--out", tmp_path / "out"])
    assert "Fastest" in result.stdout


def test_without_mpi_the_tool_reports_and_says_what_is_missing(source, tmp_path):
    programs = installed(tmp_path, source, {"MPICC": "no-such-mpicc"})
    succeed(
        [programs / "ftbench", "report", write(tmp_path / "runs", comparison()), "--figures", 1]
    )
    succeed(
        [programs / "ftbench", "model", "cpu-2020", "--class", "C", "--ranks", 64],
        cwd=tmp_path,
    )
    for command in (
        [programs / "ftbench", "compare", "--out", tmp_path / "new"],
        [programs / "python", "-c", "from ftbench.fft import Plan; Plan((4, 4))"],
    ):
        result = run([*CLEAN, *command])
        assert result.returncode != 0
        assert "mpi not found: install an MPI-3 library" in result.stderr
