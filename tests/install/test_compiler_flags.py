"""No flag of the compiler's weakens a check, or changes the arithmetic of a library's user."""

import re
import shutil
import sys

import pytest
from support.faults import LAST_ITERATION, strike
from support.programs import ROOT, Program, mpirun_beside, run, script, slow

# All other objects are copied from the build, which saves minutes.
COMPILED_ANEW = re.compile(r"isnan|isfinite|isinf|_OPENMP|HAVE_OPENCL")
HALVE_A_SUBNORMAL = (
    "import ctypes, sys; ctypes.CDLL(sys.argv[1]); print(float(sys.argv[2]) / 2 * 2**1000 > 0)"
)


def make(build, folder, *words, **options):
    settings = [f"BUILD={folder}", f"MPICC={build.mpicc}", "OPENCL=no", "CUDA="]
    settings += ["OSHCC=false", "UPCC=none", "GASNET=none"]
    return run(["make", "-s", "-j2", "-C", ROOT, *settings, *words], timeout=300, **options)


def borrow_objects(build, folder):
    for path in (build.folder / "obj").rglob("*.o"):
        name = path.relative_to(build.folder / "obj")
        source = ROOT / name.with_suffix(".c")
        if not (source.exists() and COMPILED_ANEW.search(source.read_text())):
            (folder / "obj" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / "obj" / name)


@pytest.mark.parametrize(
    ("compiler", "setting"),
    [
        ("cc", "CFLAGS=-Ofast"),
        slow("cc", "CFLAGS=-O2 -ffinite-math-only -funsafe-math-optimizations"),
        slow("cc", "LDFLAGS=-Ofast"),
        slow("cc -ffast-math", "CFLAGS=-O2"),
        slow("clang", "CFLAGS=-Ofast"),
        slow("clang", "CFLAGS=-O2 -fno-honor-nans"),
        slow("icx", "CFLAGS=-O2"),
    ],
)
def test_fast_math_changes_nothing(build, compiler, setting, tmp_path):
    build.program("ft-mpi", folder="test")
    name = compiler.split()[0]
    if not shutil.which(name):
        build.missing(name, "it is not installed")
    words, env = (f"CC={compiler}", setting), {"OMPI_CC": name, "MPICH_CC": name}
    assert make(build, tmp_path, *words, tmp_path / "include/build_info.h", env=env).returncode == 0
    borrow_objects(build, tmp_path)
    program, library = tmp_path / "test/ft-mpi", tmp_path / "lib/libftbench.so"
    result = make(build, tmp_path, *words, program, library, env=env)
    assert result.returncode == 0, result.stderr

    ft = Program(program, "mpi", mpirun_beside(build.mpicc))
    record = ft.record(2, "--class", "S", env=strike("nan", LAST_ITERATION), status=1)
    assert record["verification"] == "failed"
    assert record["errors"]["field"] is None
    result = run([sys.executable, "-c", HALVE_A_SUBNORMAL, library, "1e-310"])
    assert result.stdout == "True\n", result.stderr


def test_wrapper_that_has_the_last_word_is_refused(build, tmp_path):
    wrapper = script(tmp_path / "wrapper", 'exec cc "$@" -ffast-math')
    result = make(build, tmp_path, f"CC={wrapper}", tmp_path / "obj/common/nas/verify.o")
    assert result.returncode != 0
    assert "assumes that no number is NaN" in result.stderr
