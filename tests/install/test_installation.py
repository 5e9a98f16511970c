"""Users' programs, built outside the tree against an installed copy that has been moved."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from support.programs import ROOT, Program, mpirun_beside, run
from support.samples import read, write

MANUAL = (ROOT / "docs" / "library.md").read_text()
CXX_PROGRAM = """#include <mpi.h>
#include <ftbench_mpi.h>
#include <iostream>
int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    ftb_plan *plan;
    const int64_t sizes[] = {4, 4, 4};
    ftb_plan_mpi(&plan, MPI_COMM_WORLD, sizes, nullptr);
    if (ftb_field_box(plan).start[2] == 2)
        std::cout << "done\\n";
    ftb_destroy(plan);
    return MPI_Finalize();
}
"""
SMALL_HEAPS = {"GASNET_MAX_SEGSIZE": "64MB", "SHMEM_SYMMETRIC_HEAP_SIZE": "64M"}


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    return shutil.copytree(
        build.folder / "installed", tmp_path_factory.mktemp("moved") / "prefix", symlinks=True
    )


@pytest.fixture
def make(build, prefix, tmp_path):
    """Runs a shell command among copies of the sources, and returns the program that it builds."""
    for folder in ("examples", "tests/hosts"):
        shutil.copytree(ROOT / folder, tmp_path, dirs_exist_ok=True)

    def make(name, command):
        build.program(f"ft-{name}")
        if not shutil.which(tool := command.split()[0]):
            build.missing(tool, "not installed")
        folders = f"{prefix}/lib/pkgconfig:$GASNET/lib/pkgconfig:$PKG_CONFIG_PATH"
        command = f"export PKG_CONFIG_PATH={folders}; {command}"
        result = run(["sh", "-c", command], cwd=tmp_path, timeout=120)
        assert result.returncode == 0, result.stdout + result.stderr
        program = (tmp_path / "a.out").rename(tmp_path / f"host-{name}")
        return Program(program, name.split("-")[0], mpirun_beside(build.mpicc))

    return make


def assert_solves(result):
    assert result.returncode == 0, result.stdout + result.stderr
    assert 0 < float(re.fullmatch(r"largest error +(\S+)\n", result.stdout)[1]) < 1e-13


def assert_done(result):
    assert (result.returncode, result.stdout) == (0, "done\n"), result.stderr


def command_in(name):
    """The one at the top of an example."""
    text = (ROOT / "examples" / name).read_text()
    return re.search(r"(cc|upcc|mpifort) .*?(?= &&|\n)", text)[0]


@pytest.mark.parametrize(
    ("name", "example"), [("mpi", "poisson.c"), ("mpi", "poisson.f90"), ("upc-udp", "poisson.upc")]
)
def test_example(make, build, name, example):
    if example.endswith("f90") and not shutil.which("gfortran"):
        build.missing("fortran", "no gfortran")
    command = command_in(example).replace(
        "mpifort", build.mpicc.replace("mpicc", "mpifort") + " -std=f2018 -Wall -Werror"
    )
    assert_solves(make(name, command).launch(3))


def test_defaults_suit_the_problem_and_the_node(make):
    program = make("mpi", "cc defaults.c $(pkg-config --cflags --libs ftbench-mpi) -lm")
    assert program.launch(2, 16, 64).stdout.splitlines() == ["slabs 1 2"] * 2
    # One rank's limit on files keeps the whole node to messages.
    limited = [
        "sh",
        "-c",
        '[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 1 ] && ulimit -f 1; exec "$@"',
        "sh",
    ]
    result = program.launch(2, 16, fabric="sockets", heap=limited, env={"PMIX_MCA_gds": "hash"})
    assert (result.returncode, result.stdout) == (0, "slabs 0 1\n"), result.stderr
    apart = program.launch(2, 16, 64, 128, "apart")
    assert apart.stdout.splitlines() == ["exchange 0 1", "chunks 0 1", "slabs 0 1"]
    pairs = program.launch(4, 16, 128, "pairs")
    assert pairs.stdout.splitlines() == ["slabs 1 2 aggregated", "slabs 1 2"]


def test_cmake_package(make, prefix):
    command = f"cmake -B b -DCMAKE_PREFIX_PATH={prefix} && cmake --build b && cp b/poisson a.out"
    assert_solves(make("mpi", command).launch(2))


@pytest.mark.parametrize(
    ("language", "sources"),
    [("CXX", "app.cpp"), ("Fortran", "${ftbench_FORTRAN_MODULE} arrays.f90")],
)
def test_cmake_lines_of_the_manual(make, build, prefix, tmp_path, language, sources):
    if not shutil.which("gfortran"):
        build.missing("fortran", "no gfortran")
    find, link = re.search(r"```cmake\n(.*?)\n```", MANUAL, re.S)[1].splitlines()
    lines = ["cmake_minimum_required(VERSION 3.13)", f"project(app {language})", find]
    (tmp_path / "CMakeLists.txt").write_text(
        "\n".join([*lines, f"add_executable(app {sources})", link])
    )
    (tmp_path / "app.cpp").write_text(CXX_PROGRAM)
    command = f"cmake -B b -DCMAKE_PREFIX_PATH={prefix} && cmake --build b && cp b/app a.out"
    assert_done(make("mpi", command).launch(2))


def test_static_libraries(make, prefix, tmp_path):
    shutil.copytree(prefix, tmp_path / "static", ignore=shutil.ignore_patterns("*.so*", "ftbench"))
    search = "PKG_CONFIG_PATH=static/lib/pkgconfig"
    flags = f"$({search} pkg-config --static --cflags --libs ftbench-mpi)"
    program = make("mpi", f"cc poisson.c solver.c {flags}")
    assert "libftbench" not in run(["ldd", program.path]).stdout
    assert_solves(program.launch(2))


@pytest.mark.parametrize("script", ["examples/poisson.py", "tests/hosts/binding.py"])
def test_python_binding(build, prefix, script):
    launcher = build.program("ft-mpi").launcher(3)
    result = run(
        [*launcher, sys.executable, ROOT / script], {"PYTHONPATH": f"{prefix}/lib/ftbench"}
    )
    (assert_solves if "poisson" in script else assert_done)(result)


def test_taylor_green_vortex_has_its_published_energy(build):
    launcher = build.program("ft-mpi").launcher(2)
    result = run([*launcher, sys.executable, ROOT / "examples/taylor_green.py"])
    assert result.returncode == 0, result.stdout + result.stderr
    assert float(re.search(r": (\S+);", result.stdout)[1]) == pytest.approx(
        0.124953117517, abs=2e-12
    )


def test_python_path_holds_nothing_but_the_package(prefix):
    assert os.listdir(prefix / "lib" / "ftbench") == ["ftbench"]


@pytest.mark.slow
def test_mpi4py_on_another_mpi_is_named(build, tmp_path):
    build.program("ft-mpi", "mpich")
    code = "from ftbench.fft import Plan; Plan((4, 4))"
    # Debian renames the library that mpi4py's wheel asks for.
    linked = run(["ldd", build.program("ft-mpi", "mpich").path]).stdout
    (tmp_path / "libmpi.so.12").symlink_to(re.search(r"=> (\S+/libmpi(ch)?\.so\S*)", linked)[1])
    variables = {"MPI4PY_MPIABI": "mpich", "LD_LIBRARY_PATH": str(tmp_path)}
    result = run([sys.executable, "-c", code], variables)
    assert re.search("built with 'Open MPI.*mpi4py runs on 'MPICH", result.stderr), result.stderr


@pytest.mark.parametrize("compiler", ["cc -std=c99 -pedantic", "c++ -x c++"])
def test_inside_an_mpi_program(make, compiler):
    flags = "$(pkg-config --cflags --libs ftbench-mpi ftbench-rma)"
    assert_done(make("mpi", f"{compiler} -Wall -Werror mpi.c {flags}").launch(4))


def test_inside_an_openshmem_program(make):
    program = make("shmem", "cc shmem.c $(pkg-config --cflags --libs ftbench-shmem)")
    assert_done(program.launch(3, env=SMALL_HEAPS | {"OMPI_MCA_memory": "^patcher"}))


@pytest.mark.parametrize("conduit", ["smp", "udp"])
def test_inside_a_gasnet_program(make, conduit):
    linker = f"$(pkg-config --variable=GASNET_LD gasnet-{conduit}-seq)"
    command = f"cc -c gasnet.c $(pkg-config --cflags ftbench-gasnet-{conduit})"
    command += f" && {linker} gasnet.o $(pkg-config --libs ftbench-gasnet-{conduit})"
    program = make(f"gasnet-{conduit}", command)
    assert_done(program.launch(4, env=SMALL_HEAPS, fabric="mixed"))
    assert_done(program.launch(4, "own", env=SMALL_HEAPS, fabric="mixed"))


def test_inside_a_upc_program(make):
    command = "upcc -network=udp upc.upc $(pkg-config --cflags --libs ftbench-upc-udp)"
    assert_done(make("upc-udp", command).launch(2, heap=["-shared-heap", "64MB"], fabric="sockets"))


def symbols(library, *flags):
    dynamic = ["-D"] if library.suffix == ".so" else []
    lines = run(["nm", "-P", *dynamic, *flags, library]).stdout.splitlines()
    return {line.split()[0].split("@")[0] for line in lines if not line.endswith(":")}


def test_libraries_export_only_their_own_names_and_never_print_or_exit(prefix):
    libraries = [*prefix.glob("lib/*.a"), *prefix.glob("lib/*.so")]
    for drop_in in prefix.glob("lib/*fftw3-mpi.so"):
        libraries.remove(drop_in)
        exported = symbols(drop_in, "-g", "--defined-only")
        assert {name.split("_")[0] for name in exported} <= {"fftw", "fftwf", "dfftw", "sfftw"}
    for backend in prefix.glob("lib/*fftw3-mpi-*.so"):
        libraries.remove(backend)
        assert symbols(backend, "-g", "--defined-only") == {"ftbench_backend"}
    assert {"libftbench.a", "libftbench.so", "libftbench-rma.so"} <= {p.name for p in libraries}
    forbidden = {"exit", "_exit", "printf", "puts", "fprintf", "perror", "stdout", "stderr"}
    for library in libraries:
        exported = symbols(library, "-g", "--defined-only")
        assert exported
        others = {name for name in exported if not name.startswith("ftb_")}
        assert others <= {"upcrt_forall_control"}  # which every UPC file shares with its runtime
        assert not forbidden & symbols(library, "-u"), library
    header = (prefix / "include" / "ftbench.h").read_text()
    declared = set(re.findall(r"\b(ftb_\w+)\((?!\*)", re.sub(r"/\*.*?\*/", "", header, flags=re.S)))
    assert declared <= symbols(prefix / "lib" / "libftbench.so", "--defined-only")


def test_callers_device_arrays(make, device, request):
    flags = {"opencl": "-lOpenCL", "cuda": request.config.option.cuda}[device]
    program = make("mpi", f"cc {device}.c $(pkg-config --cflags --libs ftbench-mpi) {flags}")
    for ranks in (1, 2) if request.config.option.full else (2,):
        assert_done(program.launch(ranks, timeout=200))


@pytest.mark.slow
def test_reframe_check(build, ftbench, tmp_path):
    sweep = 'transport = "mpi"\nranks = 1\nlaunches = 4\nclass = "S"\nalgorithm = "slabs"'
    (tmp_path / "sweep.toml").write_text(sweep)
    assert ftbench("sweep", "sweep.toml", "--out", "base").returncode == 0
    records = read(tmp_path / "base/records.jsonl")
    write(tmp_path / "fast", [one | {"seconds": [one["seconds"][0] / 1000]} for one in records])
    write(tmp_path / "slow", [one | {"seconds": [10 + i / 100]} for i, one in enumerate(records)])
    path = {"PATH": f"{build.folder}/bin:{os.environ['PATH']}", "HOME": str(tmp_path)}

    def reframe(baseline):
        words = ["-c", ROOT / "examples/acceptance.py", "-r", "--performance-report"]
        words += ["-S", f"baseline={tmp_path / baseline}", "-S", "margin=200"]
        return run([Path(sys.executable).with_name("reframe"), *words], path, 200, cwd=tmp_path)

    result = reframe("slow")
    assert result.returncode == 0, result.stdout
    assert re.search(r"mpi slabs \(Class S.*: 0\.\d+ s", result.stdout), result.stdout
    result = reframe("fast")
    assert result.returncode == 1
    assert "Slower than the baseline" in result.stdout


@pytest.mark.slow
@pytest.mark.alone  # its budget must reach the second algorithm
def test_reframe_comparison(build, tmp_path):
    settings = ["problem=S", "budget=5s", "transports=mpi,rma", "require_settled=no"]
    command = [Path(sys.executable).with_name("reframe"), "-c", ROOT / "examples/acceptance.py"]
    command += ["-r", "--performance-report", *(word for one in settings for word in ("-S", one))]
    path = {"PATH": f"{build.folder}/bin:{os.environ['PATH']}", "HOME": str(tmp_path)}
    result = run(command, path, cwd=tmp_path, timeout=200)
    assert re.search(r"one_sided_a: 0\.\d+ s", result.stdout), result.stdout
    (tmp_path / "ftbench").write_text("#!/bin/sh\nmkdir results; echo [] >results/verdict.json\n")
    (tmp_path / "ftbench").chmod(0o755)
    result = run(command, path | {"PATH": f"{tmp_path}:{path['PATH']}"}, cwd=tmp_path)
    assert result.returncode == 1, result.stdout
    assert "no answer to" in result.stdout, result.stdout
