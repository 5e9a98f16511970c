"""The drop-in for FFTW-MPI, under programs that know nothing of it."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from support.fftw_programs import LIBRARIES
from support.programs import ROOT, mpirun_beside, run, slow

HOSTS = ROOT / "tests/hosts"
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
    flags = ["-O2", "-D_GNU_SOURCE", *LIBRARIES, "-lpthread"]
    return build.compile_on_fftw(HOSTS / "fftw_mpi.c", path, *flags)


def launch(build, ranks, *words, options="", preloads=True, **more):
    """The drop-in's lines, by their first word, and the whole result."""
    variables = ["FTBENCH_VERBOSE=1", f"FTBENCH_OPTIONS={options}"]
    variables += [f"LD_PRELOAD={build.drop_in()}"] * preloads
    result = run([mpirun_beside(build.mpicc), "-np", ranks, "env", *variables, *words], **more)
    assert result.returncode == 0, result.stdout + result.stderr
    kinds = ("served", "passed to FFTW", "error", "nothing is served")
    said = {k.split()[0]: re.findall(f"ftbench: {k}: (.*)", result.stderr) for k in kinds}
    return said, result


def times_in(folder):
    return [json.loads(path.read_text()) for path in folder.glob("times-*")]


@pytest.mark.parametrize(
    ("ranks", "options", "count", "flags"),
    [
        (3, ALWAYS, 100, ESTIMATE),
        (2, "transport=RMA algorithm=pencils", 40, ESTIMATE),
        *(slow(ranks, ALWAYS, 400, ESTIMATE) for ranks in (1, 2, 4, 5)),
        slow(2, ALWAYS, 40, MEASURE),
        slow(4, "transport=rma direct=on", 200, ESTIMATE),
        slow(5, "direct=off  algorithm=exchange", 200, ESTIMATE),
        slow(4, "node_size=2 aggregate=on", 200, ESTIMATE),
    ],
)
def test_random_problems_match_numpy(build, ranks, options, count, flags):
    program = [sys.executable, "-m", "mpi4py", HOSTS / "fftw_mpi_problems.py"]
    words = [ranks + count, count, flags | UNALIGNED]
    said, result = launch(build, ranks, *program, *words, options=options, timeout=300)
    assert len(said["served"]) == int(result.stdout) > count / 3
    assert said["error"] == []
    assert all((": rma " in line) == ("rma" in options.lower()) for line in said["served"])


def test_what_is_not_served_is_left_to_fftw(build, host):
    said, _ = launch(build, 2, host, "unserved")
    causes = ["only 2D and 3D"] * 2 + ["Hartley", "blocks", "real array"]
    assert said["served"] == said["error"] == []
    for cause, line in zip(causes, said["passed"], strict=True):
        assert cause in line


def test_rule_serves_only_what_has_measured_faster(build, host):
    causes = {"64x3x64": "fewer than 4", "64x1x64": "fewer than 4"}
    doubts = {"256x12x256": "fewer than 16", "32x32x30": "16000", "32x32x32,3": "200000"}
    doubts |= {"32x14666": "32 times", "25882x17": "32 times"}
    served = ["32x32x32", "256x128", "64x68x64", "64x64x64,3"]
    said, _ = launch(build, 2, host, "shapes", *causes, *doubts, *served)
    for cause, line in zip([*causes.values(), *doubts.values()], said["passed"], strict=True):
        assert cause in line
    assert len(said["served"]) == len(served)
    said, _ = launch(build, 2, host, "shapes", *causes, *doubts, options=ALWAYS)
    assert len(said["served"]) == len(doubts)


def test_small_threaded_plans_are_left_to_fftw_by_default(build, host):
    said, _ = launch(build, 1, host, "traces")
    assert re.search(r"of 2 threads: FFTW may be faster .*fewer than \d+ values", said["passed"][0])


def test_identical_plans_give_the_same_bits_in_every_run(build, host):
    sums = [launch(build, 2, host, "bits")[1].stdout.split() for _ in range(2)]
    assert sums == [[sums[0][0]] * 12] * 2


@pytest.mark.parametrize("options", ["", "transport=rma sync=signal"])
@pytest.mark.parametrize(("task", "plans"), [("in-turn", 3), ("halo", 1)])
def test_ends_where_fftw_ends(build, host, task, plans, options):
    assert len(launch(build, 3, host, task, options=options)[0]["served"]) == plans


