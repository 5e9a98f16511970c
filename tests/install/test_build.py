"""The Makefile as a user meets it."""

import re
import shutil
import sys
import tarfile

import pytest
from support.programs import ROOT, Program, mpirun_beside, run

NO_LIBRARIES = ["MPICC=false", "OSHCC=false", "UPCC=none", "GASNET=none", "OPENCL=no"]


def make(folder, *arguments, **options):
    return run(["make", "-s", "-C", folder, *arguments], timeout=300, **options)


@pytest.mark.slow
def test_archive_installs_programs_that_outlive_it(build, tmp_path):
    clone = shutil.copytree(
        ROOT,
        tmp_path / "clone",
        ignore=shutil.ignore_patterns("build", "build-*", ".git", "*.tar.gz"),
    )
    assert make(clone, "dist").returncode == 0
    (archive,) = clone.glob("*.tar.gz")
    with tarfile.open(archive) as tar:
        tar.extractall(tmp_path / "source", filter="data")
    (source,) = (tmp_path / "source").iterdir()
    stage = tmp_path / "staging area"
    settings = [
        "CFLAGS=-O0 -DQUOTED='\"a b\"'",
        f"MPICC={build.mpicc}",
        "PREFIX=/opt/ft",
        f"DESTDIR={stage}",
        "NETWORKS=smp",
        "PYTHON_PACKAGES=no",
        f"PYTHON={sys.executable}",
    ]
    result = make(source, "-j4", "install", *settings)
    assert result.returncode == 0, result.stderr
    shutil.rmtree(source)
    shutil.rmtree(clone)
    record = Program(stage / "opt/ft/bin/ft-rma", "rma", mpirun_beside(build.mpicc)).record(
        2, "--class", "S"
    )
    assert record["verification"] == "passed"
    listed = run([stage / "opt/ft/bin/ftbench", "compare", "--dry-run"]).stdout
    assert str(stage / "opt/ft/bin/ft-mpi") in listed
    assert record["environment"]["flags"] == "-O0 -DQUOTED='\"a b\"'"
    for name in ["include/ftbench_mpi.h", "lib/libftbench.so", "lib/pkgconfig/ftbench-rma.pc"]:
        assert (stage / "opt/ft" / name).exists()


@pytest.mark.slow
def test_one_source_and_one_make_file_add_a_transport(build, tmp_path):
    for name in ("common", "mk"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.rmtree(tmp_path / "mk/transports")
    shutil.copytree(ROOT / "tests/hosts/added", tmp_path, dirs_exist_ok=True)
    for name in ("Makefile", "VERSION"):
        shutil.copy(ROOT / name, tmp_path)
    result = make(tmp_path, "-j2", "CFLAGS=-O0", "build/bin/ft-fenced")
    assert result.returncode == 0, result.stderr
    record = Program(tmp_path / "build/bin/ft-fenced", "fenced", "mpirun").record(3, "--class", "S")
    assert (record["transport"], record["verification"]) == ("fenced", "passed")


@pytest.mark.slow
def test_missing_libraries_are_explained(tmp_path):
    info = make(ROOT, "info", "MPICC=no-such-mpicc", "FFTW=/nowhere", f"BUILD={tmp_path}")
    assert "set MPICC" in info.stdout
    assert "set FFTW" in info.stdout
    for arguments, remedy in [
        (["FFTW=/nowhere"], "libfftw3-dev"),
        (["mpi", "MPICC=false"], "set MPICC"),
        (["upc", "UPCC=no-such-upcc"], "upc.lbl.gov"),
        (["gasnet", "GASNET=/nowhere"], "gasnet.lbl.gov"),
        (["shmem", "OSHCC=false"], "set OSHCC"),
    ]:
        result = make(ROOT, *arguments, f"BUILD={tmp_path}")
        assert result.returncode != 0
        assert remedy in result.stderr


def test_help_lists_the_targets():
    text = make(ROOT, "help").stdout
    assert all(
        f"make {name} " in text for name in ["demo", "test", "lint", "info", "install", "dist"]
    )


def test_installer_without_rights_prints_the_command(tmp_path):
    for name, body in {"id": "echo 1000", "sudo": "exit 1", "apt-get": "echo ran; exit 9"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin", "HAVE_MPI": "yes"}
    result = run([ROOT / "scripts/install-packages.sh", "demo"], env)
    assert (result.returncode, result.stdout) == (1, "")
    assert "apt-get install -y --no-install-recommends libfftw3-dev" in result.stderr
    assert "openmpi" not in result.stderr


def test_upc_pthreads_build_is_refused(build, tmp_path):
    build.program("ft-upc-smp")
    result = make(
        ROOT, f"{tmp_path}/obj/upc-smp/transport.o", "UPCFLAGS=-pthreads", f"BUILD={tmp_path}"
    )
    assert result.returncode != 0
    if "pthreads not allowed in this configuration" in result.stderr:
        build.missing("upc-pthreads", "this upcc refuses -pthreads before it reads our source")
    assert "drop -pthreads" in result.stdout + result.stderr


def test_required_toolchain_turns_skips_into_failures(tmp_path):
    test = "tests/transports/test_heaps.py::test_small_heap_names_a_setting_that_works[upc-smp]"
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "no:cacheprovider",
        f"--build={tmp_path}",
        test,
    ]
    assert run(command, cwd=ROOT).stdout.endswith("0 passed, 0 failed, 1 skipped\n")
    assert run([*command, "--require=upc"], cwd=ROOT).stdout.endswith(
        "0 passed, 1 failed, 0 skipped\n"
    )


def test_changelog_starts_with_this_version():
    newest = re.search(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.M)[1]
    assert newest == (ROOT / "VERSION").read_text().strip()


def test_steps_are_short_unless_asked(tmp_path):
    words = ["make", "--no-print-directory", "-C", ROOT, f"BUILD={tmp_path}", *NO_LIBRARIES]
    short, full = (tmp_path / f"obj/common/base/{name}.o" for name in ("error", "words"))
    assert run([*words, short]).stdout == f"compile {short}\n"
    assert run([*words, "V=1", full]).stdout.endswith(f" -c common/base/words.c -o {full}\n")


def test_help_loads_no_library():
    code = "import sys, ftbench.cli; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = set(run([sys.executable, "-c", code]).stdout.split())
    assert loaded & {"bs4", "jinja2", "matplotlib", "numpy", "rich", "scipy", "ftbench"} == {
        "ftbench"
    }
