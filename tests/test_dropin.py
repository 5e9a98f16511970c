"""The drop-in for FFTW-MPI, under programs that know nothing of it."""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from programs import ROOT, mpirun_beside, run, slow

MEASURE, UNALIGNED, ESTIMATE = 0, 2, 64
ALWAYS = "transport=mpi"  # with any option, no plan is passed on for being slower
LATTICE = """
(set! geometry-lattice (make lattice (basis-size (sqrt 0.5) (sqrt 0.5) (sqrt 0.5))
                         (basis1 0 1 1) (basis2 1 0 1) (basis3 1 1 0)))
(set! default-material air)
(set! geometry (list (make sphere (center 0) (radius 0.3)
                       (material (make dielectric (epsilon 12))))))
(set! k-points (list (vector3 0 0.5 0.5) (vector3 0.25 0.75 0.5)))
(set! resolution 16)
(set! num-bands 4)
(set! deterministic? true)
(set! tolerance 1e-10)
(run)
"""


@pytest.fixture(scope="module")
def host(build, tmp_path_factory):
    path = tmp_path_factory.mktemp("host") / "host"
    return build.compile_on_fftw(ROOT / "tests/hosts/fftw_mpi.c", path)


def launch(build, ranks, *words, options="", preloads=True, status=0, **more):
    """The drop-in's lines, by their first word, and the whole result."""
    variables = ["FTBENCH_VERBOSE=1", f"FTBENCH_OPTIONS={options}"]
    variables += [f"LD_PRELOAD={build.drop_in()}"] * preloads
    result = run([mpirun_beside(build.mpicc), "-np", ranks, "env", *variables, *words], **more)
    assert result.returncode == status, result.stdout + result.stderr
    kinds = ("served", "passed to FFTW", "error")
    said = {k.split()[0]: re.findall(f"ftbench: {k}: (.*)", result.stderr) for k in kinds}
    return said, result


def solve_problems(build, ranks, count, flags, options):
    program = [sys.executable, "-m", "mpi4py", ROOT / "tests/hosts/fftw_mpi_problems.py"]
    words = [ranks + count, count, flags | UNALIGNED]
    return launch(build, ranks, *program, *words, options=options, timeout=300)[0]


@pytest.mark.parametrize(
    ("ranks", "options", "count"),
    [
        (3, ALWAYS, 100),
        (2, "transport=RMA algorithm=pencils", 40),
        *(slow(ranks, ALWAYS, 400) for ranks in (1, 2, 4, 5)),
        slow(4, "transport=rma direct=on", 200),
        slow(5, "direct=off  algorithm=exchange", 200),
        slow(4, "node_size=2 aggregate=on threads=2", 200),
    ],
)
def test_random_problems_match_numpy(build, ranks, options, count):
    said = solve_problems(build, ranks, count, ESTIMATE, options)
    assert (len(said["served"]), said["passed"], said["error"]) == (count, [], [])
    assert all((": rma " in line) == ("rma" in options.lower()) for line in said["served"])


@pytest.mark.parametrize(("ranks", "count"), [(1, 10), slow(2, 40)])
def test_results_are_right_whichever_plan_measures_faster(build, ranks, count):
    said = solve_problems(build, ranks, count, MEASURE, "")
    assert len(said["served"] + said["passed"]) == count
    assert all("has measured faster" in line for line in said["passed"])


def test_planning_with_wisdom_keeps_the_arrays(build, host):
    said, _ = launch(build, 1, host, "wisdom")
    assert len(said["served"] + said["passed"]) == 2


def test_lengths_without_kernels_are_left_to_fftw_by_default(build, host):
    said, _ = launch(build, 1, host, "lifetimes")
    assert ["prime factor over 13" in line for line in said["passed"]] == [True] * 4


def test_what_is_not_served_is_left_to_fftw(build, host):
    said, _ = launch(build, 2, host, "unserved")
    causes = ["only 2D and 3D", "only 2D and 3D", "Hartley", "no transform", "blocks", "real array"]
    assert said["served"] == said["error"] == []
    for cause, line in zip(causes, said["passed"], strict=True):
        assert cause in line


def test_a_pair_shares_its_memory_but_not_across_communicators_or_a_cleanup(build, host):
    said, _ = launch(build, 3, host, "lifetimes", options=ALWAYS)
    assert len(said["served"]) == 5
    assert [" on 3 ranks" in line for line in said["served"] if "shares" in line] == [True]


def test_layout_that_is_planned_again_stays_until_another_or_a_cleanup(build, host):
    assert launch(build, 2, host, "again", options=ALWAYS)[1].stdout == "02200220"


