"""Lets pip build the programs and the libraries with the Makefile, into the package."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

# Make's own build folder has a lib too, and must not end up in a wheel. Make cannot have a space in
# a file's name, and the path to TMPDIR or to these sources may hold one.
WORK = tempfile.TemporaryDirectory(prefix=".pip-", dir=".")
FOLDER = Path(WORK.name).name
COMPILER = os.environ.get("CC") or "cc"
MPI_COMPILER_VARIABLES = ("OMPI_CC", "MPICH_CC")


def output_of(*words: str) -> str:
    return subprocess.run(words, capture_output=True, text=True, check=False).stdout


def use_condas_libraries() -> None:
    """Those of the environment that is being installed into, unless the user names others."""
    prefix = Path(sys.base_prefix)
    if not (prefix / "conda-meta").is_dir():
        return
    if (prefix / "include/fftw3.h").exists():
        os.environ.setdefault("FFTW", str(prefix))
    if (mpicc := prefix / "bin/mpicc").exists():
        os.environ.setdefault("MPICC", str(mpicc))


def wrapped_compiler() -> str | None:
    """The one that MPICC would call, if there is a wrapper."""
    mpicc = (os.environ.get("MPICC") or "mpicc").split()
    return next(iter(output_of(*mpicc, "-show").split()), None) if shutil.which(mpicc[0]) else None


def lend_mpi_a_compiler() -> None:
    """Conda's wrappers call conda's compiler, which is a package of its own."""
    if (wrapped := wrapped_compiler()) and not shutil.which(wrapped):
        for name in MPI_COMPILER_VARIABLES:
            os.environ.setdefault(name, COMPILER)


def make(*words: str) -> list[str]:
    flags = os.environ.get("CFLAGS", "-O3")
    settings = [
        f"BUILD={FOLDER}/make",
        f"PREFIX={FOLDER}/prefix",
        "DESTDIR=",
        f"CFLAGS={flags}",
    ]
    return ["make", "--no-print-directory", f"-j{min(8, os.cpu_count() or 1)}", *settings, *words]


def what_is_missing() -> list[str]:
    """In the words of `make info`."""
    compiler = COMPILER.split()[0]
    if not (shutil.which("make") and shutil.which(compiler)):
        return [f"make or {compiler} not found: install GNU Make and a C compiler"]
    if (wrapped := wrapped_compiler()) and not shutil.which(wrapped):
        return [f"MPI's wrapper calls {wrapped}, which was not found: install that compiler"]
    lines = subprocess.run(make("info"), capture_output=True, text=True, check=True).stdout
    found = (" ".join(line.split()) for line in lines.splitlines())
    return [line for line in found if line.startswith(("fftw not found", "mpi not found"))]


def build_into(built: Path) -> None:
    (built / "bin").mkdir(parents=True)
    use_condas_libraries()
    lend_mpi_a_compiler()
    missing = what_is_missing()
    if missing:
        causes = "; ".join(missing)
        (built / "missing.txt").write_text(
            f"pip has installed only the tool for reports ({causes}). "
            "Then install ftbench again, with --force-reinstall --no-cache-dir\n"
        )
    if missing and missing[0].startswith("make"):
        return
    if missing:
        subprocess.run(make(f"{FOLDER}/make/bin/plan-steps"), check=True)
        shutil.copy(f"{FOLDER}/make/bin/plan-steps", built / "bin")
        return
    subprocess.run(make("install-programs", "install-libraries"), check=True)
    shutil.copytree(f"{FOLDER}/prefix/bin", built / "bin", dirs_exist_ok=True)
    (built / "lib").mkdir()
    libraries = Path(FOLDER, "prefix", "lib")
    for library in {*libraries.glob("*.so.*"), *libraries.glob("libftbench-fftw3-mpi*.so*")}:
        shutil.copy(library, built / "lib")


class BuildWithMake(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:  # which uses the clone's own build
            build_into(Path(self.build_lib, "ftbench", "built"))


class ForThisPlatform(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class ForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    distclass=ForThisPlatform,
    cmdclass={"build_py": BuildWithMake, "bdist_wheel": ForAnyPython},
    options={"build": {"build_base": f"{WORK.name}/setuptools"}},
)
