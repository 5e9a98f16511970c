"""Lets pip build the programs and the libraries with the Makefile, into the package."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

# Make's own build folder has a lib too, and must not end up in a wheel.
WORK = tempfile.TemporaryDirectory()


def make(*words: str) -> list[str]:
    flags = os.environ.get("CFLAGS", "-O3")
    settings = [
        f"BUILD={WORK.name}/make",
        f"PREFIX={WORK.name}/prefix",
        "DESTDIR=",
        f"CFLAGS={flags}",
    ]
    return ["make", "--no-print-directory", f"-j{min(8, os.cpu_count() or 1)}", *settings, *words]


def what_is_missing() -> list[str]:
    """In the words of `make info`."""
    compiler = os.environ.get("CC", "cc").split()[0]
    if not (shutil.which("make") and shutil.which(compiler)):
        return [f"make or {compiler} not found: install GNU Make and a C compiler"]
    lines = subprocess.run(make("info"), capture_output=True, text=True, check=True).stdout
    found = (" ".join(line.split()) for line in lines.splitlines())
    return [line for line in found if line.startswith(("fftw not found", "mpi not found"))]


def build_into(built: Path) -> None:
    (built / "bin").mkdir(parents=True)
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
        subprocess.run(make(f"{WORK.name}/make/bin/plan-steps"), check=True)
        shutil.copy(f"{WORK.name}/make/bin/plan-steps", built / "bin")
        return
    subprocess.run(make("install-programs", "install-libraries"), check=True)
    shutil.copytree(f"{WORK.name}/prefix/bin", built / "bin", dirs_exist_ok=True)
    (built / "lib").mkdir()
    for library in Path(WORK.name, "prefix", "lib").glob("*.so.*"):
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
