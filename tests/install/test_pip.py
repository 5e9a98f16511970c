"""pip install into a fresh virtual environment, with no variable set."""

import shutil
import sys
import zipfile

import pytest
from ftbench import folders
from support.programs import ROOT, run, script
from support.samples import comparison, write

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
UNOPTIMISED = ONLY_MPI | {"CFLAGS": "-O0"}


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


def test_target_folder_with_a_space_in_tmpdir_gets_the_drop_in_too(build, source, tmp_path):
    scratch, target = tmp_path / "my scratch", tmp_path / "app"
    scratch.mkdir()
    variables = {"TMPDIR": str(scratch), "PYTHONPATH": str(target)}
    exported = ["env", *map("=".join, variables.items())]
    archive = packed("sdist", source, tmp_path)  # which pip unpacks in TMPDIR
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", target, archive]
    succeed([*exported, *install], UNOPTIMISED)
    build.compile_on_fftw(ROOT / "examples/heat.c", tmp_path / "heat")
    words = ["compare", "--application", "./heat 64 2", "--launches", 1, "--transport", "mpi"]
    words += ["--algorithm", "slabs", "--out", "out"]
    succeed([*exported, target / "bin/ftbench", *words], cwd=tmp_path)
    output = (tmp_path / "out/output/mpi-slabs.txt").read_text()
    assert f"LD_PRELOAD={target}/" in output
    assert "ftbench: served" in output


def test_package_may_lie_next_to_the_root(monkeypatch):
    """As after pip install --target /app."""
    monkeypatch.setattr(folders, "__file__", "/app/ftbench/folders.py")
    assert folders.installed("lib", "no such library") is None


def conda_like(tmp_path, wrapper):
    """A prefix with its own FFTW and mpicc, and the command that builds under a Python there."""
    prefix = tmp_path / "conda"
    for folder in ("conda-meta", "bin", "include", "lib"):
        (prefix / folder).mkdir(parents=True)
    shutil.copy("/usr/include/fftw3.h", prefix / "include")
    script(prefix / "bin/mpicc", wrapper)
    code = f"import sys, runpy; sys.base_prefix = {str(prefix)!r}; runpy.run_path('setup.py')"
    return prefix, [sys.executable, "-c", code, "build_py", "--build-lib", tmp_path / "lib"]


def test_condas_own_mpi_and_fftw_are_used_without_its_compiler(source, tmp_path):
    wrapper = 'OMPI_CC=${OMPI_CC:-x86_64-conda-linux-gnu-cc} exec mpicc.openmpi "$@"'
    prefix, build = conda_like(tmp_path, wrapper)
    succeed(build, UNOPTIMISED, cwd=source)
    built = tmp_path / "lib/ftbench/built"
    assert not (built / "missing.txt").exists()
    assert f"{prefix}/lib".encode() in (built / "bin/ft-mpi").read_bytes()


def test_wrapper_that_takes_no_other_compiler_is_named(source, tmp_path):
    _, build = conda_like(tmp_path, "echo its-own-cc -lmpi")
    succeed(build, cwd=source)
    assert "calls its-own-cc, which" in (tmp_path / "lib/ftbench/built/missing.txt").read_text()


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