def test_says_how_much_memory_it_takes(build, host):
    """One array of 16 MiB a rank for messages to land in, and the buffers that they leave from."""
    said, _ = launch(build, 2, host, 32)
    assert 16 <= float(re.search(r"with (\S+) MiB more memory", said["served"][0])[1]) < 24


def test_plan_is_passed_on_if_it_fits_only_while_the_arrays_are_untouched(build, host):
    free_kib = int(re.search(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())[1])
    said, _ = launch(build, 2, host, int(0.7 * free_kib / 1024))  # a plane has 1 MiB
    assert "of memory on a node" in said["passed"][0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("algorithm=fastest", "`algorithm` takes exchange|slabs"),
        ("transport=upc", "`transport` takes mpi, rma or fftw, not 'upc'"),
        slow("algoritm=slabs", "there is no option 'algoritm'"),
        slow("algorithm = slabs", "'algorithm' has no value"),
        ("order=natural", "`order` follows from the program's calls"),
        slow("precision=single", "`precision` follows from the program's calls"),
        slow("algorithm=exchange pipeline=on", "does not go with"),
    ],
)
def test_bad_options_are_named_once_and_the_program_goes_on(build, host, options, cause):
    said, _ = launch(build, 1, host, "lifetimes", options=options)
    (complaint,) = said["error"]
    assert complaint.startswith("FTBENCH_OPTIONS: ")
    assert cause in complaint
    assert (len(said["served"]), len(said["passed"])) == (0, 4)


def test_ranks_with_different_options_do_not_hang(build, host):
    other = [":", "-np", 1, "env", f"LD_PRELOAD={build.drop_in()}", host, "lifetimes"]
    said, _ = launch(build, 1, host, "lifetimes", *other, options="transport=rma")
    assert "differs between the ranks" in said["error"][0]


@pytest.mark.parametrize("is_first", [True, False])
def test_linking_before_fftw(build, tmp_path, is_first):
    """Behind the serial library, the program's fftw_execute would not be the drop-in's."""
    folder = build.drop_in().parent
    flags = [f"-L{folder}", f"-Wl,-rpath,{folder}", *["-lfftw3"] * (not is_first)]
    program = build.compile_on_fftw(
        ROOT / "examples/heat.c", tmp_path / "heat", *flags, "-lftbench-fftw3-mpi"
    )
    if is_first:
        said, result = launch(build, 2, program, 40, 3, preloads=False, options=ALWAYS)
        assert (len(said["served"]), result.stdout) == (2, "After 3 steps the wave is right.\n")
    else:
        said, _ = launch(build, 2, program, 40, 3, preloads=False, status=3)
        assert "link it before FFTW" in said["error"][0]


def test_fortran(build, tmp_path):
    wrapper = build.mpicc.replace("mpicc", "mpifort")
    if not shutil.which(wrapper):
        build.missing("fortran", f"there is no {wrapper}")
    source, libraries = ROOT / "tests/hosts/fftw_mpi.f90", ["-lfftw3f_mpi", "-lfftw3f"]
    program = build.compile_on_fftw(
        source, tmp_path / "waves", "-I/usr/include", *libraries, compiler=wrapper
    )
    said, _ = launch(build, 2, program)
    assert [line.split(", ")[1].split()[0] for line in said["served"]] == [
        "double",
        "double",
        "single",
    ]


@pytest.mark.slow
def test_program_on_another_mpi_is_stopped(build, tmp_path):
    build.program("ft-mpi", "mpich")
    source = ROOT / "tests/hosts/fftw_mpi.c"
    program = build.compile_on_fftw(source, tmp_path / "host", compiler="mpicc.mpich")
    result = run([program, "other-mpi"], {"LD_PRELOAD": str(build.drop_in())})
    assert result.returncode == 3
    assert re.search("runs on .*libmpich.*build it with the program's MPICC", result.stderr)


@pytest.mark.slow
def test_mpb_finds_the_same_bands(build, tmp_path):
    if not shutil.which("mpb-mpi"):
        build.missing("mpb", "Debian's mpb-mpi is not installed")
    (tmp_path / "fcc.ctl").write_text(LATTICE)
    bands = []
    for preloads in (False, True):
        said, result = launch(
            build, 2, "mpb-mpi", "fcc.ctl", preloads=preloads, cwd=tmp_path, timeout=200
        )
        rows = re.findall(r"^freqs:, \d+, (.*)", result.stdout, re.M)
        bands.append(np.array([row.split(", ")[4:] for row in rows], float))
    assert bands[0].shape == (2, 4)
    np.testing.assert_allclose(bands[1], bands[0], rtol=2e-6)
    assert said["served"]
    assert said["passed"] == []