def test_threads_plan_at_once(build, host):
    assert len(launch(build, 1, host, "threads")[0]["served"]) == 40


def test_leaves_no_trace_in_cpus_threads_or_wisdom(build, host):
    bound = {"env": {"OMP_PROC_BIND": "true"}, "options": ALWAYS}
    said, served = launch(build, 1, host, "traces", **bound)
    assert " of 2 threads" in said["served"][0]
    _, plain = launch(build, 1, host, "traces", preloads=False, **bound)
    assert sorted(served.stdout.splitlines()) == sorted(plain.stdout.splitlines())


def test_loads_nothing_but_itself_until_a_plan_is_made(build):
    def libraries(variables):
        return set(re.findall(r"/\S+\.so\S*", run(["cat", "/proc/self/maps"], variables).stdout))

    more = libraries({"LD_PRELOAD": str(build.drop_in())}) - libraries({})
    assert {name for name in more if not re.search("lib(dl|pthread)", name)} == {
        str(build.drop_in().resolve())
    }


def test_back_end_brings_in_no_mpi_fftw_or_openmp(build):
    (backend,) = build.drop_in().parent.glob("libftbench-fftw3-mpi-*.so")
    assert not re.search("mpi|fftw|omp|OpenCL", " ".join(needed_by(backend)))
    assert not re.search("fftw|omp_|GOMP", run(["nm", "-Du", backend]).stdout)


def needed_by(library):
    return re.findall(r"NEEDED.*\[(.*)\]", run(["readelf", "-d", library]).stdout)


def test_plans_of_the_same_ranks_share_their_memory(build, host):
    said, _ = launch(build, 3, host, "lifetimes")
    assert len(said["served"]) == 4
    (sharer,) = (line for line in said["served"] if "shares" in line)
    assert " on 3 ranks" in sharer


def test_many_plans_take_the_memory_of_one(build, host):
    """With direct stores, a rank's peak would count its neighbour's pages too."""
    said, result = launch(build, 2, host, "many", options="direct=off")
    assert len(said["served"]) == 24
    assert float(result.stdout) <= 2 + float(
        launch(build, 2, host, "many", preloads=False)[1].stdout
    )


def test_memory_stays_for_a_program_that_plans_again_until_its_cleanup(build, host):
    assert launch(build, 2, host, "again")[1].stdout == "0110"


@pytest.mark.parametrize(("free_mib", "kept"), [(1000, "2"), (90, "1")])
def test_memory_that_stays_is_limited_over_all_groups(build, host, tmp_path, free_mib, kept):
    """Each group has about 4 MiB on each of two ranks."""
    (tmp_path / "meminfo").write_text(f"MemAvailable: {free_mib << 10} kB\n")
    start = [mpirun_beside(build.mpicc), "-np", 2, "env", f"LD_PRELOAD={build.drop_in()}"]
    mount = f"mount --bind {tmp_path}/meminfo /proc/meminfo"
    assert build.in_private_mounts(mount, [*start, host, "groups"]).stdout == kept


def test_plans_that_are_used_in_turn_are_not_made_again(build, host):
    few, many = (launch(build, 2, host, "cycle", count)[1].stdout for count in (2, 30))
    assert few == many


@pytest.mark.parametrize("task", ["odd", "stack"])
def test_odd_addresses_and_small_stacks(build, host, task):
    assert len(launch(build, 2, host, task)[0]["served"]) == 2


def test_back_end_is_found_through_a_link_to_the_drop_in(build, host, tmp_path):
    (tmp_path / "link.so").symlink_to(build.drop_in())
    said, _ = launch(build, 2, "LD_PRELOAD=./link.so", host, "halo", preloads=False, cwd=tmp_path)
    assert len(said["served"]) == 1


def test_says_how_much_memory_it_takes(build, host):
    """One array of 16 MiB a rank for messages to land in, and the buffers that they leave from."""
    said, _ = launch(build, 2, host, "untouched", 32)
    assert 16 <= float(re.search(r"with (\S+) MiB more memory", said["served"][0])[1]) < 24


def test_plan_is_passed_on_if_it_fits_only_while_the_arrays_are_untouched(build, host):
    free_kib = int(re.search(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())[1])
    planes = 0.7 * free_kib / 1024  # of 1 MiB
    smooth = (m << shift for m in (4, 5, 6, 7) for shift in range(20))
    said, _ = launch(build, 2, host, "untouched", min(n for n in smooth if n >= planes))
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
        slow("threads=2", "`threads` follows from the program's calls"),
        slow("engine=fftw", "only the `engine` vector"),
        slow("algorithm=exchange pipeline=on", "does not go with"),
    ],
)
def test_bad_options_are_named_once_and_the_program_goes_on(build, host, options, cause):
    said, _ = launch(build, 1, host, "lifetimes", options=options)
    (complaint,) = said["error"]
    assert complaint.startswith("FTBENCH_OPTIONS: ")
    assert cause in complaint
    assert said["served"] == []
    assert len(said["passed"]) == 3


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
    said, result = launch(build, 2, program, 20, 3, preloads=False, options=ALWAYS)
    assert result.stdout == "After 3 steps the wave is right.\n"
    assert len(said["served"]) == 2 * is_first
    assert result.stderr.count("link the drop-in before") == 2 * (not is_first)


@pytest.mark.parametrize("is_linked", [True, False])
def test_cxx_program_without_pie_that_takes_addresses(build, tmp_path, is_linked):
    wrapper = build.mpicc.replace("mpicc", "mpicxx")
    if not shutil.which("c++") or not shutil.which(wrapper):
        build.missing("c++", f"there is no {wrapper}")
    folder = build.drop_in().parent
    flags = ["-fno-pie", "-no-pie", "-DOMPI_SKIP_MPICXX", "-Wl,--as-needed"]
    flags += [f"-L{folder}", f"-Wl,-rpath,{folder}", "-lftbench-fftw3-mpi"] * is_linked
    program = build.compile_on_fftw(
        HOSTS / "fftw_mpi.cpp", tmp_path / "host", *flags, compiler=wrapper
    )
    launch(build, 1, f"FTBENCH_TIMES={tmp_path}", program, preloads=not is_linked)
    (times,) = times_in(tmp_path)
    assert times["served"] == times["transforms"] == 1


@pytest.mark.parametrize(
    ("planner", "executor"), [("handle", "handle"), ("name", "name"), slow("name", "handle")]
)
def test_python_that_loads_fftw_late(build, tmp_path, planner, executor):
    words = [sys.executable, HOSTS / "fftw_handles.py", planner, executor]
    quiet = {"OPENBLAS_NUM_THREADS": "1", "FTBENCH_TIMES": str(tmp_path)}
    said, result = launch(build, 1, *words, options=ALWAYS, env=quiet)
    assert int(result.stdout) >= 4
    assert planner == "handle" or " of 4 threads" in said["served"][0]
    assert sum(times["transforms"] for times in times_in(tmp_path)) == (executor == "name")


def test_fortran(build, tmp_path):
    wrapper = build.mpicc.replace("mpicc", "mpifort")
    if not shutil.which(wrapper):
        build.missing("fortran", f"there is no {wrapper}")
    source, libraries = HOSTS / "fftw_mpi.f90", ["-lfftw3f_mpi", "-lfftw3f"]
    program = build.compile_on_fftw(
        source, tmp_path / "waves", "-I/usr/include", *libraries, compiler=wrapper
    )
    said, _ = launch(build, 2, program, options=ALWAYS)
    assert [line.split(", ")[1].split()[0] for line in said["served"]] == [
        "double",
        "double",
        "single",
    ]


def test_program_on_another_mpi_is_left_to_its_fftw(build, host, tmp_path):
    """A back end that was built for MPICH is no use, and does no harm, beside the right one."""
    others = list(build.folder.glob("mpich/lib/libftbench-fftw3-mpi-*.so"))
    (own,) = build.drop_in().parent.glob("libftbench-fftw3-mpi-*.so")
    for other in others:
        if other.name != own.name:
            shutil.copy(other, tmp_path)
    words = [f"LD_PRELOAD={shutil.copy(build.drop_in(), tmp_path)}", host, "lifetimes"]
    said, _ = launch(build, 2, *words, preloads=False)
    (line,) = said["nothing"]
    assert own.name in line
    assert said["served"] == said["passed"] == []
    shutil.copy(own, tmp_path)
    assert len(launch(build, 2, *words, preloads=False)[0]["served"]) == 4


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
    assert said["served"] or said["passed"]
